"""Follow-ups and questions back. The sentences are model-labelled."""

from homeagent_edge.sdk import HOUSEHOLD, Origin


async def test_it_belongs_to_one_conversation_and_expires(talk):
    member = await talk.hub.add_user("member", "member")
    await talk.hub.chat("turn on the kettle", conversation="a")
    assert not (await talk.hub.chat("turn it off", conversation="b"))["actions"]
    assert not (await talk.hub.chat("turn it off", conversation="a", key=member))["actions"]
    assert (await talk.hub.chat("turn it off", conversation="a"))["actions"]
    talk.hub.clock.advance(301)
    assert not (await talk.hub.chat("turn it on", conversation="a"))["actions"]


async def test_only_accepting_a_plan_changes_the_context_and_old_ones_are_dropped(talk):
    origin = Origin(HOUSEHOLD, "test", conversation="a")
    plan = await talk.language.understand("turn on the kettle", origin)
    assert not plan.needs_context
    assert not talk.moves(await talk.language.understand("turn it off", origin))
    talk.language.accept(plan, origin)
    assert (await talk.language.understand("turn it off", origin)).needs_context
    for number in range(300):
        talk.language.accept(plan, Origin(HOUSEHOLD, "test", conversation=str(number)))
    assert not talk.moves(await talk.language.understand("turn it off", origin))


async def test_an_answer_after_the_home_has_changed(talk):
    await talk.hub.chat("turn on the office lamp", conversation="a")
    talk.link.remove("desk-lamp")
    assert not (await talk.hub.chat("the first one", conversation="a"))["actions"]


async def test_a_question_back_lapses(talk):
    await talk.hub.chat("turn on the office lamp", conversation="a")
    talk.hub.clock.advance(61)
    assert not (await talk.hub.chat("the desk one", conversation="a"))["actions"]

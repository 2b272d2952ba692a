"""Plugins that are off, and who did what. The sentences are model-labelled."""


async def test_the_sentences_of_a_plugin_go_and_come_with_it(talk):
    sentences = {
        "timers": "turn on the kettle for 5 minutes",
        "rules": "when the front door opens turn on the kettle",
        "scenes": "save this as reading",
        "lists": "add tea to the shopping list",
        "history": "when was the front door last opened",
        "memory": "remember that the key is in the pot",
    }
    for plugin in reversed(sentences):
        await talk.hub.api("POST", f"/plugins/{plugin}/disable")
    for sentence in sentences.values():
        assert (await talk.hub.chat(sentence))["route"] == "none"
    assert not talk.hub.driver.sent
    for plugin, sentence in sentences.items():
        await talk.hub.api("POST", f"/plugins/{plugin}/enable")
        assert (await talk.hub.chat(sentence, area="Living Room"))["route"] == "local"


async def test_who_did_it_is_answered_after_it_has_been_put_back(talk):
    await talk.hub.set("Front Door Lock", locked=False)
    await talk.chat("lock the front door", "kitchen light on", "kitchen light off")
    unlocked = "You unlocked Front Door Lock at 10:00. Front Door Lock is locked."
    lit = "You turned on Kitchen Light at 10:00. Kitchen Light is off."
    table = {
        "who unlocked the front door?": unlocked,
        "what unlocked the front door": unlocked,
        "what locked the front door": "You locked Front Door Lock at 10:00.",
        "who turned on the kitchen light": lit,
        "what turned on the kitchen light": lit,
        "what turned the kitchen light on": lit,
        "who left the kitchen light on": lit,
        "why did the kitchen light turn on": lit,
        "why is the kitchen light on": lit.replace("turned on", "turned off"),
    }
    assert {question: await talk.chat(question) for question in table} == table
    reply = await talk.chat("turn on the heater", "who turned off the heater")
    assert reply.startswith("I have no record that anyone or anything turned off Heater.")


async def test_whoever_lowers_an_open_blind_has_not_opened_it(talk):
    await talk.chat("close the bedroom blind", "open the bedroom blind")
    talk.report("Bedroom Blind", position=100)
    key = await talk.hub.add_user("member", "member")
    await talk.hub.chat("set the bedroom blind to 30%", key=key)
    reply = await talk.chat("close the bedroom blind", "who opened the bedroom blind")
    assert reply.startswith("You opened Bedroom Blind")

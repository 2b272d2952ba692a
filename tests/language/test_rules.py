"""Rules and phrases from a sentence. The sentences are model-labelled."""

from tests.language.homes import family_home
from tests.language.talk import Talk
from tests.support import eventually
from tests.support.model_server import ModelServer, call


async def test_a_rule_runs_is_edited_and_goes(talk):
    await talk.chat("turn on the porch light every day at 7pm")
    await talk.chat("when the office drops below 10 turn on the heater", "change it to 16 degrees")
    talk.report("Office Sensor", temperature=15)
    await eventually(lambda: talk.state("Heater")["on"])
    assert "rule" in await talk.chat("why is the heater on")
    assert "every day at 20:00" in await talk.chat("move the porch light rule to 8")
    assert "Paused" in await talk.chat("turn off the porch automation")
    assert "Resumed" in await talk.chat("enable the porch light rule again")
    assert "Kettle" in await talk.chat("change the 8pm rule to turn on the kettle")
    assert "Heater" not in await talk.chat("what rules do I have for the kettle")
    assert "Tea" in await talk.chat("rename the kettle rule to Tea")
    assert "Removed" in await talk.chat("when the front door opens turn on the TV", "undo that")
    assert await talk.chat("delete all my rules") == "Delete 2 rules?"
    assert "Heater" in await talk.chat("delete the rule", "the second one")
    assert len((await talk.hub.api("GET", "/rules"))["rules"]) == 1


async def test_a_phrase_is_taught_said_and_forgotten(talk):
    await talk.chat("when I say tea time turn on the kettle and open the bedroom blind")
    await talk.chat("don't say tea time", "tea time?")
    assert not talk.state("Kettle")["on"]
    await talk.chat("Hey Jarvis, tea time please!")
    assert talk.state("Kettle")["on"] and talk.state("Bedroom Blind")["open"]
    assert "already has a meaning" in await talk.chat("when I say undo, turn on the TV")
    assert "Deleted" in await talk.chat("forget tea time")
    assert (await talk.hub.chat("tea time"))["route"] == "none"


async def test_a_phrase_that_the_model_turned_into_actions_is_offered(start_hub):
    async with ModelServer() as model:
        talk = await Talk.start(start_hub, family_home(), env=model.env)
        for sentence in ("a bit more of that", "cosy until I return"):
            model.script(call("device_set", device="TV", on=True), "Done.")
            assert "Shall I" not in await talk.chat(sentence)
        model.script(call("device_set", device="Back Door", locked=True), "Done.")
        assert "Shall I" not in await talk.chat("batten the hatches")
        model.script(call("device_set", device="Kettle", on=True), "Done.")
        assert "Saved" in await talk.chat("I fancy a brew", "yes please")
        talk.reset()
        assert (await talk.hub.chat("I fancy a brew"))["route"] == "local"
        assert talk.state("Kettle")["on"]

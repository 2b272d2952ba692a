"""Rules and phrases from a sentence. The sentences are model-labelled."""

from tests.language.homes import family_home
from tests.language.talk import Talk
from tests.support import eventually
from tests.support.model_server import ModelServer, call

DOOR = {"device": "Front Door", "property": "open", "equals": True}
MOTION = {"device": "Hall Motion", "property": "occupancy", "equals": True}
OFFICE = {"device": "Office Sensor", "property": "temperature"}
HEAT = {"device": "Heater", "set": {"on": True}}
NO_HEAT = {"device": "Heater", "set": {"on": False}}


def rule(when, *then, **more):
    return "rule_save", {"when": when, "then": list(then or [HEAT]), **more}


async def test_triggers(talk):
    windows = [DOOR | {"device": f"{room} Window"} for room in ("Bedroom", "Office")]
    await talk.check_calls(
        {
            "whenever someone opens the front door put the heater on": rule(DOOR),
            "I'd like the heater to come on when the front door is opened": rule(DOOR),
            "next time the front door opens, heater on": rule(DOOR, once=True),
            "heater on if the office falls under 16": rule(OFFICE | {"below": 16}),
            "turn the heater off when the office reaches 22": rule(OFFICE | {"above": 22}, NO_HEAT),
            "if there's no motion in the hall for 5 minutes turn off the heater": rule(
                MOTION | {"equals": False, "for_seconds": 300}, NO_HEAT
            ),
            "turn off the heater 2 minutes after the front door closes": rule(
                DOOR | {"equals": False, "for_seconds": 120}, NO_HEAT
            ),
            "when any window opens turn off the heater": rule(
                windows[0], NO_HEAT, or_when=windows[1:]
            ),
            "when the window opens turn on the kettle|the office": rule(
                windows[1], HEAT | {"device": "Kettle"}
            ),
            "when I double press the bedside button, toggle the heater": rule(
                {"device": "Bedside Button", "press": "double"},
                {"device": "Heater", "toggle": True},
            ),
            "heater on when the office drops below 17 and off when it goes above 21": [
                rule(OFFICE | {"below": 17}),
                rule(OFFICE | {"above": 21}, NO_HEAT),
            ],
        }
    )


async def test_times_and_days(talk):
    await talk.check_calls(
        {
            "heater on every evening at 8": rule({"at": "20:00"}),
            "on mondays and fridays at 6:30 turn on the heater": rule(
                {"at": "06:30", "days": ["mon", "fri"]}
            ),
            "heater on at 7 on weekends|am": rule({"at": "07:00", "days": ["sat", "sun"]}),
            "heater on half an hour before sunset every day": rule(
                {"at": "sunset", "offset_minutes": -30}
            ),
            "heater on every day at 6:30": rule({"at": "06:30"}),
            "heater on at 7 in the evening every day": rule({"at": "19:00"}),
            "turn the heater on sundays at 9am": rule({"at": "09:00", "days": ["sun"]}),
            "heater on at sunrise": rule({"at": "sunrise"}, once=True),
            "heater on from 6am to 8am daily": rule({"at": "06:00"}, HEAT | {"for_seconds": 7200}),
            "every day at 6am turn on the heater if the office is below 15": rule(
                {"at": "06:00"}, only_if=[OFFICE | {"below": 15}]
            ),
        }
    )


async def test_conditions_and_other_actions(talk):
    start = "when the front door opens"
    tv_off = {"device": "TV", "property": "on", "equals": False}
    await talk.check_calls(
        {
            f"{start} between 11pm and 6am, heater on": rule(
                DOOR, only_if=[{"after": "23:00", "before": "06:00"}]
            ),
            f"{start} and it's dark turn on the heater": rule(
                DOOR, only_if=[{"after": "sunset", "before": "sunrise"}]
            ),
            f"{start} turn on the heater unless the TV is on": rule(DOOR, only_if=[tv_off]),
            f"{start} turn on the heater for a minute": rule(DOOR, HEAT | {"for_seconds": 60}),
            f"{start} tell me that Rex is out": rule(DOOR, {"message": "Rex is out"}),
            f"{start} send a message to phone saying hi": rule(
                DOOR, {"message": "hi", "channel": "phone"}
            ),
            f"{start} ask the assistant to greet us": rule(DOOR, {"prompt": "greet us"}),
        }
    )


async def test_what_may_not_be_a_rule_is_not_saved(talk):
    sentences = [
        *("turn off the heater if it's cold", "if the TV is on, turn off the heater"),
        *("tell me when the front door was opened", "when did the kettle turn on"),
        *("when the front door opens the heater turns on", "when it rains turn on the heater"),
        *("if it gets too cold turn on the heater", "when I get home turn on the heater"),
        "when the front door opens and it's too dark in here turn on the heater",
        "when the front door opens, the TV is on, turn on the heater",
        "when the kettle comes online turn on the heater",
        "when the front door opens after 7 turn on the heater",
        "when the front door opens and any window is open turn on the heater",
    ]
    await talk.check_calls({sentence: [] for sentence in sentences})
    (saved,) = await talk.calls("if the TV is on, turn off the heater", "yes")
    assert saved == rule({"device": "TV", "property": "on", "equals": True}, NO_HEAT)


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
    assert not await talk.calls("tea time")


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

"""Steps in order: waits, conditions, values, and rules that put things back."""

import json

import pytest

from homeagent_edge.contracts.kernel import STORE
from tests.docs.pages import example
from tests.skills.household import DOOR_OPENS, OFF, ON, step
from tests.skills.rules.parts import HOME, PRESS, branch, heard, press, reading, spoken, taken

HALL_ON, HALL_OFF = ("hall-light", ON), ("hall-light", OFF)
WINDOW, MINUTE = reading("Office Window", "open"), {"wait_seconds": 60}
CLOSED = reading("Back Door", "open", False)


@pytest.fixture
async def hub(household):
    hub = await household(devices=HOME)
    for key in ("back-door", "office-window", "hall-window"):
        await hub.report(key, open=False)
    await hub.report("hall-motion", occupancy=False)
    await hub.report("hall-light", on=False)
    return hub


async def test_an_off_after_a_wait_is_kept_for_a_device_that_is_not_listed_yet(hub):
    await hub.rule(PRESS, step("Hall Light", ON), MINUTE, step("Hall Light", OFF))
    await press(hub)
    devices, hub.driver.devices = hub.driver.devices, []
    await hub.restart()
    await hub.wait(90, 10)
    assert taken(hub) == [HALL_ON]
    hub.driver.link.sync(devices)
    await hub.wait(60, 5)
    assert taken(hub) == [HALL_OFF]


async def test_a_wait_starts_again_and_outlives_a_restart(hub):
    rule = await hub.rule(PRESS, step("Hall Light", ON), MINUTE, step("Hall Light", OFF))
    assert rule["sentence"].endswith(
        "turn on Hall Light, then wait 1 minute, then turn off Hall Light."
    )
    await press(hub)
    await hub.wait(40)
    await press(hub)
    await hub.wait(40)
    assert taken(hub) == [HALL_ON, HALL_ON]
    await hub.restart()
    await hub.wait(15)
    assert taken(hub) == []
    await hub.wait(6)
    assert taken(hub) == [HALL_OFF]
    assert not (await hub.rules())[0]["waiting"]


async def test_an_off_after_a_wait_that_cannot_be_stored_is_not_promised_outright(hub):
    rule = await hub.rule(PRESS, MINUTE, step("Hall Light", OFF))
    store, run = hub.sdk.services.get(STORE), f"/rules/{rule['id']}/run"
    await store.query("PRAGMA query_only = 1")
    assert "unless I restart first" in str(await hub.api("POST", run))
    await store.query("PRAGMA query_only = 0")
    assert "It goes on in 1 minute." in str(await hub.api("POST", run))


async def test_after_a_missed_wait_it_only_shuts_and_tells_of_the_rest(hub):
    await hub.rule(PRESS, MINUTE, step("Office Blind", {"open": True}), step("Heater", OFF))
    await press(hub)
    await hub.power_cut("2026-06-10T13:00")
    await hub.wait(5, 1)
    assert taken(hub) == [("heater", OFF)]
    assert "open Office Blind" in await hub.notices()


async def test_a_rule_for_once_finishes_its_wait_and_a_deleted_one_tells(hub):
    await hub.rule(PRESS, MINUTE, step("Hall Light", ON), once=True)
    doomed = await hub.rule(PRESS, MINUTE, step("Front Door", {"locked": True}))
    await press(hub)
    await hub.api("DELETE", f"/rules/{doomed['id']}")
    await hub.restart()
    await hub.wait(61)
    assert (taken(hub), await hub.rules()) == ([HALL_ON], [])
    assert "lock Front Door" in await hub.notices()


async def test_wait_until_goes_on_times_out_and_takes_no_replay_for_news(hub):
    wait = {"wait_until": [CLOSED | {"for_seconds": 5}], "timeout_seconds": 100}
    rule = await hub.rule(DOOR_OPENS, wait, step("Hall Light", ON))
    await hub.report("back-door", open=True)
    await hub.report("back-door", open=False)
    await hub.wait(4)
    assert taken(hub) == []
    await hub.wait(2)
    assert taken(hub) == [HALL_ON]
    await hub.report("back-door", open=True)
    await hub.wait(101)
    assert "gave up waiting until Back Door is closed" in (await hub.runs(rule))[0]["text"]

    then = [{"wait_until": [CLOSED]}, step("Office Blind", {"open": True})]
    await hub.api("PUT", f"/rules/{rule['id']}", {"when": PRESS, "then": then})
    await press(hub)
    await hub.report("back-door", open=False, live=False)
    await hub.wait(5, 1)
    assert taken(hub) == []
    assert "open Office Blind" in await hub.notices()


async def test_if_sees_earlier_steps_and_takes_unknown_for_neither(hub):
    choose = branch(
        [reading("Heater", "on")], step("Hall Light", ON), **{"else": [step("Hall Light", OFF)]}
    )
    rule = await hub.rule(PRESS, choose)
    assert "if Heater is on, turn on Hall Light; otherwise turn off Hall Light" in rule["sentence"]
    await press(hub)
    assert (taken(hub), (await hub.runs(rule))[0]["outcome"]) == ([], "problem")
    await hub.report("heater", on=False)
    await press(hub)
    assert taken(hub) == [HALL_OFF]
    await hub.api("PUT", f"/rules/{rule['id']}", {"then": [step("Heater", ON), choose]})
    await press(hub)
    assert taken(hub) == [("heater", ON), HALL_ON]


async def test_each_run_names_the_condition_that_stopped_it(hub):
    only_if = [
        {"any_of": [{"dark": True}, WINDOW]},
        {"not": reading("Heater", "on")},
        CLOSED | {"for_seconds": 600},
        {"from_date": "12-01", "to_date": "06-10", "season": "summer"},
    ]
    rule = await hub.rule(PRESS, step("Hall Light", ON), only_if=only_if)

    async def stopped_by():
        await press(hub)
        return (await hub.runs(rule))[0]["condition"]

    assert await stopped_by() == 0
    await hub.report("office-window", open=True)
    assert await stopped_by() == 1  # what is unknown is not "not on"
    await hub.report("heater", on=False)
    assert await stopped_by() == 2
    await hub.wait(601)
    assert (await stopped_by(), taken(hub)) == (None, [HALL_ON])
    await hub.set_clock("2026-06-11T12:00")
    assert await stopped_by() == 3


async def test_a_reading_is_a_limit_a_value_and_part_of_a_message(hub):
    await hub.api("POST", "/modes", {"name": "Comfort", "kind": "number", "value": 20})
    await hub.report("office-sensor", temperature=21)
    comfort = {"device": "Comfort", "property": "value"}
    when = {"device": "Office Sensor", "property": "temperature"}
    await spoken(
        hub,
        when | {"compare": comfort | {"test": "below"}},
        {"device": "Thermostat", "set_from": {"target_temperature": comfort | {"plus": 1}}},
        {"message": "{device} in {area} is at {value}, not {value of Comfort}"},
    )
    await hub.set("Comfort", value=22)
    await hub.settle()
    assert taken(hub) == [("thermostat", {"target_temperature": 23})]
    assert heard(hub) == ["Office Sensor in Office is at 21°C, not 22"]
    assert "{value of Comfort}" in (await hub.rules())[0]["then"][1]["message"]


async def test_a_question_is_answered_when_it_runs(hub):
    await spoken(
        hub,
        PRESS,
        {"prompt": "add stamps to the shopping list"},
        {"prompt": "which windows are open?"},
    )
    await hub.report("hall-window", open=True)
    await press(hub)
    await hub.hears("Hall Window")
    assert "stamps" in str(await hub.api("GET", "/lists"))


async def test_a_loop_is_cut_across_a_wait(hub):
    await hub.rule(
        {"device": "Hall Light", "property": "on"}, MINUTE, {"device": "Hall Light", "toggle": True}
    )
    await hub.report("hall-light", on=True)
    await hub.wait(240, 61)
    assert taken(hub) == [HALL_OFF]
    assert "set itself off" in await hub.notices()


@pytest.mark.parametrize("before", [True, False])
async def test_while_puts_back_what_was_there_even_after_a_restart(hub, before):
    await hub.report("heater", on=before)
    rule = await hub.rule(WINDOW, step("Heater", OFF), put_back=True)
    assert rule["sentence"].startswith("While Office Window is open, turn off Heater; afterwards")
    await hub.report("office-window", open=True)
    await hub.restart()
    await hub.wait(10)
    taken(hub)
    await hub.report("office-window", open=False)
    assert taken(hub) == [("heater", ON)] * before


async def test_while_holds_against_a_schedule_and_until_the_last_window_shuts(hub):
    await hub.report("heater", on=False)
    for window in (WINDOW, reading("Hall Window", "open")):
        await hub.rule(window, step("Heater", OFF), put_back=True)
    await hub.rule({"at": "12:10"}, step("Heater", ON))
    for key in ("office-window", "hall-window"):
        await hub.report(key, open=True)
    await hub.wait_until("2026-06-10T12:10:01", 25)
    await hub.report("office-window", open=False)
    assert ("heater", ON) not in taken(hub)
    await hub.report("hall-window", open=False)
    assert taken(hub) == [("heater", ON)]


async def test_while_gives_way_to_smoke_and_keeps_no_opening_for_later(hub):
    await hub.report("office-blind", position=0, open=False)
    await hub.rule(WINDOW, step("Office Blind", {"open": False}), put_back=True)
    for when in (DOOR_OPENS, reading("Smoke Alarm", "smoke")):
        await hub.rule(when, step("Office Blind", {"open": True}))
    await hub.report("office-window", open=True)
    await hub.report("back-door", open=True)
    await hub.report("office-window", open=False)
    await hub.report("office-window", open=True)
    assert not any(changes.get("open") or changes.get("position") for _, changes in taken(hub))
    await hub.report("smoke-alarm", smoke=True)
    assert taken(hub) == [("office-blind", {"open": True})]


async def test_the_models_schema_stays_small(hub):
    tool = next(it for it in (await hub.api("GET", "/tools"))["tools"] if it["name"] == "rule_save")
    assert len(json.dumps(tool, separators=(",", ":"))) < 3200


async def test_while_begins_when_saved_and_ends_when_deleted(hub):
    await hub.report("heater", on=True)
    await hub.report("office-window", open=True)
    rule = await hub.rule(WINDOW, step("Heater", OFF), put_back=True)
    await hub.settle()
    await hub.api("DELETE", f"/rules/{rule['id']}")
    await hub.settle()
    assert taken(hub) == [("heater", OFF), ("heater", ON)]


async def test_while_opens_nothing_from_a_replay(hub):
    await hub.report("office-blind", position=80, open=True)
    await hub.rule(WINDOW, step("Office Blind", {"position": 0}), put_back=True)
    await hub.report("office-window", open=True)
    await hub.report("office-window", open=False, live=False)
    await hub.wait(5, 1)
    assert taken(hub) == [("office-blind", {"position": 0})]
    assert "I open nothing late" in await hub.notices()


async def test_a_motion_light_is_one_rule_and_leaves_a_persons_light_alone(hub):
    await hub.api("POST", "/rules", json.loads(example("rules.md", "Motion light")))

    async def visit(meanwhile=None):
        await hub.report("hall-motion", occupancy=True)
        await (meanwhile or hub.wait(500))
        await hub.report("hall-motion", occupancy=False)
        await hub.wait(100)

    await visit()
    await visit()
    assert taken(hub) == [HALL_ON]
    await hub.wait(21)
    assert taken(hub) == [HALL_OFF]

    await visit(hub.set("Hall Light", on=True))
    await hub.wait(21)
    assert taken(hub) == [HALL_ON, HALL_ON]
    await visit()  # it is on already
    await hub.wait(21)
    await hub.report("hall-light", on=False)
    assert taken(hub) == []

    await visit(hub.report("hall-light", on=False))
    await visit()  # whoever switched it off is still there
    assert taken(hub) == [HALL_ON]


REFUSED = [
    ({"then": [MINUTE]}, "nothing but wait"),
    ({"then": [MINUTE | {"message": "x"}]}, "takes no wait_seconds"),
    ({"then": [{"if": [WINDOW]}]}, "needs `then`"),
    ({"then": [{"repeat": 100, "then": [{"repeat": 100, "then": [MINUTE]}]}]}, "at most 1000"),
    ({"then": [{"message": "{heat of Heater}"}]}, "does not report heat"),
    ({"then": [{"message": "x", "to": "Nobody"}]}, "nobody here is called"),
    ({"then": [{"plugin": "tea.brew"}]}, "no running plugin"),
    ({"only_if": [{"trigger": 2}]}, "no trigger 2"),
    ({"only_if": [{"not": {}}]}, "a condition needs"),
    ({"put_back": True}, "go on holding"),
    ({"when": {"date": "02-30"}}, "is not a date"),
    ({"when": {"date": "2020-01-01"}}, "is past"),
    ({"when": {"every_seconds": 0.1}}, "at least a second"),
    ({"when": {"event": "tool_call"}}, "a plugin's"),
    ({"when": {"topic": "a/#/b"}}, "must fill a level"),
]


async def test_what_could_never_work_is_refused_with_the_cause(hub):
    for rule, why in REFUSED:
        whole = {"when": PRESS, "then": [step("Heater", ON)]} | rule
        status, reply = await hub.request("POST", "/rules", whole)
        assert status in (400, 404), reply
        assert why in reply["error"]


@pytest.mark.parametrize("when", [WINDOW, {"any_device": True, "property": "open", "equals": True}])
async def test_a_sensor_that_falls_silent_keeps_nothing_off_unnoticed(hub, when):
    await hub.report("heater", on=True)
    await hub.rule(when, step("Heater", OFF), put_back=True)
    await hub.report("office-window", open=True)
    await hub.wait(3600, 300)
    assert (taken(hub), await hub.notices()) == ([("heater", OFF)], "[]")
    hub.driver.link.set_available("office-window", False)
    await hub.wait(3600, 300)
    assert taken(hub) == []
    assert "I have not put Heater back as it was: I cannot hear" in await hub.notices()
    hub.driver.link.remove("office-window")
    await hub.wait(3600, 300)
    assert taken(hub) == [("heater", ON)]


async def test_a_wait_takes_no_lasting_replay_for_news_and_tells_if_it_could_not_see(hub):
    wait = {"wait_until": [WINDOW | {"for_seconds": 90}], "timeout_seconds": 300}
    await hub.rule(PRESS, wait, step("Office Blind", {"open": True}))
    await press(hub)
    await hub.report("office-window", open=True, live=False)
    await hub.wait(100, 2)
    assert taken(hub) == []
    assert "I missed its end" in await hub.notices()
    await hub.report("office-window", open=False)
    await press(hub)
    hub.driver.link.set_available("office-window", False)
    await hub.wait(310, 10)
    assert "what it waited for was not seen to happen" in await hub.notices()

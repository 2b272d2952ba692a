"""Modes and stored values are ordinary devices that last."""

import asyncio

import pytest

from tests.skills.household import DOOR_OPENS, ON, step
from tests.support import eventually

MODES = [
    {"name": "Guest Mode"},
    {"name": "House Mode", "kind": "choice", "options": ["Day", "Night", "Away"]},
    {"name": "Comfort", "kind": "number", "minimum": 15, "maximum": 25, "step": 0.5, "value": 21},
    {"name": "Coffees", "kind": "counter"},
]


@pytest.fixture
async def hub(household):
    hub = await household()
    hub.ids = {one["name"]: (await hub.api("POST", "/modes", one))["id"] for one in MODES}
    return hub


async def states(hub):
    return {d["name"]: d["state"] for d in await hub.devices() if d["driver"] == "modes"}


async def test_values_last_and_a_restart_sets_off_no_rule(hub):
    first = [{"on": False}, {"option": "Day"}, {"value": 21}, {"count": 0}]
    assert list((await states(hub)).values()) == first
    await hub.rule(
        {"device": "Guest Mode", "property": "on", "equals": True}, step("Hall Light", ON)
    )
    await hub.rule({"device": "Coffees", "property": "count"}, step("Hall Light", ON))
    wanted = dict(
        zip(hub.ids, [ON, {"option": "Night"}, {"value": 19.5}, {"count": 3}], strict=True)
    )
    for name, changes in wanted.items():
        assert (await hub.set(name, **changes))["status"] == "confirmed"
    await hub.settle()
    assert len(hub.sent) == 2
    await hub.restart()
    await hub.wait(60)
    assert await states(hub) == wanted
    assert len(hub.sent) == 2


async def test_a_value_survives_a_power_cut(hub_process):
    await (hub := hub_process()).start()
    await hub.api("POST", "/modes", MODES[0])
    await hub.set("Guest Mode", on=True)
    await hub.stop(kill=True)
    await hub.start()
    assert await states(hub) == {"Guest Mode": ON}


async def test_rules_go_by_them_and_set_them_and_history_keeps_them(hub):
    night = {"device": "House Mode", "property": "option", "equals": "Night"}
    await hub.rule(DOOR_OPENS, {"device": "Coffees", "adjust": {"count": 1}}, only_if=[night])
    for option in ("Day", "Night", "Night"):
        await hub.set("House Mode", option=option)
        for is_open in (False, True):
            await hub.report("back-door", open=is_open)
        await hub.wait(5)
    assert (await states(hub))["Coffees"] == {"count": 2}
    path = "/history/points?device=House Mode"
    assert "Night" in str(await hub.api("GET", path))


async def test_everything_off_and_scenes_leave_them_alone(hub):
    await hub.api("PATCH", await hub.path("Guest Mode"), {"area": "Hall"})
    await hub.set("Guest Mode", on=True)
    await hub.set("Hall Light", on=True)
    for where in ({"area": "Hall"}, {"everywhere": True}):
        scene = await hub.api("POST", "/scenes", {"name": "Now", **where})
        assert "hall-light" in str(scene) and "modes." not in str(scene)
    for words in (
        "everything",
        "everything in the hall",
        "all devices",
        "the hall",
        "all switches",
    ):
        await hub.chat(f"turn off {words}")
    assert (await states(hub))["Guest Mode"] == ON
    assert (await hub.device("Hall Light"))["state"]["on"] is False


async def test_no_addition_is_lost_and_the_range_holds(hub):
    await asyncio.gather(*(hub.tool("mode_add", mode="coffees") for _ in range(20)))
    assert await hub.ask("mode_add", mode="Coffees", amount=-5) == "Set Coffees to 15."
    assert await hub.ask("mode_add", mode="Comfort", amount=9) == "Set Comfort to 25."
    assert await hub.ask("device_undo") == "Set Comfort to 21."
    assert "no counter or number" in await hub.ask("mode_add", mode="Guest Mode")


async def test_making_changing_and_deleting_can_be_undone(hub):
    assert await hub.ask("mode_create", name="Party") == "Made Party, which is off."
    assert await hub.ask("device_undo") == "Removed Party."
    await hub.api("PATCH", await hub.path("House Mode"), {"name": "Phase"})
    change = {"name": "Time of Day", "options": ["day", "dusk"]}
    said = await hub.ask("mode_change", mode="Phase", change=change)
    assert said == "Changed Time of Day, which can be day or dusk, and is day."
    assert await hub.ask("device_undo") == "Phase is back as it was."
    await hub.set("Phase", option="Away")
    rule = await hub.rule(DOOR_OPENS, step("Phase", {"option": "Day"}))
    assert await hub.ask("mode_delete", mode="Phase") == "Deleted Phase."
    await eventually(lambda: _noticed(hub, "Phase is gone"))
    assert await hub.ask("device_undo") == "Phase is back."
    assert (await states(hub))["Phase"] == {"option": "Away"}
    assert (await hub.api("GET", f"/rules/{rule['id']}"))["problem"] is None


async def _noticed(hub, words):
    return words in await hub.notices()


async def test_bad_input_is_refused_with_its_cause(hub):
    before = await hub.api("GET", "/modes")
    for body, cause in (
        ({"name": " "}, "blank"),
        ({"name": "guest  mode"}, "already something called Guest Mode"),
        ({"name": "Hall Light"}, "already something"),
        ({"name": "kitchen"}, "already a room"),
        ({"name": "X", "kind": "dial"}, "kind"),
        ({"name": "X", "value": 1}, "true or false"),
        ({"name": "X", "options": ["a", "b"]}, "only a choice"),
        ({"name": "X", "kind": "choice", "options": ["a", "A"]}, "all different"),
        ({"name": "X", "kind": "counter", "value": 1.5}, "whole number"),
        ({"name": "X", "kind": "counter", "unit": "g"}, "only a number"),
        ({"name": "X", "kind": "number", "minimum": 3, "maximum": 1}, "below the maximum"),
    ):
        status, reply = await hub.request("POST", "/modes", body)
        assert 400 <= status < 500 and cause in reply["error"], (body, reply)
    for name, body, cause in (
        ("House Mode", {"options": ["Night", "Away"]}, "is set to Day"),
        ("Comfort", {"maximum": 20}, "above its maximum"),
    ):
        assert cause in (await hub.request("PATCH", f"/modes/{hub.ids[name]}", body))[1]["error"]
    assert (await hub.request("DELETE", "/modes/fake.hall-light"))[0] == 404
    guest = await hub.add_user("Visitor", "guest")
    assert (await hub.request("POST", "/modes", {"name": "X"}, key=guest))[0] == 403
    assert await hub.api("GET", "/modes") == before


async def test_sentences_set_them_later_and_from_rules(hub):
    for sentence in (
        "set the house mode to away for two hours",
        "set the comfort to 18 at 10pm",
        "when the back door opens, add one to the coffee counter",
        "every day at 11pm start guest mode",
    ):
        assert (await hub.chat(sentence))["route"] == "local", sentence
    assert (await states(hub))["House Mode"] == {"option": "Away"}
    for is_open in (False, True):
        await hub.report("back-door", open=is_open)
    await hub.wait_until("2026-06-10T23:01", 600)
    assert list((await states(hub)).values()) == [
        ON,
        {"option": "Day"},
        {"value": 18},
        {"count": 1},
    ]

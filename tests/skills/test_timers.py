"""Timers, reminders, and delayed or temporary actions."""

import asyncio

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.sdk import Actor, Role
from tests.skills.household import OFF, ON, step
from tests.support import eventually


async def test_timers_ring_where_they_were_set_and_survive_a_restart(hub):
    assert (
        await hub.ask("timer_set", seconds=600, name="pasta") == "Pasta timer set for 10 minutes."
    )
    said = await hub.ask("timer_set", room="Office", at="12:30", message="call the vet")
    assert said == "I will remind you at 12:30: call the vet."
    assert await hub.ask("timer_set", at="7:00") == "Alarm set for tomorrow at 07:00."
    await hub.wait(300)
    await hub.restart()
    rang = hub.record("timer_rang")
    await hub.wait(200)
    assert hub.heard == []
    await hub.wait(1400, 200)
    await hub.power_cut("2026-06-10T13:00")
    assert hub.heard == [
        ("Kitchen", "The pasta timer is done."),
        ("Office", "Reminder: call the vet."),
    ]
    assert [event.payload["area"] for event in rang] == ["Kitchen", "Office"]
    assert not any(event.payload["missed"] for event in rang)
    assert await hub.ask("timer_list") == "The 07:00 alarm is due tomorrow at 07:00."


async def test_pause_extend_and_undo(hub):
    await hub.ask("timer_set", seconds=600)
    assert "is paused with" in await hub.ask("timer_change", paused=True)
    await hub.power_cut("2026-06-11T12:00")
    await hub.ask("timer_change", add_seconds=300)
    assert "left it as it is" in await hub.ask("timer_change", add_seconds=-1000)
    await hub.ask("timer_change", paused=False)
    await hub.ask("timer_cancel")
    assert "left" in await hub.ask("device_undo")
    await hub.wait(800)
    assert hub.heard == []
    await hub.wait(101)
    assert hub.heard == [("Kitchen", "The timer for 10 minutes is done.")]


async def test_which_timer(hub):
    await hub.ask("timer_set", seconds=300, name="eggs")
    await hub.ask("timer_set", seconds=600, name="rice")
    await hub.ask("timer_set", room="Office", seconds=900)
    await hub.ask("timer_set", room="Hall", for_seconds=900, actions=[step("Heater", ON)])
    assert (await hub.ask("timer_cancel")).startswith("which one: the eggs timer in Kitchen")
    assert await hub.ask("timer_cancel", area="Attic") == "there is no such timer"
    assert await hub.ask("timer_cancel", room="Office") == "Cancelled the timer for 15 minutes."
    assert (await hub.ask("timer_list", seconds=600)).startswith("The rice timer has")
    assert await hub.ask("timer_cancel", all=True) == (
        "Cancelled the eggs timer and the rice timer. Still set: the timer to turn off Heater."
    )
    assert [timer["title"] for timer in await hub.timers()] == ["The timer to turn off Heater"]


async def test_a_delayed_action_is_scheduled_and_not_done(hub):
    result = await hub.tool("timer_set", seconds=120, actions=[step("Heater", ON)])
    assert [(a["status"], a["detail"]) for a in result["result"]] == [("scheduled", "in 2 minutes")]
    said = await hub.ask("timer_set", at="12:01", actions=[step("Hall Light", ON)])
    assert said == "I will turn on Hall Light at 12:01."
    assert await hub.ask("device_undo") == "Cancelled the timer to turn on Hall Light."
    await hub.wait(60)
    assert hub.sent == []
    await hub.wait(61)
    assert (hub.sent, hub.heard, await hub.timers()) == ([("heater", ON)], [], [])


async def test_the_trail_tells_what_became_of_a_delayed_action(hub):
    async def trail():
        entries = (await hub.api("GET", "/audit?device=fake.heater"))["entries"]
        assert {entry["summary"] for entry in entries} == {"turn on Heater"}
        return [(entry["status"], entry["detail"]["reason"]) for entry in reversed(entries)]

    set_, cancelled = ("scheduled", "in 10 minutes"), ("failed", "it was cancelled")
    await hub.ask("timer_set", seconds=600, actions=[step("Heater", ON)])
    await hub.ask("device_undo")
    assert await trail() == [set_, cancelled]
    await hub.ask("timer_set", seconds=600, actions=[step("Heater", ON)])
    assert "could not" not in await hub.ask("timer_cancel")
    await hub.ask("device_undo")
    assert (await trail())[2:] == [set_, cancelled, set_]
    await hub.power_cut("2026-06-10T12:11")
    await hub.hears("I have not done it late")
    assert (await trail())[5:] == [("failed", "the hub was off, or its clock was wrong")]
    assert hub.sent == []


async def test_a_delayed_action_that_fails_is_told(hub):
    await hub.ask("timer_set", seconds=60, actions=[step("Heater", ON)])
    hub.driver.link.set_available("heater", False)
    await hub.wait(61)
    hub.driver.link.set_available("heater", True)
    await hub.wait(61)
    assert hub.heard == [("Kitchen", "I could not turn on Heater: it is unavailable.")]
    assert hub.sent == []


async def test_a_temporary_action_goes_back_to_the_first_state(hub):
    await hub.report("hall-light", on=True, brightness=20)
    for level in (80, 100):
        bright = [step("Hall Light", {"brightness": level})]
        said = await hub.ask("timer_set", for_seconds=300, actions=bright)
        assert said.endswith("I will set Hall Light to 20% in 5 minutes.")
        await hub.wait(200)
    await hub.restart()
    assert len(hub.sent) == 2
    await hub.wait(101)
    assert hub.sent[2:] == [("hall-light", {"brightness": 20})]


async def test_an_ending_that_cannot_be_stored_is_not_promised_outright(hub):
    store, warning = hub.sdk.services.get(STORE), "unless I restart first"
    await store.query("PRAGMA query_only = 1")
    assert warning in await hub.ask("timer_set", for_seconds=60, actions=[step("Heater", ON)])
    await store.query("PRAGMA query_only = 0")
    said = await hub.ask("timer_set", for_seconds=60, actions=[step("Hall Light", ON)])
    assert said.endswith("in 1 minute.")


async def test_a_temporary_action_yields_to_a_person_and_to_undo(hub):
    await hub.report("heater", on=False)
    await hub.ask("timer_set", for_seconds=300, actions=[step("Heater", ON)])
    assert await hub.ask("device_undo") == "Turned off Heater."
    await hub.ask("timer_set", for_seconds=300, actions=[step("Heater", ON)])
    await hub.report("heater", on=False)
    await hub.report("heater", on=True)
    await hub.wait(400)
    await hub.set("Heater", on=False)
    await hub.ask("timer_set", for_seconds=300, actions=[step("Heater", OFF)])
    await hub.wait(400)
    assert [changes["on"] for _, changes in hub.sent] == [True, False, True, False, False]


async def test_motion_keeps_a_light_on(hub):
    motion = {"device": "Hall Motion", "property": "occupancy", "equals": True}
    await hub.rule(motion, step("Hall Light", ON, for_seconds=120))
    for _ in range(3):
        await hub.report("hall-motion", occupancy=True)
        await hub.report("hall-motion", occupancy=False)
        await hub.wait(80)
    assert ("hall-light", OFF) not in hub.sent
    await hub.wait(41)
    assert hub.sent[3:] == [("hall-light", OFF)]


async def test_an_unlock_for_a_while_counts_from_its_approval(hub):
    await hub.report("front-door", locked=True)
    await hub.ask("timer_set", for_seconds=200, actions=[step("Front Door", {"locked": False})])
    await hub.wait(150)
    await hub.approve()
    await hub.wait(150)
    assert len(hub.sent) == 1
    await hub.wait(51)
    assert hub.sent[1:] == [("front-door", {"locked": True})]


async def test_after_a_power_cut_only_offs_and_locks_run_and_all_is_told(hub):
    await hub.api("PATCH", await hub.path("Kitchen Light"), {"guarded": True})
    await hub.ask("timer_set", for_seconds=600, actions=[step("Heater", ON)])
    await hub.ask("timer_set", seconds=600, message="call the vet")
    others = [
        step("Hall Light", ON),
        step("Kitchen Light", OFF),
        step("Front Door", {"locked": True}),
    ]
    await hub.ask("timer_set", seconds=600, actions=others)
    await hub.power_cut("2026-06-10T12:11")
    await eventually(lambda: len(hub.sent) == 4)
    await hub.hears("I missed the reminder “call the vet”, which was due at 12:10")
    await hub.hears("I was to turn off Heater at 12:10, but could not at the time. Turned off")
    await hub.hears("I have not done it late")
    await hub.power_cut("2026-06-10T12:20")
    late = [("front-door", {"locked": True}), ("heater", OFF), ("kitchen-light", OFF)]
    assert sorted(hub.sent[1:]) == late


async def test_a_late_off_waits_for_its_device_but_not_for_a_wrong_clock(hub):
    await hub.ask("timer_set", for_seconds=600, actions=[step("Heater", ON)])
    await hub.power_cut("2025-03-01T00:00")
    hub.driver.link.set_offline("the broker is down")
    await hub.wait(700, 100)
    hub.driver.link.set_offline(None)
    await hub.wait(2)
    assert hub.sent == [("heater", ON), ("heater", OFF)]


async def test_a_jump_misses_times_of_day_but_leaves_lengths_alone(hub):
    await hub.ask("timer_set", at="13:00", actions=[step("Heater", ON)])
    await hub.ask("timer_set", seconds=600, actions=[step("Hall Light", ON)])
    await hub.set_clock("2026-06-10T18:00")
    await hub.hears("I have not done it late")
    await hub.restart()
    assert hub.sent == []
    await hub.wait(600)
    assert hub.sent == [("hall-light", ON)]


async def test_whose_they_are(hub):
    guest = Actor("g", "Guest", Role.GUEST, signed_in=True)
    await hub.api("POST", "/timers", {"seconds": 60, "message": "buy the present"})
    await hub.api("POST", "/timers", {"seconds": 60, "actions": [step("Heater", OFF)]})
    assert "present" not in await hub.ask("timer_list")
    assert "only a member" in await hub.ask("timer_cancel", actor=guest, all=True)
    await hub.wait(61)
    assert "buy the present" in str(await hub.api("GET", "/chat/history"))


async def test_the_routes_and_bad_input(hub):
    changes = hub.record("timers_changed")
    [timer] = (await hub.api("POST", "/timers", {"seconds": 90, "name": "tea"}))["timers"]
    [paused] = (await hub.api("PATCH", f"/timers/{timer['id']}", {"paused": True}))["timers"]
    assert (paused["paused"], paused["due"], paused["title"]) == (True, None, "The tea timer")
    assert (await hub.api("DELETE", f"/timers/{timer['id']}"))["timers"] == []
    await eventually(lambda: len(changes) == 3)
    for body, cause in [
        ({}, "say when"),
        ({"seconds": -1}, "seconds"),
        ({"seconds": 1e300}, "seconds"),
        ({"seconds": 5, "at": "19:00"}, "not both"),
        ({"at": "7pm"}, "like 19:00"),
        ({"at": "2026-02-30T10:00"}, "not a time"),
        ({"at": "2026-01-01T10:00"}, "past"),
        ({"for_seconds": 5}, "needs actions"),
        ({"seconds": 5, "actions": [step("Heater", {"open": True})]}, "has no open"),
        ({"for_seconds": 5, "actions": [step("Office Blind", {"position": 5})]}, "put it back"),
    ]:
        assert cause in (await hub.request("POST", "/timers", body))[1]["error"]
    assert (await hub.timers(), hub.sent) == ([], [])


async def test_a_timer_lost_to_a_power_cut_is_marked_as_missed(hub):
    await hub.ask("timer_set", seconds=600)
    await hub.stop()
    hub.clock.jump(3600)
    await hub.start()
    rang = hub.record("timer_rang")
    await hub.wait(60, 5)
    assert [event.payload["missed"] for event in rang] == [True]


async def test_undo_leaves_a_timer_that_another_has_changed_since(hub):
    async def left():
        return [round(timer["seconds_left"]) for timer in await hub.timers()]

    await hub.ask("timer_set", seconds=600)
    await hub.ask("timer_change", add_seconds=300)
    await hub.ask("timer_change", room="Office", add_seconds=600)
    assert "has been changed since" in await hub.ask("device_undo")
    assert await left() == [1500]
    await hub.ask("device_undo", room="Office")
    assert await left() == [900]
    await hub.ask("timer_cancel")

    await hub.ask("timer_set", for_seconds=600, actions=[step("Heater", ON)])
    await hub.ask("timer_cancel", device="Heater")
    await hub.ask("timer_set", room="Office", for_seconds=1200, actions=[step("Heater", ON)])
    assert "has been changed since" in await hub.ask("device_undo")
    assert await left() == [1200]


async def test_changes_made_at_once_all_count(hub):
    await hub.ask("timer_set", seconds=300)
    await asyncio.gather(*(hub.ask("timer_change", add_seconds=more) for more in (300, 180)))
    assert [round(timer["seconds_left"]) for timer in await hub.timers()] == [780]
    rule = {"when": {"at": "15:00"}, "then": [step("Heater", ON)]}
    await asyncio.gather(*(hub.ask("rule_save", room=r, **rule) for r in ("Hall", "Office")))
    assert len((await hub.api("GET", "/rules"))["rules"]) == 1


async def test_an_ending_names_its_device_before_the_driver_has_started(hub):
    await hub.api("PATCH", await hub.path("Heater"), {"name": "Stove"})
    await hub.ask("timer_set", for_seconds=60, actions=[step("Stove", ON)])
    await hub.stop()
    hub.driver.name = "another"
    hub.driver.devices = []
    await hub.start()
    await hub.wait(61)
    assert "I could not turn off Stove" in await hub.notices()

"""What sets a rule off, and what must not."""

import asyncio

from homeagent_edge.contracts.kernel import STORE
from tests.skills.household import DOOR_OPENS, OFF, ON, step

HALL_ON = ("hall-light", ON)
COLD = {"device": "Office Sensor", "property": "temperature", "below": 17}


async def test_a_change_of_state_runs_it_without_waiting_for_the_disk(hub, monkeypatch):
    await hub.report("back-door", open=False)
    rule = await hub.rule(DOOR_OPENS, step("Hall Light", ON))
    assert rule["sentence"] == "When Back Door opens, turn on Hall Light."
    store, moving = hub.sdk.services.get(STORE), asyncio.Event()

    async def stalled(job, write=store.write):
        await moving.wait()
        return await write(job)

    monkeypatch.setattr(store, "write", stalled)
    for state in (True, True, False, True):
        await hub.report("back-door", open=state)
    sent = list(hub.sent)
    moving.set()
    assert sent == [HALL_ON, HALL_ON]
    texts = [run["text"] for run in await hub.runs(rule)]
    assert texts == ["Hall Light was already on.", "Turned on Hall Light."]


async def test_a_threshold_does_not_chatter(hub):
    await hub.report("office-sensor", temperature=18)
    await hub.rule(COLD, step("Heater", ON))
    await hub.rule(COLD | {"hysteresis": 0}, step("Hall Light", ON))
    for degrees in (17, 16.9, 17.1, 16.9, None, 16.8, 17.4, 16.9, 17.5, 16.9):
        await hub.report("office-sensor", temperature=degrees)
    assert (hub.sent.count(("heater", ON)), hub.sent.count(HALL_ON)) == (2, 4)


async def test_a_threshold_that_is_already_passed_waits_and_says_so(hub):
    await hub.report("office-sensor", temperature=15)
    assert "already" in await hub.ask("rule_save", when=COLD, then=[step("Heater", ON)])
    await hub.report("office-sensor", temperature=14)
    assert hub.sent == []


async def test_for_n_minutes_needs_an_unbroken_stretch(hub):
    await hub.report("hall-motion", occupancy=True)
    still = {"device": "Hall Motion", "property": "occupancy", "equals": False, "for_seconds": 600}
    rule = await hub.rule(still, step("Hall Light", OFF))
    assert rule["sentence"].startswith("When Hall Motion sees no motion for 10 minutes,")
    for moving, seconds in ((False, 500), (True, 200), (False, 500)):
        await hub.report("hall-motion", occupancy=moving)
        await hub.wait(seconds)
    await hub.restart()
    assert hub.sent == []
    await hub.wait(101)
    await hub.wait(3600)
    assert hub.sent == [("hall-light", OFF)]


async def test_presses(hub):
    await hub.rule({"device": "Button", "press": "any"}, {"device": "Hall Light", "toggle": True})
    await hub.rule({"device": "Button", "press": "double"}, step("Heater", OFF))
    for press in ("single", "release", "double"):
        hub.driver.link.press("button", press)
        await hub.settle()
    assert hub.sent == [HALL_ON, ("hall-light", OFF), ("heater", OFF)]


async def test_retained_state_sets_nothing_off_now_or_later(hub):
    await hub.report("back-door", open=False)
    await hub.rule(DOOR_OPENS, step("Hall Light", ON))
    await hub.rule(DOOR_OPENS | {"for_seconds": 60}, step("Heater", ON))
    await hub.rule({"device": "Back Door", "property": "open"}, step("Kitchen Light", ON))
    await hub.report("back-door", live=False, open=True)
    await hub.report("back-door", open=True)
    await hub.wait(120)
    assert hub.sent == []


async def test_after_a_restart_a_heartbeat_is_not_news_but_a_change_is(hub):
    await hub.report("back-door", open=True)
    await hub.report("hall-motion", occupancy=False)
    await hub.rule(DOOR_OPENS, step("Heater", ON))
    motion = {"device": "Hall Motion", "property": "occupancy", "equals": True}
    await hub.rule(motion, step("Hall Light", ON))
    await hub.restart()
    await hub.report("back-door", open=True)
    await hub.report("hall-motion", occupancy=True)
    assert hub.sent == [HALL_ON]


async def test_after_a_long_stop_a_first_word_that_differs_from_the_last_counts(hub):
    await hub.report("back-door", open=False)
    await hub.rule(DOOR_OPENS, step("Heater", ON))
    await hub.rule(COLD, step("Heater", ON))
    smoke = {"device": "Smoke Alarm", "property": "smoke", "equals": True}
    await hub.rule(smoke, step("Hall Light", ON))
    await hub.power_cut("2026-06-10T15:00")
    await hub.report("back-door", open=True)
    await hub.report("office-sensor", temperature=12)
    await hub.report("smoke-alarm", smoke=True)
    assert hub.sent == [("heater", ON), ("heater", ON), HALL_ON]


async def test_a_new_rule_works_on_a_sensor_that_has_yet_to_speak(hub):
    await hub.rule(DOOR_OPENS, step("Hall Light", ON))
    still = {"device": "Hall Motion", "property": "occupancy", "equals": False}
    await hub.rule(still, step("Heater", OFF))
    await hub.report("hall-motion", occupancy=False)
    await hub.report("back-door", open=True)
    assert hub.sent == [HALL_ON]


async def test_conditions(hub):
    only_if = [
        {"device": "Heater", "property": "on", "equals": False},
        {"after": "22:00", "before": "6:00", "days": ["wed"]},
    ]
    rule = await hub.rule(
        {"device": "Button", "press": "single"}, step("Hall Light", ON), only_if=only_if
    )
    assert "if Heater is off and between 22:00 and 06:00 on any Wednesday" in rule["sentence"]

    async def runs_at(moment):
        await hub.wait_until(moment)
        hub.driver.link.press("button", "single")
        await hub.settle()
        return (await hub.runs(rule))[0]["outcome"] == "ran"

    assert not await runs_at("2026-06-10T22:30")  # the heater's state is unknown
    assert (await hub.runs(rule))[0][
        "text"
    ] == "It only runs if Heater is off, and that was not known."
    await hub.report("heater", on=False)
    assert await runs_at("2026-06-10T23:00")
    assert await runs_at("2026-06-11T05:59")
    assert not await runs_at("2026-06-11T06:01")
    assert not await runs_at("2026-06-11T23:00")
    assert hub.sent == [HALL_ON, HALL_ON]


async def test_any_of_several_triggers_and_only_once(hub):
    press = {"device": "Button", "press": "single"}
    await hub.rule(DOOR_OPENS, step("Hall Light", ON), or_when=[press], once=True)
    hub.driver.link.press("button", "single")
    hub.driver.link.press("button", "single")
    await hub.report("back-door", open=True)
    await hub.restart()
    assert (hub.sent, await hub.rules()) == ([HALL_ON], [])


def becomes(device, on):
    return {"device": device, "property": "on", "equals": on}


async def test_a_loop_is_cut_by_its_chain_and_named(hub):
    await hub.report("hall-light", on=False)
    first = await hub.rule(becomes("Hall Light", True), step("Hall Light", OFF), name="Off again")
    await hub.rule(becomes("Hall Light", False), step("Hall Light", ON))
    await hub.report("hall-light", on=True)
    assert hub.sent == [("hall-light", OFF), HALL_ON]
    assert "loop" in [run["outcome"] for run in await hub.runs(first)]
    assert "“Off again” set itself off by way of 1 other rule" in await hub.notices()
    await hub.api("DELETE", f"/rules/{first['id']}")
    assert "Off again" not in await hub.notices()


async def test_a_slow_loop_through_a_timer_is_cut_too(hub):
    await hub.report("heater", on=True)
    await hub.rule(becomes("Heater", False), step("Heater", ON, for_seconds=3600))
    await hub.report("heater", on=False)
    await hub.wait(5 * 3600, 1800)
    assert hub.sent == [("heater", ON), ("heater", OFF)]


async def test_rules_that_all_set_each_other_off_do_not_multiply(hub):
    await hub.report("hall-light", on=True, brightness=1)
    for level in range(10, 18):
        when = {"device": "Hall Light", "property": "brightness"}
        await hub.rule(when, step("Hall Light", {"brightness": level}))
    await hub.report("hall-light", brightness=2)
    await hub.wait(60, 10)
    assert 8 <= len(hub.sent) <= 8 * 9


async def test_a_busy_rule_is_no_loop_nor_is_a_hand_on_the_switch(hub):
    await hub.report("hall-light", on=False)
    await hub.rule(becomes("Hall Light", True), step("Hall Light", {"brightness": 40}))
    for _ in range(20):
        await hub.report("hall-light", on=True)
        await hub.report("hall-light", on=False)
    assert len(hub.sent) == 20
    assert "loop" not in await hub.notices()


async def test_a_delay_outlasts_its_cause_and_a_restart_and_starts_again_on_a_repeat(hub):
    await hub.report("back-door", open=False)
    rule = await hub.rule(DOOR_OPENS | {"delay_seconds": 120}, step("Hall Light", OFF))
    assert rule["sentence"] == "2 minutes after Back Door opens, turn off Hall Light."
    for _ in range(2):
        await hub.report("back-door", open=True)
        await hub.report("back-door", open=False)
        await hub.wait(80)
    await hub.restart()
    assert hub.sent == []
    await hub.wait(41)
    await hub.wait(3600)
    assert hub.sent == [("hall-light", OFF)]


async def test_a_press_can_be_delayed(hub):
    await hub.rule({"device": "Button", "press": "any", "delay_seconds": 60}, step("Heater", ON))
    hub.driver.link.press("button", "single")
    await hub.wait(10)
    assert hub.sent == []
    await hub.wait(51)
    assert hub.sent == [("heater", ON)]


async def test_going_offline_counts_after_a_minute_and_never_on_a_reconnection(hub):
    gone = {"device": "Heater", "property": "available", "equals": False}
    rule = await hub.rule(gone, step("Hall Light", ON))
    assert rule["sentence"] == "When Heater is offline for 1 minute, turn on Hall Light."
    hub.driver.link.set_offline("the bridge is restarting")
    await hub.wait(20)
    hub.driver.link.set_offline(None)
    await hub.restart()
    await hub.wait(600)
    assert hub.sent == []
    hub.driver.link.set_available("heater", False)
    await hub.wait(61)
    assert hub.sent == [HALL_ON]
    back = {"when": gone | {"equals": True}, "then": [step("Hall Light", ON)]}
    status, reply = await hub.request("POST", "/rules", back)
    assert (status, "reconnection" in str(reply)) == (400, True)

"""What was promised is done, or someone is told: through outages, power cuts and wrong clocks."""

import asyncio

import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, DOOR_OPENS, OFF, ON, at, step
from tests.support import eventually

LOCK, UNLOCK = {"locked": True}, {"locked": False}
TOO_WARM = {"device": "Office Sensor", "property": "temperature", "above": 23}
SMOKE = {"device": "Smoke Alarm", "property": "smoke", "equals": True}


async def reach(hub, key, available):
    hub.driver.link.set_available(key, available)
    await hub.settle()


async def for_a_minute(hub, device, changes):
    await hub.api("POST", "/timers", {"for_seconds": 60, "actions": [step(device, changes)]})
    if (await hub.api("GET", "/approvals"))["approvals"]:
        await hub.approve()
    await eventually(lambda: hub.sent)
    await hub.settle()
    hub.sent.clear()


async def notices(hub):
    return (await hub.api("GET", "/status"))["notices"]


TEMPORARY = [
    ("Front Door", UNLOCK, LOCK),
    ("Heater", ON, OFF),
    ("Heater", OFF, ON),
    ("Garage Door", {"open": True}, {"open": False}),
]


@pytest.mark.parametrize(("name", "change", "ending"), TEMPORARY)
@pytest.mark.parametrize("power_cut", [False, True])
async def test_an_ending_waits_for_its_device(hub, name, change, ending, power_cut):
    key = name.lower().replace(" ", "-")
    await hub.report(key, **ending)
    await for_a_minute(hub, name, change)
    await reach(hub, key, False)
    await hub.wait(600, 30)
    assert hub.sent == []
    assert "I will keep trying" in await hub.notices()
    if power_cut:
        await hub.power_cut("2026-06-10T15:00")
    await reach(hub, key, True)
    await hub.wait(5, 1)
    assert hub.sent == [(key, ending)]
    assert (await hub.timers(), await notices(hub)) == ([], [])


@pytest.mark.parametrize("lag", [1, 2, 4, 12])
@pytest.mark.parametrize("again_after", [1, 2, 3, 5])
@pytest.mark.parametrize("seconds", [1, 20])
async def test_late_reports_of_one_run_do_not_cancel_the_next_runs_ending(
    hub, lag, again_after, seconds
):
    await hub.report("heater", **OFF)
    hub.driver.silent.add("heater")
    requests, due = [], []
    for tick in range(120):
        if tick in (0, 2 * again_after):
            body = {"for_seconds": seconds if tick else 1, "actions": [step("Heater", ON)]}
            requests.append(asyncio.create_task(hub.api("POST", "/timers", body)))
            await eventually(lambda: hub.sent[len(due) :])
        due.extend([tick + 2 * lag] * (len(hub.sent) - len(due)))
        for when, (key, changes) in zip(due, list(hub.sent), strict=False):
            if when == tick:
                await hub.report(key, **changes)
        await hub.wait(0.5, 0.5)
    await asyncio.gather(*requests)
    assert hub.sent[-1] == ("heater", OFF)


async def test_a_relock_that_gets_no_answer_is_sent_again(hub):
    await hub.report("front-door", **LOCK)
    await for_a_minute(hub, "Front Door", UNLOCK)
    hub.driver.silent.add("front-door")
    await hub.wait(180, 5)
    assert len(hub.sent) > 1
    hub.driver.silent.clear()
    await hub.wait(900, 10)
    assert (await hub.device("Front Door"))["state"]["locked"]
    assert await hub.timers() == []


async def test_a_later_command_cancels_what_waits(hub):
    await hub.report("heater", **OFF)
    await for_a_minute(hub, "Heater", ON)
    hub.driver.silent.add("heater")
    await hub.wait(80, 5)
    hub.driver.silent.clear()
    await hub.set("Heater", on=True)
    hub.sent.clear()
    await hub.wait(3600, 60)
    assert (hub.sent, await hub.timers()) == ([], [])


async def test_nothing_opens_late_and_the_notice_stays_until_it_is_seen(hub):
    await hub.report("office-blind", open=False, position=0)
    opening = {"seconds": 60, "actions": [step("Office Blind", {"open": True})]}
    await hub.api("POST", "/timers", opening)
    await hub.power_cut("2026-06-10T13:00")
    await hub.power_cut("2026-06-12T13:00")
    [notice] = await notices(hub)
    assert "Office Blind" in notice["text"]
    assert hub.sent == []
    await hub.api("DELETE", f"/notices/{notice['id']}")
    await hub.restart()
    assert await notices(hub) == []


async def test_a_rule_tries_again_while_its_trigger_holds(hub):
    await hub.report("office-sensor", temperature=20)
    await hub.report("heater", **ON)
    await hub.rule(TOO_WARM, step("Heater", OFF))
    await reach(hub, "heater", False)
    await hub.report("office-sensor", temperature=24)
    await hub.wait(120, 10)
    await reach(hub, "heater", True)
    await hub.wait(5, 1)
    assert hub.sent == [("heater", OFF)]


async def test_a_rule_gives_up_aloud_once_its_trigger_has_passed(hub):
    await hub.report("office-sensor", temperature=20)
    await hub.rule(TOO_WARM, step("Hall Light", ON))
    await reach(hub, "hall-light", False)
    await hub.report("office-sensor", temperature=24)
    await hub.report("office-sensor", temperature=18)
    await reach(hub, "hall-light", True)
    await hub.wait(120, 5)
    assert hub.sent == []
    assert "the reason for it has passed" in await hub.notices()


@pytest.mark.parametrize("still_open", [True, False])
@pytest.mark.parametrize("power_cut", [False, True])
async def test_a_wait_that_an_outage_interrupts_is_judged_again(hub, still_open, power_cut):
    await hub.report("back-door", open=False)
    await hub.rule(DOOR_OPENS | {"for_seconds": 300}, step("Hall Light", ON))
    await hub.report("back-door", open=True)
    await reach(hub, "back-door", False)
    await (hub.power_cut("2026-06-10T12:10") if power_cut else hub.wait(600, 60))
    assert hub.sent == []
    await reach(hub, "back-door", True)
    await hub.report("back-door", open=still_open)
    await hub.wait(10, 1)
    assert hub.sent == [("hall-light", ON)] * still_open


async def test_the_first_opening_after_a_power_cut_runs_its_rule(hub):
    await hub.rule(DOOR_OPENS, step("Hall Light", ON))
    await hub.report("back-door", open=False)
    await hub.power_cut("2026-06-10T13:00")
    await hub.report("back-door", open=True)
    assert hub.sent == [("hall-light", ON)]


@pytest.mark.parametrize("alarm", ["smoke", "gas", "carbon_monoxide", "water_leak"])
@pytest.mark.parametrize("learnt", ["replayed", "before the rule", "after a power cut"])
async def test_an_alarm_runs_its_rules_once_however_it_is_learnt(household, alarm, learnt):
    sensor = fake_device("Alarm", Kind.SENSOR, "Hall", Property(alarm, "boolean"))
    hub = await household(devices=[*DEVICES, sensor])
    await hub.report("alarm", **{alarm: learnt == "before the rule"})
    await hub.rule({"device": "Alarm", "property": alarm, "equals": True}, step("Hall Light", ON))
    if learnt == "after a power cut":
        await hub.power_cut("2026-06-10T13:00")
    await hub.report("alarm", live=False, **{alarm: True})
    await eventually(lambda: hub.sent)
    await hub.wait(5, 1)
    await hub.restart()
    await hub.report("alarm", **{alarm: True})
    assert hub.sent == [("hall-light", ON)]


async def test_a_device_that_goes_names_its_users_and_is_replaced_in_one_tap(hub):
    await hub.rule(SMOKE, step("Hall Light", ON), name="Fire")
    [used] = (await hub.api("GET", f"{await hub.path('Smoke Alarm')}/dependents"))["dependents"]
    assert "Fire" in used["label"]
    others = [device for device in DEVICES if device.name != "Smoke Alarm"]
    hub.driver.link.sync(others)
    [notice] = await eventually(lambda: notices(hub))
    assert all(word in notice["text"] for word in ("Smoke Alarm is gone", "Fire"))

    new = fake_device("smoke  alarm", Kind.SENSOR, None, Property("smoke", "boolean"))
    hub.driver.link.sync([*others, new])

    async def offered():
        return (await notices(hub))[0].get("offer")

    offer = await eventually(offered)
    await hub.api("POST", offer["path"], offer["body"])
    await hub.report(new.key, smoke=True)
    assert hub.sent == [("hall-light", ON)]
    assert [notice["plugin"] for notice in await notices(hub)] == ["alerts"]  # the smoke itself


async def test_a_reading_that_goes_names_the_scene_that_needs_it(hub):
    commands = [step("Hall Light", {"brightness": 30})]
    await hub.api("POST", "/scenes", {"name": "Dusk", "commands": commands})
    plain = fake_device("Hall Light", Kind.LIGHT, "Hall", Property("on", "boolean", settable=True))
    hub.driver.link.sync([plain, *(one for one in DEVICES if one.name != "Hall Light")])
    [notice] = await eventually(lambda: notices(hub))
    assert notice["text"] == "Hall Light no longer has brightness, which breaks the scene “Dusk”."
    [scene] = (await hub.api("GET", "/scenes"))["scenes"]
    assert scene["problem"] == "Hall Light no longer has brightness."


async def test_a_clock_that_is_years_ahead_for_a_while_deletes_nothing(hub):
    await hub.api("POST", "/timers", {"seconds": 5 * 86400, "message": "renew the passport"})
    await hub.chat("remember that the spare key is in the shed")
    await hub.set("Heater", on=True)
    await hub.set_clock("2036-02-07T06:28")
    await hub.wait(2 * 3600, 1800)
    await hub.set_clock("2026-06-10T14:30")
    assert [timer["message"] for timer in await hub.timers()] == ["renew the passport"]
    assert "Heater" in str(await hub.api("GET", "/audit"))
    assert "shed" in str(await hub.api("GET", "/chat/history"))
    rang = hub.record("timer_rang")
    await hub.wait(5 * 86400, 43200)
    assert [event.payload["text"] for event in rang] == ["Reminder: renew the passport."]


async def test_an_alarm_in_the_repeated_hour_is_minutes_away(hub):
    hub.clock.jump(at("2026-10-25T02:10") + 3600 - hub.clock.time())
    await hub.chat("wake me up at 2:40am")
    assert [round(timer["seconds_left"] / 60) for timer in await hub.timers()] == [30]


async def test_an_alarm_keeps_its_hour_in_a_new_zone_and_a_countdown_its_length(hub):
    await hub.ask("timer_set", at="7:00")
    await hub.ask("timer_set", seconds=3600)
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "America/New_York"})
    await hub.settle()
    countdown, alarm = await hub.timers()
    assert round(countdown["seconds_left"] / 60) == 60
    assert f"{hub.clock.local(alarm['due']):%H:%M %Z}" == "07:00 EDT"


@pytest.mark.parametrize("words", ["goes off", "has gone off", "is going off", "is triggered"])
async def test_an_alarm_that_goes_off_has_come_on(hub, words):
    await hub.chat(f"when the smoke alarm {words}, turn on the hall light")
    await hub.chat("when the heater goes off, turn on the kitchen light")
    assert [rule["when"]["equals"] for rule in await hub.rules()] == [True, False]


async def test_a_missed_off_is_not_done_if_its_on_was_missed_too(hub):
    for time, change in (("13:00", OFF), ("14:00", ON)):
        await hub.rule({"at": time}, step("Heater", change))
    await hub.rule({"at": "13:30"}, step("Hall Light", OFF))
    await hub.power_cut("2026-06-10T15:00")
    await hub.wait(5, 1)
    assert hub.sent == [("hall-light", OFF)]
    assert "turn on Heater" in await hub.notices()


@pytest.mark.parametrize(
    ("name", "before", "change", "later"),
    [
        ("Heater", ON, OFF, OFF),
        ("Hall Light", ON | {"brightness": 80}, {"brightness": 20}, OFF),
        ("Office Blind", {"open": True, "position": 100}, {"open": False}, {"open": False}),
    ],
)
async def test_a_later_off_is_not_followed_by_an_earlier_timers_on(
    hub, name, before, change, later
):
    await hub.report(name.lower().replace(" ", "-"), **before)
    await for_a_minute(hub, name, change)
    await hub.set(name, **later)
    await hub.wait(120, 10)
    assert [changes for _, changes in hub.sent] == [later]


async def test_a_safety_rule_waits_for_a_condition_that_is_unknown(hub):
    await hub.report("office-sensor", temperature=20)
    await hub.report("heater", **ON)
    is_on = {"device": "Heater", "property": "on", "equals": True}
    await hub.rule(TOO_WARM, step("Heater", OFF), only_if=[is_on])
    await reach(hub, "heater", False)
    await hub.report("office-sensor", temperature=24)
    assert "waits for a device" in await hub.notices()
    await reach(hub, "heater", True)
    assert (hub.sent, await notices(hub)) == ([("heater", OFF)], [])


async def test_a_condition_that_is_never_known_ends_in_a_notice(hub):
    shut = DOOR_OPENS | {"equals": False}
    await hub.rule({"at": "12:30"}, step("Front Door", LOCK), only_if=[shut])
    await hub.wait(13 * 3600, 900)
    assert (hub.sent, "did not run" in await hub.notices()) == ([], True)


UNLOCKED = {"device": "Front Door", "property": "locked", "equals": False}


async def test_a_door_that_was_unlocked_in_a_power_cut_is_locked_again(hub):
    await hub.report("front-door", **LOCK)
    await hub.rule(UNLOCKED | {"for_seconds": 60}, step("Front Door", LOCK))
    await hub.power_cut("2026-06-10T13:00")
    await hub.report("front-door", live=False, **UNLOCK)
    await hub.wait(70, 10)
    assert hub.sent == [("front-door", LOCK)]


async def test_renaming_a_rule_keeps_its_wait_and_its_retries(hub):
    await hub.report("front-door", **LOCK)
    rule = await hub.rule(UNLOCKED | {"delay_seconds": 60}, step("Front Door", LOCK))
    await hub.report("front-door", **UNLOCK)
    await reach(hub, "front-door", False)
    for name in ("Relock", "Auto lock"):
        await hub.api("PUT", f"/rules/{rule['id']}", {"name": name})
        await hub.wait(70, 10)
    await reach(hub, "front-door", True)
    await hub.wait(5, 1)
    assert hub.sent == [("front-door", LOCK)]


async def test_a_clock_that_was_a_day_ahead_costs_no_nightly_lock(hub):
    await hub.rule({"at": "22:00"}, step("Front Door", LOCK))
    await hub.rule({"at": "22:00"}, step("Hall Light", ON))
    await hub.set_clock("2026-06-11T21:59")
    await hub.wait(120, 10)
    await hub.set_clock("2026-06-10T12:05")
    hub.sent.clear()
    await hub.wait_until("2026-06-11T22:30", 1800)
    assert sorted(key for key, _ in hub.sent) == ["front-door", "front-door", "hall-light"]


async def test_a_time_that_a_new_zone_skips_is_kept_or_reported(hub):
    await hub.rule({"at": "12:30"}, step("Front Door", LOCK))
    await hub.api("POST", "/timers", {"at": "12:30", "actions": [step("Heater", OFF)]})
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Europe/Helsinki"})
    await hub.wait(3600, 300)
    assert hub.sent == [("heater", OFF)]
    assert "the time zone changed" in await hub.notices()


async def test_a_restore_keeps_a_waiting_off_and_revives_no_cancelled_on(hub):
    await hub.report("hall-light", **ON)
    await for_a_minute(hub, "Hall Light", OFF)
    backup = (await hub.api("POST", "/backups"))["name"]
    await hub.api("DELETE", f"/timers/{(await hub.timers())[0]['id']}")
    await reach(hub, "heater", False)
    await hub.api("POST", "/timers", {"seconds": 1, "actions": [step("Heater", OFF)]})
    await hub.wait(3, 1)
    await hub.api("POST", f"/backups/restore?name={backup}")
    await hub.restart()
    await hub.wait(90, 5)
    assert hub.sent == [("heater", OFF)]


async def test_an_alarm_rule_that_goes_with_its_person_leaves_a_notice(hub):
    key = await hub.add_user("Member", "member")
    await hub.api("POST", "/rules", {"when": SMOKE, "then": [{"message": "Get out"}]}, key=key)
    await hub.api("DELETE", f"/users/{(await hub.api('GET', '/me', key=key))['id']}")
    [notice] = await eventually(lambda: notices(hub))
    assert "rule for smoke" in notice["text"]


@pytest.mark.parametrize(("later", "reachable"), [(ON, False), ({"color": "#0000ff"}, True)])
async def test_a_command_that_is_no_off_leaves_the_way_back(hub, later, reachable):
    await hub.report("hall-light", on=True, brightness=80)
    await for_a_minute(hub, "Hall Light", {"brightness": 20})
    await reach(hub, "hall-light", reachable)
    await hub.request("POST", f"{await hub.path('Hall Light')}/set", later)
    await reach(hub, "hall-light", True)
    await hub.wait(120, 10)
    assert hub.sent[-1][1]["brightness"] == 80


async def test_a_rule_that_waited_long_only_shuts_and_spares_what_a_person_set(hub):
    steps = [step("Front Door", LOCK), step("Hall Light", OFF), step("Heater", ON)]
    only_if = [DOOR_OPENS | {"equals": False}, {"after": "12:00", "before": "13:00"}]
    await hub.rule({"at": "12:30"}, *steps, only_if=only_if)
    await hub.wait(2400, 300)
    await hub.power_cut("2026-06-10T15:00")
    assert "waits for a device" in await hub.notices()
    await hub.set("Hall Light", on=True)
    await hub.report("back-door", open=False)
    assert hub.sent == [("hall-light", ON), ("front-door", LOCK)]
    assert "known too late" in await hub.notices()


@pytest.mark.parametrize(("lasting", "days"), [(600, []), (0, ["sun"])])
async def test_a_missed_off_is_done_if_the_later_on_would_not_hold(hub, lasting, days):
    await hub.rule({"at": "13:00"}, step("Heater", OFF))
    only_if = [{"days": days}] * bool(days)
    await hub.rule({"at": "14:00"}, step("Heater", ON, for_seconds=lasting), only_if=only_if)
    await hub.power_cut("2026-06-10T15:00")
    await hub.wait(5, 1)
    assert hub.sent == [("heater", OFF)]

"""Rules that go by the clock, the sun, and clocks that are wrong."""

import pytest

from tests.skills.household import DOOR_OPENS, OFF, ON, at, step

HEATER_ON = ("heater", ON)


async def locate(hub, place):
    body = {"key": "plugin.rules.location", "value": place}
    return (await hub.request("PUT", "/settings", body))[0]


async def test_weekdays(hub):
    days = ["fri", "mon", "tue", "wed", "thu"]
    rule = await hub.rule({"at": "7:00", "days": days}, step("Heater", ON))
    assert rule["sentence"] == "Every weekday at 07:00, turn on Heater."
    assert rule["next_run"] == at("2026-06-11T07:00")
    await hub.wait_until("2026-06-17T12:00", 6 * 3600)
    assert [hub.clock.local(run["time"]).day for run in await hub.runs(rule)] == [
        17,
        16,
        15,
        12,
        11,
    ]


@pytest.mark.parametrize(
    ("eve", "runs_at"), [("2026-03-28", "03:30 +0200"), ("2026-10-24", "02:30 +0200")]
)
async def test_daylight_saving_gives_exactly_one_run(household, eve, runs_at):
    hub = await household(start=f"{eve}T23:00")
    rule = await hub.rule({"at": "02:30"}, step("Heater", ON))
    await hub.ask("timer_set", at="02:30")
    await hub.wait(8 * 3600, 1800)
    [run] = await hub.runs(rule)
    assert f"{hub.clock.local(run['time']):%H:%M %z}" == runs_at
    assert (hub.sent, len(hub.heard)) == ([HEATER_ON], 1)


async def test_neither_a_clock_set_back_nor_a_restart_repeats_a_run(hub):
    await hub.rule({"at": "12:05"}, step("Heater", ON))
    await hub.wait_until("2026-06-10T12:06")
    await hub.set_clock("2026-06-10T12:03")
    await hub.restart()
    await hub.wait_until("2026-06-10T13:00", 600)
    assert hub.sent == [HEATER_ON]
    await hub.wait_until("2026-06-11T13:00")
    assert hub.sent == [HEATER_ON] * 2


async def test_with_a_wrong_clock_at_boot_schedules_wait_and_no_backlog_follows(hub):
    await hub.rule({"at": "07:00"}, step("Heater", ON))
    await hub.rule(DOOR_OPENS, step("Kitchen Light", ON), only_if=[{"after": "05:00"}])
    await hub.power_cut("2026-01-05T06:50")
    assert "clock is behind" in await hub.notices()
    assert "clock" in (await hub.rules())[0]["problem"]
    assert "clock is wrong" in await hub.ask("timer_set", at="08:00")
    await hub.ask("timer_set", seconds=3600, name="bread")
    await hub.report("back-door", open=False)
    await hub.report("back-door", open=True)
    await hub.wait(1200)
    assert (await hub.set("Hall Light", on=True))["status"] == "confirmed"

    await hub.set_clock("2026-06-14T09:00")
    assert "clock is behind" not in await hub.notices()
    assert (hub.sent, hub.heard) == ([("hall-light", ON)], [])
    await hub.wait(2400)
    assert hub.heard == [("Kitchen", "The bread timer is done.")]
    await hub.wait_until("2026-06-15T07:01")
    assert hub.sent[1:] == [HEATER_ON]


async def test_an_owner_can_vouch_for_a_clock_that_was_once_ahead(household):
    hub = await household(start="2031-01-01T12:00")
    await hub.rule({"at": "13:00"}, step("Heater", ON))
    await hub.power_cut("2026-06-10T12:00")
    await hub.api("POST", "/clock/trust")
    await hub.wait_until("2026-06-10T13:01")
    assert hub.sent == [HEATER_ON]


async def test_of_a_missed_rule_only_an_off_runs_late_once_and_announced(hub):
    then = [step("Heater", OFF), step("Hall Light", ON)]
    await hub.ask("rule_save", when={"at": "23:00"}, then=then)
    morning = await hub.rule({"at": "01:00"}, step("Kitchen Light", ON))
    await hub.power_cut("2026-06-13T02:00")
    await hub.hears("I was to turn off Heater yesterday at 23:00")
    await hub.hears("I was to turn on Hall Light yesterday at 23:00")
    assert [run["outcome"] for run in await hub.runs(morning)] == ["missed"]
    await hub.power_cut("2026-06-13T02:10")
    assert hub.sent == [("heater", OFF)]


async def test_a_change_of_zone_moves_the_time_and_runs_nothing(hub):
    await hub.rule({"at": "15:00"}, step("Heater", OFF))
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Asia/Tokyo"})
    await hub.wait(4 * 3600, 3600)
    assert hub.sent == []
    await hub.wait_until("2026-06-11T08:01")
    assert hub.sent == [("heater", OFF)]


async def test_sunset_by_the_zones_city_or_by_the_location(household):
    hub = await household(start="2026-06-21T12:00")
    when = {"at": "sunset", "offset_minutes": -30}
    said = await hub.ask("rule_save", when=when, then=[step("Hall Light", ON)])
    assert "every day 30 minutes before sunset" in said
    assert "your time zone's city" in said
    # At midsummer the sun sets in Berlin at 21:33, and in Munich at 21:17.
    assert (await hub.rules())[0]["next_run"] == pytest.approx(at("2026-06-21T21:03"), abs=150)
    assert [await locate(hub, place) for place in ("Munich", "148, 11", "48.14, 11.58")] == [
        400,
        400,
        200,
    ]
    await hub.wait_until("2026-06-21T20:44")
    assert hub.sent == []
    await hub.wait_until("2026-06-21T20:50")
    assert hub.sent == [("hall-light", ON)]


@pytest.mark.parametrize(
    ("place", "window", "expected"),
    [
        ("52.5, 13.4", {"after": "sunset"}, {"06-21T23:00": 1, "06-22T03:00": 1, "06-22T12:00": 0}),
        (
            "52.5, 13.4",
            {"after": "sunset", "before": "21:00"},
            {"06-21T23:00": 0, "12-21T18:00": 1},
        ),
        ("78.2, 15.6", {"after": "sunset"}, {"06-21T23:00": 0, "12-21T11:00": 1}),
    ],
)
async def test_windows_by_the_sun(hub, place, window, expected):
    await locate(hub, place)
    await hub.rule({"device": "Button", "press": "single"}, step("Heater", ON), only_if=[window])
    for moment, runs in expected.items():
        await hub.wait_until(f"2026-{moment}")
        hub.sent.clear()
        hub.driver.link.press("button", "single")
        await hub.settle()
        assert len(hub.sent) == runs, moment


async def test_with_no_idea_of_the_place_it_says_what_is_needed(hub):
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "UTC"})
    rule = await hub.rule({"at": "sunrise"}, step("Heater", ON))
    assert (rule["next_run"], "time zone or location" in rule["problem"]) == (None, True)

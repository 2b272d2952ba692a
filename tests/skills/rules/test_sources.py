"""Triggers beyond one device or a time of day, and the guards on them."""

import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import OFF, ON, at, step
from tests.skills.rules.parts import BATTERY, HOME, PRESS, branch, heard, reading, spoken, taken
from tests.support import eventually
from tests.support.broker import broker  # noqa: F401
from tests.support.homes import SMALL_HOME
from tests.support.installed import install

HALL_ON, LIGHT_ON = ("hall-light", ON), step("Hall Light", ON)
UNLOCK = step("Front Door", {"locked": False})


@pytest.fixture
async def hub(household):
    return await household(devices=HOME)


async def test_an_interval_counts_through_a_restart_which_opens_nothing(hub):
    await hub.rule({"every_seconds": 7200}, LIGHT_ON)
    await hub.rule({"startup": True}, step("Heater", ON), step("Office Blind", {"open": True}))
    await hub.wait(3600)
    assert taken(hub) == []
    await hub.restart()
    await hub.wait(5, 1)
    assert taken(hub) == [("heater", ON)]
    await hub.wait(3600)
    assert taken(hub) == [HALL_ON]


async def test_dates_and_seasons_have_their_next_time(hub):
    for when, words, due in [
        (
            {"date": "12-24", "at": "17:00"},
            "Every year on 24 December at 17:00",
            "2026-12-24T17:00",
        ),
        ({"date": "2-29"}, "Every year on 29 February at 09:00", "2028-02-29T09:00"),
        ({"day_of_month": 31}, "On day 31 of every month", "2026-06-30T09:00"),
        ({"season": "winter"}, "On the first day of every winter", "2026-12-01T09:00"),
    ]:
        rule = await hub.rule(when, LIGHT_ON)
        assert (rule["sentence"][: len(words)], rule["next_run"]) == (words, at(due))
    await hub.set_clock("2026-06-30T08:59")
    await hub.wait(30)
    assert taken(hub) == [HALL_ON]


@pytest.mark.parametrize(
    ("until", "sent"), [("21:00", []), ("22:00", [ON, OFF]), ("01:00", [ON, OFF])]
)
async def test_from_sunset_until_an_earlier_time_does_nothing(hub, until, sent):
    await hub.api("PUT", "/settings", {"key": "plugin.rules.location", "value": "52.52, 13.40"})
    rule = await hub.rule({"at": "sunset", "until": until}, LIGHT_ON)
    await hub.wait(rule["next_run"] - hub.clock.time() + 1)
    await hub.wait_until("2026-06-11T01:01")
    assert [changes for _, changes in hub.sent] == sent


async def test_an_alarm_clock_but_no_other_timer(hub):
    await hub.rule({"alarm": True, "offset_minutes": -30}, step("Heater", ON))
    await hub.rule({"alarm": True}, LIGHT_ON)
    await hub.ask("timer_set", seconds=60)
    await hub.ask("timer_set", at="13:00")
    await hub.ask("timer_set", at="12:45", name="nap")
    await hub.ask("timer_cancel", name="nap")
    await hub.wait_until("2026-06-10T12:29")
    assert taken(hub) == []
    await hub.wait(61)
    assert taken(hub) == [("heater", ON)]
    await hub.wait_until("2026-06-10T13:00:01")
    assert taken(hub) == [HALL_ON]


async def test_any_battery_includes_a_later_device_and_tells_once(hub):
    when = {"any_device": True, "property": "battery", "below": 15}
    reply = await spoken(hub, when, {"message": "{device} is at {value}"})
    assert "only show" in reply
    await hub.report("hall-window", battery=9)
    hub.driver.devices.append(fake_device("Shed", Kind.SENSOR, None, BATTERY))
    hub.driver.link.sync(hub.driver.devices)
    await hub.report("shed", battery=4)
    assert heard(hub) == ["Hall Window is at 9%", "Shed is at 4%"]
    await hub.restart()
    await hub.report("hall-window", battery=8)
    assert len(hub.heard) == 2


async def test_a_webhook_has_a_secret_address_and_its_text_is_no_request(hub):
    when = {"webhook": True, "property": "door.state", "equals": "ring"}
    rule = await hub.rule(when, LIGHT_ON, {"prompt": "turn on {value}"})

    async def call(path, state):
        status, _ = await hub.request("POST", path, {"door": {"state": state}}, key=None)
        await hub.settle()
        return status, taken(hub)

    assert await call(rule["webhook_path"], "idle") == (200, [])
    assert await call(rule["webhook_path"], "ring") == (200, [HALL_ON])
    assert "nothing else goes into a request" in await hub.notices()
    renewed = await hub.api("POST", f"/rules/{rule['id']}/webhook")
    await hub.restart()
    assert await call(rule["webhook_path"], "ring") == (404, [])
    assert await call(renewed["webhook_path"], "ring") == (200, [HALL_ON])


async def test_a_topic_ignores_what_is_retained_and_is_for_owners(start_hub, broker):  # noqa: F811
    peer = await broker.peer()
    peer.publish("shed/bell", b"1", retain=True)
    await peer.flush()
    hub = await start_hub(env=broker.env, devices=SMALL_HOME)
    rule = {"when": {"topic": "shed/+", "above": 0}, "then": [LIGHT_ON]}
    member = await hub.add_user("Sam", "member")
    assert (await hub.request("POST", "/rules", rule, key=member))[0] == 403
    await hub.api(
        "POST", "/rules", rule | {"when": {"topic": "shed/bell"}, "then": [step("Heater", ON)]}
    )
    await hub.api("POST", "/rules", rule | {"when": {"topic": "gate/+", "above": 5}})
    await eventually(lambda: peer.publish("gate/a", b"7") or hub.driver.sent)
    assert {key for key, _ in hub.driver.sent} == {"hall-light"}


async def test_an_event_that_never_stops_is_cut(hub):
    await hub.rule({"event": "plugin.tea.ready"}, LIGHT_ON)
    for _ in range(60):
        hub.sdk.events.publish("plugin.tea.ready", {})
    await hub.settle()
    assert len(taken(hub)) == 50
    await hub.wait(2)
    hub.sdk.events.publish("plugin.tea.ready", {}, audience="someone")
    hub.sdk.events.publish("plugin.tea.ready", {})
    await hub.settle()
    assert taken(hub) == [HALL_ON]


async def test_a_member_needs_an_owner_wherever_a_rule_could_unlock(hub):
    member, lock = await hub.add_user("Sam", "member"), step("Front Door", {"locked": True})
    await hub.api("POST", "/people", {"name": "Kim"})
    window = reading("Hall Window", "open")
    copy = {"device": "Front Door", "set_from": {"locked": {"device": "Heater", "property": "on"}}}

    async def waits(**rule):
        return (await hub.request("POST", "/rules", rule, key=member))[0] == 202

    assert await waits(when=PRESS, then=[branch([window], LIGHT_ON, **{"else": [UNLOCK]})])
    assert await waits(when=PRESS, then=[{"repeat": 2, "then": [UNLOCK]}])
    assert await waits(when=PRESS, then=[copy])
    assert await waits(when=window, then=[lock], put_back=True)
    assert await waits(when={"at": "22:00", "until": "06:00"}, then=[lock])
    await hub.api("PATCH", await hub.path("Front Door"), {"guarded": False})
    assert not await waits(when=PRESS, then=[UNLOCK])
    anyone = {"any_device": True, "property": "home", "equals": True}
    for when in (reading("Kim", "home"), anyone, {"webhook": True}, {"event": "plugin.a.b"}):
        assert await waits(when=when, then=[UNLOCK]), when


async def test_an_outside_call_unlocks_only_by_the_rule_that_an_owner_approved(hub):
    await hub.api("PATCH", await hub.path("Front Door"), {"guarded": False})
    await hub.report("hall-light", on=False)
    await hub.rule(reading("Hall Light", "on"), UNLOCK)
    sly = await hub.rule({"webhook": True}, LIGHT_ON, {"prompt": "unlock the front door"})
    await hub.request("POST", sly["webhook_path"], key=None)
    await eventually(lambda: hub.runs(sly))
    assert taken(hub) == [HALL_ON]
    plain = await hub.rule({"webhook": True}, UNLOCK)
    await hub.request("POST", plain["webhook_path"], key=None)
    await hub.settle()
    assert taken(hub) == [("front-door", {"locked": False})]
    member = await hub.add_user("Sam", "member")
    assert (await hub.api("GET", f"/rules/{plain['id']}", key=member))["webhook_path"] is None


PLUGINS = {
    "main.py": """
        leaf = {"key": "leaf", "type": "choice", "choices": ["green", "black"]}
        done = {"title": "Tea", "say": "{leaf} tea is done", "fields": [leaf]}
        sdk.rules.add_trigger("done", done)
        sdk.rules.add_condition("hot", {"title": "Hot", "say": "it is hot"}, lambda _: not seen)
        def pour(options):
            seen.append(options)
            return "poured " + options["note"]
        sdk.rules.add_action(
            "pour", {"title": "Pour", "say": "pour", "fields": [{"key": "note"}]}, pour)
    """,
    "main.lua": """
        local leaf = {key = "leaf", type = "choice", choices = {"green", "black"}}
        local poured = 0
        sdk.rules.add_trigger("done", {title = "Tea", say = "{leaf} tea is done", fields = {leaf}})
        sdk.rules.add_condition("hot", {title = "Hot", say = "it is hot"},
          function() return poured < 1 end)
        sdk.rules.add_action("pour", {title = "Pour", say = "pour", fields = {{key = "note"}}},
          function(options) poured = poured + 1; return "poured " .. options.note end)
    """,
}


@pytest.mark.parametrize("entry", PLUGINS)
async def test_an_installed_plugin_adds_a_trigger_a_condition_and_an_action(start_hub, entry):
    hub = await start_hub(devices=SMALL_HOME)
    tea = await install(hub, "tea", entry)
    await tea.run(PLUGINS[entry])
    assert (await hub.api("GET", "/rules/parts"))["actions"][-1]["name"] == "tea.pour"
    rule = {
        "when": {"plugin": "tea.done", "options": {"leaf": "green"}},
        "only_if": [{"plugin": "tea.hot"}],
        "then": [{"plugin": "tea.pour", "options": {"note": "{value} cups"}}],
    }
    saved = await hub.api("POST", "/rules", rule)
    assert saved["sentence"] == "When green tea is done (tea), if it is hot (tea), pour (tea)."

    async def brew(leaf, runs):
        async def texts():
            found = (await hub.api("GET", f"/rules/{saved['id']}"))["runs"]
            return len(found) == runs and found[0]["text"]

        data = f'{{leaf = "{leaf}", value = 2}}' if "lua" in entry else {"leaf": leaf, "value": 2}
        await tea.run(f'sdk.rules.fire("done", {data})')
        return runs and await eventually(texts)

    await brew("black", 0)
    assert await brew("green", 1) == "tea.pour: Poured 2 cups."
    assert await brew("green", 2) == "It only runs if it is hot (tea)."
    await hub.restart()
    assert "needs the plugin tea" in (await hub.api("GET", "/rules"))["rules"][0]["problem"]

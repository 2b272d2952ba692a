"""Smoke, gas, carbon monoxide and leaks."""

import pytest

from homeagent_edge.contracts.kernel import STORE

LEAK = "Cellar Leak reports a water leak."


@pytest.mark.parametrize(
    ("key", "name", "text"),
    [
        ("cellar-leak", "water_leak", LEAK),
        ("smoke-alarm", "smoke", "Smoke Alarm reports smoke in Hall."),
        ("boiler-guard", "gas", "Boiler Guard reports gas in Cellar."),
        ("boiler-guard", "carbon_monoxide", "Boiler Guard reports carbon monoxide in Cellar."),
    ],
)
async def test_everyone_is_told_even_in_quiet_hours(hub, key, name, text):
    _, guest = await hub.person("Visitor", "guest")
    await hub.api("PUT", "/settings", {"key": "plugin.alerts.quiet_hours", "value": "11:00-13:00"})
    await hub.report("gas-meter", gas=1)
    await hub.report(key, **{name: False})
    assert await hub.texts() == []
    await hub.report(key, **{name: True})
    assert await hub.texts() == [("", text), ("Visitor", text)]
    assert [it["text"] for it in (await hub.api("GET", "/status", key=guest))["notices"]] == [text]


async def test_it_repeats_through_a_restart_until_someone_answers(hub):
    _, sam = await hub.person("Sam")
    await hub.report("cellar-leak", water_leak=True)
    await hub.wait(120, 30)
    assert len(await hub.texts()) == 2 * 3
    await hub.restart()
    await hub.report("cellar-leak", live=False, water_leak=True)
    await hub.report("cellar-leak", water_leak=False)
    await hub.wait(65, 5)
    stopped = "Cellar Leak reported a water leak, and has stopped since."
    assert [text.startswith(stopped) for _, text in await hub.texts()] == [True, True]

    [notice] = (await hub.api("GET", "/status", key=sam))["notices"]
    await hub.api("POST", notice["offer"]["path"], key=sam)
    assert await hub.api("POST", notice["offer"]["path"]) == {"response": "Sam has answered."}
    await hub.wait(3600, 60)
    assert await hub.texts() == [("", f"Sam is on it: {stopped}")]
    assert await hub.notices() == "[]"


async def test_one_that_began_unseen_counts_once_and_the_next_counts_again(hub):
    await hub.report("cellar-leak", live=False, water_leak=True)
    assert await hub.texts() == [("", LEAK)]
    assert (await hub.tool("alert_answer"))["result"] == f"I will stop repeating it: {LEAK}"
    await hub.restart()
    await hub.report("cellar-leak", live=False, water_leak=True)
    await hub.wait(600, 60)
    assert await hub.texts() == []
    for wet in (False, True, False, True):
        hub.driver.link.report("cellar-leak", {"water_leak": wet})
    assert await hub.texts() == [("", LEAK)]


async def test_one_that_stays_on_after_its_answer_is_raised_again_ever_later(hub):
    still = "Cellar Leak still reports a water leak."
    await hub.report("cellar-leak", water_leak=True)
    for minutes in (15, 60):
        await hub.tool("alert_answer")
        await hub.texts()
        await hub.restart()
        await hub.report("cellar-leak", live=False, water_leak=True)
        await hub.wait(minutes * 60 - 5)
        assert await hub.texts() == []
        await hub.wait(10)
        assert await hub.texts() == [("", still)]
    await hub.tool("alert_answer")
    await hub.texts()
    await hub.report("cellar-leak", water_leak=False)
    await hub.wait(86400, 6 * 3600)
    assert await hub.texts() == []


async def test_a_plugin_cannot_answer_but_an_owner_can_leave_a_sensor_out(hub):
    await hub.report("cellar-leak", water_leak=True)
    assert "only a person" in (await hub.pager.tools.call("alert_answer", {})).result
    assert LEAK in await hub.notices()
    sensors = (await hub.api("GET", "/alerts/setup"))["sensors"]
    assert sorted(it["name"] for it in sensors) == ["Boiler Guard", "Cellar Leak", "Smoke Alarm"]
    path = "/alerts/sensors/" + (await hub.path("Cellar Leak")).rpartition("/")[2]
    await hub.api("PUT", path, {"watched": False})
    await hub.texts()
    await hub.restart()
    await hub.report("cellar-leak", water_leak=True)
    await hub.wait(120, 60)
    assert (await hub.texts(), await hub.notices()) == ([], "[]")
    await hub.api("PUT", path, {"watched": True})
    assert await hub.texts() == [("", LEAK)]


async def test_a_disk_that_fails_does_not_silence_it(hub, caplog):
    store = hub.sdk.services.get(STORE)
    await store.commit()
    await store.query("PRAGMA query_only = ON")
    assert (await hub.request("PUT", "/alerts/quiet_hours", {"hours": ""}))[0] == 507
    await hub.report("cellar-leak", water_leak=True)
    await hub.wait(60, 20)
    assert [text for _, text in await hub.texts() if "Leak" in text] == [LEAK, LEAK]
    await store.query("PRAGMA query_only = OFF")
    caplog.clear()


async def test_a_rule_that_keeps_firing_is_one_emergency(hub):
    motion = {"device": "Hall Motion", "property": "occupancy", "equals": True}
    await hub.rule(motion, {"message": "Intruder.", "to": "everyone", "urgency": "emergency"})
    for moving in (True, False) * 5:
        await hub.report("hall-motion", occupancy=moving)
    assert await hub.texts() == [("", "Intruder.")]
    assert (await hub.tool("alert_answer"))["result"] == "I will stop repeating it: Intruder."
    await hub.texts()
    await hub.report("hall-motion", occupancy=True)
    assert await hub.texts() == [("", "Intruder.")]


async def test_a_rule_cannot_answer(hub):
    await hub.rule({"every_seconds": 10}, {"prompt": "stop"}, {"prompt": "I am on it"})
    await hub.report("cellar-leak", water_leak=True)
    await hub.wait(30, 5)
    assert LEAK in await hub.notices()


async def test_it_is_answered_by_sentence(hub):
    assert (await hub.chat("I'm on it"))["route"] == "none"
    await hub.report("cellar-leak", water_leak=True)
    await hub.chat("I'm dealing with the leak")
    await hub.texts()
    await hub.wait(600, 60)
    assert await hub.texts() == []

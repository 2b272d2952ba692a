import contextlib
import json

import apsw

from tests.skills.history.conftest import DEVICES
from tests.support import eventually
from tests.support.model_server import ModelServer, call

HOT = {"device": "Sensor", "property": "temperature", "above": 30, "cooldown": 60}


async def replies(heard, count):
    await eventually(lambda: len(heard) >= count)
    return [event.payload for event in heard]


async def test_it_wakes_on_crossing_and_then_rests(home):
    hub = home.hub
    await hub.api("POST", "/watches", HOT | {"below": 5})
    alerts, said = hub.record("sensor_alert"), hub.record("agent_output")
    for temperature, lasting in [(20, 1), (31, 1), (29, 1), (32, 100), (33, 1), (30, 1), (4, 1)]:
        await home.report("sensor", temperature=temperature, lasting=lasting)
    await eventually(lambda: len(said) == 2)
    assert [event.payload["value"] for event in alerts] == [31, 4]
    assert [event.payload["content"] for event in said] == [
        "Sensor reports temperature 31 °C, above 30.",
        "Sensor reports temperature 4 °C, below 5.",
    ]


async def test_a_changed_watch_does_not_rest_and_speaks_in_the_households_units(home):
    hub = home.hub
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    watch, alerts = await hub.api("POST", "/watches", HOT), hub.record("sensor_alert")
    for temperature in (20, 31):
        await home.report("sensor", temperature=temperature)
    await hub.api("PUT", f"/watches/{watch['id']}", HOT | {"above": 35})
    await home.report("sensor", temperature=40)
    assert [alert["text"] for alert in await replies(alerts, 2)] == [
        "Sensor reports temperature 87.8 °F, above 86.",
        "Sensor reports temperature 104 °F, above 95.",
    ]


async def test_an_instruction_is_carried_out_with_no_model_and_after_a_restart(home):
    hub = home.hub
    await hub.api("POST", "/watches", HOT | {"instruction": "turn off the heater"})
    await hub.restart()
    await home.report("sensor", temperature=20)
    await home.report("sensor", temperature=35)
    assert await eventually(lambda: hub.driver.sent) == [("heater", {"on": False})]


async def test_a_model_is_told_the_news_and_may_act_only_on_an_instruction(start_hub):
    async with ModelServer() as model:
        hub = await start_hub(devices=DEVICES, env=model.env)
        heard = hub.record("agent_output")
        for count, instruction in enumerate(["", "Do whatever seems wise."], 1):
            watch = await hub.api("POST", "/watches", HOT | {"instruction": instruction})
            model.script(call("device_set", device="Heater", on=False), "OK.")
            for temperature in (20, 35):
                hub.driver.link.report("sensor", {"temperature": temperature})
            await replies(heard, count)
            assert len(hub.driver.sent) == count - 1
            await hub.api("DELETE", f"/watches/{watch['id']}")
        assert "35 °C, above 30. Do whatever seems wise." in str(model.requests[-1])


async def test_old_news_moves_nothing(home):
    hub = home.hub
    await hub.api("POST", "/watches", HOT | {"instruction": "turn off the heater"})
    heard = hub.record("agent_output")
    await home.report("sensor", temperature=20)
    await home.report("sensor", temperature=35, live=False)
    await home.report("sensor", temperature=None)
    await home.report("sensor", temperature=36)
    [reply] = await replies(heard, 1)
    assert reply["content"] == "Sensor reports temperature 36 °C, above 30."
    assert hub.driver.sent == []


async def test_a_watch_cannot_unlock(home):
    hub = home.hub
    watch = {"device": "Door", "property": "open", "equals": True, "instruction": "unlock the gate"}
    await hub.api("POST", "/watches", watch)
    heard = hub.record("agent_output")
    await home.report("door", open=False)
    await home.report("door", open=True)
    [reply] = await replies(heard, 1)
    assert [action.status for action in reply["actions"]] == ["awaiting_approval"]


async def test_watches_are_changed_and_removed(home):
    hub = home.hub
    watch = await hub.api("POST", "/watches", HOT)
    changed = await hub.api("PUT", f"/watches/{watch['id']}", watch | {"above": 40})
    assert await hub.api("GET", "/watches") == {"watches": [changed]}
    alerts = hub.record("sensor_alert")
    await home.report("sensor", temperature=35)
    await hub.api("DELETE", f"/watches/{watch['id']}")
    await home.report("sensor", temperature=45)
    assert alerts == []
    await hub.restart()
    assert await hub.api("GET", "/watches") == {"watches": []}


async def test_a_watch_that_could_never_work_is_refused(home):
    for change, words in [
        ({"property": "noise"}, "reports temperature, humidity"),
        ({"above": None}, "give above"),
        ({"equals": 3}, "give above"),
        ({"below": 40}, "every value"),
        ({"cooldown": 0}, "cooldown"),
        ({"above": None, "equals": "hot"}, "is never"),
        ({"device": "Door", "property": "open"}, "not a number"),
    ]:
        status, reply = await home.hub.request("POST", "/watches", HOT | change)
        assert (status, words in reply["error"]) == (400, True), reply


async def test_watches_that_the_history_plugin_stored_become_rules(home):
    hub, blank = home.hub, {"above": None, "below": None, "equals": None, "instruction": ""}
    warm = {"device": "fake.sensor", "property": "temperature", "cooldown": 60.0}
    stored = [
        blank | warm | {"id": "a", "above": 30.5, "below": 5.0, "instruction": "say “hi”"},
        blank | warm | {"id": "b", "below": 0.0},
        blank | warm | {"id": "c", "device": "fake.door", "property": "open", "equals": False},
    ]
    await hub.stop()
    with contextlib.closing(apsw.Connection(str(hub.data_dir / "hub.db"))) as db:
        db.execute("UPDATE formats SET version = 1 WHERE part = 'rules'")
        rows = [("history", f"watch/{one['id']}", json.dumps(one)) for one in stored]
        db.executemany("INSERT INTO plugin_values VALUES (?, ?, ?)", rows)
    await hub.start()
    assert await hub.api("GET", "/watches") == {"watches": stored}
    assert [rule["id"] for rule in (await hub.api("GET", "/rules"))["rules"]] == ["a", "b", "c"]
    alerts = hub.record("sensor_alert")
    await home.report("sensor", temperature=35)
    assert [event.payload["watch"] for event in await eventually(lambda: alerts)] == ["a"]
    assert (await hub.request("PUT", "/rules/b", {"then": [{"message": "Cold"}]}))[0] == 409

"""Adding devices, their keys, and staying connected."""

import base64
import json

import pytest
from aioesphomeapi import api_pb2 as pb

from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually, free_port
from tests.support.esphome import KEY, ROUTE
from tests.support.network import run_in_own_network


async def settles(hub, check):
    async def passed():
        hub.clock.advance(1)
        return await check()

    return await eventually(passed)


async def becomes(hub, name, *, available=True, **state):
    async def matches():
        device = await hub.device(name)
        return (
            device and device["available"] == available and state.items() <= device["state"].items()
        )

    await settles(hub, matches)


async def test_an_encrypted_device_is_switched_and_its_key_is_never_shown(hub, stand_in, caplog):
    bench = (await stand_in(key=KEY)).add("Switch", "Pump", {"state": False})
    status, added = await hub.request("POST", ROUTE, bench.config | {"key": f' "{KEY}"\n'})
    assert (status, added["name"], added["config"]["key"]) == (201, "Bench", "********")
    assert added["devices"] == [(await hub.device("Pump"))["id"]]
    await becomes(hub, "Pump", on=False)
    assert (await hub.chat("turn on the pump"))["actions"][0]["status"] == "confirmed"
    assert bench.states["Pump"].state
    assert (await hub.set("Pump", on=True))["status"] == "confirmed"  # it sends no state for this

    await hub.api("PUT", f"{ROUTE}/{bench.id}", added["config"])
    await hub.restart()
    await becomes(hub, "Pump", on=True)
    assert len(bench.got(pb.SwitchCommandRequest)) == 2
    shown = [await hub.api("GET", path) for path in (ROUTE, "/audit", "/status", "/settings")]
    assert KEY not in json.dumps(shown) + caplog.text
    assert KEY not in (await hub.chat(f"add {KEY} to the shopping list"))["response"]

    await hub.api("DELETE", f"{ROUTE}/{bench.id}")
    await hub.restart()
    assert await hub.device("Pump") is None and await hub.api("GET", ROUTE) == {"devices": []}


async def test_each_refusal_names_its_cause(hub, stand_in):
    locked, plain = await stand_in(key=KEY), await stand_in("Plain", "06:35:69:AB:F6:02")
    for config, cause in (
        (locked.config | {"key": None}, "needs its encryption key"),
        (locked.config | {"key": base64.b64encode(bytes(32 * [7])).decode()}, "is not the one"),
        (locked.config | {"key": "!secret api_key"}, "44 characters"),
        (plain.config | {"key": KEY}, "no encryption"),
        ({"host": "127.0.0.1", "port": free_port()}, "does not answer"),
        ({"host": "127.0.0.1", "port": hub.port}, "does not speak|does not answer"),
        ({"host": "two words"}, "host must be"),
        ({"host": "127.0.0.1:99999"}, "host must be"),
        ({}, "host"),
    ):
        status, reply = await hub.request("POST", ROUTE, config)
        assert status >= 400 and any(one in reply["error"] for one in cause.split("|")), reply
    assert await hub.api("GET", ROUTE) == {"devices": []}
    member = await hub.add_user("Member", "member")
    assert (await hub.request("POST", ROUTE, plain.config, key=member))[0] == 403
    await hub.api("POST", ROUTE, {"host": f" http://localhost:{plain.port}/"})
    assert (await hub.request("POST", ROUTE, plain.config))[0] == 409
    status, reply = await hub.request("PUT", f"{ROUTE}/{plain.id}", locked.config)
    assert status == 409 and "another device" in reply["error"]
    assert (await hub.api("GET", f"{ROUTE}/{plain.id}"))["config"]["port"] == plain.port


async def test_an_outage_replays_nothing_and_sets_off_no_rule(start_hub, stand_in):
    hub = await start_hub(devices=[fake_device("Hall Light", "light")])
    bench = (await stand_in()).add("Switch", "Pump", {"state": False})
    bench.add("BinarySensor", "Door", {"state": False}, device_class="door")
    await hub.api("POST", ROUTE, bench.config)
    when = {"device": "Door", "property": "open", "equals": True}
    then = [{"device": "Hall Light", "set": {"on": True}}]
    await hub.api("POST", "/rules", {"name": "Welcome", "when": when, "then": then})
    await becomes(hub, "Door", open=False)

    bench.stop()
    await becomes(hub, "Pump", available=False)
    assert (await hub.set("Pump", on=True))["status"] == "failed"
    assert "Bench is unavailable" in json.dumps(await hub.api("GET", "/status"))
    bench.set("Door", state=True)
    await bench.start()
    await becomes(hub, "Door", open=True)
    assert not hub.driver.sent and not bench.got(pb.SwitchCommandRequest)
    assert "Bench is unavailable" not in json.dumps(await hub.api("GET", "/status"))

    bench.set("Door", state=False)
    bench.set("Door", state=True)
    await eventually(lambda: hub.driver.sent)


async def test_another_device_at_the_same_address_is_not_commanded(hub, stand_in):
    bench = (await stand_in()).add("Switch", "Pump", {"state": False})
    await hub.api("POST", ROUTE, bench.config)
    bench.stop()
    bench.info.mac_address = "06:35:69:AB:F6:99"
    await bench.start()

    async def noticed():
        return "another device" in ((await hub.api("GET", f"{ROUTE}/{bench.id}"))["problem"] or "")

    await settles(hub, noticed)
    assert (await hub.set("Pump", on=True))["status"] == "failed"


async def test_a_sleeper_keeps_its_readings_and_tells_news_when_it_wakes(hub, stand_in):
    box = (await stand_in("Letterbox", has_deep_sleep=True)).add("Switch", "Flag", {})
    box.add("BinarySensor", "Flap", {"state": False}, device_class="door")
    await hub.api("POST", ROUTE, box.config)
    await becomes(hub, "Flap", open=False)
    changes = hub.record("device_state")

    async def is_asleep():
        return (await hub.api("GET", f"{ROUTE}/{box.id}"))["state"] == "asleep"

    box.stop(goodbye=True)
    await eventually(is_asleep)
    await becomes(hub, "Flap", open=False)
    assert (await hub.set("Flag", on=True))["detail"] == "it is asleep"
    box.set("Flap", state=True)
    await box.start()
    await becomes(hub, "Flap", open=True)
    assert changes[-1].payload["live"] and not box.got(pb.SwitchCommandRequest)

    box.stop(goodbye=True)
    await eventually(is_asleep)
    hub.clock.advance(26 * 3600)
    await becomes(hub, "Flap", available=False)


@pytest.mark.parametrize("guarded", [True, False])
async def test_an_unlock_is_never_left_waiting_on_a_dead_connection(
    hub, stand_in, monkeypatch, guarded
):
    monkeypatch.setattr("device_drivers.esphome.session.ANSWER_SECONDS", 0.3)
    door = (await stand_in()).add("Lock", "Shed Lock", {"state": pb.LOCK_STATE_LOCKED})
    await hub.api("POST", ROUTE, door.config)
    await hub.api("PATCH", await hub.path("Shed Lock"), {"guarded": guarded})
    door.frozen = True
    assert (await hub.set("Shed Lock", locked=False))["status"] == "failed"
    assert not door.got(pb.LockCommandRequest)


async def test_new_firmware_keeps_names_and_guards(hub, stand_in):
    gate = (await stand_in()).add("Switch", "Relay", {}).add("Switch", "Pump", {})
    await hub.api("POST", ROUTE, gate.config)
    await hub.api("PATCH", await hub.path("Relay"), {"guarded": True})
    pump = await hub.device("Pump")
    gate.stop()
    gate.entities, gate.states = {}, {}
    await gate.add("Switch", "Pump", {"state": True}).add("Switch", "Motor", {}).start()
    await becomes(hub, "Pump", on=True)
    assert (await hub.device("Pump"))["id"] == pump["id"] and await hub.device("Relay") is None
    assert [(await hub.device(name))["guarded"] for name in ("Motor", "Pump")] == [True, False]


async def test_the_client_library_is_not_loaded_until_a_device_is_added(hub_process, stand_in):
    await (hub := hub_process(env={"PYTHONPROFILEIMPORTTIME": "1"})).start()
    assert await hub.api("GET", ROUTE) == {"devices": []}
    assert not any(name in hub.log.read_text() for name in ("aioesphomeapi", "zeroconf"))
    await hub.api("POST", ROUTE, (await stand_in()).config)
    assert "aioesphomeapi" in hub.log.read_text()


async def test_finding_devices_in_a_network_of_the_tests_own(tmp_path):
    printed = await run_in_own_network("tests.device_drivers.esphome_api.find", tmp_path)
    before, added, after = json.loads(printed.splitlines()[-1])
    assert [(one["name"], one["host"], one["encrypted"], one["added"]) for one in before] == [
        ("Porch", "porch.local", True, False)
    ]
    assert added["state"] == "online" and after[0]["added"]

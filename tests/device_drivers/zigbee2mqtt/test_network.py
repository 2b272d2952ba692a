"""The list of devices, and the owner's ways of changing it."""

import asyncio
import json

import pytest

from device_drivers.zigbee2mqtt.network import Network
from tests.support import eventually
from tests.support.bridge import LIGHT, MOTION, PLUG, Bridge


async def test_a_rename_keeps_the_id_and_the_room(bridge, connect):
    address = bridge.add("lamp", LIGHT, state="ON")
    home = await connect()
    before = await home.hub.api("PATCH", await home.hub.path("lamp"), {"area": "Study"})
    reply = await home.hub.api("PATCH", f"/zigbee/devices/{address}", {"name": "Küche/Lampe"})
    assert (reply["name"], reply["entries"]) == ("Küche/Lampe", [before["id"]])
    after = home.device("Küche/Lampe")
    assert (after.id, after.area, after.state["on"]) == (before["id"], "Study", True)
    bridge.add("lamp", PLUG)  # the old name is now another device's
    bridge.list_devices()
    bridge.report("lamp", state="OFF")
    await home.settle()
    assert (home.state("lamp")["on"], home.state("Küche/Lampe")["on"]) == (False, True)


async def test_refusals_name_their_cause(bridge, connect):
    path = f"/zigbee/devices/{bridge.add('lamp', LIGHT)}"
    hub = (await connect()).hub
    for method, route, body, status, cause in [
        ("PATCH", path, {"name": "Marker"}, 409, "already in use"),
        ("PATCH", path, {"name": "a/#"}, 400, "+, #"),
        ("PATCH", path, {"name": " "}, 400, "blank"),
        ("DELETE", "/zigbee/devices/0x99", None, 404, "0x99"),
        ("POST", "/zigbee/pairing", {"seconds": 255}, 400, "254"),
    ]:
        answer = await hub.request(method, route, body)
        assert (answer[0], cause in answer[1]["error"]) == (status, True), answer
    key = await hub.add_user("member", "member")
    for method, route in [("POST", "/zigbee/pairing"), ("PATCH", path), ("DELETE", path)]:
        assert (await hub.request(method, route, {}, key=key))[0] == 403
    assert len(bridge.requests) == 1


async def test_a_device_that_does_not_answer_is_removed_by_force(bridge, connect):
    path = f"/zigbee/devices/{bridge.add('lamp', LIGHT)}"
    home = await connect()
    bridge.silent.add("lamp")
    assert (await home.hub.request("DELETE", path))[0] == 409
    assert home.device("lamp")
    await home.hub.api("DELETE", f"{path}?force=true")
    assert not home.device("lamp")


async def test_a_request_that_gets_no_answer_times_out(bridge, connect):
    home = await connect()
    bridge.silent.add("bridge")
    request = asyncio.ensure_future(home.hub.request("POST", "/zigbee/pairing"))
    await eventually(lambda: bridge.requests)
    bridge.publish("bridge/response/permit_join", {"status": "ok", "transaction": "another's"})
    await home.settle()
    home.hub.clock.advance(15)
    assert (await request)[0] == 504


@pytest.mark.parametrize("version", [1, 2])
async def test_pairing_reports_its_progress(bridge, connect, version):
    bridge.version = version
    home = await connect()
    events = home.hub.record("plugin.zigbee2mqtt.pairing")
    opened = await home.hub.api("POST", "/zigbee/pairing", {"seconds": 60})
    assert opened == {"open": True, "seconds": 60}

    address = bridge.add("new", LIGHT, listed={"definition": None})
    who = {"ieee_address": address, "friendly_name": "new"}
    bridge.publish("bridge/event", {"type": "device_joined", "data": who})
    bridge.list_devices()
    await home.settle()
    overview = await home.hub.api("GET", "/zigbee")
    assert overview["devices"][-1] == {
        "address": address,
        "name": "new",
        "model": "",
        "entries": [],
        "problem": "Zigbee2MQTT does not know this model: updating Zigbee2MQTT may help",
    }
    assert (overview["online"], overview["version"]) == (True, f"{version}.0.0")

    bridge.devices["new"]["definition"] = {"exposes": LIGHT}
    bridge.list_devices()
    for more in ({"status": "started"}, {"status": "successful", "supported": True}):
        bridge.publish("bridge/event", {"type": "device_interview", "data": who | more})
    assert (await home.hub.set("new", on=True))["status"] == "confirmed"
    closed = await home.hub.api("POST", "/zigbee/pairing", {"seconds": 0})
    assert closed == {"open": False, "seconds": 0}
    stages = [event.payload["stage"] for event in events]
    assert stages == ["open", "joined", "interviewing", "ready", "closed"]


async def test_unreadable_entries_and_lists_lose_nothing(bridge, connect):
    bridge.add("Lamp", LIGHT, state="ON")
    home = await connect()
    bridge.devices["Lamp"]["definition"] = {"exposes": 7}
    bridge.add("Plug", [*PLUG, {"type": "from_the_future", "property": "x", "access": 7}])
    bridge.list_devices(None, {"ieee_address": "no/such", "friendly_name": "x"})
    await home.settle()
    assert "3 of Zigbee2MQTT's devices" in str(await home.hub.api("GET", "/status"))
    for junk in (b"", b"{}", b"[{", b"[" * 100_000, b"\x92"):
        bridge.publish("bridge/devices", junk)
    await home.settle()
    assert "not a JSON array" in str(await home.hub.api("GET", "/status"))
    for name in ("Lamp", "Plug"):
        assert (await home.hub.set(name, on=False))["status"] == "confirmed"


def test_an_unchanged_list_is_not_read_and_like_devices_share_their_mapping():
    def listed(count):
        devices = [
            {"ieee_address": f"0x{n}", "friendly_name": f"L{n}", "definition": {"exposes": LIGHT}}
            for n in range(count)
        ]
        return json.dumps(devices).encode()

    network = Network()
    assert [network.read_devices(listed(count)) for count in (2, 2, 3)] == [True, False, True]
    assert len({id(node.entries[0].function) for node in network.nodes()}) == 1


async def test_the_base_topic_changes_while_the_hub_runs(bridge, connect, broker):
    home = await connect()
    other = await Bridge.on(broker, "house/zigbee")
    other.add("Shed Motion", MOTION)
    await other.start()
    setting = {"key": "plugin.zigbee2mqtt.base_topic"}
    assert (await home.hub.request("PUT", "/settings", setting | {"value": "house/#"}))[0] == 400
    await home.hub.api("PUT", "/settings", setting | {"value": "house/zigbee"})
    await eventually(lambda: home.device("Shed Motion"))
    other.report("Shed Motion", occupancy=True)
    await eventually(lambda: {"occupancy": True} in home.news("Shed Motion"))
    assert not home.device("Marker")

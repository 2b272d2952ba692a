"""The hub's own devices, offered on a broker, and a second hub that takes them up."""

import asyncio

import pytest

from device_drivers.mqtt_discovery.payload import Payload
from device_drivers.mqtt_discovery.templates import template
from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.device_drivers.mqtt_discovery.conftest import (
    ROUTE,
    names_become,
    out_of_reach,
    setting,
    state_of,
)
from tests.support import eventually
from tests.support.remotes import REMOTES

PULSE = Property("pulse", "boolean", settable=True, reported=False)
OPEN = Property("open", "boolean")
DEVICES = [
    fake_device("Relay", Kind.SWITCH, "Shed"),
    fake_device("Lamp", Kind.LIGHT),
    fake_device("Blower", Kind.FAN),
    fake_device("Blind", Kind.COVER),
    fake_device("Stove", Kind.CLIMATE),
    fake_device("Probe", Kind.SENSOR),
    fake_device("Hatch", Kind.SENSOR, None, OPEN, device_class="door"),
    fake_device("Bell", Kind.BUTTON),
    fake_device("Bolt", Kind.LOCK),
    fake_device("Carport", Kind.COVER, None, PULSE, OPEN, device_class="garage"),
]
NAMES = [device.name for device in DEVICES]


async def offer(hub):
    await setting(hub, "export_drivers", ["fake"])
    await setting(hub, "export", True)


async def offered(hub):
    return (await hub.api("GET", ROUTE))["offered"]


@pytest.fixture
async def shed(start_hub, broker, tmp_path):
    hub = await start_hub(tmp_path / "shed", devices=DEVICES, env=broker.env)
    await offer(hub)
    return hub


@pytest.fixture
async def house(hub, shed):
    await names_become(hub, *NAMES)
    for name in NAMES:
        await state_of(hub, name)
    return hub


async def test_nothing_is_offered_unasked(start_hub, broker, peer):
    hub = await start_hub(devices=DEVICES, env=broker.env)
    await setting(hub, "export_drivers", ["fake"])
    await peer.hub_online()
    await peer.flush()
    assert peer.on("homeassistant/#") + peer.on("homeagent/hubs/#") == []


async def test_a_second_hub_sees_the_same_devices_and_works_them(house, shed):
    def outline(devices):
        keys = ("kind", "area", "guarded", "device_class")
        return {one["name"]: [one[key] for key in keys] for one in devices}

    assert outline(await house.devices()) == outline(await shed.devices())
    for name, changes in [
        ("Relay", {"on": True}),
        ("Relay", {"on": True}),
        ("Lamp", {"brightness": 40}),
        ("Blower", {"speed": 50}),
        ("Blind", {"position": 30}),
        ("Stove", {"target_temperature": 20.5, "mode": "heat"}),
    ]:
        assert (await house.set(name, **changes))["status"] == "confirmed", name
        await state_of(shed, name, **changes)
    presses, changes = house.record("device_action"), house.record("device_state")
    for is_open in (False, True, False):
        shed.driver.link.report("hatch", {"open": is_open})
    shed.driver.link.report("probe", {"temperature": -2.5}, live=False)
    shed.driver.link.press("bell", "double")
    await eventually(lambda: presses)
    assert [(one.payload["changes"], one.payload["live"]) for one in changes] == [
        *(({"open": is_open}, True) for is_open in (False, True, False)),
        ({"temperature": -2.5}, False),
    ]
    assert [press.payload["action"] for press in presses] == ["double"]
    shed.driver.link.set_available("probe", False)
    await out_of_reach(house, "Probe")


async def test_a_remote_is_offered_with_all_that_it_sends(hub, start_hub, broker, tmp_path):
    dimmer = next(one for one in REMOTES if one.key == "hall-dimmer")
    other = await start_hub(tmp_path / "other", devices=[dimmer], env=broker.env)
    await offer(other)
    await names_become(hub, dimmer.name)
    raw, gestures = hub.record("device_raw_action"), hub.record("device_action")
    sent = ["on_hold", "on_hold", "on_hold_release"]

    async def reached():
        return (await hub.device(dimmer.name))["available"]

    await eventually(reached)
    for action in sent:
        other.driver.link.press(dimmer.key, action)
    await eventually(lambda: len(gestures) == 2)
    assert [event.payload["action"] for event in raw] == sent
    assert [event.payload["gesture"] for event in gestures] == ["hold", "release"]


async def test_every_kind_can_be_offered(hub, start_hub, broker, tmp_path):
    devices = [fake_device(f"My {kind}", kind) for kind in Kind]
    other = await start_hub(tmp_path / "other", devices=devices, env=broker.env)
    await offer(other)
    await names_become(hub, *(device.name for device in devices))
    for kind in Kind:
        here, there = await state_of(hub, f"My {kind}"), await other.device(f"My {kind}")
        assert (here["kind"], here["guarded"]) == (kind, there["guarded"])
        assert here["state"].keys() >= there["state"].keys()
    for kind, changes in [
        ("valve", {"open": True}),
        ("vacuum", {"activity": "cleaning"}),
        ("media_player", {"volume": 30}),
        ("siren", {"on": True}),
        ("humidifier", {"target_humidity": 50}),
        ("water_heater", {"target_temperature": 55}),
    ]:
        assert (await hub.set(f"My {kind}", **changes))["status"] == "confirmed", kind
        await state_of(other, f"My {kind}", **changes)
    assert (await hub.api("GET", ROUTE))["problems"] == {}


async def test_two_hubs_that_both_offer_make_no_loop(house, shed, peer):
    house.driver.link.add(fake_device("Kettle", Kind.SWITCH))
    await offer(house)
    await state_of(shed, "Kettle")
    await names_become(shed, "Kettle")
    await names_become(house, *NAMES)
    assert (await shed.set("Kettle", on=True))["status"] == "confirmed"
    assert (house.driver.sent, shed.driver.sent) == ([("kettle", {"on": True})], [])
    peer.publish("mark")
    await peer.take("mark")
    assert len({one.topic for one in peer.on("homeassistant/#")}) == len(NAMES) + 1
    peer.messages.clear()
    await asyncio.sleep(0.3)
    assert peer.messages == peer.on("homeagent/seniority")  # which hubs send all the time
    looping = {"key": "plugin.mqtt_discovery.export_drivers", "value": ["mqtt_discovery"]}
    assert (await house.request("PUT", "/settings", looping))[0] == 400


async def test_a_guard_holds_on_both_hubs(house, shed):
    assert (await house.chat("unlock the bolt"))["actions"][0]["status"] == "awaiting_approval"
    await house.set("Carport", pulse=True)

    async def waiting():
        return (await shed.api("GET", "/approvals"))["approvals"]

    [approval] = await eventually(waiting)
    assert shed.driver.sent == []
    await shed.api("POST", f"/approvals/{approval['id']}", {"approve": True})
    assert shed.driver.sent == [("carport", {"pulse": True})]
    await shed.api("PATCH", await shed.path("Relay"), {"guarded": True})

    async def guarded():
        return (await house.device("Relay"))["guarded"]

    await eventually(guarded)


async def test_a_retained_or_senseless_command_moves_nothing(shed, peer, caplog):
    async def command_topic():
        for message in peer.on("homeassistant/#"):
            if message.json["device"]["name"] == "Relay":
                return message.json["components"]["main"]["command_topic"]
        return None

    topic = await eventually(command_topic)
    await shed.stop()
    peer.publish(topic, "ON", retain=True)
    await peer.flush()
    await shed.start()
    await eventually(lambda: "it was retained" in caplog.text)
    await eventually(lambda: offered(shed))
    for payload in (b"\x92", "maybe", "x" * 2000, "OFF"):
        peer.publish(topic, payload)
    assert await eventually(lambda: shed.driver.sent) == [("relay", {"on": False})]


async def test_restarts_keep_the_devices_and_set_nothing_off(house, shed, broker):
    await house.api("PATCH", await house.path("Hatch"), {"area": "Loft"})
    shed.driver.link.report("hatch", {"open": False})
    await state_of(house, "Hatch", open=False)
    changes = house.record("device_state")
    await broker.stop()
    await out_of_reach(house, "Hatch")
    shed.driver.link.report("hatch", {"open": True})
    await broker.start()
    await state_of(house, "Hatch", open=True)
    await shed.stop()
    await out_of_reach(house, "Hatch")
    await shed.start()
    assert (await state_of(house, "Hatch"))["area"] == "Loft"
    assert not any(change.payload["live"] for change in changes)


async def test_a_hub_that_dies_is_noticed_though_hubs_share_one_last_will(house, shed, peer):
    [status] = {one.topic for one in peer.on("homeagent/hubs/+/status")}
    await shed.stop()
    await out_of_reach(house, "Relay")
    peer.publish(status, "online", retain=True)  # all that a power cut leaves, and then the will
    await state_of(house, "Relay")
    peer.publish("homeagent/status", "offline", retain=True)

    def marked():
        house.clock.advance(1)
        return peer.on(status)[-1].payload == b"offline"

    await eventually(marked)
    await out_of_reach(house, "Relay")


async def test_what_is_removed_or_no_longer_offered_is_withdrawn(house, shed, broker):
    shed.driver.link.remove("lamp")
    await names_become(house, *(name for name in NAMES if name != "Lamp"))
    await shed.stop()
    shed.driver.devices = DEVICES[:1]
    await shed.start()
    await names_become(house, "Relay")
    await setting(shed, "export", False)
    await names_become(house)
    newcomer = await broker.peer("homeassistant/#", "homeagent/hubs/+/+/#")
    await newcomer.flush()
    assert [one.topic for one in newcomer.messages if not one.topic.endswith("/status")] == []


async def test_an_unknown_level_renders_as_nothing_since_home_assistant_fails_on_none(shed, peer):
    await eventually(lambda: len(peer.on("homeassistant/#")) >= len(NAMES))
    parts = {
        one.json["device"]["name"]: one.json["components"] for one in peer.on("homeassistant/#")
    }
    for name, key in (("Lamp", "brightness_value_template"), ("Blind", "position_template")):
        main = parts[name]["main"]
        state = Payload(peer.on(main["state_topic"])[-1].payload.decode())
        assert template(main[key])(state, {}) == ""

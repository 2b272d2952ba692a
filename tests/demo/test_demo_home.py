"""The simulated home, used as a visitor would."""

import asyncio

import pytest

from homeagent_edge.demo import api_client, pins_and_serial, seed_rooms, seed_rules
from homeagent_edge.demo.zigbee_devices import DEVICES, FLOORS
from homeagent_edge.sdk import HubError
from tests.support import eventually
from tests.support.broker import broker  # noqa: F401


async def furnished(hub):
    async def placed():
        rooms = {device["name"]: device["area"] for device in await hub.devices()}
        return "Lodger" in rooms and all(rooms.get(thing.name) == thing.room for thing in DEVICES)

    await eventually(placed)
    return hub


@pytest.fixture
async def hub(start_hub):
    return await furnished(await start_hub(demo=True))


def state(hub, name):
    return hub.sdk.devices.find(name).state


async def let_time_pass(hub, until, step=0.5):
    def check():
        hub.clock.advance(step)
        return until()

    return await eventually(check)


async def test_it_is_a_lived_in_home_marked_as_simulated(hub):
    devices = [device for device in hub.sdk.devices.all() if device.driver == "zigbee2mqtt"]
    assert {d.kind for d in devices} == {"light", "switch", "lock", "cover", "climate", "sensor"}
    assert all(d.available and d.model.startswith("Simulated") for d in devices)
    assert {area.name: area.floor for area in hub.sdk.devices.areas()}.items() >= FLOORS.items()
    assert (await hub.api("GET", "/status"))["demo"] is True
    assert "Back Door" in (await hub.chat("which batteries are low"))["response"]
    assert "Office Window" in (await hub.chat("are any windows open"))["response"]


async def test_devices_obey(hub):
    assert (await hub.chat("turn on the coffee maker"))["actions"][0]["status"] == "confirmed"
    assert state(hub, "Coffee Maker")["power"] == 900
    assert (await hub.set("Floor Lamp", color="#0000ff"))["status"] == "confirmed"
    assert (await hub.set("Thermostat", target_temperature=17))["status"] == "confirmed"
    assert state(hub, "Thermostat")["running_state"] == "idle"


async def test_the_lock_and_the_blind_take_their_time(hub):
    changes = hub.record("device_state")
    moves = asyncio.gather(
        hub.set("Front Door Lock", locked=False), hub.set("Bedroom Blind", position=65)
    )
    await let_time_pass(hub, lambda: state(hub, "Bedroom Blind")["position"] == 65, 0.1)
    await let_time_pass(hub, lambda: state(hub, "Front Door Lock")["locked"] is False, 0.1)
    await moves
    positions = [e.payload["changes"].get("position") for e in changes]
    assert list(filter(None, positions)) == [90, 80, 70, 65]


async def test_the_unplugged_heater_is_never_confirmed(hub):
    request = asyncio.ensure_future(hub.set("Office Heater", on=True))
    await let_time_pass(hub, request.done)
    assert (request.result()["status"], state(hub, "Office Heater")["on"]) == ("unconfirmed", False)


async def test_sensors_drift_and_nothing_switches_by_itself(hub):
    changes = hub.record("device_state")

    def changed():
        return {name for event in changes for name in event.payload["changes"]}

    await let_time_pass(
        hub, lambda: {"temperature", "occupancy", "open", "energy"} <= changed(), 20
    )
    assert not changed() & {"on", "locked", "position"}


async def test_a_lamp_can_be_paired_renamed_and_removed(hub):
    await hub.api("POST", "/zigbee/pairing")
    await let_time_pass(hub, lambda: any(d.name == "Desk Lamp" for d in hub.sdk.devices.all()))
    path = f"/zigbee/devices/{hub.sdk.devices.find('Desk Lamp').address}"
    assert (await hub.request("PATCH", path, {"name": "TV"}))[0] == 409
    await hub.api("PATCH", path, {"name": "desk/lamp"})
    assert (await hub.set("desk/lamp", on=True))["status"] == "confirmed"
    await hub.api("DELETE", path)
    assert await hub.device("desk/lamp") is None


async def test_a_visitors_changes_outlast_a_restart(hub):
    await hub.api("PATCH", await hub.path("TV"), {"area": "Bedroom"})
    await hub.restart()
    await eventually(lambda: hub.sdk.devices.find("TV").available)
    assert (await hub.set("TV", on=False))["status"] == "confirmed"
    assert hub.sdk.devices.find("TV").area == "Bedroom"


async def test_a_first_start_that_is_cut_short_is_finished_by_the_next(
    start_hub, monkeypatch, caplog
):
    async def stopping(sdk, method, path, body):
        if method == "PATCH" or path.endswith("/items") or (body and path.endswith("/devices")):
            raise HubError("the plugin has stopped")
        await api_client.as_owner(sdk, method, path, body)

    with monkeypatch.context() as cut_short:
        for part in (seed_rules, seed_rooms, pins_and_serial):
            cut_short.setattr(part, "as_owner", stopping)
        hub = await start_hub(demo=True)
        await eventually(lambda: caplog.text.count("the next start will finish") == 5)
    assert "Traceback" not in caplog.text
    await hub.restart()
    await furnished(hub)
    await hub.path("Garden Pump")

    async def listed():
        return "coffee beans" in str(await hub.api("GET", "/lists"))

    await eventually(listed)
    assert len((await hub.api("GET", "/rules"))["rules"]) == len(seed_rules.HABITS)


async def test_it_touches_neither_a_real_broker_nor_the_real_home(start_hub, broker):  # noqa: F811
    hub = await furnished(await start_hub(demo=True, env=broker.env))
    assert (await hub.request("POST", "/mqtt/test", {"url": broker.url}))[0] == 409
    await hub.stop()
    assert "as homeagent" not in (broker.folder / "mosquitto.log").read_text()
    assert await (await start_hub()).devices() == []


async def test_its_devices_and_pairings_are_as_they_were_after_a_restart(hub):
    await hub.api("POST", "/zigbee/pairing")
    await let_time_pass(hub, lambda: any(d.name == "Desk Lamp" for d in hub.sdk.devices.all()))
    await hub.api("DELETE", f"/zigbee/devices/{hub.sdk.devices.find('Office Light').address}")
    await hub.set("Desk Lamp", on=True, brightness=30)
    await hub.set("TV", on=False)
    await hub.set("Kitchen Speaker", volume=55)
    await hub.restart()
    await eventually(lambda: hub.sdk.devices.find("TV").available)
    await eventually(lambda: state(hub, "Desk Lamp").get("brightness") == 30)
    assert (state(hub, "TV")["on"], state(hub, "Kitchen Speaker")["volume"]) == (False, 55)
    assert await hub.device("Office Light") is None
    assert "outside" not in (await hub.chat("why is the TV off"))["response"]


async def test_a_visitor_walks_past_spills_water_and_rings_the_bell(hub):
    def happen(device, happening):
        return hub.request("POST", "/demo/happenings", {"device": device, "happening": happening})

    await happen("Hall Motion", "Walk past")
    await eventually(lambda: state(hub, "Hall Motion")["occupancy"])
    await let_time_pass(hub, lambda: not state(hub, "Hall Motion")["occupancy"], 2)
    await happen("Bathroom Leak Detector", "Spill water")
    await eventually(lambda: state(hub, "Bathroom Leak Detector")["water_leak"])
    assert (await happen("TV", "Spill water"))[0] == 404

    await hub.path("Doorbell")
    presses = hub.record("device_action")
    for count, happening in enumerate(("Press it", "Press it twice", "Hold it"), 1):
        assert (await happen("Doorbell", happening))[0] == 200
        await eventually(lambda count=count: len(presses) == count)
    assert [press.payload["action"] for press in presses] == ["single", "double", "long"]

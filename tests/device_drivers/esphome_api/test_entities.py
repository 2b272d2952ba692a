"""What entities become, and what is sent to them. test_firmware.py has the real thing obey."""

import asyncio
import math

import pytest
from aioesphomeapi import api_pb2 as pb
from msgspec import structs

from homeagent_edge.sdk.testing import FakeDriver, fake_device
from tests.support import eventually
from tests.support.esphome import ROUTE

WARMTH = {"device_class": "temperature", "unit_of_measurement": "°C", "accuracy_decimals": 1}


async def shows(hub, name, **state):
    async def matches():
        device = await hub.device(name)
        return state.items() <= device["state"].items() and device

    return await eventually(matches)


async def test_readings_join_a_single_function_and_otherwise_keep_their_names(hub, stand_in):
    plug = await stand_in("Kettle", suggested_area="Kitchen")
    plug.add("Switch", "", {"state": True}, device_class="outlet")
    plug.add(
        "Sensor",
        "Power",
        {"state": 1.5},
        device_class="power",
        unit_of_measurement="kW",
        accuracy_decimals=1,
    )
    plug.add("Sensor", "Chip", {"state": 51}, entity_category=2, **WARMTH)
    plug.add("Switch", "Hidden", {}, disabled_by_default=True)
    plug.add("Text", "Wi-Fi password", {"state": "swordfish"}, mode=pb.TEXT_MODE_PASSWORD)
    shed = await stand_in("Shed", "06:35:69:AB:F6:02", devices=[{"device_id": 7, "name": "Pond"}])
    shed.add("Switch", "Kettle", {}).add("Switch", "Насос", {}).add("Switch", "Свет", {})
    shed.add("Sensor", "Tank Temperature", {"state": 11.26}, **WARMTH)
    shed.add("Sensor", "Humidity", {"state": math.nan}, device_class="humidity")
    shed.add("Sensor", "Temperature", {"state": 4}, device_id=7, **WARMTH)
    for device in (plug, shed):
        await hub.api("POST", ROUTE, device.config)
    kettle = await shows(hub, "Kettle", on=True, power=1500)
    assert (kettle["area"], kettle["device_class"]) == ("Kitchen", "plug")
    assert kettle["state"].keys() == {"on", "power", "running", "chip"}
    await shows(hub, "Tank Temperature", temperature=11.3)
    await shows(hub, "Pond", temperature=4)
    names = {"Kettle", "Shed Kettle", "Насос", "Свет", "Tank Temperature", "Shed", "Pond"}
    assert {device["name"] for device in await hub.devices()} == names
    assert (await hub.device("Shed"))["state"] == {"humidity": None}
    await hub.restart()
    await shows(hub, "Pond", temperature=4)
    assert {device["name"] for device in await hub.devices()} == names


async def test_a_device_that_another_driver_lists_appears_once(hub, stand_in):
    class Indirect(FakeDriver):
        name, hops = "indirect", 1

    relay = structs.replace(fake_device("Pump", "switch"), hardware_ids=("063569abf601",))
    await hub.sdk.devices.add_driver(Indirect([relay]))
    before = await hub.device("Pump")
    bench = (await stand_in()).add("Switch", "Pump", {"state": False})
    await hub.api("POST", ROUTE, bench.config)
    await shows(hub, "Pump", on=False)
    (after,) = await hub.devices()
    assert (after["id"], after["driver"]) == (before["id"], "esphome")
    assert (await hub.set("Pump", on=True))["status"] == "confirmed" and bench.states["Pump"].state


async def test_what_is_only_assumed_or_on_its_way_confirms_nothing(hub, stand_in):
    bench = (await stand_in()).add("Switch", "Infrared", {}, assumed_state=True)
    bench.add("Cover", "Garage", {}, device_class="garage")
    bench.add("Lock", "Bolt", {"state": pb.LOCK_STATE_LOCKED}, requires_code=True)
    await hub.api("POST", ROUTE, bench.config)
    assert (await hub.set("Infrared", on=True))["status"] == "unconfirmed"
    assert (await hub.chat("open the garage"))["actions"][0]["status"] == "awaiting_approval"
    opening = asyncio.create_task(hub.set("Garage", open=True))
    await eventually(lambda: bench.got(pb.CoverCommandRequest))
    bench.set("Garage", position=0.4, current_operation=pb.COVER_OPERATION_IS_OPENING)
    await shows(hub, "Garage", open=False, moving=True)
    bench.set("Garage", position=1)
    assert (await opening)["status"] == "confirmed"

    assert "needs its code" in (await hub.set("Bolt", locked=False))["detail"]
    await hub.api("PUT", f"{ROUTE}/{bench.id}", bench.config | {"code": "4821"})
    assert (await hub.set("Bolt", locked=False))["status"] == "confirmed"
    assert bench.got(pb.LockCommandRequest)[0].code == "4821"
    assert "4821" not in str(await hub.api("GET", ROUTE))


async def test_a_media_player_and_a_remote(hub, stand_in):
    box = (await stand_in()).add("Event", "Dial", event_types=["single", "double"])
    box.add("MediaPlayer", "Radio", {"state": 1, "volume": 0.5}, feature_flags=0x420D)
    await hub.api("POST", ROUTE, box.config)
    assert "address" in (await hub.set("Radio", play="some jazz"))["detail"]
    await hub.set("Radio", play="http://radio.invalid/live", volume=30)
    await shows(hub, "Radio", playing=True, volume=30)
    assert (await hub.chat("pause"))["actions"][0]["status"] == "confirmed"
    presses = hub.record("device_action")
    box.set("Dial", event_type="double")
    assert (await eventually(lambda: presses))[0].payload["action"] == "double"


LAMP = {"supported_color_modes": [35, 19], "min_mireds": 153, "max_mireds": 370}
ROOM = {"supported_modes": [0, 2, 3], "visual_min_temperature": 10, "visual_max_temperature": 30}


async def test_commands_on_the_wire_and_the_states_that_confirm_them(hub, stand_in):
    bench = (await stand_in()).add("Light", "Lamp", {}, **LAMP)
    bench.add("Fan", "Fan", {}, supports_speed=True, supported_speed_count=3)
    bench.add("Climate", "Split", {"mode": 3}, supported_custom_presets=["Turbo"], **ROOM)
    bench.add("Valve", "Tap", {}, supports_position=True).add("Siren", "Horn", {})
    bench.add("AlarmControlPanel", "Panel", {}, supported_features=3)
    await hub.api("POST", ROUTE, bench.config)
    await hub.api("PATCH", await hub.path("Panel"), {"guarded": False})
    red = {"color_mode": 35, "red": 1, "color_brightness": 1}
    for name, changes, sent, state in (
        (
            "Lamp",
            {"brightness": 40, "transition": 2},
            {"state": True, "transition_length": 2000},
            {"brightness": 0.4},
        ),
        ("Lamp", {"color": "#ff0000"}, red | {"green": 0}, red),
        ("Lamp", {"color_temp": 4000}, {"color_mode": 19, "color_temperature": 250}, None),
        ("Fan", {"speed": 67}, {"state": True, "speed_level": 2}, None),
        (
            "Split",
            {"mode": "cool", "target_temperature": 23},
            {"mode": 2, "target_temperature": 23},
            None,
        ),
        ("Split", {"preset": "Turbo"}, {"custom_preset": "Turbo"}, None),
        ("Tap", {"position": 25}, {"position": 0.25}, None),
        ("Horn", {"on": True}, {"state": True}, None),
        ("Panel", {"armed": "away"}, {"command": 1}, {"state": 2}),
    ):
        shape = getattr(pb, f"{bench.entities[name][0]}CommandRequest")
        bench.received.clear()
        setting = asyncio.create_task(hub.set(name, **changes))
        (command,) = await eventually(lambda shape=shape: bench.got(shape))
        assert {field: getattr(command, field) for field in sent} == pytest.approx(sent)
        bench.set(name, **(state or sent))
        assert (await setting)["status"] == "confirmed", (name, changes)


async def test_whatever_could_open_the_house_starts_guarded(hub, stand_in):
    gate = (await stand_in("Side Gate")).add("Switch", "Relay", {}).add("Switch", "Lamp", {})
    board = await stand_in("Board", "06:35:69:AB:F6:02")
    board.add("Cover", "Roller", {}, device_class="garage").add("Switch", "Pump", {})
    board.add("Button", "Toggle").add("Button", "Chime")
    for device in (gate, board):
        await hub.api("POST", ROUTE, device.config)
    guarded = {device["name"] for device in await hub.devices() if device["guarded"]}
    assert guarded == {"Relay", "Roller", "Toggle"}

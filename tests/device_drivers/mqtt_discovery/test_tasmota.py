"""Tasmota's own announcements, from a simulated device on a real broker."""

import json

from tests.device_drivers.mqtt_discovery.conftest import ROUTE, names_become, out_of_reach, state_of
from tests.support import eventually

TOPIC = "tasmota/discovery/A4CF12B3C4D5"
CONFIG = {
    "ip": "127.0.0.1",
    "dn": "Tasmota",
    "fn": ["Kettle", None, None],
    "hn": "kettle-1237",
    "mac": "A4CF12B3C4D5",
    "md": "Sonoff Pow R2",
    "ofln": "Offline",
    "onln": "Online",
    "state": ["OFF", "ON", "TOGGLE", "HOLD"],
    "t": "kettle",
    "ft": "%prefix%/%topic%/",
    "tp": ["cmnd", "stat", "tele"],
    "rl": [1, 0, 0, 0],
    "so": {"4": 0, "30": 0, "68": 0, "82": 0},
    "lt_st": 0,
    "sho": [],
    "ver": 1,
}


async def tasmota(broker, state, stat="stat/kettle/RESULT", **changes):
    """Returns its client. `state` is what it answers with, and what commands change."""
    device = await broker.peer("cmnd/#")

    def obey(message):
        name, text = message.topic.rpartition("/")[2], message.payload.decode()
        name = "POWER" if name == "POWER1" and "POWER" in state else name
        if name == "STATE":
            device.publish(stat, {"Uptime": "0T00:10:00", **state})
        elif name.startswith("Shutter"):
            device.publish(stat, {name: text})
            device.publish(stat, {"Shutter1": {"Position": int(text), "Direction": 0}})
        else:
            state[name] = f"{text},50" if name == "HSBColor" else text
            if name == "FanSpeed":
                state[name] = int(text)
            device.publish(stat, json.dumps({name: state[name]}))

    device.handler = obey
    device.publish("tele/kettle/LWT", "Online", retain=True)
    device.publish(f"{TOPIC}/config", CONFIG | changes, retain=True)
    return device


async def test_a_ceiling_fan_takes_the_name_and_its_lamp_keeps_its_id(hub, broker):
    lamp = {"rl": [2, 0, 0, 0], "fn": ["Den Fan"]}
    device = await tasmota(broker, {"POWER": "OFF", "FanSpeed": 0}, **lamp)
    before = await state_of(hub, "Den Fan", on=False)
    device.publish(f"{TOPIC}/config", CONFIG | lamp | {"if": 1}, retain=True)
    assert (await state_of(hub, "Den Fan Light"))["id"] == before["id"]
    assert (await state_of(hub, "Den Fan"))["kind"] == "fan"
    assert (await hub.set("Den Fan", speed=100))["status"] == "confirmed"
    await state_of(hub, "Den Fan", on=True)
    assert (await hub.set("Den Fan", on=False))["status"] == "confirmed"
    assert [message.payload for message in device.on("cmnd/kettle/FanSpeed")] == [b"3", b"0"]
    assert not device.on("cmnd/kettle/POWER1")


async def test_a_fan_comes_on_at_its_last_speed(hub, broker):
    device = await tasmota(broker, {"FanSpeed": 2}, rl=[], fn=["Fan"], **{"if": 1})
    await state_of(hub, "Fan", speed=67)
    for on in (True, False, True):
        assert (await hub.set("Fan", on=on))["status"] == "confirmed"
    assert [message.payload for message in device.on("cmnd/kettle/FanSpeed")] == [b"2", b"0", b"2"]


async def test_inputs_have_entries_and_leave_the_plug_its_readings(hub, broker):
    inputs = {"swc": [1, 5, -1], "swn": ["Lid", None], "btn": [1, 0], "so": {"73": 1}}
    device = await tasmota(broker, {"POWER": "ON"}, **inputs)
    device.publish(f"{TOPIC}/sensors", {"sn": {"ENERGY": {"Power": 0}}}, retain=True)
    await names_become(hub, "Kettle", "Kettle Lid", "Kettle Input 2", "Kettle Button 1")
    await state_of(hub, "Kettle", on=True, power=None)
    assert (await device.take("cmnd/kettle/STATUS")).payload == b"10"
    changes, presses = hub.record("device_state"), hub.record("device_action")
    device.publish("stat/kettle/STATUS10", {"StatusSNS": {"Lid": "ON"}})
    await state_of(hub, "Kettle Lid", active=True)
    for key, action in (("Lid", "OFF"), ("Switch2", "HOLD"), ("Button1", "DOUBLE")):
        device.publish("stat/kettle/RESULT", {key: {"Action": action}})
    await eventually(lambda: len(presses) == 2)
    assert [press.payload["action"] for press in presses] == ["long", "double"]
    assert [(one.payload["changes"], one.payload["live"]) for one in changes] == [
        ({"active": True}, False),
        ({"active": False}, True),
    ]


async def test_a_plug_with_a_meter(hub, broker):
    changes = hub.record("device_state")
    device = await tasmota(broker, {"POWER": "ON"})
    sample = {"ENERGY": {"Total": 1.5, "Power": 0, "Factor": 0}, "ESP32": {"Temperature": 40}}
    device.publish(f"{TOPIC}/sensors", {"sn": {"Time": "x", **sample}, "ver": 1}, retain=True)
    assert (await state_of(hub, "Kettle", on=True, power=None))["kind"] == "switch"
    assert not any(event.payload["live"] for event in changes)  # an answer sets off no rule
    device.publish("tele/kettle/SENSOR", sample | {"ENERGY": {"Total": 1.6, "Power": 1800}})
    assert "temperature" not in (await state_of(hub, "Kettle", power=1800, energy=1.6))["state"]

    assert (await hub.set("Kettle", on=False))["status"] == "confirmed"
    assert [message.payload for message in device.on("cmnd/kettle/POWER1")] == [b"OFF"]
    device.publish("tele/kettle/STATE", {"Uptime": "1T00:00:00", "POWER": "ON"})
    await state_of(hub, "Kettle", on=True)
    await hub.restart()
    await state_of(hub, "Kettle", on=False)
    device.publish("tele/kettle/LWT", "Offline", retain=True)
    await out_of_reach(hub, "Kettle")
    await hub.api("DELETE", f"{ROUTE}/announced/tasmota-A4CF12B3C4D5")
    await names_become(hub)


async def test_a_colour_bulb_that_answers_under_each_commands_name(hub, broker):
    state = {"POWER": "OFF", "Dimmer": 10, "CT": 250, "HSBColor": "0,100,10"}
    await tasmota(broker, state, "stat/kettle/ANY", fn=["Bulb"], rl=[2], lt_st=5, so={"4": 1})
    await state_of(hub, "Bulb", on=False, brightness=10, color_temp=4000, color="#ff0000")
    for changes in ({"brightness": 40}, {"color_temp": 2500}, {"color": "#00ff00"}):
        assert (await hub.set("Bulb", **changes))["status"] == "confirmed"
    assert (state["POWER"], state["Dimmer"], state["CT"]) == ("ON", "40", "400")


async def test_relays_and_an_inverted_shutter(hub, broker):
    names, state = ["x", "x", "Pump", "Gate"], {"POWER3": "ON", "POWER4": "OFF"}
    device = await tasmota(broker, state, dn="Shed", fn=names, rl=[3, 3, 1, 1], sho=[1])
    await names_become(hub, "Shed", "Shed Pump", "Shed Gate")
    assert not (await state_of(hub, "Shed Pump", on=True))["guarded"]
    assert (await state_of(hub, "Shed Gate", on=False))["guarded"]
    assert (await hub.set("Shed", position=30))["status"] == "confirmed"
    assert (await device.take("cmnd/kettle/ShutterPosition1")).payload == b"70"


async def test_what_cannot_be_read_is_named(hub, peer):
    for number, bad in enumerate((CONFIG | {"t": "#"}, CONFIG | {"tp": []}, b"\x92", [])):
        peer.publish(f"tasmota/discovery/{number}/config", bad)

    async def problems():
        found = (await hub.api("GET", ROUTE))["problems"]
        return len(found) == 4 and found

    assert "may not hold + or #" in (await eventually(problems))["tasmota/discovery/0/config"]
    await names_become(hub)

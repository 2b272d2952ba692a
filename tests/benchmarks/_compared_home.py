"""The home of the comparison: 50 Zigbee2MQTT devices, and what is said and reported in it."""

import asyncio
import itertools
import json
import random
import socket
import time

import paho.mqtt.client as mqtt

from tests.benchmarks._big_home import KINDS
from tests.support.bridge import Bridge
from tests.support.broker import Received

ROOMS = "Garage,Kitchen,Hall,Bedroom,Bathroom,Office,Porch,Attic,Cellar,Living Room".split(",")
MOTION, LIGHT = "Garage Motion", "Garage Light"
"""Each product has a rule by which this light follows this sensor."""

# Only forms that both products understand. Each is said of nine rooms.
_SWITCHING = (
    "turn {state} the {name}",
    "switch {state} the {name}",
    "turn the {name} {state}",
    "{name} {state}",
    "please turn {state} the {name}",
    "could you switch the {name} {state}",
)
_DIMMING = ("set the {name} to {level}%", "set the {name} brightness to {level} percent")
_UNITS = {"temperature": "°C", "humidity": "%", "battery": "%", "power": "W"}


class LoopPeer:
    """A client of the broker on the event loop, so that no hop between threads is timed."""

    def __init__(self, port):
        self.handler = None
        self._client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_message = lambda _client, _data, message: self.handler(
            Received(message.topic, message.payload, message.retain)
        )
        client.connect("127.0.0.1", port, keepalive=0)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe([("zigbee2mqtt/+/set", 0), ("zigbee2mqtt/+/get", 0)])
        asyncio.get_running_loop().add_reader(client.socket(), self._read)

    def _read(self):
        self.heard_at = time.perf_counter()
        self._client.loop_read()
        self._client.loop_write()

    def publish(self, topic, payload, *, retain=False):
        self._client.publish(topic, json.dumps(payload), retain=retain)

    async def flush(self):
        while self._client.want_write():
            self._client.loop_write()
            await asyncio.sleep(0.001)

    def close(self):
        asyncio.get_running_loop().remove_reader(self._client.socket())
        self._client.disconnect()


class Home(Bridge):
    """Two of these, one for each product, say and report the same things in the same order."""

    def __init__(self, port):
        super().__init__(LoopPeer(port), "zigbee2mqtt", 2, "json")
        for room, (kind, exposes, state) in itertools.product(ROOMS, KINDS):
            self.add(f"{room} {kind}", exposes, **state)
        self._chance, self._readings = random.Random(1), itertools.count()
        self._lit = asyncio.Queue()

    def _name(self, target):
        return target

    def _on_message(self, message):
        if message.topic.endswith("/set"):
            self.commanded_at = self.peer.heard_at
        if message.topic == f"{self.base}/{LIGHT}/set":
            self._lit.put_nowait((self.peer.heard_at, message.json["state"] == "ON"))
        elif message.payload in (b"ON", b"OFF"):  # how Home Assistant switches a plug
            message.payload = json.dumps({"state": message.payload.decode()})
        super()._on_message(message)

    def _flip(self):
        self.report(MOTION, occupancy=(seen := not self.states[MOTION]["occupancy"]))
        return seen

    def _forget_commands(self):
        while not self._lit.empty():
            self._lit.get_nowait()

    async def first_rule(self):
        """Flip the sensor every 5 ms, and give the moment at which the rule first answers."""
        self._forget_commands()
        async with asyncio.timeout(300):
            while self._lit.empty():
                self._flip()
                await asyncio.sleep(0.005)
        return self._lit.get_nowait()[0]

    async def sensor_to_command(self):
        self._forget_commands()
        sent = time.perf_counter()
        seen = self._flip()
        arrived, lit = await asyncio.wait_for(self._lit.get(), 60)
        assert lit == seen, "the rule gave the wrong command"
        return arrived - sent

    def report_all(self):
        for name in self.states:
            self.report(name)

    def send_reading(self):
        """From the next room's sensor. Both of its values change."""
        step, room = divmod(next(self._readings), len(ROOMS))
        temperature = round(18 + step % 2 * 3 + self._chance.uniform(0, 2.9), 1)
        humidity = 40 + step % 2 * 10 + self._chance.randrange(10)
        self.report(f"{ROOMS[room]} Sensor", temperature=temperature, humidity=humidity)

    def sentence(self):
        """One that changes a device, with that device's name and the state that it is to have."""
        chance = self._chance
        name = f"{chance.choice(ROOMS[1:])} {chance.choice(('Light', 'Light', 'Plug'))}"
        form = chance.choice(_SWITCHING + _DIMMING * name.endswith("Light"))
        state = "ON" if form in _DIMMING or self.states[name]["state"] == "OFF" else "OFF"
        words = {"name": name.lower(), "state": state.lower(), "level": chance.randrange(10, 100)}
        return form.format(**words), name, state

    def announce_entities(self):
        """What Zigbee2MQTT publishes when its Home Assistant option is on."""
        bridge = {"topic": f"{self.base}/bridge/state", "value_template": "{{ value_json.state }}"}
        for name, listed in self.devices.items():
            address, topic = listed["ieee_address"], f"{self.base}/{name}"
            room = name.rpartition(" ")[0]
            device = {"identifiers": [address], "name": name, "suggested_area": room}
            for key in self.states[name].keys() - {"brightness"}:
                platform, config = _entity(name, key, f"{topic}/set")
                config |= {"state_topic": topic, "availability": [bridge], "device": device}
                config["unique_id"] = f"{address}_{key}"
                config["default_entity_id"] = f"{platform}.{entity_name(name, key)}"
                where = f"homeassistant/{platform}/{address}/{key}/config"
                self.peer.publish(where, config, retain=True)


def entity_name(device, key):
    return f"{device} {key}".lower().replace(" ", "_")


def _entity(name, key, commands):
    if key == "state" and name.endswith("Light"):
        dimmable = {"supported_color_modes": ["brightness"], "brightness_scale": 254}
        return "light", {"name": None, "schema": "json", "command_topic": commands} | dimmable
    config = {"value_template": "{{ value_json." + key + " }}"}
    if key == "state":
        return "switch", config | {"name": None, "command_topic": commands}
    if key in _UNITS:
        measured = {"unit_of_measurement": _UNITS[key], "state_class": "measurement"}
        return "sensor", config | measured | {"device_class": key}
    kind, on = ("window", False) if key == "contact" else (key, True)
    return "binary_sensor", config | {"device_class": kind, "payload_on": on, "payload_off": not on}

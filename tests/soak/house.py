"""The devices: on a simulated Zigbee2MQTT and a pseudo-terminal. They tell the checker all."""

import itertools
import re

from tests.device_drivers.serial_ports.board import Board
from tests.support import bridge as zigbee

from .peers import BOARD_MOTION, HA_MOTION

SENSORS = [f"Zone {number} Climate" for number in range(40)]
KEYS = range(2, 52)
DECOY = "Attic Lamp"
"""Nobody ever asks for it. Replayed state, retained input and broken model streams name it."""
LAMPS = ["Kitchen", "Hall", "Study", "Porch", "Garden", "Landing", "Bedroom", "Pantry", "Attic"]
FAN, WAIT = "Cellar Plug", 1
WAITING_RULE = {
    "when": {"webhook": True},
    "then": [
        {"device": FAN, "set": {"on": True}},
        {"wait_seconds": WAIT},
        {"device": FAN, "set": {"on": False}},
    ],
}
PEOPLE = ["Lodger", "Visitor"]
CANCEL = b"\x18"
"""The hub sends this line to end one that an unplugging may have cut short."""
STRIP = {
    "name": "Shed Strip",
    "kind": "light",
    "properties": {"brightness": {"key": "level", "command": "DIM {value}"}, "temperature": {}},
}


def rules():
    def rule(when, device, **changes):
        return {"when": when, "then": [{"device": device, "set": changes}]}

    moving = {"property": "occupancy", "equals": True}
    yield rule({"device": "Hall Motion", **moving}, "Hall Plug", on=True)
    for sensor in ("Attic Motion", HA_MOTION, BOARD_MOTION):
        yield rule({"device": sensor, **moving}, DECOY, on=True)
    for person, home in itertools.product(PEOPLE, (True, False)):
        yield rule(
            {"device": person, "property": "home", "equals": home}, f"{person} Plug", on=home
        )
    away = {"device": "Visitor", "property": "home", "equals": False, "for_seconds": 10}
    yield rule(away, DECOY, on=True)
    for key in KEYS:
        yield rule({"device": "Keypad", "press": f"key_{key}"}, "Porch Lamp", brightness=key)
    for sensor in SENSORS:  # so that each report of a flood has a rule to be held against
        yield rule({"device": sensor, "property": "temperature", "above": 60}, DECOY, on=True)


class Zigbee(zigbee.Bridge):
    def __init__(self, peer, checker):
        super().__init__(peer, "zigbee2mqtt", 2, "json")
        self._checker, self.online = checker, False
        for room in LAMPS:
            self.add(f"{room} Lamp", zigbee.LIGHT, state="OFF", brightness=1)
        for room in ("Hall", "Attic"):
            self.add(f"{room} Motion", zigbee.MOTION, occupancy=False)
        for name in ("Hall Plug", "Towel Rail", FAN, *(f"{person} Plug" for person in PEOPLE)):
            self.add(name, zigbee.PLUG, state="OFF")
        for name in SENSORS:
            self.add(name, zigbee.CLIMATE, temperature=20, humidity=50)
        self.add("Front Door", zigbee.LOCK, state="LOCK", lock_state="locked")
        self.add("Keypad", [zigbee.expose("enum", "action", values=[f"key_{k}" for k in KEYS])])

    @classmethod
    async def on(cls, broker, checker):
        # Not every topic, or a flood would come back here.
        filters = ("zigbee2mqtt/+/set", "zigbee2mqtt/+/get", "zigbee2mqtt/bridge/request/#")
        return cls(await broker.peer(*filters), checker)

    async def start(self):
        await self.peer.ready()
        await super().start()
        self.online = True

    def report(self, name, /, **changes):
        super().report(name, retain=name == "Attic Motion", **changes)

    def _obey(self, name, changes):
        if "brightness" in changes:
            self._checker.arrive(name, round(changes["brightness"] / 2.54))
        elif changes:
            self._checker.arrive(name, changes.get("state", str(changes)))
        super()._obey(name, changes)


class Dimmer(Board):
    def __init__(self, dev, checker):
        super().__init__(dev)
        self._checker = checker

    def say(self, *lines):
        if self.fd is not None:
            super().say(*lines)

    def _read(self):
        super()._read()
        *lines, self.received = self.received.split(b"\n")
        for line in lines:
            if line == CANCEL:
                continue
            level = re.fullmatch(rb"DIM (\d+)", line)
            self._checker.arrive(STRIP["name"], int(level[1]) if level else line)
            if level:
                self.say(f"level={int(level[1])}")

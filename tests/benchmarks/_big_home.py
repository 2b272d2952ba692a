"""The home of the scale benchmark: Zigbee devices, rules, and a made-up year of history."""

import asyncio
import contextlib
import itertools
import json
import random
import time

import apsw

from homeagent_edge.skills.history import batches, encoding, statistics
from homeagent_edge.skills.history.encoding import DAY
from tests.support import bridge as zigbee
from tests.support.bridge import Bridge

KINDS = [
    ("Light", zigbee.LIGHT, {"state": "OFF", "brightness": 128}),
    ("Plug", zigbee.PLUG, {"state": "OFF", "power": 0}),
    ("Sensor", zigbee.CLIMATE, {"temperature": 21.5, "humidity": 45, "battery": 90}),
    ("Window", zigbee.CONTACT, {"contact": True, "battery": 90}),
    ("Motion", zigbee.MOTION, {"occupancy": False, "battery": 90}),
]
RULES = 1000
PAST_READINGS_A_DAY = 12
"""Of each property, in any size of home."""


class BigHome(Bridge):
    """Five devices a room. The first two rooms are kept for timing commands."""

    @classmethod
    async def of(cls, broker, count):
        peer = await broker.peer("zigbee2mqtt/+/set", "zigbee2mqtt/+/get")
        home = cls(peer, "zigbee2mqtt", 2, "json")
        home.rooms = ["Kitchen", "Hall", *(f"Office {n}" for n in range(2, count // len(KINDS)))]
        for room, (kind, exposes, state) in itertools.product(home.rooms, KINDS):
            home.add(f"{room} {kind}", exposes, **state)
        home.chance, home.lit = random.Random(1), asyncio.Queue()
        home.reporters = itertools.cycle(itertools.product(home.rooms[2:], ("Sensor", "Plug")))
        await home.start()
        return home

    def _name(self, target):
        return target

    def _on_message(self, message):
        if message.topic == "zigbee2mqtt/Kitchen Light/set":
            self.lit.put_nowait((time.perf_counter(), message.json["state"] == "ON"))
        super()._on_message(message)

    async def round_trip(self, timeout=60):
        """Flip the kitchen's motion sensor, and give the seconds until its rule's command."""
        while not self.lit.empty():
            self.lit.get_nowait()
        seen, sent = not self.states["Kitchen Motion"]["occupancy"], time.perf_counter()
        self.report("Kitchen Motion", occupancy=seen)
        async with asyncio.timeout(timeout):
            while (command := await self.lit.get())[1] != seen:
                pass
        return command[0] - sent

    async def first_rule(self):
        async with asyncio.timeout(120):
            while True:
                with contextlib.suppress(TimeoutError):
                    return await self.round_trip(0.05)

    async def report_all(self):
        for name in self.states:
            if name != "Kitchen Motion":
                self.report(name)
        await self.first_rule()

    def send_reading(self):
        """From the next sensor or plug. Its rules look at it, and stay short of running."""
        (room, kind), uniform = next(self.reporters), self.chance.uniform
        if kind == "Plug":
            self.report(f"{room} Plug", power=round(uniform(1, 200), 1))
        else:
            temperature, humidity = round(uniform(18, 24), 2), round(uniform(40, 60), 1)
            self.report(f"{room} Sensor", temperature=temperature, humidity=humidity)

    def list_with(self, name, **changes):
        """The bridge's list of devices, with one of them changed."""
        self.devices[name] |= changes
        return json.dumps(list(self.devices.values()))

    def kitchen_rules(self):
        for seen in (True, False):
            when = {"device": "Kitchen Motion", "property": "occupancy", "equals": seen}
            yield {"when": when, "then": [{"device": "Kitchen Light", "set": {"on": seen}}]}

    def other_rules(self, count=RULES):
        """Ten kinds, spread evenly over the other rooms."""
        rooms = self.rooms[2:]
        for number in range(count - 2):
            room = rooms[number * len(rooms) // count]
            yield {"name": f"Rule {number}"} | _kinds_of_rule(room, number)[number % 10]


def _kinds_of_rule(room, number):
    def reading(kind, name, **test):
        return {"device": f"{room} {kind}", "property": name, **test}

    on = {"device": f"{room} Light", "set": {"on": True}}
    off, tell = {"device": f"{room} Plug", "set": {"on": False}}, {"message": f"Look at {room}"}
    dark, motion = [{"after": "22:00"}], reading("Motion", "occupancy", equals=True)
    return [
        {"when": reading("Sensor", "temperature", above=26), "then": [off]},
        {"when": reading("Sensor", "temperature", below=15), "only_if": dark, "then": [tell]},
        {"when": reading("Sensor", "humidity", above=70, for_seconds=600), "then": [tell]},
        {"when": reading("Plug", "power", above=2000), "then": [off, tell]},
        {"when": motion, "only_if": dark, "then": [on | {"for_seconds": 120}]},
        {"when": reading("Window", "open", equals=True, for_seconds=300), "then": [off]},
        {"when": reading("Sensor", "available", equals=False), "then": [tell]},
        {"when": reading("Plug", "power", above=500, below=900), "then": [on]},
        {"when": {"at": f"{number % 23:02}:{number % 60:02}"}, "then": [off]},
        {"when": {"phrase": f"work mode {number}"}, "then": [on, off]},
    ]


def store_year(database, until):
    """Weeks that are rolled up, and then days, the oldest of which are due to be."""
    end = encoding.milliseconds(until)
    days = [(end - ago * DAY, 1) for ago in range(22, 0, -1)]
    weeks = [(days[0][0] - ago * 7 * DAY, 7) for ago in range(49, 0, -1)]
    with contextlib.closing(apsw.Connection(str(database))) as db, db:
        series = db.execute("SELECT id, name FROM history_series").fetchall()
        names = {name for _, name in series}
        for start, length in weeks + days:
            made = {name: _invent(name, start, length) for name in names}
            batches.add(db, {key: made[name] for key, name in series}, rolled=length > 1)
        ran = [(end // DAY - ago,) for ago in range(1, 366)]
        db.executemany("INSERT OR IGNORE INTO history_days VALUES (?)", ran)
    return len(series) * 365 * PAST_READINGS_A_DAY


def _invent(name, start, days):
    chance = random.Random(f"{name} {start}")
    times = sorted(chance.sample(range(days * DAY), days * PAST_READINGS_A_DAY))
    flag = name in ("on", "open", "occupancy")
    marks = [
        (start + moment, number % 2 == 0 if flag else round(chance.uniform(18, 24), 1), 1)
        for number, moment in enumerate(times)
    ]
    return encoding.to_block(statistics.roll_up(marks) if days > 1 else marks)

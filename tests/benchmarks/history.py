"""What history costs: the size of a year, and then a report and a question on top of that year.

make bench ARGS="history [DEVICES [DAYS]]"

Readings are made up, with noise. The stored days go through the hub's own journal, blocks and
roll-up; the timed reports go through a whole hub, from the driver's link on.
"""

import asyncio
import functools
import json
import math
import random
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from homeagent_edge.contracts.history import HISTORY
from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import FakeClock, fake_device
from homeagent_edge.skills.history.archive import Archive
from homeagent_edge.skills.history.encoding import DAY, piece
from homeagent_edge.skills.history.journal import Journal
from homeagent_edge.skills.history.plugin import DETAIL_DAYS, KEEP_DAYS
from tests.support.hub import RunningHub

# Of every ten devices: reports a day, and the readings that each report may change.
MIX = [
    *[(1440, ("power", "voltage", "energy", "linkquality"))] * 2,
    *[(288, ("temperature", "humidity", "linkquality"))] * 3,
    (300, ("occupancy", "illuminance", "linkquality")),
    (30, ("open", "linkquality")),
    *[(20, ("on", "brightness", "linkquality"))] * 3,
]
USUAL = {"power": (90, 30, 1), "voltage": (230, 2, 1), "temperature": (21, 0.2, 2)}
USUAL |= {"humidity": (50, 1, 1), "linkquality": (120, 15, None)}
DISTINCT_DAYS = 11
"""Days repeat, to save time, but never within one block, where that would flatter compression."""


def reading(name, before, seconds, chance):
    if name in ("on", "open", "occupancy"):
        return not before
    if name == "energy":
        return round((before or 0) + chance.random() / 50, 2)
    level, noise, digits = USUAL.get(name, (50, 20, None))
    return round(level + noise * (3 * math.sin(seconds / 13751) + chance.random() * 2), digits)


def invent_day(number, name, day, busy):
    """The first reading's time of day and value, the rest as a track, and how many there are."""
    chance = random.Random(f"{number} {day}")
    times = sorted(chance.randrange(DAY) for _ in range(MIX[number % len(MIX)][0] if busy else 1))
    chance, marks, value = random.Random(f"{number} {day} {name}"), [], None
    for moment in times:
        if (new := reading(name, value, moment / 1000, chance)) != value:
            marks.append((moment, value := new))
    rest = b"".join(
        piece(time - before, value, 1) for (before, _), (time, value) in pairwise(marks)
    )
    return marks[0], rest, len(marks)


async def store_days(hub, count, days):
    """In a home of over 100, all but ten devices stored one report a week, or this takes hours."""
    store, stored, invented = hub.sdk.services.get(STORE), 0, functools.cache(invent_day)
    today = int(time.time() * 1000) - days * DAY
    journal = Journal(store, today)
    archive = Archive(store, journal)
    for day in range(days):
        for number in range(count):
            if not (busy := count <= 100 or number < 10) and (day + number) % 7:
                continue
            for name in MIX[number % len(MIX)][1]:
                key = f"fake.device-{number}", name
                series = journal.find(*key) or journal.create(*key)
                (moment, value), rest, readings = invented(
                    number, name, day % DISTINCT_DAYS * busy, busy
                )
                journal.append(series, today + moment, value, True)
                journal.sheets[-1].tracks[series.id] += rest
                stored += readings
        today += DAY
        journal.turn_sheet(today)
        await archive.cut()
        await archive.roll_up(today - DETAIL_DAYS.default * DAY)
        await archive.expire(today, KEEP_DAYS.default)
    return stored


def written():
    """Bytes handed to the kernel. No socket is in use, so they are the database's and its log's."""
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


async def checkpoint(store):
    await store.write(lambda db: None)
    await store.read(lambda db: db.in_transaction or db.wal_checkpoint())


async def report_for(hub, count, seconds):
    """One report a second, of three readings, from each device in turn."""
    chance, link = random.Random(1), hub.driver.link
    reports = [
        {name: reading(name, 0, second, chance) for name in MIX[2][1]} for second in range(seconds)
    ]
    store = hub.sdk.services.get(STORE)
    await checkpoint(store)
    cpu, before = time.process_time(), written()
    for second, report in enumerate(reports):
        link.report(f"device-{second % count}", report)
        await asyncio.sleep(0)
        hub.clock.advance(1)
        if second % 100 == 0:
            await store.query("SELECT 1")  # lets the store's thread keep up with this clock
    await checkpoint(store)
    return (time.process_time() - cpu) / seconds * 1e6, (written() - before) / seconds


async def timed(question):
    began = time.process_time()
    await question
    return round((time.process_time() - began) * 1000, 1)


async def measure(folder, count, days):
    devices = [fake_device(f"Device {number}", Kind.SENSOR) for number in range(count)]
    hub = RunningHub(folder, devices=devices, clock=FakeClock())
    await hub.start()
    await hub.api("POST", "/plugins/history/disable")
    stored = await store_days(hub, count, days)
    await hub.restart()
    size = (folder / "hub.db").stat().st_size
    print(f"stored: {size / 1e6:.1f} MB", file=sys.stderr)
    bare_cpu, _ = await report_for(hub, count, 20_000)
    hub.clock.jump(-20_000)
    start = await timed(hub.api("POST", "/plugins/history/enable"))
    history, now = hub.sdk.services.get(HISTORY), hub.clock.time()
    plug, year = ("fake.device-0", "power"), now - days * 86400
    sparklines = [(f"fake.device-{n}", MIX[n % len(MIX)][1][0]) for n in range(min(count, 100))]
    questions = {
        "last_change": await timed(history.last_change(*plug)),
        "summary_of_a_day": await timed(history.summary(*plug, now - 86400, now)),
        "summary_of_everything": await timed(history.summary(*plug, year, now)),
        "100_sparklines": await timed(history.charts(sparklines, now - 86400, now, 48)),
    }
    cpu, disk = await report_for(hub, count, 2 * 86400 + 600)
    await hub.stop()
    return {
        "devices": count,
        "days": days,
        "readings": stored,
        "database_mb": round(size / 1e6, 1),
        "start_cpu_ms": start,
        "question_cpu_ms": questions,
        "report_cpu_us": {"without_history": round(bare_cpu), "with_history": round(cpu)},
        "bytes_written_per_report": round(disk),
    }


def main():
    count, days = (*map(int, sys.argv[1:3]), *(100, 365)[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(measure(Path(folder) / "data", count, days)), indent=2))

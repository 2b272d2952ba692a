"""Whether costs stay flat as a home grows, with 1,000 rules and a year of history.

make bench ARGS="scale [DEVICES...]"

The hub is a process with every built-in, on a real Mosquitto. For bytes written and for stalls,
its clock is wound on. The nightly backup, which copies the whole database, is switched off.
"""

import asyncio
import contextlib
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import aiohttp

from tests.benchmarks._big_home import BigHome, store_year
from tests.benchmarks._process import cpu_seconds, memory, written_bytes
from tests.support import eventually
from tests.support.broker import Broker
from tests.support.hub import KEY, HubProcess

DAY, FLUSH = 86400, 300
WOUND = [sys.executable, "-m", "tests.benchmarks._wound_hub"]


def milliseconds(seconds):
    return round(seconds * 1000, 2)


class Bench:
    """One run of a hub."""

    def __init__(self, home, hub, session):
        self.home, self.hub, self.session = home, hub, session
        self.words = itertools.cycle(("on", "off"))

    def cpu(self):
        return cpu_seconds(self.hub.process.pid)

    def written(self):
        return written_bytes(self.hub.process.pid)

    async def call(self, method, path, body=None):
        async with self.session.request(method, f"/api/v1{path}", json=body) as response:
            assert response.status < 300, await response.text()
            return await response.read()

    async def wind(self, **asked):
        return json.loads(await self.call("POST", "/wind", asked))

    async def typed(self):
        began, body = time.perf_counter(), {"message": f"turn {next(self.words)} the hall light"}
        reply = json.loads(await self.call("POST", "/chat", body))
        assert [action["name"] for action in reply["actions"]] == ["Hall Light"], reply
        return time.perf_counter() - began

    async def all_lights(self):
        """Until the reply, and the hub's CPU time. A fifth of the devices are lights."""
        runs = []
        for word in ("on", "off") * 3:
            before, began = self.cpu(), time.perf_counter()
            reply = json.loads(await self.call("POST", "/chat", {"message": f"all lights {word}"}))
            assert len(reply["actions"]) == len(self.home.rooms), reply["response"]
            runs.append((time.perf_counter() - began, self.cpu() - before))
        return [milliseconds(statistics.median(each)) for each in zip(*runs, strict=True)]

    async def median(self, sample, runs=100):
        samples = []
        for _ in range(runs):
            samples.append(await sample())
            await asyncio.sleep(0.02)
        return milliseconds(statistics.median(samples))

    async def cpu_per_report(self, reports=1000, per_second=200):
        before, began = self.cpu(), time.perf_counter()
        for number in range(reports):
            await asyncio.sleep(began + number / per_second - time.perf_counter())
            self.home.send_reading()
        await self.home.round_trip()
        return round((self.cpu() - before) / reports * 1000, 3)

    async def tidy(self):
        """Go on to the next day, and wait until its history has been tidied."""
        now = await self.wind(to=(await self.wind())["time"] + DAY)
        await self.tidied(now["time"])

    async def tidied(self, now):
        async def done():
            return (await self.wind())["tidied_on"] == now // DAY

        await eventually(done, 120)

    async def day_of_reports(self, copy):
        """Bytes for each, at one a second. Near the end, `copy` gets what a power cut leaves."""
        await self.call("POST", "/checkpoint")
        before, now = self.written(), (await self.wind())["time"]
        for flush in range(DAY // FLUSH):
            due = (await self.wind(each_report=0.95))["time"] + FLUSH
            for _ in range(FLUSH):
                self.home.send_reading()
            await self.reached(due - 0.07 * FLUSH)
            now = (await self.wind(to=due))["time"]
            if flush == DAY // FLUSH - 12:
                copy.mkdir()
                for name in ("hub.db", "hub.db-wal"):
                    shutil.copy(self.hub.data_dir / name, copy)
        await self.tidied(now)
        await self.call("POST", "/checkpoint")
        return round((self.written() - before) / DAY)

    async def reached(self, moment):
        async with asyncio.timeout(60):
            while (await self.wind(each_report=0.95))["time"] < moment:
                pass

    async def stall(self, event):
        """The slowest commands during an event and just after, and the loop's longest turn."""
        slowest, over = {"rule_ms": 0, "typed_ms": 0}, asyncio.Event()

        async def probe(name, command):
            while not over.is_set():
                slowest[name] = max(slowest[name], round(await command() * 1000))
                await asyncio.sleep(0.02)

        await self.call("POST", "/held")
        async with asyncio.TaskGroup() as group:
            group.create_task(probe("rule_ms", self.home.round_trip))
            group.create_task(probe("typed_ms", self.typed))
            await event()
            await asyncio.sleep(0.5)
            over.set()
        held = json.loads(await self.call("POST", "/held"))["seconds"]
        return slowest | {"loop_cpu_ms": round(held * 1000)}

    async def stalls(self):
        """With a page open, which is sent every event."""
        home, name = self.home, f"{self.home.rooms[-1]} Window"
        path = await self.hub.path(name)
        again = home.list_with(name, software_build_id="2")
        renamed = home.list_with(name, friendly_name="Attic Window")

        async def republish(listed):
            home.publish("bridge/devices", listed, retain=True)
            await home.peer.flush()

        async def reports():
            for _ in range(50):
                for _ in range(100):
                    home.send_reading()
                await asyncio.sleep(0.02)

        async def flush():
            await self.wind(to=(await self.wind())["time"] + FLUSH)

        async def read(page):
            async for _ in page.content.iter_any():
                pass

        events = {
            "first_sentence": lambda: asyncio.sleep(0),
            "feed_at_5000_reports_a_second": reports,
            "flush": flush,
            "cut_roll_up_and_expiry": self.tidy,
            "device_list": lambda: self.call("GET", "/devices"),
            "rule_list": lambda: self.call("GET", "/rules"),
            "list_republished": lambda: republish(again),
            "renamed_in_zigbee2mqtt": lambda: republish(renamed),
            "renamed_on_the_page": lambda: self.call("PATCH", path, {"name": "Skylight"}),
            "moved_to_a_new_room": lambda: self.call("PATCH", path, {"area": "Tower"}),
        }
        async with self.session.get("/api/v1/chat/events") as page:
            reading = asyncio.create_task(read(page))
            found = {what: await self.stall(event) for what, event in events.items()}
            assert not reading.done(), "the page's feed was dropped"
            reading.cancel()
        await republish(home.list_with(name, friendly_name=name))
        return found


@contextlib.asynccontextmanager
async def running(home, broker, data, wound_from=None):
    env = broker.env | {"HOMEAGENT_NIGHTLY_BACKUP": "false", "WOUND_FROM": str(wound_from)}
    hub = HubProcess(data, env=env, command=WOUND if wound_from else None)
    try:
        await hub.spawn()
        async with aiohttp.ClientSession(hub.url, headers={"X-API-Key": KEY}) as session:
            yield Bench(home, hub, session)
    except Exception:
        print(hub.log.read_text()[-2000:], file=sys.stderr)
        raise
    finally:
        await hub.stop()


async def furnish(bench):
    home, hub = bench.home, bench.hub
    await eventually(hub._ready, 60)
    await hub.path(f"{home.rooms[-1]} Motion")
    # The oldest weeks expire on the day of the roll-up, and none on the day after it.
    await bench.call("PUT", "/settings", {"key": "plugin.history.keep_days", "value": 347})
    for rule in (*home.kitchen_rules(), *home.other_rules()):
        await bench.call("POST", "/rules", rule)
    await home.report_all()


async def start(bench):
    began = time.perf_counter()
    await bench.home.first_rule()
    return round(time.perf_counter() - began, 2), round(bench.cpu(), 2)


async def settled(bench):
    await eventually(bench.hub._ready, 60)
    await bench.home.report_all()


async def measure(folder, count):
    data, copy, began = folder / "data", folder / "copy", time.time() - 2 * DAY - 3600
    async with Broker(folder / "broker", config=["max_queued_messages 0"]) as broker:
        home = await BigHome.of(broker, count)
        async with running(home, broker, data, began) as bench:
            await furnish(bench)
            began = (await bench.wind())["time"] + 10
        found = {"devices": count, "past_readings": store_year(data / "hub.db", began)}
        found["database_mb"] = round((data / "hub.db").stat().st_size / 1e6, 1)
        async with running(home, broker, data, began) as bench:
            await start(bench)
            await settled(bench)
            stalls = await bench.stalls()
            found["bytes_per_report"] = await bench.day_of_reports(copy)
        starts = []
        for _ in range(3):
            async with running(home, broker, copy) as bench:
                starts.append(await start(bench))
                await settled(bench)
        async with running(home, broker, copy) as bench:
            starts.append(await start(bench))
            await settled(bench)
            found["cpu_ms_per_report"] = await bench.cpu_per_report()
            found |= memory(bench.hub.process.pid)
            found["sensor_to_command_ms"] = await bench.median(home.round_trip)
            found["typed_command_ms"] = await bench.median(bench.typed)
            found["pss_mib_after_typing"] = memory(bench.hub.process.pid)["pss_mib"]
            found["all_lights_ms"], found["all_lights_cpu_ms"] = await bench.all_lights()
    found["start_s"], found["start_cpu_s"] = sorted(starts[1:])[1]
    found["start_after_power_cut_s"] = starts[0][0]
    found["load_average"] = round(os.getloadavg()[0], 2)
    return found | {f"{what}: {' '.join(one)}": list(one.values()) for what, one in stalls.items()}


def main():
    homes = []
    for count in map(int, sys.argv[1:] or (50, 500, 5000)):
        # Not the usual folder, which may be in memory, where no bytes count as written.
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            homes.append(asyncio.run(measure(Path(folder), count)))
    for name in homes[0]:
        print(f"{name:60}", *(f"{home[name]!s:>18}" for home in homes))

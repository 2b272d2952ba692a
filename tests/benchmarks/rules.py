"""From a sensor's report to the rule's command, inside the hub, as the number of rules grows.

make bench ARGS=rules
BASELINE=COMMIT make bench ARGS=rules    1,000 rules here and at that commit, by turns
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from homeagent_edge.sdk import Clock, Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.support.hub import RunningHub

RUNS = 1000
OCCUPANCY = Property("occupancy", "boolean")


def now():
    """The loop's own CPU time stays true on a loaded machine."""
    return time.perf_counter(), time.thread_time()


async def time_reports(hub):
    commanded = asyncio.Queue()
    obey = hub.driver.send

    async def send(key, changes):
        commanded.put_nowait(now())
        await obey(key, changes)

    hub.driver.send = send
    samples, start_cpu = [], time.thread_time()
    for number in range(RUNS):
        began = now()
        hub.driver.link.report("motion-0", {"occupancy": number % 2 == 0})
        samples.append(
            [end - start for start, end in zip(began, await commanded.get(), strict=True)]
        )
        await asyncio.sleep(0.002)
    figures = {"whole_run_cpu_ms": round((time.thread_time() - start_cpu) / RUNS * 1000, 3)}
    for name, times in zip(("wall", "cpu"), zip(*samples, strict=True), strict=True):
        cuts = statistics.quantiles(times, n=100)
        figures[f"{name}_ms"] = {
            "median": round(cuts[49] * 1000, 3),
            "p95": round(cuts[94] * 1000, 3),
        }
    began = time.thread_time()
    for number in range(5 * RUNS):
        hub.driver.link.report("light-0", {"brightness": 1 + number % 2})
        await asyncio.sleep(0)
    return figures | {"no_rule_cpu_ms": round((time.thread_time() - began) / RUNS * 200, 3)}


async def measure(folder, count):
    rooms = range(count // 2)
    devices = [fake_device(f"Motion {n}", Kind.SENSOR, None, OCCUPANCY) for n in rooms]
    devices += [fake_device(f"Light {n}", Kind.LIGHT) for n in rooms]
    hub = RunningHub(folder, devices=devices, clock=Clock())
    await hub.start()
    try:
        for room in rooms:
            for seen in (True, False):
                when = {"device": f"Motion {room}", "property": "occupancy", "equals": seen}
                then = [{"device": f"Light {room}", "set": {"on": seen}}]
                await hub.api("POST", "/rules", {"when": when, "then": then})
        return {"rules": count} | await time_reports(hub)
    finally:
        await hub.stop()


def compare(commit, rounds=5):
    """Each tree runs this very file. The least of each figure is the one least disturbed."""
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['one_round']()"
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.run(["git", "archive", commit], capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", old], input=archive.stdout, check=True)
        trees, seen = {commit: old, "here": Path(__file__).parents[2]}, {}
        for name, tree in [*trees.items()] * rounds:
            command = [sys.executable, "-c", code, __file__]
            done = subprocess.run(command, cwd=tree, capture_output=True, check=True)
            result = json.loads(done.stdout.splitlines()[-1])
            result["to_command_cpu_ms"] = result["cpu_ms"]["median"]
            seen.setdefault(name, []).append(result)
    keys = "to_command_cpu_ms", "whole_run_cpu_ms", "no_rule_cpu_ms"
    return {name: {k: min(it[k] for it in all_) for k in keys} for name, all_ in seen.items()}


def one_round():
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(measure(Path(folder), 1000))))


def main():
    if commit := os.environ.get("BASELINE"):
        print(json.dumps(compare(commit), indent=2))
        return
    with tempfile.TemporaryDirectory() as folder:
        results = [asyncio.run(measure(Path(folder, str(count)), count)) for count in (2, 1000)]
    print(json.dumps({"results": results, "load_average": round(os.getloadavg()[0], 2)}, indent=2))

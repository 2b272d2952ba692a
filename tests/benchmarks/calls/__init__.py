"""Each feature through each of its interfaces, in a usual home and in one ten times as large.

make bench ARGS="calls [DEVICES...] [--only PATTERN] [--seed N]"

`--only headlines` gives the manual's table.

The hub is a process with every built-in, and a page listens to its events. It starts anew for each
feature, so "cold" is a call's first time since a start. CPU time includes the work that a call
leaves behind. It fails if a call goes wrong, or holds the event loop too long.
"""

import argparse
import asyncio
import random
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.calls.home import furnished
from tests.benchmarks.calls.table import CALLS

MAX_HOLD_MS, MAX_HOLD_DEVICES = 50, 1000
LEGEND = """
Milliseconds, the slowest first. Warm figures are medians. "Others" is the CPU time of the hub's
workers and plugins, and of the terminal's command. "Held" is the event loop's longest turn.
"MiB" is the PSS of the hub and its children afterwards.
"""


class Cost(NamedTuple):
    wall: float
    hub: float
    others: float
    held: float
    MiB: float


async def cost_of(call, home, picks):
    """A long turn that comes after a call has ended is put down to the next one."""
    await home.quiet()
    before, began = home.cpu(), time.perf_counter()
    async with asyncio.timeout(120):
        await call.run(home, picks)
    wall = time.perf_counter() - began
    await home.quiet()
    used = [now - then for now, then in zip(home.cpu(), before, strict=True)]
    times = wall, *used, await home.longest_turn()
    return Cost(*(1000 * seconds for seconds in times), home.mebibytes())


async def measure(folder, devices, options):
    """Cold and warm costs by the call's name, and what went wrong."""
    costs, faults = {}, []
    async with furnished(folder, devices) as home:
        for feature, calls in CALLS.items():
            named = {f"{feature}, {call.interface}: {call.label}": call for call in calls}
            named = {name: call for name, call in named.items() if re.search(options.only, name)}
            if not named:
                continue
            async with home.running():
                await home.quiet()
                await home.longest_turn()
                for name, call in named.items():
                    chance = random.Random(f"{options.seed} {name}")
                    picks = [home.picks(chance, run) for run in range(call.runs)]
                    try:
                        cold, *warm = [await cost_of(call, home, one) for one in picks]
                    except (AssertionError, TimeoutError) as error:
                        faults.append(f"{name}, at {devices} devices: {error!r:.400}")
                        continue
                    usual = Cost(*map(statistics.median, zip(*warm, strict=True)))
                    costs[name] = cold, usual._replace(held=max(one.held for one in warm))
    return costs, faults


def show(devices, costs):
    print(f"\n{f'{devices:,} devices':70}{'cold':^35}{'warm':^35}")
    print(" " * 70 + "".join(f"{field:>7}" for field in Cost._fields * 2))
    for name, (cold, warm) in sorted(costs.items(), key=lambda row: -row[1][1].wall):
        print(f"{name:70.69}" + "".join(f"{figure:7.1f}" for figure in (*cold, *warm)), flush=True)


def main():
    parser = argparse.ArgumentParser("calls")
    parser.add_argument("devices", nargs="*", type=int, default=[100, 1000])
    parser.add_argument("--only", default="", help="a regular expression for the calls' names")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    options, faults = parser.parse_args(), []
    print(f"Seed {options.seed}.{LEGEND}", end="")
    for devices in options.devices:
        # Not the usual folder, which may be in memory, where a commit costs nothing.
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            costs, failed = asyncio.run(measure(Path(folder), devices, options))
        show(devices, costs)
        faults += failed
        for name, both in costs.items():
            held = max(cost.held for cost in both)
            if held >= MAX_HOLD_MS and devices <= MAX_HOLD_DEVICES:
                faults.append(f"{name}, at {devices} devices: held the loop for {held:.0f} ms")
    if faults:
        raise SystemExit("\n" + "\n".join(faults))

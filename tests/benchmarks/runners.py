"""What an installed plugin costs: memory, alone and among five; start time; a tool call."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.host.children.usage import family
from tests.support.hub import HubProcess, RunningHub
from tests.support.installed import write_plugin

SOURCES = {
    "main.lua": "sdk.register_tool('NAME', {}, function(args) return args end)",
    "main.py": "def start(sdk): sdk.register_tool('NAME', {}, lambda args: args)",
}
CALLS = 1000


def mib(processes, field):
    texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in processes]
    lines = [line for text in texts for line in text.splitlines() if line.startswith(field)]
    return sum(int(line.split()[1]) for line in lines) / 1024


async def measure(entry, folder):
    hub = RunningHub(folder)
    await hub.start()
    try:
        runners, starts, calls = hub.sdk.services.get(RUNNERS), [], []
        write_plugin(folder, "echo", {entry: SOURCES[entry].replace("NAME", "echo")})
        for _ in range(6):
            await runners.unload("echo")
            began = time.perf_counter()
            await runners.load("echo")
            starts.append(time.perf_counter() - began)
        for number in range(CALLS):
            began = time.perf_counter()
            result = await hub.sdk.tools.call("echo", {"n": number})
            calls.append(time.perf_counter() - began)
            assert result.result == {"n": number}
        for name in "abcd":
            write_plugin(folder, name, {entry: SOURCES[entry].replace("NAME", name)})
            await runners.load(name)
        processes = family(runners.units["echo"].child._process.pid)
        print(
            f"{entry}: {mib(processes, 'Pss:'):.1f} MiB PSS in {len(processes)} processes"
            f" ({mib(processes, 'Private'):.1f} private, {mib(processes, 'Shared'):.1f} shared),"
            f" start {statistics.median(starts) * 1000:.0f} ms,"
            f" tool call {statistics.median(calls) * 1000:.2f} ms (medians)"
        )
    finally:
        await hub.stop()


async def measure_alone(entry, folder):
    """Any other process of the same interpreter shares its pages, and makes this look smaller."""
    write_plugin(folder, "echo", {entry: SOURCES[entry].replace("NAME", "echo")})
    hub = HubProcess(folder)
    try:
        await hub.start()
        for number in range(50):
            assert await hub.tool("echo", n=number) == {"result": {"n": number}}
        print(f"{entry}: {mib(family(hub.process.pid)[1:], 'Pss:'):.1f} MiB PSS alone")
    finally:
        await hub.stop()


def main():
    for entry in SOURCES:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure_alone(entry, Path(folder, "alone")))
            asyncio.run(measure(entry, Path(folder, "five")))


if __name__ == "__main__":
    main()

"""The hub beside Home Assistant, each with the same simulated home of 50 devices.

make bench ARGS="comparison [--home-assistant PYTHON] [--hub PYTHON] [--rows ROW...]"

Without a Python that has Home Assistant, the hub is measured alone. It takes under ten minutes,
five of them for `bytes`, and needs Mosquitto, `ip` and `unshare`. It runs in a network namespace
that has only loopback, where Home Assistant cannot install what it lacks. So first, in a virtual
environment of Python 3.14:

    PYTHON -m pip install homeassistant==2026.12.2
    PYTHON -P tests/benchmarks/_home_assistant_main.py --requirements > more.txt
    PYTHON -m pip install homeassistant==2026.12.2 -r more.txt

Both run from bytecode, and keep history of every report. They are timed in turns, so that a
machine whose speed drifts favours neither. The hub's reply to a sentence waits for the device to
confirm; Home Assistant's does not. Home Assistant commits every 5 s, and the hub every 5 minutes.

The hub runs on this program's Python, whose pages the two then share, which lowers its PSS. `--hub`
names another that has the hub's dependencies, such as an optimised 3.13 like the card's.
"""

import argparse
import asyncio
import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks._compared_home import ROOMS
from tests.benchmarks._compared_products import HomeAssistant, Hub
from tests.benchmarks._process import cpu_seconds, memory, written_bytes
from tests.support.network import check_is_own_network, in_own_network

STARTS, SAMPLES, ROUNDS = 5, 150, 4
PAUSE_SECONDS = 0.06
"""Between samples. After such a silence the hub checks its broker before it sends, as in a home."""
IDLE_SECONDS = 15
COMMIT_SECONDS = 6
"""Home Assistant has stored a report by then."""


async def in_turns(products, sample, count):
    """Each product's samples. Who goes first alternates."""
    samples = {product: [] for product in products}
    for number in range(count):
        for product in products[:: -1 if number % 2 else 1]:
            await asyncio.sleep(PAUSE_SECONDS)
            samples[product].append(await sample(product))
    return list(samples.values())


def latencies(what, target, samples):
    yield f"{what}, median, ms", target, [statistics.median(one) * 1000 for one in samples]
    slow = [statistics.quantiles(one, n=20)[-1] * 1000 for one in samples]
    yield "  95th percentile", None, slow


def memories(what, target, products):
    held = [memory(product.process.pid) for product in products]
    yield what, target, [one["pss_mib"] for one in held]
    yield "  RSS, which counts shared pages whole", None, [one["rss_mib"] for one in held]


async def send_readings(product, count, per_second):
    began = time.perf_counter()
    for number in range(count):
        product.home.send_reading()
        await asyncio.sleep(began + (number + 1) / per_second - time.perf_counter())


def meter(products, counter):
    """A function that gives, for each product, how far the counter has since risen for a report."""
    before = {product: counter(product.process.pid) for product in products}
    return lambda reports: [(counter(p.process.pid) - before[p]) / reports for p in products]


@contextlib.asynccontextmanager
async def all_kept(products, reports):
    """A product that dropped reports would look cheap."""
    before = {product: await product.readings_kept() for product in products}
    yield
    for product in products:
        kept = await product.readings_kept() - before[product]
        assert kept >= reports // len(ROOMS) - 1, f"{product.name} kept {kept} of one sensor's"


async def start_row(products):
    samples = await in_turns(products, lambda product: product.restart(), STARTS)
    return [("Start to first rule, median, s", 10, list(map(statistics.median, samples)))]


async def sensor_row(products):
    samples = await in_turns(products, lambda product: product.home.sensor_to_command(), SAMPLES)
    return latencies("Sensor to command", 2, samples)


async def typed_row(products):
    used = meter(products, cpu_seconds)
    samples = await in_turns(products, lambda product: product.typed_command(), SAMPLES)
    replies = [[reply for reply, _ in one] for one in samples]
    commands = [statistics.median(command for _, command in one) * 1000 for one in samples]
    return [
        *latencies("Typed command to reply", 2, replies),
        ("  The first after a start", None, [one[0] * 1000 for one in replies]),
        ("  Until the device has its command, median", None, commands),
        ("  CPU for each", None, [seconds * 1000 for seconds in used(SAMPLES)]),
        *memories("Memory after those, PSS, MiB", None, products),
    ]


async def cpu_row(products):
    reports = 500
    async with all_kept(products, ROUNDS * reports):
        used = meter(products, cpu_seconds)
        await in_turns(products, lambda product: send_readings(product, reports, 200), ROUNDS)
        await asyncio.sleep(COMMIT_SECONDS)
        each = [seconds * 1000 for seconds in used(ROUNDS * reports)]
    return [("CPU for a report, at 200 a second, ms", 7, each)]


async def restart_and_idle(products):
    for product in products:
        await product.restart()
    await asyncio.gather(*(send_readings(product, IDLE_SECONDS, 1) for product in products))


async def memory_row(products):
    await restart_and_idle(products)
    return memories("Idle memory, PSS, MiB", 5, products)


async def bytes_row(products):
    """Five minutes hold one of the hub's commits. Reports begin with its start, to fill that."""
    reports = 300
    await restart_and_idle(products)
    async with all_kept(products, reports):
        written, used = meter(products, written_bytes), meter(products, cpu_seconds)
        await asyncio.gather(*(send_readings(product, reports, 1) for product in products))
        return [
            ("Bytes written for a report, at one a second", 90, written(reports)),
            ("  CPU for each of those, ms", None, [seconds * 1000 for seconds in used(reports)]),
        ]


ROWS = {
    "start": start_row,
    "memory": memory_row,
    "sensor": sensor_row,
    "typed": typed_row,
    "cpu": cpu_row,
    "bytes": bytes_row,
}


async def prepare(product):
    """A first run sets it up, and compiles all that the rows will use."""
    await product.set_up()
    await product.home.first_rule()
    await product.settle()
    await product.typed_command()
    await product.readings_kept()


def show(what, target, figures):
    line = f"{what:46}" + "".join(f"{figure:26.{3 if figure < 10 else 1}f}" for figure in figures)
    if len(figures) == 2:
        line += f"{(better := figures[0] / figures[1]):11.1f}"
        if target:
            line += f"{target:8}{'' if better >= target else '  missed'}"
    print(line, flush=True)


async def compare(folder, other, hub, rows):
    products = [HomeAssistant(folder / "other", other)] if other else []
    products.append(Hub(folder / "hub", hub))
    async with contextlib.AsyncExitStack() as stack:
        for product in products:
            await prepare(await stack.enter_async_context(product.installed()))
        if not {"start", "memory"} & set(rows):  # they restart it themselves
            await in_turns(products, lambda product: product.restart(), 1)
        names = "".join(f"{product.name:>26}" for product in products)
        print(f"{'':46}{names}{'  Better by  Target' if other else ''}", flush=True)
        for name, measure in ROWS.items():
            for row in await measure(products) if name in rows else ():
                show(*row)
    print(f"Load average: {os.getloadavg()[0]:.2f}, on {os.cpu_count()} cores")


def python_at(given):
    if not (path := Path(given).expanduser().absolute()).is_file():
        raise argparse.ArgumentTypeError(f"there is no Python at {path}")
    return path


def main():
    parser = argparse.ArgumentParser(
        "comparison", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--home-assistant", metavar="PYTHON", type=python_at)
    parser.add_argument("--hub", metavar="PYTHON", type=python_at, default=sys.executable)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if not asked.isolated:
        command = in_own_network("tests.benchmarks", "comparison", "--isolated", *sys.argv[1:])
        os.execve(command[0], command, os.environ | {"LOGNAME": "root"})  # as Mosquitto will see it
    check_is_own_network()
    # Not the usual folder, which may be in memory, where no bytes count as written.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        asyncio.run(compare(Path(folder), asked.home_assistant, asked.hub, asked.rows))

"""Fuzz for longer than the test suite does: `python -m tests.fuzz [--seconds N] [TARGET...]`."""

import argparse
import asyncio
import itertools
import logging
import sys
import time

from tests.fuzz.rig import Tally, run
from tests.fuzz.targets import TARGETS

CPU_SECONDS = 2


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=30, help="for each target (30)")
    parser.add_argument("--seed", type=int, default=1, help="of the first round (1)")
    options = parser.parse_args()
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)}: choose from {', '.join(TARGETS)}")
    logging.getLogger().addHandler(logging.NullHandler())
    found = 0
    for name in options.targets or TARGETS:
        kind, tally, until = TARGETS[name], Tally(), time.monotonic() + options.seconds
        for seed in itertools.count(options.seed):
            asyncio.run(run(kind, tally, seed, kind.round, until=until, cpu_seconds=CPU_SECONDS))
            if time.monotonic() > until:
                break
        counts = f"{tally.cases:,} cases, {tally.refused:,} refused, {len(tally.findings)} findings"
        took, given = tally.slowest
        print(f"{name}: {counts}\n  slowest, {took:.2f} s of CPU: {given[:200]}", flush=True)
        if tally.findings:
            print(
                tally.report(),
                flush=True,
            )
        found += len(tally.findings)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())

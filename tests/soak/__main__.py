"""python -m tests.soak [--minutes 20] [--seed N]"""

import argparse
import asyncio
import logging
import random
import shutil
import sys
import tempfile
from pathlib import Path

from . import verdict
from .run import Soak


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak")
    parser.add_argument("--minutes", type=float, default=20, help="0 runs each fault once")
    parser.add_argument("--seed", type=int, default=random.randrange(100_000))
    parser.add_argument("--verbose", action="store_true", help="tell each fault and finding")
    options = parser.parse_args()
    if options.verbose:
        logging.basicConfig(format="%(message)s")
        logging.getLogger(__package__).setLevel(logging.INFO)
    folder = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"Soaking with seed {options.seed}. The hub's log: {folder}/hub.log", file=sys.stderr)
    soak = Soak(folder, options.seed, options.minutes)
    asyncio.run(soak.run())
    print(verdict.report(soak))
    if not verdict.passed(soak):
        sys.exit(1)
    shutil.rmtree(folder)


main()

"""python -m tests.soak [--minutes 20] [--seed N]"""

import argparse
import asyncio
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
    parser.add_argument("--verbose", action="store_true", help="name each fault as it ends")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"Soaking with seed {options.seed}. The hub's log: {folder}/hub.log", file=sys.stderr)
    soak = Soak(folder, options.seed, options.minutes, verbose=options.verbose)
    asyncio.run(soak.run())
    print(verdict.report(soak))
    if not verdict.passed(soak):
        sys.exit(1)
    shutil.rmtree(folder)


main()

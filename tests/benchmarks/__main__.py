"""`make bench ARGS=NAME` runs one benchmark; with no name, `calls`."""

import importlib
import sys
from pathlib import Path

names = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*"))
name = sys.argv.pop(1) if len(sys.argv) > 1 else "calls"
if name not in names:
    sys.exit(f"There is no benchmark {name}: choose from {', '.join(names)}")
importlib.import_module(f"tests.benchmarks.{name}").main()

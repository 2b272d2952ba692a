"""A wall clock of the hub's own. The machine's clock and the monotonic one are left alone.

`python -m tests.soak.clock FILE ARGUMENTS` is `homeagent ARGUMENTS`, with `time.time()` ahead by
the seconds in FILE. That is where the hub reads the time of day. libfaketime would reach further,
but 0.9.10 breaks Python's `time.sleep` when it is told to spare the monotonic clock.
"""

import mmap
import sys
import time
from pathlib import Path


def _shared_number(path):
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 8)).cast("d")


class HubClock:
    def __init__(self, path):
        path.write_bytes(bytes(8))
        self._offset = _shared_number(path)
        self.command = [sys.executable, "-m", __name__, path]

    def time(self):
        return time.time() + self._offset[0]

    def set(self, moment):
        self._offset[0] = moment - time.time()


if __name__ == "__main__":
    offset, true_time = _shared_number(Path(sys.argv.pop(1))), time.time
    time.time = lambda: true_time() + offset[0]
    time.time_ns = lambda: int(time.time() * 1e9)

    from homeagent_edge.__main__ import main

    main(prog_name="homeagent")

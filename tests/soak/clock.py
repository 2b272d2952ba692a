"""A wall clock of the hub's own. The machine's clock and the monotonic one are left alone.

`python -m tests.soak.clock FILE ARGUMENTS` is `homeagent ARGUMENTS`, with `time.time()` ahead by
the seconds in FILE. That is where the hub reads the time of day. libfaketime would reach further,
but 0.9.10 breaks Python's `time.sleep` when it is told to spare the monotonic clock. A second
number in FILE is the hub's answer when it is asked for its memory.
"""

import mmap
import sys
import time
from pathlib import Path

from . import heap


def _shared_numbers(path):
    with path.open("r+b") as file:
        numbers = memoryview(mmap.mmap(file.fileno(), 16)).cast("d")
    return numbers[:1], numbers[1:]


class HubClock:
    def __init__(self, path):
        path.write_bytes(bytes(16))
        self._offset, self.memory = _shared_numbers(path)
        self.command = [sys.executable, "-m", __name__, path]

    def time(self):
        return time.time() + self._offset[0]

    def set(self, moment):
        self._offset[0] = moment - time.time()


if __name__ == "__main__":
    (offset, memory), true_time = _shared_numbers(Path(sys.argv.pop(1))), time.time
    heap.answer_in(memory)
    time.time = lambda: true_time() + offset[0]
    time.time_ns = lambda: int(time.time() * 1e9)

    from homeagent_edge.__main__ import main

    main(prog_name="homeagent")

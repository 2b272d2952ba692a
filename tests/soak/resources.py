"""Memory and descriptors of the hub and all its children."""

import asyncio
import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from . import heap

GONE = (FileNotFoundError, ProcessLookupError, PermissionError)
ESTABLISHED = "01"


@dataclass
class Sample:
    mib: float = 0
    """Resident, in all the processes."""
    mib_in_use: float = 0
    """In the hub's own."""
    descriptors: int = 0


def family(pid):
    found = [pid]
    with contextlib.suppress(*GONE):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                found += family(int(child))
    return found


def alive(pid):
    with contextlib.suppress(*GONE):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


def calls_to(port):
    """The hub's end of each connection that a client still holds open. Any other is a leak.

    By name, not by count: the kernel repeats rows while other programs open and close sockets.
    """
    rows = [line.split() for line in Path("/proc/self/net/tcp").read_text().splitlines()[1:]]
    ours = [row for row in rows if row[1].endswith(f":{port:04X}") and row[3] == ESTABLISHED]
    return {f"socket:[{row[9]}]" for row in ours}


def open_files(pid):
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(*GONE):
            yield str(descriptor.readlink())


def sample(hub, port):
    """Anonymous memory, since a leak is of that kind, and other programs do not change it."""
    total, files = Sample(), []
    for pid in family(hub):
        with contextlib.suppress(*GONE):
            anonymous = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            total.mib += int(anonymous[1]) / 1024 if anonymous else 0
            files += open_files(pid)
    calls = calls_to(port)  # the soak's pool of them grows with each stall
    total.descriptors = sum(file not in calls for file in files)
    return total


class Resources:
    """Samples in the calm after each fault, by round. A round holds each fault once."""

    def __init__(self):
        self.rounds = []

    async def read(self, rig):
        """The least of a few readings, which leaves out requests that are under way."""
        readings, hub, port = [], rig.hub.process.pid, rig.hub.port
        for _ in range(3):
            readings.append(sample(hub, port))
            await asyncio.sleep(0.05)
        least = min(readings, key=lambda one: (one.descriptors, one.mib))
        least.mib_in_use = await heap.ask(rig.hub.process, rig.clock.memory)
        self.rounds[-1].append(least)

"""What several test files share."""

import asyncio
import atexit
import contextlib
import functools
import inspect
import itertools
import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


# Below the range that the system hands out, and a stretch of its own for each test process, so
# that nothing takes a port between its being found free and its being used.
_STRETCH = 200


@functools.cache
def _ports():
    # Counted from the process id, so that a run does not start on the last run's closing ports.
    for number in range(os.getpid(), os.getpid() + 100):
        first = 10_000 + number % 100 * _STRETCH
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0homeagent-test-ports-{first}")  # the name goes with the process
        except OSError:
            claim.close()
        else:
            atexit.register(claim.close)
            return itertools.cycle(range(first, first + _STRETCH))
    raise AssertionError("every stretch of ports is taken")


def free_port():
    for port in itertools.islice(_ports(), _STRETCH):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def missing(what):
    """Skip on a user's machine, where it may well be absent; fail in CI, which installs it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or missing(name)


def shared(relative):
    """Public test data, which lies beside the project and not in it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"the public data set {relative} is not beside the project")
    return path


async def eventually(check, seconds=20):
    """Wait until `check()`, plain or async, gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        await asyncio.sleep(0.01)


async def in_time(hub, check, step=1):
    """`eventually`, with the hub's clock moved on by `step` seconds before each try."""
    return await eventually(lambda: hub.clock.advance(step) or check())


async def notices(hub):
    """The text of every notice, one to a line."""
    return "\n".join(notice["text"] for notice in (await hub.api("GET", "/status"))["notices"])

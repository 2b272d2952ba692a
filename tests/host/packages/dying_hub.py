"""Kills a real hub before each of its changes to the plugins folder, one after another.

`python dying_hub.py START ACTION [PACKAGE]` copies the data folder START to START-1, START-2 and
so on. On copy N a forked hub does ACTION, and gets SIGKILL just before its Nth change.
"""

import asyncio
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from homeagent_edge.app import Hub
from homeagent_edge.contracts.packages import PACKAGES, Order, RolledBackError, Source
from homeagent_edge.host.discovery import built_ins, load
from homeagent_edge.sdk import Launch, Origin

CHANGES = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "open"}


async def act(folder, fatal, action, package=None):
    count = itertools.count(1)

    def watch(event, arguments):
        if event not in CHANGES or (event == "open" and not arguments[2] & os.O_CREAT):
            return
        by_descriptor = event in ("os.remove", "os.rmdir") and arguments[1] != -1
        if (by_descriptor or "/plugins/" in str(arguments[0])) and next(count) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    hub = Hub(Launch(folder), env={})
    await hub.start()
    packages, origin = hub.kernel.services.get(PACKAGES), Origin(hub.kernel.auth.owner(), "test")
    sys.addaudithook(watch)
    try:
        if action == "remove":
            await packages.remove("sample", origin)
        else:
            order = Order(origin=origin, overwrite=True, by_owner=False)
            await packages.install(Path(package), Source("path"), order, lambda stage: None)
    except RolledBackError:
        pass
    await hub.stop()


def main(start, *task):
    sys.dont_write_bytecode = True
    for candidate in built_ins():
        if candidate.manifest.name == "agent":
            load(candidate.manifest.entry)
    for fatal in itertools.count(1):
        folder = Path(shutil.copytree(start, f"{start}-{fatal}"))
        if not (child := os.fork()):
            asyncio.run(act(folder, fatal, *task))
            os._exit(0)
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            print(fatal)
            sys.exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The size and memory of each bundled plugin, built from its lock file as for an image."""

import asyncio
import tempfile
from pathlib import Path

from homeagent_edge.contracts.installed import GRANTABLE, RUNNERS
from homeagent_edge.hmapdev.build import build
from homeagent_edge.hmapdev.project import read_project
from homeagent_edge.host.children.usage import family
from tests.benchmarks.runners import mib
from tests.bundled_plugins.test_calendar import MARCH
from tests.bundled_plugins.test_rss import ATOM
from tests.support import ROOT
from tests.support.hub import RunningHub
from tests.support.packages import FileServer, offer

USES = {"calendar": (MARCH, "calendar_events"), "rss": (ATOM, "rss_latest")}


def private_mib(hub, name):
    [pid] = [it.pid for it in hub.sdk.services.get(RUNNERS).installed() if it.name == name]
    return mib(family(pid), "Private_")


async def measure(hub, server):
    for file in sorted(ROOT.glob("image/plugins/*/plg.json")):
        project = read_project(file.parent)
        name, [package] = project.manifest.name, build(project).values()
        grant = [it for it in project.manifest.permissions if it in GRANTABLE]
        _, reply = await offer(hub, package, grant=grant)
        assert reply.get("running"), reply
        row = f"{name}: {len(package) / 1024:.0f} KiB, {private_mib(hub, name):.1f} MiB idle"
        if name in USES:
            content, tool = USES[name]
            change = {"key": f"plugin.{name}.urls", "value": server.add(f"/{name}", content)}
            await hub.api("PUT", "/settings", change)
            assert "result" in (reply := await hub.tool(tool)), reply
            row += f", {private_mib(hub, name):.1f} MiB after a feed of {len(content):,} bytes"
        print(row)


async def run():
    with tempfile.TemporaryDirectory() as folder:
        hub = RunningHub(Path(folder, "data"))
        await hub.start()
        try:
            async with FileServer() as server:
                await measure(hub, server)
        finally:
            await hub.stop()


def main():
    asyncio.run(run())

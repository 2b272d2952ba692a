"""What the tests here do with a hub."""

import asyncio

import aiohttp
from click.testing import CliRunner

from homeagent_edge.__main__ import main
from tests.support.hub import KEY

PASSPHRASE = "pâté & 100% secret"


async def rooms(hub):
    return sorted(area["name"] for area in (await hub.api("GET", "/areas"))["areas"])


async def backups(hub):
    return (await hub.api("GET", "/backups"))["backups"]


async def download(hub, name):
    url, headers = f"{hub.url}/api/v1/backups/{name}/download", {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.request("POST", url, headers=headers, json={"passphrase": PASSPHRASE}) as r:
        assert r.status == 200
        return await r.read()


async def terminal(data_dir, *arguments, **options):
    arguments = [*map(str, arguments), "--data-dir", str(data_dir)]
    options |= {"catch_exceptions": False}
    return await asyncio.to_thread(CliRunner().invoke, main, arguments, **options)


async def restarted(hub):
    """Grant an in-process hub the restart that it has asked for."""
    assert hub.hub.lifecycle.restarting
    await hub.restart()

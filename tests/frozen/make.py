"""Freeze what this version stores: `python -m tests.frozen.make`, once for each release.

It needs Mosquitto and `homeagent models pull embeddings`. It adds a folder named for the version,
and never changes one that is there.
"""

import asyncio
import contextlib
import hashlib
import json
import shutil
import sqlite3
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import aiohttp

from homeagent_edge import __version__
from homeagent_edge.support import signing_keys
from tests.frozen import home, household
from tests.frozen.world import HERE, PASSPHRASE, World, migration_files
from tests.support import ROOT, eventually
from tests.support.bridge import Bridge
from tests.support.hub import KEY
from tests.support.weights import with_models
from tests.upkeep.publisher import Publisher

DAYS = 26
ROUTES = """
/users /keys /pin /settings /areas /devices /drivers/gpio/devices /drivers/serial/devices
/drivers/mqtt_discovery/devices /voice/sites /rules /scenes /timers /lists /watches
/memory?history=1 /documents /knowledge?name=manuals/oven /memory/text
/history /audit?limit=200 /turns /chat/history
/models/sources /models/usage /mcp/servers /plugins /plugins/disabled /plugins/lua/permissions
/v1/plugins/profile
/drivers/esphome/devices /modes /people /alerts /alerts/setup /alerts/push /me/home
""".split()
EMPTY_AT_REST = {"memory_departed", "memory_pending", "memory_unindexed"}
ONLY_AFTER_AN_UPDATE = {"home_old_units", "history_old_units"}
"""`test_other_units` covers these."""


async def fill(world, data, key):
    hub = await world.hub(data, time.time() - DAYS * home.DAY, **with_models("embeddings"))
    await home.setting(hub, "core.timezone", "Europe/Paris")
    home.zigbee_devices(bridge := await Bridge.on(world.broker))
    await bridge.start()
    await home.devices(hub, world, bridge)
    await home.history(hub, bridge, DAYS)
    keys = await home.people(hub)
    await home.settings(hub)
    await home.plugins(hub, key)
    await home.habits(hub)
    await home.memories(hub, world, keys["member"])

    async def embedded():
        memory = (await hub.api("GET", "/status"))["memory"]
        return memory["vectors"] and not memory["pending"]

    await eventually(embedded, 100)
    await household.bridges(hub, world)
    await household.missed(hub)
    keys |= await household.choices(hub, world, keys)
    keys |= await household.unfinished(hub, world)
    await hub.restart()  # writes what was put off
    for name in ("Towel Rail", "Fountain"):
        await household.reaches(hub, name)
    return hub, keys


async def answers(hub):
    now = hub.clock.time()
    points = f"/history/points?device=Attic Sensor&property=temperature&start={now - 4e6:.0f}"
    turn = next(t for t in (await hub.api("GET", "/turns"))["turns"] if t["route"] == "model")
    routes = [*ROUTES, f"{points}&end={now:.0f}", f"/turns/{turn['id']}"]
    found = {route: await hub.api("GET", route) for route in routes}
    # A restore or a long sleep ends what is under way, which `test_unfinished` sees to the end.
    del found["/timers"]["ringing"]
    for alert in found["/alerts"]["alerts"]:
        del alert["button"], alert["deliveries"]
    for rule in found["/rules"]["rules"]:
        if rule.pop("waiting") or not rule["last_run"]:
            del rule["last_run"]
    # Only what was chosen: defaults may change.
    values, rights = found["/settings"]["settings"], found["/plugins/lua/permissions"]
    found["/settings"] = {"settings": {key: values[key] for key in home.CHOSEN}}
    return found | {"/plugins/lua/permissions": {"granted": rights["granted"]}}


async def download(hub):
    name = (await hub.api("POST", "/backups"))["name"]
    url, headers = f"{hub.url}/api/v1/backups/{name}/download", {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.request("POST", url, headers=headers, json={"passphrase": PASSPHRASE}) as r:
        r.raise_for_status()
        return await r.read()


def check(data, scratch):
    """Every table holds something, and nothing names this machine."""
    with contextlib.closing(sqlite3.connect(f"file:{data}/hub.db?immutable=1", uri=True)) as db:
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage"
        names = {name for (name,) in db.execute(tables)} - EMPTY_AT_REST - ONLY_AFTER_AN_UPDATE
        empty = [name for name in names if not db.execute(f"SELECT 1 FROM {name}").fetchone()]
    assert not empty, f"add something to tests/frozen/home.py that fills {empty}"
    for file in filter(Path.is_file, data.rglob("*")):
        for path in (scratch, ROOT, Path(sys.prefix), Path.home()):
            assert f"{path}/".encode() not in file.read_bytes(), f"{file} names {path}"


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


async def make(scratch, out):
    publisher, data = Publisher(scratch), scratch / "data"
    (out / "update.haupdate").write_bytes(publisher.stub("9999", "print('the sample release')"))
    async with World(scratch) as world:
        hub, keys = await fill(world, data, signing_keys.load(scratch / "key.pem"))
        async with aiohttp.request("GET", f"{hub.url}/authority.crt") as reply:
            authority = hashlib.sha256(await reply.read()).hexdigest()
        facts = {"keys": keys, "update_key": publisher.said.split()[-1], "authority": authority}
        facts |= {"answers": await answers(hub), "made": hub.clock.time()}
        (out / "backup.tar.gz.age").write_bytes(await download(hub))
    for compiled in list(data.rglob("__pycache__")):
        shutil.rmtree(compiled)
    check(data, scratch)
    with tarfile.open(out / "data.tar.gz", "w:gz") as tar:
        tar.add(data, "data", filter=anonymous)
    facts["migrations"] = {
        str(file.relative_to(ROOT)): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in migration_files()
    }
    text = json.dumps(facts, indent=1, ensure_ascii=False) + "\n"
    assert str(scratch) not in text
    (out / "sample.json").write_text(text, encoding="utf-8")


def main():
    if (target := HERE / __version__).exists():
        sys.exit(f"{target} is frozen already. A new release needs a new version")
    with tempfile.TemporaryDirectory() as scratch:
        (out := Path(scratch, "out")).mkdir()
        asyncio.run(make(Path(scratch), out))
        shutil.copytree(out, target)
    print(f"Made {target}")


if __name__ == "__main__":
    main()

"""What each release stored must open whole in this one. Mend the hub, never a sample.

`sample.json` holds what the release's routes answered. Today's may say more, but not less.
"""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
from urllib.parse import quote

import aiohttp
import pytest

from tests.frozen import home, household
from tests.frozen import world as held
from tests.frozen.world import HERE, World, migration_files
from tests.support import eventually
from tests.support.bridge import Bridge
from tests.upkeep.steps import restarted, terminal

FOLDERS = sorted(file.parent for file in HERE.glob("*/sample.json"))
NO_KEY = {"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"}
NOT_STORED = {"available", "state", "pid", "alive", "loaded", "problem", "seconds_left", "sentence"}
"""Fields that tell of the moment, or that the hub words anew each time."""
PASSING = ("/keys", "/timers", "/memory/text", "/models/usage", "/history/points")
"""Routes with things that end by themselves in time."""


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def sample(folder):
    return json.loads((folder / "sample.json").read_bytes())


@pytest.fixture
async def world(tmp_path):
    async with World(tmp_path) as world:
        household.add_devices_as_left(world)
        yield world


def lacking(then, now, where=""):
    """What `then` holds and `now` does not. Lists may have grown, and keep their order."""
    if isinstance(then, dict) and isinstance(now, dict):
        keys = [key for key in then if key not in NOT_STORED]
        return [x for k in keys for x in lacking(then[k], now.get(k, "absent"), f"{where}.{k}")]
    if where == "/areas.areas":  # a room's place was never stored, but followed from its name
        then, now = (sorted(rooms, key=lambda room: room["name"]) for rooms in (then, now))
    if where == "/chat/history.total":  # the hub adds what it has missed
        now = min(now, then)
    if isinstance(then, list) and isinstance(now, list):
        rest = iter(now)
        for item in then:
            if all(lacking(item, other) for other in rest):
                closest = min((lacking(item, other, where) for other in now), key=len, default=[])
                return closest or [f"{where} lacks {item!r}, or has it out of order"]
        return []
    return [] if then == now else [f"{where} was {then!r} and is {now!r}"]


async def losses(hub, sample, but=()):
    found = []
    for route, then in sample["answers"].items():
        if not route.startswith(but):
            found += lacking(then, await hub.api("GET", route, key=sample["keys"]["owner"]), route)
    return found


def unpacked(folder, tmp_path):
    with tarfile.open(folder / "data.tar.gz") as tar:
        tar.extractall(tmp_path, filter="data")
    return tmp_path / "data"


async def people_get_in(hub, keys):
    for name, role in {"owner": "owner", "session": "owner", "guest": "guest"}.items():
        assert (await hub.api("GET", "/me", key=keys[name]))["role"] == role
    assert (await hub.request("GET", "/me", key=keys["revoked"]))[0] == 401
    login = {"username": "Owner", "password": held.PASSWORD}
    assert (await hub.request("POST", "/login", login, key=None))[0] == 200


async def plugins_have_their_data(hub, key):
    async def run(tool, **arguments):
        return (await hub.api("POST", f"/tools/{tool}", {"arguments": arguments}, key=key))[
            "result"
        ]

    lua = "return {sdk.storage.get('kept'), (sdk.get_setting('token')):reverse()}"
    assert await run("lua_run", code=lua) == [[1.5, "é", True], held.PLUGIN_SECRET[::-1]]
    python = (
        "import pathlib, sqlite3; own = pathlib.Path(sdk.settings.data_dir())\n"
        "row = sqlite3.connect(own / 'own.db').execute('SELECT * FROM t').fetchone()\n"
        "out = [sdk.storage.get('kept'), (own / 'naïve.txt').read_text(), *row]"
    )
    assert await run("python_run", code=python) == [{"list": [1.5, "é", None]}, "a file", "a row"]
    assert held.MCP_SECRET[::-1] in str(await run("mcp_echo_word"))


async def memories_are_found(hub, keys):
    async def found(words, key):
        return str(await hub.api("GET", f"/memory/search?q={words}", key=keys[key]))

    assert "blue vase" in await found("spare key", "owner")
    assert "each March" in await found("boiler", "owner")
    assert "vinegar" in await found("descale", "owner")
    assert "4711" in await found("locker code", "member")
    assert "4711" not in await found("locker code", "owner")
    triple = {"subject": "tipi", "relation": "is", "object": "green"}  # a name that was merged
    await hub.api("POST", "/memory", {"triples": [triple]}, key=keys["owner"])
    assert "green" in str(await hub.api("GET", "/memory?q=tent", key=keys["owner"]))
    digest = hashlib.sha256(home.PICTURE).hexdigest()
    status, picture = await hub.request("GET", f"/memory/media/{digest}", key=keys["owner"])
    assert (status, picture.encode()) == (200, home.PICTURE)


async def the_home_works(hub, world, key):
    async def commanded(*command):
        await eventually(lambda: command in bridge.commands)
        bridge.commands.clear()

    async def device(name):
        devices = (await hub.api("GET", "/devices", key=key))["devices"]
        return next(device for device in devices if device["name"] == name)

    async def available():
        return (await device("Kiln"))["available"]

    home.zigbee_devices(bridge := await Bridge.on(world.broker))
    await bridge.start()
    await eventually(available)
    assert not bridge.commands and not any(level for pin, level in world.pins.driven if pin == 22)

    bridge.report("Hall Motion", occupancy=True)
    await commanded("Kitchen Light", {"state": "ON"})
    assert (await hub.chat("lights out", key=key))["actions"][0]["status"] == "confirmed"
    assert (await hub.chat("turn on the garden pump", key=key))["route"] == "local"
    assert world.pins.levels(17)[-1] == 0

    bridge.peer.publish("homeagent/input/hall", "turn on the kiln")

    async def waiting():
        return (await hub.api("GET", "/approvals", key=key))["approvals"]

    await eventually(waiting)
    bridge.peer.publish("homeagent/input/hall", held.PIN)
    await commanded("plug_1", {"state": "ON"})

    await hub.chat("explain rain with a poem", key=key)
    assert world.model.headers[-1]["Authorization"] == f"Bearer {held.MODEL_KEY}"


async def test_the_data_folder_opens_whole(folder, sample, world, tmp_path):
    hub = await world.hub(unpacked(folder, tmp_path), sample["made"] + 60, **NO_KEY)
    keys = sample["keys"]
    assert await losses(hub, sample) == []
    async with aiohttp.request("GET", f"{hub.url}/authority.crt") as reply:
        assert hashlib.sha256(await reply.read()).hexdigest() == sample["authority"]
    kept = await hub.api("GET", "/backups", key=keys["owner"])
    assert ([backup["kind"] for backup in kept["backups"]], kept["offer"]) == (["manual"], None)
    await people_get_in(hub, keys)
    await plugins_have_their_data(hub, keys["owner"])
    await memories_are_found(hub, keys)
    await the_home_works(hub, world, keys["owner"])


async def test_it_opens_ten_years_later(folder, sample, world, tmp_path):
    hub = await world.hub(unpacked(folder, tmp_path), sample["made"] + 3650 * home.DAY, **NO_KEY)
    assert await losses(hub, sample, but=PASSING) == []
    await memories_are_found(hub, sample["keys"])


async def test_the_backup_restores_whole_on_a_new_card(folder, sample, world, tmp_path):
    hub, key = await world.hub(tmp_path / "new", sample["made"], **NO_KEY), sample["keys"]["owner"]
    file, opening = (folder / "backup.tar.gz.age").read_bytes(), quote(held.PASSPHRASE)
    await hub.request("POST", "/setup/restore", file, key=None, headers={"X-Passphrase": opening})
    await restarted(hub)
    assert await losses(hub, sample) == []
    await plugins_have_their_data(hub, key)
    await eventually(lambda: not (hub.data_dir / "appliance-state.json").exists())
    assert world.card.zigbee.read_text() == held.NETWORK_KEY
    logins = await hub.api("GET", "/appliance/logins", key=key)
    assert logins == {"logins": [{"name": "satellite", "kind": "satellite"}]}


async def test_its_update_bundle_installs(folder, sample, tmp_path):
    (keys := tmp_path / "keys").write_text(sample["update_key"])
    env = {"HOMEAGENT_RELEASES_DIR": str(tmp_path / "releases"), "HOMEAGENT_UPDATE_KEY": str(keys)}
    await terminal(tmp_path / "data", "rescue", folder / "update.haupdate", env=env)
    command = [sys.executable, "-m", "homeagent_edge", "run", "--data-dir", tmp_path / "data"]
    assert subprocess.check_output(command, env=os.environ | env) == b"the sample release\n"


def test_released_migrations_never_change(sample):
    """A hub counts the files that it has applied, so a change goes in a new one, at the end."""
    today = {
        "/".join(file.parts[-3:]): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in migration_files()
    }
    # By plugin and file, since folders move.
    released = {"/".join(name.split("/")[-3:]): sha for name, sha in sample["migrations"].items()}
    for part in {os.path.dirname(name) for name in released}:  # noqa: PTH120
        then = [entry for entry in released.items() if entry[0].startswith(part)]
        assert [entry for entry in today.items() if entry[0].startswith(part)][: len(then)] == then


def test_there_is_a_sample_and_a_loss_would_show():
    assert {"0.1.0", "0.2.0"} <= {folder.name for folder in FOLDERS}
    then = {"rules": [{"id": 1, "paused": True}, {"id": 2}]}
    assert not lacking(then, {"rules": [{"id": 0}, *then["rules"]], "more": 1})
    for now in ([{"id": 1}, {"id": 2}], then["rules"][:1], then["rules"][::-1], None):
        assert lacking(then, {"rules": now})

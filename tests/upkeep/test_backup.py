import asyncio
import gzip
import io
import json
import os
import shutil
import sqlite3
import tarfile
from pathlib import Path
from urllib.parse import quote

import aiohttp
import pyrage
import pytest

from homeagent_edge.sdk import InvalidError
from homeagent_edge.support.data_folder import Backup
from homeagent_edge.upkeep.backup import age
from homeagent_edge.upkeep.backup.retention import expired
from tests.support import eventually, notices
from tests.support.installed import CONSOLE, write_plugin
from tests.upkeep.helper import Card
from tests.upkeep.steps import PASSPHRASE, backups, download, restarted, rooms, terminal

UNCLAIMED = {"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"}
OPENING = {"X-Passphrase": quote(PASSPHRASE)}
LOGIN = {"username": "Owner", "password": "correct horse"}
FORMAT_1 = Path(__file__).with_name("format-1.tar.gz.age")


async def test_everything_moves_to_a_new_card(start_hub, tmp_path):
    async with Card(tmp_path / "old-card") as old, Card(tmp_path / "new-card") as new:
        write_plugin(tmp_path / "data", "console", {"main.lua": CONSOLE["main.lua"]})
        hub = await start_hub(env=old.env)
        old.zigbee.write_text("network_key: [1, 2, 3]")
        new.zigbee.write_text("network_key: [9]")
        await hub.api("PATCH", "/me", {"password": LOGIN["password"]})
        await hub.api("PUT", "/areas/Attic", {})
        await hub.api("POST", "/appliance/logins", {"name": "plug"})
        await hub.tool("console_run", code="sdk.storage.set('word', 'kept')")
        key = await hub.add_user("Second", "owner")
        sealed = await download(hub, (await hub.api("POST", "/backups"))["name"])
        assert "downloaded the backup" in json.dumps(await hub.api("GET", "/audit"))
        await hub.stop()

        code = {"HOMEAGENT_SETUP_CODE": "blue-otter-42"}
        fresh = await start_hub(tmp_path / "fresh", env=new.env | UNCLAIMED | code)

        async def restore(**headers):
            return await fresh.request("POST", "/setup/restore", sealed, key=None, headers=headers)

        admitted = {"X-Setup-Code": "Blue%20Otter%2042"}
        assert (await restore(**OPENING))[0] == 403
        assert (await restore(**OPENING, **admitted, Origin="http://elsewhere.invalid"))[0] == 403
        assert (
            "not this backup's" in (await restore(**admitted, **{"X-Passphrase": "x"}))[1]["error"]
        )
        assert (await restore(**OPENING, **admitted))[0] == 200
        await restarted(fresh)

        assert (await restore(**OPENING, **admitted))[0] == 409
        assert (await fresh.request("POST", "/login", LOGIN, key=None))[0] == 200
        assert "Attic" in json.dumps(await fresh.api("GET", "/areas", key=key))
        asked = {"arguments": {"code": "return sdk.storage.get('word')"}}
        assert await fresh.api("POST", "/tools/console_run", asked, key=key) == {"result": "kept"}
        await eventually(lambda: not (fresh.data_dir / "appliance-state.json").exists())
        assert new.zigbee.read_text() == "network_key: [1, 2, 3]"
        logins = await fresh.api("GET", "/appliance/logins", key=key)
        assert logins == {"logins": [{"name": "plug", "kind": "device"}]}

        # What was replaced, outside the data folder too, can be had back.
        (replaced,) = (await fresh.api("GET", "/backups", key=key))["backups"]
        await fresh.api("POST", f"/backups/restore?name={replaced['name']}", key=key)
        await restarted(fresh)
        await eventually(lambda: new.zigbee.read_text() == "network_key: [9]")


async def test_first_run_restores_under_the_rules_of_claiming(start_hub):
    hub = await start_hub(env=UNCLAIMED)
    sealed = FORMAT_1.read_bytes()

    async def restore(**headers):
        url = "/setup/restore"
        return (await hub.request("POST", url, sealed, key=None, headers=OPENING | headers))[0]

    assert await restore(**{"X-Forwarded-For": "10.0.0.2"}) == 403
    assert (await hub.request("POST", "/backups/restore", sealed, key=None))[0] == 401
    hub.clock.advance(3601)
    assert await restore() == 403

    await hub.restart()

    async def overtaken():
        yield sealed[:100]
        await eventually(lambda: list(hub.data_dir.glob(".upkeep/bench-*")))
        await hub.api("POST", "/setup", {"name": "First", "password": "correct horse"}, key=None)
        yield sealed[100:]

    url = f"{hub.url}/api/v1/setup/restore"
    async with aiohttp.request("POST", url, data=overtaken(), headers=OPENING) as late:
        assert late.status == 409
    assert not hub.hub.lifecycle.restarting


async def test_a_backup_of_the_first_format_opens(start_hub, tmp_path):
    result = await terminal(tmp_path / "data", "restore", FORMAT_1, input=f"{PASSPHRASE}\n")
    assert result.stdout == "Restored.\n"
    assert await rooms(await start_hub()) == ["Attic"]


async def test_it_is_consistent_while_in_use_and_follows_no_link(start_hub, tmp_path):
    hub = await start_hub()
    (own := hub.data_dir / "plugin_data/notes").mkdir(parents=True)
    (tmp_path / "outside").write_text("not the hub's")
    (own / "link").symlink_to(tmp_path / "outside")
    (own / "odd.db").write_bytes(b"SQLite format 3\0, or so it says")
    (own / "naïve 名前.txt").write_text("text")
    os.mkfifo(own / "pipe")
    (own / "deep").joinpath(*"d" * 70).mkdir(parents=True)
    with (own / "huge").open("wb") as sparse:
        sparse.truncate(shutil.disk_usage(own).free)
    db = sqlite3.connect(own / "notes.db", isolation_level=None)
    db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (n); INSERT INTO t VALUES (0), (0)")

    making, made = asyncio.create_task(hub.api("POST", "/backups")), 0
    while not making.done():
        db.execute("UPDATE t SET n = ?", (made := made + 1,))  # first, as it is copied last
        await hub.sdk.storage.set("count", made)
        await asyncio.sleep(0.005)
    db.close()
    assert (
        await terminal(tmp_path / "copy", "restore", next(hub.data_dir.glob("backups/*")))
    ).exit_code == 0

    copy = tmp_path / "copy/plugin_data/notes"
    assert {p.name for p in copy.iterdir()} == {
        "link",
        "odd.db",
        "naïve 名前.txt",
        "notes.db",
        "deep",
    }
    assert "notes/huge" in await notices(hub) and "notes/deep/..." in await notices(hub)
    assert (copy / "link").readlink() == tmp_path / "outside"
    (first,), (second,) = sqlite3.connect(copy / "notes.db").execute("SELECT n FROM t")
    assert first == second > 0
    assert 0 < await (await start_hub(tmp_path / "copy")).sdk.storage.get("count", int) <= first


async def test_the_terminal_restores_a_running_hub_and_loses_nothing(start_hub, tmp_path):
    hub = await start_hub()
    await hub.api("PUT", "/areas/Attic", {})
    env = {"HOMEAGENT_BACKUP_PASSPHRASE": PASSPHRASE}
    assert (await terminal(hub.data_dir, "backup", tmp_path / "saved", env=env)).exit_code == 0
    await hub.api("PUT", "/areas/Cellar", {})

    assert (
        await terminal(hub.data_dir, "restore", tmp_path / "saved", env=env, input="n\n")
    ).exit_code
    assert not hub.hub.lifecycle.restarting
    await terminal(hub.data_dir, "restore", tmp_path / "saved", "--yes", env=env)
    await restarted(hub)
    assert await rooms(hub) == ["Attic"]

    await hub.stop()
    name = (await terminal(hub.data_dir, "backup", "--list")).stdout.split()[0]
    assert name.endswith("-replaced")
    assert "it replaced is in" in (await terminal(hub.data_dir, "restore", name, "-y")).stdout
    await hub.start()
    assert await rooms(hub) == ["Attic", "Cellar"]


async def test_the_terminal_backs_up_what_a_running_hub_has_yet_to_write(start_hub):
    hub = await start_hub()
    await hub.api("POST", "/plugins/healthcheck/disable")  # its first check writes, and so commits
    await hub.chat("what time is it")
    await terminal(hub.data_dir, "backup")
    (name,) = [backup["name"] for backup in await backups(hub)]
    await terminal(hub.data_dir, "restore", name, "--yes")
    await restarted(hub)
    assert (await hub.api("GET", "/chat/history"))["total"] == 2


async def test_the_terminal_says_that_the_demo_is_not_backed_up(start_hub):
    refusal = await terminal((await start_hub(demo=True)).data_dir, "backup")
    assert refusal.exit_code
    assert "only a simulated home" in refusal.output


def tar_of(*members, label='{"format": 1}'):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in (("backup.json", label.encode()), *members):
            member = tarfile.TarInfo(name)
            if isinstance(content, Path):
                member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


async def test_a_bad_backup_is_refused_and_changes_nothing(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "hub.db").write_text("mine")
    (outside := tmp_path / "outside").mkdir()
    whole = tar_of(("data/hub.db", b"x" * 5000))
    for content, why in [
        (b"", "not a backup"),
        (gzip.compress(b"a letter"), "not a backup"),
        (whole[:-4], "damaged"),
        (whole, "database in this backup"),
        (tar_of(), "database in this backup"),
        (tar_of(label='{"format": 2, "version": [2, "beta"]}'), "Update the hub"),
        (tar_of(label='{"format": 1, "version": "999"}'), "Update the hub"),
        (tar_of(("data/../../../../../outside/x", b"")), "outside the data folder"),
        (tar_of(("data/a/b", outside), ("data/a/b/x", b"")), "twice"),
        (tar_of(("data/a/b", outside), ("data/a/b/x", outside)), "twice"),
        (tar_of(("data/plugins", outside)), "not a file"),
        (FORMAT_1.read_bytes()[:-1], "cut short"),
    ]:
        (tmp_path / "file").write_bytes(content)
        result = await terminal(data, "restore", tmp_path / "file", "-y", input=PASSPHRASE)
        assert result.exit_code == 1 and why in result.stderr, result.output
    assert (data / "hub.db").read_text() == "mine"
    assert [path.name for path in (data / ".upkeep").iterdir()] == ["bench.lock"]
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("size", [0, 65536, 140_000])
def test_encryption_is_standard_age(size, monkeypatch):
    monkeypatch.setattr(age, "WORK", 4)
    plain, sealed, opened = os.urandom(size), io.BytesIO(), io.BytesIO()
    age.seal(io.BytesIO(plain), sealed, PASSPHRASE)
    assert pyrage.passphrase.decrypt(sealed.getvalue(), PASSPHRASE) == plain
    age.unseal(io.BytesIO(sealed.getvalue()), opened, PASSPHRASE)
    assert opened.getvalue() == plain
    with pytest.raises(InvalidError, match="cut short"):  # at the edge of a chunk
        age.unseal(io.BytesIO(sealed.getvalue()[: -(size % 65536 + 16)]), opened, PASSPHRASE)


async def test_each_night_with_a_copy_and_retention(start_hub, tmp_path):
    hub = await start_hub(env={"HOMEAGENT_NIGHTLY_BACKUP": "true"})
    stick = tmp_path / "stick"
    for key, value in {"copy_to": str(stick), "passphrase": PASSPHRASE, "nights": 1}.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.backup.{key}", "value": value})
    (hub.data_dir / "backups").mkdir()
    for number in (1, 2):
        (hub.data_dir / f"backups/000{number}-20200101-03000{number}-nightly.tar.gz").touch()

    async def told(words):
        return words in await notices(hub)

    hub.clock.advance(900)
    await eventually(lambda: told("was not copied off the hub"), 60)
    assert [backup["name"][:4] for backup in await backups(hub)] == ["0003", "0001"]

    stick.mkdir()
    (stick / ".0002-20200101-030002-nightly.tar.gz.age.new").touch()  # left by a power cut

    async def next_night():
        hub.clock.advance(900)
        return list(hub.data_dir.glob(".upkeep/bench-*")) or list(stick.glob("0*"))

    await eventually(lambda: not list(hub.data_dir.glob(".upkeep/bench-*")))
    await eventually(next_night)
    await eventually(lambda: not list(hub.data_dir.glob(".upkeep/bench-*")), 60)
    (copy,) = stick.iterdir()
    assert copy.name.startswith("0004") and copy.read_bytes().startswith(age.MAGIC)
    assert not await told("copied")
    newest, before = [hub.clock.local(b["created"]) for b in await backups(hub)][:2]
    assert newest.hour == 3 and newest > before


def test_retention_keeps_a_week_a_month_and_all_that_was_set_aside():
    def made(kind):
        return [Backup(day, kind, day * 86400, kind, Path()) for day in range(70, 0, -1)]

    def kept(kind):
        return [backup.number for backup in made(kind) if backup not in expired(made(kind), 7)]

    assert kept("nightly") == [70, 69, 68, 67, 66, 65, 64, 63, 56, 49]
    assert kept("manual") == list(range(70, 60, -1))
    assert len(kept("replaced")) == 70


async def test_after_damage_the_last_good_backup_is_offered(start_hub):
    hub = await start_hub()
    await hub.api("PUT", "/areas/Attic", {})
    good = await hub.api("POST", "/backups")
    await hub.stop()
    (hub.data_dir / "hub.db").write_bytes(b"ruined" * 1000)
    assert "cannot be backed up" in (await terminal(hub.data_dir, "backup")).stderr
    await hub.start()
    await terminal(hub.data_dir, "backup")  # of the empty home, so not the one to offer
    await hub.restart()
    assert "last good backup" in await notices(hub)
    assert (await hub.api("GET", "/backups"))["offer"] == good
    assert await hub.api("GET", "/setup/restore", key=None) == {"offer": None}

    hub.env |= UNCLAIMED  # the owner was lost with the database
    await hub.restart()
    assert await hub.api("GET", "/setup/restore", key=None) == {"offer": good}
    await hub.api("POST", f"/setup/restore?name={good['name']}", key=None)
    await hub.stop()
    hub = await start_hub()
    assert await rooms(hub) == ["Attic"]
    assert "damaged" not in await notices(hub)
    assert list(hub.data_dir.glob("backups/*-replaced/hub.db.corrupt-*"))


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
async def test_a_database_that_vanished_counts_as_damage(start_hub, lose):
    hub = await start_hub()
    await terminal(hub.data_dir, "backup")
    await hub.restart()
    assert await hub.api("GET", "/backups/offer") == {"offer": None}
    await hub.stop()
    lose(hub.data_dir / "hub.db")
    await hub.start()
    assert (await hub.api("GET", "/backups/offer"))["offer"]["kind"] == "manual"


async def test_data_that_was_set_aside_can_be_downloaded(start_hub, tmp_path):
    for _ in range(2):
        await terminal(tmp_path / "data", "restore", FORMAT_1, "-y", input=PASSPHRASE)
    hub = await start_hub()
    (replaced,) = await backups(hub)
    packed = pyrage.passphrase.decrypt(await download(hub, replaced["name"]), PASSPHRASE)
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert tar.getnames() == ["backup.json", "data/hub.db", "data/restored.json"]
    await hub.api("DELETE", f"/backups/{replaced['name']}")
    assert not [*hub.data_dir.glob("backups/*"), *hub.data_dir.glob(".upkeep/bench-*")]


async def test_a_broken_helper_is_reported_and_blocks_only_the_restore(start_hub, tmp_path):
    async with Card(tmp_path / "card") as card:
        hub = await start_hub(env=card.env)
        card.broken = True
        name = (await hub.api("POST", "/backups"))["name"]
        assert "lacks the broker's logins" in await notices(hub)
        assert (await hub.request("POST", f"/backups/restore?name={name}"))[0] == 503
        assert not hub.hub.lifecycle.restarting


async def test_only_owners_and_never_from_the_demo(start_hub):
    hub = await start_hub()
    member = await hub.add_user("Member", "member")
    await terminal(hub.data_dir, "backup")
    (name,) = [backup["name"] for backup in await backups(hub)]
    calls = [
        ("POST", "/backups"),
        ("POST", f"/backups/{name}/download"),
        ("POST", f"/backups/restore?name={name}"),
        ("DELETE", f"/backups/{name}"),
    ]
    assert {(await hub.request(*call, key=member))[0] for call in calls} == {403}
    assert (await hub.request(*calls[1], {"passphrase": "short"}))[0] == 400
    assert (await hub.request("DELETE", "/backups/..%2Fhub.db"))[0] == 404
    await hub.stop()
    demo = await start_hub(demo=True)
    assert {(await demo.request(*call))[0] for call in calls} == {503}
    assert await backups(demo) == []


async def test_a_restore_leaves_a_folder_that_is_not_a_hubs(tmp_path):
    (papers := tmp_path / "papers").mkdir()
    (papers / "thesis.txt").write_text("mine")
    result = await terminal(papers, "restore", FORMAT_1, "-y", input=PASSPHRASE)
    assert result.exit_code == 1 and "thesis.txt" in result.stderr
    assert [path.name for path in papers.iterdir()] == ["thesis.txt"]

    (papers / "hub.lock").touch()  # a hub has run here, and lost its database
    result = await terminal(papers, "restore", FORMAT_1, input=f"{PASSPHRASE}\nn\n")
    assert "Replace this hub's data" in result.stderr and (papers / "thesis.txt").exists()


async def test_a_saved_copy_replaces_only_another_and_stays_out_of_the_data(start_hub, tmp_path):
    async def save(target):
        env = {"HOMEAGENT_BACKUP_PASSPHRASE": PASSPHRASE}
        return await terminal(hub.data_dir, "backup", target, env=env)

    hub = await start_hub()
    (letter := tmp_path / "letter").write_text("mine")
    assert "is not a backup" in (await save(letter)).stderr
    assert "inside the data folder" in (await save(hub.data_dir / "hub.db")).stderr
    assert "there is no folder" in (await save(f"{tmp_path}/stick/")).stderr
    assert letter.read_text() == "mine" and await backups(hub) == []
    shutil.copy(FORMAT_1, letter)
    assert (await save(letter)).exit_code == 0 and letter.read_bytes() != FORMAT_1.read_bytes()

    (inside := hub.data_dir / "copies").mkdir()
    (tmp_path / "link").symlink_to(inside)
    for key, value in {"copy_to": str(tmp_path / "link"), "passphrase": PASSPHRASE}.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.backup.{key}", "value": value})
    await hub.api("POST", "/backups")
    assert "inside the data folder" in await notices(hub) and not list(inside.iterdir())


async def test_a_backup_that_no_hub_could_start_with_is_refused(start_hub):
    hub = await start_hub()
    (hub.data_dir / "plugins.json").write_text('{"disabled": ["voice",]}')
    name = (await hub.api("POST", "/backups"))["name"]
    status, reply = await hub.request("POST", f"/backups/restore?name={name}")
    assert status == 400 and "plugins.json" in reply["error"]
    assert not hub.hub.lifecycle.restarting

"""A good backup is never replaced by a bad one."""

import contextlib
import os

import apsw
import pytest

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.support import files
from homeagent_edge.upkeep.backup import age
from tests.support import eventually, notices
from tests.upkeep.steps import PASSPHRASE, backups, rooms, terminal


@pytest.fixture
async def hub_with_copies(start_hub, tmp_path):
    hub = await start_hub(env={"HOMEAGENT_NIGHTLY_BACKUP": ""})
    (tmp_path / "stick").mkdir()
    settings = {"nightly": False, "copy_to": str(tmp_path / "stick"), "passphrase": PASSPHRASE}
    for key, value in settings.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.backup.{key}", "value": value})
    await hub.api("PUT", "/areas/Attic", {})
    return hub


def spoil(database, how):
    """In the index of the table of rooms, which a running hub does not read."""
    with contextlib.closing(apsw.Connection(str(database))) as db:
        size = db.pragma("page_size")
        page = db.execute(
            "SELECT rootpage FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'home_areas'"
        ).get
    content = database.read_bytes()[(page - 1) * size : page * size]
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(how(content))


@pytest.mark.parametrize(
    "how",
    [lambda page: bytes(len(page)), lambda page: page.replace(b"ttic", b"ttik")],
    ids=["a page", "one letter of an index"],
)
async def test_the_nightly_backup_notices_damage_and_keeps_the_good_copies(
    hub_with_copies, tmp_path, how
):
    hub, stick = hub_with_copies, tmp_path / "stick"
    good = await hub.api("POST", "/backups")
    await hub.sdk.services.get(STORE).query("PRAGMA wal_checkpoint(TRUNCATE)")
    spoil(hub.data_dir / "hub.db", how)

    async def alerted():
        hub.clock.advance(300)
        return "the database is damaged" in str(await hub.api("GET", "/alerts"))

    await hub.api("PUT", "/settings", {"key": "plugin.backup.nightly", "value": True})
    await eventually(alerted, 60)
    assert [backup["name"] for backup in await backups(hub)] == [good["name"]]
    assert [copy.name for copy in stick.iterdir()] == [f"{good['name']}.tar.gz.age"]

    await hub.restart()
    assert "last good backup" in await notices(hub)
    assert await rooms(hub) == ["Attic"]
    for number in range(10):  # so many later ones that it would have expired
        (stick / f"01{number:02}-20990101-03000{number}-manual.tar.gz.age").touch()
    await hub.api("POST", "/backups")
    assert (stick / f"{good['name']}.tar.gz.age").exists()
    assert len(list(stick.iterdir())) == 11
    assert "nightly backup failed" not in await notices(hub)


@pytest.mark.parametrize("worn", ["made", ".copy.age.new"])
async def test_a_disk_that_gives_back_something_else_replaces_nothing(
    start_hub, tmp_path, monkeypatch, worn
):
    def sync(path):
        if path.name == worn:
            with path.open("r+b") as file:
                file.seek(path.stat().st_size // 2)
                file.write(os.urandom(16))

    await (hub := await start_hub()).stop()
    (copy := tmp_path / "copy.age").write_bytes(age.MAGIC)
    monkeypatch.setattr(files, "sync", sync)
    monkeypatch.setattr(age, "WORK", 4)
    done = await terminal(
        hub.data_dir, "backup", copy, env={"HOMEAGENT_BACKUP_PASSPHRASE": PASSPHRASE}
    )
    assert done.exit_code and "did not give back what was written" in done.stderr
    assert copy.read_bytes() == age.MAGIC
    assert len(list(hub.data_dir.glob("backups/*"))) == (worn != "made")

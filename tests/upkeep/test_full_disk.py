"""A hub on a small disk of its own, which fills up."""

import contextlib
import os
from pathlib import Path

import pyrage

from tests.kernel.test_store import on_own_disk
from tests.upkeep.steps import PASSPHRASE, backups, download, rooms

LOGIN = {"username": "owner", "password": "correct horse"}


async def test_the_owner_can_still_sign_in_save_a_backup_and_free_space(hub_process, tmp_path):
    hub = hub_process(command=on_own_disk(tmp_path / "data", "size=64m,nr_inodes=200"))
    await hub.start()
    await hub.api("PATCH", "/me", {"password": LOGIN["password"]})
    await hub.api("PUT", "/areas/Attic", {})
    name = (await hub.api("POST", "/backups"))["name"]
    inside = Path(f"/proc/{hub.process.pid}/root{hub.data_dir}")
    plain = next(inside.glob("backups/*")).read_bytes()
    with contextlib.suppress(OSError), (inside / "filler").open("wb", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass
    with contextlib.suppress(OSError):  # on a card, a new folder takes space too
        for number in range(200):
            (inside / f"filler-{number}").touch()
    assert (await hub.request("PUT", "/areas/Cellar", {}))[0] == 507

    assert (await hub.request("POST", "/login", LOGIN, key=None))[0] == 200
    assert (await hub.request("POST", "/backups"))[0] == 507
    assert (await hub.request("POST", f"/backups/restore?name={name}"))[0] == 507
    assert pyrage.passphrase.decrypt(await download(hub, name), PASSPHRASE) == plain
    await hub.api("DELETE", f"/backups/{name}")
    assert await backups(hub) == []
    os.truncate(inside / "filler", 0)
    assert await rooms(hub) == ["Attic"]

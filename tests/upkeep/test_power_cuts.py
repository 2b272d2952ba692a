"""Each step of a backup, a restore or an update is cut short in turn, and then tried again."""

import itertools
import os
from pathlib import Path

import apsw
import pytest
from msgspec.structs import replace

from homeagent_edge.kernel import database
from homeagent_edge.kernel.database import migrations_in, open_database
from homeagent_edge.support import data_folder
from homeagent_edge.upkeep import releases
from homeagent_edge.upkeep.backup import age, commands
from homeagent_edge.upkeep.process import launcher
from homeagent_edge.upkeep.update import trial

KERNEL = {"kernel": migrations_in(Path(database.__file__).parent)}
OLD = {"hub.db": "old", "hub.db-wal": "old", "plugins/a/main.py": "old"}
NEW = {"hub.db": "new", "plugins/b/main.py": "new", "plugins.json": "new"}


class PowerCut(BaseException):
    pass


def fill(folder, content):
    for name, text in content.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def held(folder):
    paths = [path for top in data_folder.contents(folder) for path in (top, *top.rglob("*"))]
    return {str(path.relative_to(folder)): path.read_text() for path in paths if path.is_file()}


def cut_at(step, work, *arguments):
    """Whether `work` was cut short, just before its change number `step` to the disk."""
    steps = itertools.count()

    def counted(real):
        def change(*arguments, **options):
            if next(steps) >= step:
                raise PowerCut
            return real(*arguments, **options)

        return change

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "mkdir", "unlink", "rmdir"):
            patch.setattr(os, name, counted(getattr(os, name)))
        try:
            work(*arguments)
        except PowerCut:
            return True
    return False


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr(launcher.signal, "alarm", lambda seconds: None)


def test_a_restore_leaves_the_old_data_or_the_new_and_keeps_the_old(tmp_path):
    def restore(data):
        data_folder.decide_swap(data, data / ".upkeep/staged", "replaced")
        data_folder.finish_swap(data)

    outcomes = set()
    for step in itertools.count():
        fill((data := fill(tmp_path / str(step), OLD)) / ".upkeep/staged/new", NEW)
        was_cut = cut_at(step, restore, data)
        cut_at(step % 5, data_folder.finish_swap, data)
        data_folder.finish_swap(data)
        kept = [held(backup.path) for backup in data_folder.backups(data / "backups")]
        assert (held(data), kept) in ((OLD, []), (NEW, [OLD])), step
        outcomes.add(held(data)["hub.db"])
        if not was_cut:
            break
    assert outcomes == {"old", "new"} and step > 10


def test_a_backup_is_listed_whole_or_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr(age, "WORK", 4)
    monkeypatch.setenv(commands.PASSPHRASE_VARIABLE, "a passphrase")
    (data := tmp_path / "data").mkdir()
    open_database(data / "hub.db", KERNEL)[0].close()
    for step in itertools.count():
        was_cut = cut_at(step, commands.backup.callback, str(tmp_path / "copy"), False, data)
        for made in [*data.glob("backups/*"), *tmp_path.glob("copy")]:
            commands.restore.callback(str(made), True, tmp_path / "other")
        if not was_cut:
            break
    assert step > 4 and (tmp_path / "copy").exists()
    assert not list(data.glob(".upkeep/bench-*"))


def test_the_data_from_before_a_good_update_is_kept(tmp_path):
    for step in itertools.count():
        fill(releases.snapshot_of(data := fill(tmp_path / str(step), NEW)) / "new", OLD)
        fill(data / "backups/0001-20260101-000000-before-update", {"hub.db": "older"})
        was_cut = cut_at(step, trial.tidy, tmp_path / "releases", data, "9.0", 0)
        trial.tidy(tmp_path / "releases", data, "9.0", 0)
        kept = [held(backup.path) for backup in data_folder.backups(data / "backups")]
        assert (held(data), kept) == (NEW, [OLD]), step
        if not was_cut:
            break
    assert step > 3


def test_what_a_damaged_database_still_holds_is_saved_at_the_next_try(tmp_path, monkeypatch):
    def full(damaged, db):
        raise apsw.FullError

    db = open_database(path := tmp_path / "hub.db", KERNEL)[0]
    db.execute("INSERT INTO settings VALUES ('a', '1'); CREATE TABLE big AS SELECT zeroblob(9000)")
    db.close()
    os.truncate(path, path.stat().st_size - 4096)
    with monkeypatch.context() as patch, pytest.raises(apsw.FullError):
        patch.setattr(database, "_salvage", full)
        open_database(path, KERNEL)
    for expected in (True, False):
        db, damaged = open_database(path, KERNEL)
        assert (db.execute("SELECT key FROM settings").get, bool(damaged)) == ("a", expected)
        db.close()


@pytest.mark.parametrize("cut", ["the start of the trial", "the way back"])
def test_an_update_that_fails_ends_with_the_old_data(tmp_path, monkeypatch, cut):
    for step in itertools.count():
        data, folder = fill(tmp_path / f"{step}/data", OLD), Path(tmp_path, f"{step}/releases")
        monkeypatch.setenv(releases.FOLDER_VARIABLE, str(folder))
        launcher.launch(data)
        tried = releases.Trial("9.0", str(data))
        releases.write(folder, replace(releases.read(folder), trial=tried))
        if cut == "the way back":
            launcher.launch(data)
            fill(data, NEW)
        was_cut = cut_at(step, launcher.launch, data)
        while state := releases.read(folder).trial:
            if state.started and cut != "the way back":
                fill(data, NEW)
            launcher.launch(data)
        assert held(data) == OLD, step
        assert releases.read(folder).last.outcome == "rolled_back"
        if not was_cut:
            break
    assert step > 4

"""Where backups lie in the data folder, and swapping in restored data.

    backups/NAME.tar.gz    a backup
    backups/NAME/          data that a restore or an update set aside
    .upkeep/swap/          a replacement that has been decided: kind, new/ or placing/, old/

The folder itself may be a mount point, so its entries are moved one by one. `finish_swap` runs
before anything reads them, and can be cut short and run again. The version that a card was built
with does this for every later one, so these names are fixed.
"""

import re
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from . import files

if TYPE_CHECKING:
    from apsw import Connection

DATABASE = "hub.db"
DEMO_DATABASE = "demo.db"
SUFFIX = ".tar.gz"
RESTORED = "restored.json"
"""Marks data from a backup until its first start. It lists the jobs that outlive the restore."""

_STAYING = re.compile(
    r"backups|models|\.upkeep|\.cache|lost\+found|hub\.lock|cli\.sock|doctor\.txt|demo|demo\.db.*",
    re.DOTALL,
)
_NAME = re.compile(r"(\d{4,9})-(\d{8}-\d{6})-([a-z-]+)", re.ASCII)
_STAMP = "%Y%m%d-%H%M%S"


class Backup(Struct, frozen=True):
    number: int
    """Gives the order, since a Pi's clock may be wrong for a while."""
    name: str
    created: float
    kind: str
    path: Path


def contents(data: Path) -> list[Path]:
    """What is backed up and replaced."""
    return sorted(path for path in data.iterdir() if not _STAYING.fullmatch(path.name))


def is_content(name: str) -> bool:
    return not _STAYING.fullmatch(name)


def workshop(data: Path) -> Path:
    (folder := data / ".upkeep").mkdir(mode=0o700, exist_ok=True)
    return folder


def backups(folder: Path, suffix: str = SUFFIX) -> list[Backup]:
    """The newest first."""
    found = []
    for path in folder.glob("*"):
        if match := _NAME.fullmatch(path.name.removesuffix(suffix)):
            try:
                moment = datetime.strptime(match[2], _STAMP).replace(tzinfo=UTC)
            except ValueError:
                continue
            found.append(Backup(int(match[1]), match[0], moment.timestamp(), match[3], path))
    return sorted(found, key=lambda backup: backup.number, reverse=True)


def next_backup(data: Path, kind: str, now: float) -> Path:
    (folder := data / "backups").mkdir(mode=0o700, exist_ok=True)
    number = max((backup.number for backup in backups(folder)), default=0) + 1
    return folder / f"{number:04}-{time.strftime(_STAMP, time.gmtime(now))}-{kind}"


def damaged_databases(data: Path) -> list[str]:
    names = (path.name for path in data.glob(f"{DATABASE}.corrupt-*"))
    return sorted(name for name in names if not name.endswith(("-wal", "-shm")))


def swap_pending(data: Path) -> bool:
    return (data / ".upkeep/swap").exists()


def decide_swap(data: Path, staged: Path, kind: str) -> None:
    """`staged/new`, already on the disk, becomes the data. The old is kept as a `kind`."""
    files.save(staged / "kind", kind.encode())
    files.move(staged, workshop(data) / "swap")


def finish_swap(data: Path) -> Path | None:
    """Return where the old data went, if this moved it. The caller holds the hub's lock."""
    swap, kept = data / ".upkeep/swap", None
    if not swap.exists():
        return None
    new, placing, old = swap / "new", swap / "placing", swap / "old"
    with files.explained("put the restored data in place"):
        if new.exists():
            old.mkdir(exist_ok=True)
            files.sync(swap)
            for path in contents(data):
                files.move(path, old / path.name)
            files.move(new, placing)
        if placing.exists():
            for path in contents(placing):
                files.move(path, data / path.name)
        if old.exists() and any(old.iterdir()):
            files.move(old, kept := next_backup(data, (swap / "kind").read_text(), time.time()))
            files.sync(data)
        files.remove(swap)
        files.sync(swap.parent)
    return kept


def boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return "boot"


def unfinished_runs(data: Path) -> Path:
    """A line, the machine's boot id, for each run in a row that neither settled nor stopped."""
    return data / ".upkeep/unfinished-runs"


def stored_settings(db: "Connection", plugin: str) -> dict[str, Any]:
    """For a program that runs while the hub may not."""
    prefix = f"plugin.{plugin}."
    rows = db.execute("SELECT key, value FROM settings WHERE instr(key, ?) = 1", (prefix,))
    return {key.removeprefix(prefix): msgspec.json.decode(value) for key, value in rows}

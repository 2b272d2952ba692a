"""Lists the backups that a hub keeps, and deletes old ones."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from homeagent_edge.sdk import ConflictError, InvalidError, NotFoundError
from homeagent_edge.support import data_folder, files
from homeagent_edge.support.data_folder import SUFFIX, Backup
from homeagent_edge.upkeep import releases

NIGHTLY, MANUAL, REPLACED = "nightly", "manual", "replaced"
SEALED_SUFFIX = f"{SUFFIX}.age"
KEPT_WEEKS = 4
KEPT_MANUAL = 10
SHORTEST_PASSPHRASE = 8


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InvalidError(f"a passphrase needs at least {SHORTEST_PASSPHRASE} characters")


def expired(backups: Sequence[Backup], nights: int) -> list[Backup]:
    """Of a list with the newest first. Data that was set aside never expires."""
    nightly = [backup for backup in backups if backup.kind == NIGHTLY]
    first_of_week = {backup.created // (7 * 86400): backup for backup in nightly}
    weekly = list(first_of_week.values())[:KEPT_WEEKS]
    manual = [backup for backup in backups if backup.kind == MANUAL]
    return [backup for backup in nightly[nights:] if backup not in weekly] + manual[KEPT_MANUAL:]


class BackupStore:
    def __init__(self, data: Path) -> None:
        self.data = data

    def all(self) -> list[Backup]:
        return data_folder.backups(self.data / "backups")

    def find(self, name: str) -> Backup:
        if found := next((backup for backup in self.all() if backup.name == name), None):
            return found
        raise NotFoundError(f"there is no backup called {name}")

    def check_copy(self, target: Path) -> None:
        """Or each backup would hold the copies of those before it, and double in size."""
        if target.resolve().is_relative_to(self.data.resolve()):
            raise InvalidError(f"{target} is inside the data folder: choose a place outside it")

    @contextlib.contextmanager
    def turn(self) -> Iterator[Path]:
        """The hub and the terminal take turns. This needs no space, and gives the workshop."""
        with contextlib.ExitStack() as stack:
            with files.explained("write to the data folder"):
                workshop = data_folder.workshop(self.data)
                taken = "a backup or a restore is under way: try again when it is done"
                stack.enter_context(files.locked(workshop / "bench.lock", taken))
                if data_folder.swap_pending(self.data):
                    raise ConflictError("a restore is waiting: start or restart the hub first")
                for leftover in workshop.glob("bench-*"):
                    _discard(leftover)
            yield workshop

    @contextlib.contextmanager
    def bench(self) -> Iterator[Path]:
        """A turn, with a scratch folder on the data's own disk."""
        with self.turn() as workshop:
            with files.explained("write to the data folder"):
                bench = Path(tempfile.mkdtemp(prefix="bench-", dir=workshop))
            try:
                yield bench
            finally:
                _discard(bench)

    def keep(self, bench: Path, kind: str, now: float) -> Backup:
        with files.explained("save the backup"):
            place = data_folder.next_backup(self.data, kind, now)
            files.move(bench / "made", place.with_name(place.name + SUFFIX))
        return self.find(place.name)

    def delete(self, backup: Backup) -> None:
        """In a turn. A folder is moved first, so that half of one is never listed."""
        with files.explained("delete the backup"):
            path = backup.path
            if path.is_dir():
                path = path.rename(data_folder.workshop(self.data) / f"bench-{backup.name}")
            files.remove(path)

    def decide_restore(self, bench: Path) -> None:
        if releases.snapshot_of(self.data).exists():
            raise ConflictError("an update is on trial: restore when it has been judged")
        with files.explained("restore the backup"):
            data_folder.decide_swap(self.data, bench / "staged", REPLACED)


def last_on_stick(data: Path) -> Path:
    """Its time is that of the last copy, since the stick is not mounted when the doctor looks."""
    return data / ".upkeep/copied-to-stick"


def size_of(backup: Backup) -> int:
    paths = [Path(parent, name) for parent, _, names in os.walk(backup.path) for name in names]
    return sum(path.lstat().st_size for path in paths or [backup.path])


def _discard(folder: Path) -> None:
    with contextlib.suppress(OSError):
        files.remove(folder)

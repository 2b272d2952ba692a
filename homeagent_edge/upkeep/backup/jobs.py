"""Makes, encrypts and unpacks backups. These block, so the hub runs them in a child process.

Each function writes only in `bench`, a scratch folder. Its caller puts the result in place.
"""

import contextlib
import gzip
import os
import shutil
import sys
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import apsw
import msgspec

from homeagent_edge import __version__
from homeagent_edge.sdk import BusyError, HubError, InvalidError, StorageError
from homeagent_edge.support import files
from homeagent_edge.support.data_folder import DATABASE, RESTORED
from homeagent_edge.upkeep import root_helper

from . import age, archive
from .archive import Label
from .snapshot import TRIES, Snapshot


def make(data: Path, bench: Path, now: float, root_socket: str) -> list[str]:
    """Write `bench/made`, and name what had to be left out."""
    state, left_out = None, []
    if root_socket and not (data / root_helper.STATE_FILE).exists():
        try:
            state = root_helper.export_state(root_socket)
        except HubError as error:
            left_out.append(f"the broker's logins and the Zigbee network ({error})")
    with files.explained("make the backup"):
        for _ in range(TRIES):
            before = _plugins_changed_at(data)
            with tarfile.open(bench / "made", "w:gz", compresslevel=3) as tar:
                snapshot = Snapshot(tar, Label(archive.FORMAT, __version__, now), bench)
                if state:
                    snapshot.add_bytes(root_helper.STATE_FILE, state)
                snapshot.add_folder(data)
            if before == _plugins_changed_at(data):
                (bench / "made").chmod(0o600)
                _read_back(bench / "made", _unzip)
                return left_out + [
                    name.encode(errors="replace").decode() for name in snapshot.left_out
                ]
    raise BusyError("plugins are being installed: make the backup afterwards")


def _unzip(source: IO[bytes], target: IO[bytes]) -> None:
    with gzip.open(source) as plain:
        shutil.copyfileobj(plain, target)


def _read_back(path: Path, decode: Callable[[IO[bytes], IO[bytes]], None]) -> None:
    """A worn card or stick takes a write and gives back something else. `decode` notices."""
    files.sync(path)
    with path.open("rb") as file, Path(os.devnull).open("wb") as nowhere:
        if sys.platform == "linux":  # or it would be read from memory
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        try:
            decode(file, nowhere)
        except (InvalidError, gzip.BadGzipFile, zlib.error, EOFError):
            raise StorageError(
                "the disk did not give back what was written to it, and may be worn out"
            ) from None


def _plugins_changed_at(data: Path) -> list[int]:
    folders = (data / "plugins", data / "plugins/.records")
    return [folder.stat().st_mtime_ns for folder in folders if folder.exists()]


def seal(source: Path, bench: Path, target: Path, passphrase: str) -> None:
    """Encrypt a backup to `target`, which appears whole or not at all."""
    draft = target.with_name(f".{target.name}.new")
    with files.explained("save the backup"):
        try:
            with _as_file(source, bench).open("rb") as plain, draft.open("wb") as sealed:
                age.seal(plain, sealed, passphrase)
            _read_back(draft, lambda sealed, plain: age.unseal(sealed, plain, passphrase))
            files.move(draft, target)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def stage(data: Path, source: Path, bench: Path, passphrase: str, root_socket: str) -> Label:
    """Fill `bench/staged`, ready for `decide_swap`."""
    with files.explained("unpack the backup"):
        source = _as_file(source, bench)
        with source.open("rb") as file:
            if file.read(len(age.MAGIC)) == age.MAGIC:
                file.seek(0)
                archive.need_space(bench, source.stat().st_size)
                with (source := bench / "opened").open("wb") as opened:
                    age.unseal(file, opened, passphrase)
        (old := bench / "staged/old").mkdir(mode=0o700, parents=True)
        label = archive.unpack(source, bench / "staged/new")
        (bench / "staged/new" / RESTORED).write_bytes(msgspec.json.encode(_lasting_jobs(data)))
        if root_socket:  # what lies outside the data folder is about to be replaced too
            (old / root_helper.STATE_FILE).write_bytes(root_helper.export_state(root_socket))
        files.sync_tree(bench / "staged")
    return label


def _lasting_jobs(data: Path) -> list[Any]:
    """A door that is unlocked for a while must still be locked, whatever is restored."""
    try:
        db = apsw.Connection(str(data / DATABASE), flags=apsw.SQLITE_OPEN_READONLY)
        with contextlib.closing(db):
            return db.execute(
                "SELECT owner, id, job FROM jobs WHERE job ->> 'outlives_restore'"
            ).fetchall()
    except apsw.Error:  # a lost or damaged database is the usual reason to restore
        return []


def packed(source: Path, bench: Path) -> str:
    return str(_as_file(source, bench))


def _as_file(source: Path, bench: Path) -> Path:
    """Data that was set aside is still a folder."""
    if not source.is_dir():
        return source
    make(source, bench, source.stat().st_mtime, "")
    return bench / "made"

"""Copies a data folder that is in use into a backup.

Plugins write in part of it, so no link there is followed and nothing they do may fail the whole.
"""

import contextlib
import io
import os
import shutil
import stat
import tarfile
import tempfile
from pathlib import Path
from typing import IO

import apsw
import msgspec

from homeagent_edge.kernel.database import DAMAGE, suspect_marker
from homeagent_edge.sdk import StorageError
from homeagent_edge.support.data_folder import DATABASE, contents

from .archive import DATA, LABEL, Label, is_sound, need_space

TRIES = 3
DEEPEST = 64
MAX_BYTES = 2048
"""Of a folder's path, so that whatever is packed can also be unpacked."""
_SQLITE = b"SQLite format 3\0"
_IN_MEMORY_BYTES = 4 * 1024 * 1024


class Snapshot:
    def __init__(self, tar: tarfile.TarFile, label: Label, scratch: Path) -> None:
        self._tar, self._label, self._scratch = tar, label, scratch
        self._logs: set[str] = set()
        self.left_out: list[str] = []
        self._add(LABEL, io.BytesIO(msgspec.json.encode(label)))

    def add_bytes(self, name: str, content: bytes) -> None:
        self._add(f"{DATA}/{name}", io.BytesIO(content))

    def add_folder(self, data: Path) -> None:
        try:
            self._add_database(DATABASE, (data / DATABASE).resolve(), checked=True)
        except DAMAGE:
            with contextlib.suppress(OSError):
                suspect_marker(data / DATABASE).touch()
            raise StorageError(
                "the database is damaged, and cannot be backed up. The earlier backups are kept."
                " Restart the hub: it saves what can be read, and offers the last good backup"
            ) from None
        except apsw.Error as error:
            raise StorageError(f"the database cannot be backed up: {error}") from None
        for entry in contents(data):
            # A link at the top is the owner's own, as to a second disk.
            real = entry.resolve()
            if real.is_dir():
                self._add_tree(entry.name, real)
            elif not entry.name.startswith(DATABASE):
                self._add_entry(entry.name, real, None)

    def _add_tree(self, name: str, root: Path) -> None:
        def unreadable(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                self.left_out.append(f"{name}/.../{error.filename}")

        for parent, folders, names, descriptor in os.fwalk(root, onerror=unreadable):
            place = Path(name, Path(parent).relative_to(root))
            if len(place.parts) > DEEPEST or len(os.fsencode(place)) > MAX_BYTES:
                self.left_out.append(str(Path(*place.parts[:3], "...")))
                folders.clear()
                continue
            self._tar.addfile(self._member(f"{DATA}/{place}", tarfile.DIRTYPE, 0o755))
            folders[:] = [
                folder for folder in folders if place / folder != Path("plugins/.incoming")
            ]
            for child in sorted([*folders, *names]):
                self._add_entry(str(place / child), Path(parent, child), descriptor)

    def _add_entry(self, name: str, path: Path, folder: int | None) -> None:
        here = path if folder is None else path.name
        try:
            mode = os.lstat(here, dir_fd=folder).st_mode
            if stat.S_ISLNK(mode):
                link = self._member(f"{DATA}/{name}", tarfile.SYMTYPE, 0o777)
                link.linkname = os.readlink(here, dir_fd=folder)
                return self._tar.addfile(link)
            if not stat.S_ISREG(mode) or name in self._logs:
                return None
            descriptor = os.open(here, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        except FileNotFoundError:
            return None
        except OSError:
            return self.left_out.append(name)
        with os.fdopen(descriptor, "rb") as file:
            if name.startswith("plugin_data/") and file.read(len(_SQLITE)) == _SQLITE:
                with contextlib.suppress(apsw.Error, StorageError):
                    return self._add_database(name, path)
            try:
                return self._add_file(name, file, mode)
            except StorageError:
                return self.left_out.append(f"{name} (there is no space for it)")

    def _add_file(self, name: str, file: IO[bytes], mode: int) -> None:
        """Read again if it changed meanwhile. A log that never rests is taken as last read."""
        with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(self._scratch)) as copy:
            for _ in range(TRIES):
                before = os.fstat(file.fileno())
                need_space(self._scratch, 2 * before.st_size)
                file.seek(0)
                copy.seek(0)
                shutil.copyfileobj(file, copy)
                copy.truncate()
                if os.fstat(file.fileno()).st_mtime_ns == before.st_mtime_ns:
                    break
            self._add(f"{DATA}/{name}", copy, mode)

    def _add_database(self, name: str, path: Path, *, checked: bool = False) -> None:
        """In one read transaction, which holds up no writer."""
        copy = self._scratch / "copy.db"
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_NOFOLLOW
        try:
            with (
                contextlib.closing(apsw.Connection(str(path), flags=flags)) as source,
                contextlib.closing(apsw.Connection(str(copy))) as target,
            ):
                source.set_busy_timeout(10_000)
                need_space(
                    self._scratch, 2 * source.pragma("page_count") * source.pragma("page_size")
                )
                target.pragma("synchronous", "OFF")
                with target.backup("main", source, "main") as backup:
                    backup.step()
            if checked and not is_sound(copy, "integrity_check"):
                raise apsw.CorruptError
            with copy.open("rb") as file:
                self._add(f"{DATA}/{name}", file)
        finally:
            copy.unlink(missing_ok=True)
        self._logs |= {name + suffix for suffix in ("-wal", "-shm", "-journal")}

    def _add(self, name: str, content: IO[bytes], mode: int = 0o600) -> None:
        member = self._member(name, tarfile.REGTYPE, mode)
        member.size = content.seek(0, os.SEEK_END)
        content.seek(0)
        self._tar.addfile(member, content)

    def _member(self, name: str, kind: bytes, mode: int) -> tarfile.TarInfo:
        member = tarfile.TarInfo(name)
        member.type, member.mode, member.mtime = kind, mode & 0o777, int(self._label.created)
        return member

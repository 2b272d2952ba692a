"""Zip files: reading a stranger's within bounds, and writing our own reproducibly."""

import contextlib
import io
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from .errors import PackageError

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 512 * 1024 * 1024
MAX_RATIO = 100
RATIO_FROM_BYTES = 8 * 1024 * 1024
"""A small file may pack as well as it likes."""
MAX_INDEX_BYTES = 4 * 1024 * 1024

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db"}


class _BoundedFile(io.FileIO):
    """`zipfile` reads the whole index at once, and makes an object of each line."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_INDEX_BYTES:
            raise PackageError(f"it holds too many files: the limit is {MAX_FILES:,}")
        return super().read(size)


class Zip:
    """`files` holds only plain files, under names that stay inside a folder."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._archive = archive
        self.files: dict[str, zipfile.ZipInfo] = {}
        members = archive.infolist()
        if len(members) > MAX_FILES:
            raise PackageError(f"it holds too many files: the limit is {MAX_FILES:,}")
        for member in members:
            if name := _checked_name(member):
                if name in self.files:
                    raise PackageError(f"it holds {name!r} twice")
                _check_kind(member, size)
                self.files[name] = member
        folders = {str(folder) for name in self.files for folder in PurePosixPath(name).parents}
        if both := folders & self.files.keys():
            raise PackageError(f"{min(both)!r} is both a file and a folder")
        # `zipfile` gives no more than the stated size, so the stated sizes can be relied on.
        total = sum(member.file_size for member in members)
        if total > min(MAX_UNPACKED_BYTES, max(RATIO_FROM_BYTES, size * MAX_RATIO)):
            raise PackageError(f"it is a zip bomb: {size:,} bytes would unpack to {total:,}")

    def read(self, name: str, limit: int) -> bytes:
        """The start of a file."""
        with self._archive.open(self.files[name]) as source:
            return source.read(limit)

    def copy(self, name: str, target: Path, *, program: bool = False) -> None:
        member = self.files[name]
        target.parent.mkdir(parents=True, exist_ok=True)
        with self._archive.open(member) as source, target.open("xb") as file:
            shutil.copyfileobj(source, file)
        target.chmod(0o755 if program or member.external_attr >> 16 & 0o100 else 0o644)


@contextlib.contextmanager
def open_zip(path: Path) -> Iterator[Zip]:
    try:
        with _BoundedFile(path) as file, zipfile.ZipFile(file) as archive:
            yield Zip(archive, path.stat().st_size)
    except _DAMAGE as error:
        raise PackageError(f"it is not a zip file, or is damaged ({error})") from None


def _checked_name(member: zipfile.ZipInfo) -> str | None:
    """None for a folder, and for what a desktop adds to a zip file."""
    name = member.orig_filename.replace("\\", "/")  # as some Windows tools write it
    parts = PurePosixPath(name).parts
    if ".." in parts or re.match("/|[A-Za-z]:", name):
        raise PackageError(f"{name!r} would land outside the plugin's folder")
    too_long = len(name) > 1024 or len(parts) > 32 or any(len(p.encode()) > 255 for p in parts)
    if too_long or re.search("[\x00-\x1f\x7f]", name):
        raise PackageError(f"{name[:100]!r} is not a usable file name")
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise PackageError(f"{name!r} is a link or a special file; only plain files are taken")
    if name.endswith("/") or _CLUTTER.intersection(parts):
        return None
    return "/".join(parts)


def _check_kind(member: zipfile.ZipInfo, size: int) -> None:
    if member.flag_bits & 1:
        raise PackageError(f"{member.filename!r} is encrypted")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise PackageError(f"{member.filename!r} is not packed with deflate")
    if not 0 <= member.header_offset < size:
        raise PackageError(f"it is damaged: {member.filename!r} lies outside the file")


def make_zip(files: Mapping[str, bytes], prefix: bytes = b"") -> bytes:
    """The same files give the same bytes. Only their content says which are programs."""
    buffer = io.BytesIO()
    buffer.write(prefix)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3
            mode = 0o755 if content.startswith((b"#!", b"\x7fELF")) else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()

"""The backup format: a gzipped tar file of `backup.json`, then the data folder under `data/`.

Every later version must read it. Readers ignore other members and unknown keys; whatever an
older reader must not ignore takes a higher `format`.
"""

import contextlib
import errno
import gzip
import shutil
import tarfile
import zlib
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import IO

import apsw
from msgspec import Struct

from homeagent_edge import __version__
from homeagent_edge.sdk import InvalidError, StorageError, parse_json, parse_text
from homeagent_edge.support.built_ins import built_in_files
from homeagent_edge.support.data_folder import DATABASE, is_content
from homeagent_edge.upkeep.releases import ordinal

FORMAT = 1
LABEL = "backup.json"
DATA = "data"
HEADER_BYTES = 128 * 1024
MAX_PARTS = 128
"""Of a name. Twice what is packed, and far below the depth that Python can copy or remove."""
SPARE_BYTES = 50 * 1024 * 1024
"""Left free, so that the running hub can go on writing."""


class _Format(Struct, frozen=True):
    format: int


_MISSHAPEN = (apsw.SQLError, apsw.ReadOnlyError, UnicodeDecodeError, TypeError)


class Label(_Format, frozen=True):
    version: str = "0"
    created: float = 0


class _Stream(gzip.GzipFile):
    """`tarfile` reads a header whole, however long that claims to be."""

    allowed = HEADER_BYTES

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() > self.allowed:
            raise InvalidError("this backup is damaged: it holds far more than its files")
        return super().read(size)


def need_space(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size + SPARE_BYTES:
        raise StorageError("there is too little space on the disk. Delete older backups")


def is_sound(database: Path, check: str = "quick_check") -> bool:
    """The quick check leaves out the indexes, and a backup with a bad one is better than none."""
    try:
        opening = apsw.Connection(str(database), flags=apsw.SQLITE_OPEN_READWRITE)
        with contextlib.closing(opening) as db:
            return bool(db.pragma(check, 1) == "ok" and db.pragma("user_version"))
    except (apsw.CorruptError, apsw.NotADBError, apsw.CantOpenError, *_MISSHAPEN):
        return False


def unpack(file: Path, target: Path) -> Label:
    """Fill a new folder, or raise if the backup is not whole and usable."""
    target.mkdir(mode=0o700)
    try:
        with _Stream(file) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            label = _label(tar)
            _extract(tar, stream, target)
            while stream.read(1 << 20):  # the checksum comes last
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError):
        raise InvalidError("this is not a backup, or it is damaged") from None
    except (FileExistsError, NotADirectoryError):
        raise InvalidError("this backup is damaged: it holds a name twice") from None
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ENOENT, errno.ELOOP):
            raise InvalidError("this backup is damaged: it holds an unusable name") from None
        raise
    if (target / DATABASE).is_symlink() or not is_sound(target / DATABASE):
        raise InvalidError("the database in this backup is missing or damaged")
    try:
        newer = _is_newer(target / DATABASE)
    except (apsw.CorruptError, *_MISSHAPEN):
        raise InvalidError("the database in this backup is not a hub's") from None
    if newer:
        raise InvalidError(
            "a newer version has changed this backup's database. Update the hub first"
        )
    if (profile := target / "plugins.json").is_file():  # no hub starts with a broken one
        name = "the plugins.json in this backup"
        parse_json(parse_text(profile.read_bytes(), name), dict[str, object], name)
    return label


def _is_newer(database: Path) -> bool:
    """The hub would refuse to start with it. Data that was set aside has no label to say so."""
    known = Counter(file.parents[1].name for file in built_in_files("migrations/*.sql"))
    with contextlib.closing(apsw.Connection(str(database))) as db:
        formats = {"kernel": db.pragma("user_version")}
        if db.table_exists("main", "formats"):
            formats.update(db.execute("SELECT part, version FROM formats"))
    parts = {"kernel", *(file.parent.name for file in built_in_files("plugin.json"))}
    return any(version > known[part] for part, version in formats.items() if part in parts)


def _label(tar: tarfile.TarFile) -> Label:
    first = tar.next()
    if not first or first.name != LABEL or not first.isreg():
        raise InvalidError("this is not a backup of HomeAgent Edge")
    text = _content(tar, first).read(65536)
    if parse_json(text, _Format, LABEL).format > FORMAT:
        raise InvalidError("this backup was made by a newer version. Update the hub first")
    label = parse_json(text, Label, LABEL)
    if ordinal(label.version) > ordinal(__version__):
        raise InvalidError(
            f"this backup was made by version {label.version}, and this hub runs {__version__}."
            " Update the hub first"
        )
    return label


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    content = tar.extractfile(member)
    assert content
    return content


def _extract(tar: tarfile.TarFile, stream: _Stream, target: Path) -> None:
    links: dict[Path, str] = {}
    for member in tar:
        parts = PurePosixPath(member.name).parts
        need_space(target, member.size)
        stream.allowed = stream.tell() + member.size + HEADER_BYTES
        if ".." in parts or member.name.startswith("/"):
            raise InvalidError(f"{member.name!r} would land outside the data folder")
        if len(parts) < 2 or parts[0] != DATA or not is_content(parts[1]):
            continue
        if len(parts) > MAX_PARTS:
            raise InvalidError("this backup is damaged: it holds an unusable name")
        path = target.joinpath(*parts[1:])
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.isdir():
            path.mkdir(exist_ok=True)
        elif member.issym() and len(parts) > 2:
            links[path] = member.linkname
        elif member.isreg() and not member.issparse():
            with path.open("xb") as file:
                shutil.copyfileobj(_content(tar, member), file)
            path.chmod(member.mode & 0o755 | 0o600)
        else:
            raise InvalidError(f"{member.name!r} is not a file or a folder")
    # Last, when every folder on the way exists, so that nothing is written through one.
    for path, pointee in links.items():
        path.symlink_to(pointee)

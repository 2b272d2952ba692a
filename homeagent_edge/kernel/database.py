"""Opening the SQLite file: format checks, migrations, and what to do with a damaged one."""

import contextlib
import itertools
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import apsw

from homeagent_edge.sdk import StorageError
from homeagent_edge.support import files

KERNEL = "kernel"
Migrations = Mapping[str, Sequence[Path]]
"""For the kernel and each built-in, its SQL files in order. A part's format is their count."""

DAMAGE = (apsw.CorruptError, apsw.NotADBError)
# Reading every page of a large file takes seconds on a card, so that waits for a reason.
ALWAYS_CHECK_BYTES = 32 * 1024 * 1024


def migrations_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("migrations/[0-9][0-9][0-9]_*.sql"))


def suspect_marker(path: Path) -> Path:
    """Exists once a hub or a backup has met damage, so that the next start checks everything."""
    return _beside(path, ".suspect")


def open_database(path: Path, migrations: Migrations) -> tuple[apsw.Connection, Path | None]:
    """Return the connection and, if the file was damaged, where it has been put."""
    salvaging = _beside(path, ".salvaging")
    if path.exists():
        try:
            _inspect(path, migrations)
        except DAMAGE:
            _set_aside(path, salvaging)
    else:
        path.touch(0o600)
    damaged = _named_in(salvaging)
    suspect_marker(path).unlink(missing_ok=True)
    db = apsw.Connection(str(path))
    try:
        db.set_busy_timeout(5000)
        db.pragma("journal_mode", "WAL")
        db.pragma("synchronous", "FULL")
        db.pragma("journal_size_limit", 8 * 1024 * 1024)
        with db:
            _migrate(db, migrations)
            if damaged:
                _salvage(damaged, db)
        if damaged:
            salvaging.unlink()
            files.sync(path.parent)
    except BaseException:
        db.close()
        raise
    return db, damaged


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _read_only(path: Path) -> contextlib.closing[apsw.Connection]:
    return contextlib.closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY))


def _formats(db: apsw.Connection) -> dict[str, int]:
    formats = {KERNEL: db.pragma("user_version")}
    if db.table_exists("main", "formats"):
        formats.update(db.execute("SELECT part, version FROM formats"))
    return formats


def _inspect(path: Path, migrations: Migrations) -> None:
    crashed = _beside(path, "-wal").exists()
    check = "quick_check" if crashed or path.stat().st_size <= ALWAYS_CHECK_BYTES else ""
    if suspect_marker(path).exists():
        check = "integrity_check"  # which also holds each index against its table
    with _read_only(path) as db:
        # Parts that this version does not know keep their tables, untouched.
        for part, version in _formats(db).items():
            if part in migrations and version > len(migrations[part]):
                raise StorageError(
                    f"{path} was written by a newer HomeAgent Edge ({part} format {version}; this"
                    f" version reads up to {len(migrations[part])}). It was left untouched: update"
                    " the hub, or choose another --data-dir"
                )
        if check and db.pragma(check, 1) != "ok":
            raise apsw.CorruptError


def _named_in(note: Path) -> Path | None:
    with contextlib.suppress(FileNotFoundError):
        if (damaged := note.parent / note.read_text()).is_file():
            return damaged
    return None


def _set_aside(path: Path, note: Path) -> None:
    """`note` names it until its rows are saved, which a power cut or a full disk may put off."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (_beside(path, f".corrupt-{stamp}-{number}") for number in itertools.count(1))
    target = next(name for name in names if not name.exists())
    files.save(note, target.name.encode())
    # The log goes first: one left behind by a crash here would be applied to the new file.
    for suffix in ("-wal", "-shm", ""):
        with contextlib.suppress(FileNotFoundError):
            _beside(path, suffix).rename(_beside(target, suffix))
    path.touch(0o600)


def _migrate(db: apsw.Connection, migrations: Migrations) -> None:
    formats = _formats(db)
    db.execute("CREATE TABLE IF NOT EXISTS formats (part TEXT PRIMARY KEY, version INTEGER)")
    for part, scripts in migrations.items():
        if not (due := scripts[formats.get(part, 0) :]):
            continue
        for file in due:
            db.execute(file.read_text(encoding="utf-8")).fetchall()
        if part == KERNEL:
            db.pragma("user_version", len(scripts))
        else:
            db.execute("INSERT OR REPLACE INTO formats VALUES (?, ?)", (part, len(scripts)))


def _salvage(damaged: Path, db: apsw.Connection) -> None:
    """Copy every row that can still be read. Damage tends to hit history, not the settings."""
    tables = db.execute(
        "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
        " AND name NOT LIKE 'sqlite_%' AND name != 'formats'"
    ).fetchall()
    with _read_only(damaged) as old:
        with contextlib.suppress(*DAMAGE):
            old.pragma("writable_schema", "ON")  # makes SQLite read a truncated file
        for (table,) in tables:
            columns = [
                name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))
            ]
            names, marks = ", ".join(f"[{c}]" for c in columns), ", ".join("?" * len(columns))
            insert = f"INSERT OR IGNORE INTO [{table}] ({names}) VALUES ({marks})"
            with contextlib.suppress(*DAMAGE, apsw.SQLError, UnicodeDecodeError):
                for row in old.execute(f"SELECT {names} FROM [{table}] NOT INDEXED"):
                    db.execute(insert, row)

"""The database. All SQL runs on one thread, so the event loop never waits for the card.

Deferred statements are kept in memory. A read applies them inside a transaction that stays
open, so they can be queried at once without having been written. The next durable write, or
the five-minute flush, commits them.
"""

import asyncio
import contextlib
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import apsw

from homeagent_edge.contracts.kernel import Row, StatusBoard, Values
from homeagent_edge.contracts.scope import Tasks
from homeagent_edge.sdk import Clock, StorageError, Undo

from .callbacks import Callbacks
from .database import DAMAGE, KERNEL, Migrations, open_database, suspect_marker

T = TypeVar("T")

SCAN_SECONDS = 0.015
FLUSH_SECONDS = 300
FLUSH_STATEMENTS = 5000
"""So many deferred statements are flushed early; with a failing disk, the oldest are dropped."""

_DISK_TROUBLE = (apsw.FullError, apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError)
_TROUBLE = (*_DISK_TROUBLE, *DAMAGE, apsw.BusyError)
_LOG = logging.getLogger("homeagent.store")


class Store:
    def __init__(self, path: Path, clock: Clock, status: StatusBoard) -> None:
        self.path = path
        self._clock = clock
        self._status = status
        self._thread = ThreadPoolExecutor(1, "store")
        self._tasks = Tasks(_LOG)
        self._before_flush = Callbacks(_LOG)
        self._deferred: deque[tuple[str, Values]] = deque(maxlen=4 * FLUSH_STATEMENTS)
        self._since_commit = 0
        self._crowded = asyncio.Event()
        # Touched only on the store's thread:
        self._db: apsw.Connection
        self._uncommitted: list[tuple[str, Sequence[Any]]] = []
        self._applied = 0

    async def open(self, migrations: Migrations) -> None:
        try:
            self._db, damaged = await self._run(lambda: open_database(self.path, migrations))
        except BaseException:
            self._thread.shutdown()
            raise
        if damaged:
            self._status.warn(
                KERNEL,
                "damaged",
                f"The database was damaged and has been set aside as {damaged.name}. What could"
                " be read was copied to a new one. Check your people, rooms and guarded devices.",
            )
        self._tasks.spawn(self._flush_regularly())

    async def close(self) -> None:
        await self._tasks.close()
        await self._flush()
        await self._run(self._db.close)
        self._thread.shutdown()

    async def write(self, job: Callable[[apsw.Connection], T]) -> T:
        self._since_commit = 0
        # A write that has been asked for is made, even if its plugin is stopped meanwhile.
        result = await self._wait(asyncio.shield(self._start(lambda: self._commit(job))))
        self._status.clear(KERNEL, "disk", "The database can be written again")
        return result

    async def execute(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return await self.write(lambda db: db.execute(sql, values).fetchall())

    async def commit(self) -> None:
        await self.write(lambda db: None)

    def defer(self, sql: str, values: Values = ()) -> None:
        self._deferred.append((sql, values))
        self._since_commit += 1
        if self._since_commit >= FLUSH_STATEMENTS:
            self._crowded.set()

    async def read(self, job: Callable[[apsw.Connection], T]) -> T:
        def run() -> T:
            try:
                self._catch_up()
            except _TROUBLE:  # what is on the disk can still be read
                self._roll_back()
            return job(self._db)

        return await self._run(run)

    async def query(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return await self.read(lambda db: db.execute(sql, values).fetchall())

    async def scan(
        self, table: str, columns: str, wanted: Callable[[Row], object], page: int
    ) -> list[Row]:
        select = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"
        found: list[Row] = []

        def read(after: int, db: apsw.Connection) -> int:
            last, until = 0, time.monotonic() + SCAN_SECONDS
            with contextlib.closing(db.execute(select, (after, page))) as rows:
                for row in rows:
                    last = row[0]
                    if wanted(row[1:]):
                        found.append(row[1:])
                    if time.monotonic() > until:
                        break
            return last

        last = 0
        while last := await self.read(partial(read, last)):
            pass
        return found

    def before_flush(self, callback: Callable[[], None]) -> Undo:
        return self._before_flush.add(callback)

    async def _flush_regularly(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with self._clock.timeout(FLUSH_SECONDS):
                    await self._crowded.wait()
            await self._flush()

    async def _flush(self) -> None:
        self._before_flush.call()
        self._crowded.clear()
        with contextlib.suppress(StorageError):  # shown as a notice, and tried again next time
            await self.commit()

    async def _run(self, job: Callable[[], T]) -> T:
        return await self._wait(self._start(job))

    def _start(self, job: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, job)

    async def _wait(self, work: asyncio.Future[T]) -> T:
        try:
            return await work
        except (*_TROUBLE, OSError) as error:
            message = f"Cannot use {self.path}: {self._explain(error)}"
            self._status.warn(KERNEL, "suspect" if isinstance(error, DAMAGE) else "disk", message)
            raise StorageError(message) from error

    def _explain(self, error: Exception) -> str:
        if isinstance(error, DAMAGE):
            with contextlib.suppress(OSError):
                suspect_marker(self.path).touch()
            return "it is damaged. Restart the hub to set it aside and keep what can be read"
        if isinstance(error, apsw.BusyError):
            return "another program has locked it"
        if isinstance(error, OSError):
            return error.strerror or str(error)
        with contextlib.suppress(OSError):
            disk = os.statvfs(self.path.parent)
            if disk.f_flag & os.ST_RDONLY:
                return "the disk is read-only"
            if isinstance(error, apsw.FullError) or disk.f_bavail == 0:
                return "the disk is full. Free some space"
        if isinstance(error, apsw.ReadOnlyError):
            return "the file is read-only"
        return f"the disk may be full, read-only or failing ({error})"

    def _catch_up(self) -> None:
        while self._deferred:
            sql, given = self._deferred.popleft()
            self._uncommitted.append((sql, given() if callable(given) else given))
        if not self._db.in_transaction:
            self._applied = 0
            del self._uncommitted[: -4 * FLUSH_STATEMENTS]
            if self._uncommitted:
                self._db.execute("BEGIN IMMEDIATE")
        for sql, values in self._uncommitted[self._applied :]:
            try:
                self._db.execute(sql, values).fetchall()
            except _TROUBLE:
                raise
            except Exception:  # one bad statement must not hold up all the others
                _LOG.exception("dropped a deferred write: %s", sql)
            self._applied += 1

    def _commit(self, job: Callable[[apsw.Connection], T]) -> T:
        try:
            self._catch_up()
            if not self._db.in_transaction:
                self._db.execute("BEGIN IMMEDIATE")
            result = job(self._db)
            self._db.execute("COMMIT")
        except BaseException:
            self._roll_back()  # the deferred statements are kept, and applied again
            raise
        self._uncommitted.clear()
        return result

    def _roll_back(self) -> None:
        if self._db.in_transaction:
            self._db.execute("ROLLBACK")

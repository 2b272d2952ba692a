"""Running plugins' cleaners, once for each distinct text."""

import asyncio
import inspect
import threading
from collections import Counter
from collections.abc import Awaitable
from concurrent.futures import Future

from homeagent_edge.contracts.kernel import HOST
from homeagent_edge.contracts.memory import Source
from homeagent_edge.contracts.scope import contain
from homeagent_edge.sdk import Cleaner

from . import checks, words
from .index import Index

SECONDS = 5
REST_SECONDS = 300
"""A cleaner that hung is left alone for so long, or each text would wait for it."""
MAX_RESULT = 100_000
KEPT = 5000
KEPT_BYTES = 8 * 1024 * 1024
_TRIM_EVERY = 100


async def _run(cleaner: Cleaner, text: str) -> object:
    """A plain function gets a thread that nothing waits for, so that it cannot hold the hub."""
    if inspect.iscoroutinefunction(cleaner):
        return await cleaner(text)
    outcome: Future[Awaitable[str] | str] = Future()

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(cleaner(text))
            except BaseException as error:
                outcome.set_exception(RuntimeError(repr(error)))

    threading.Thread(target=work, name="cleaner", daemon=True).start()
    result = await asyncio.wrap_future(outcome)
    return await result if inspect.isawaitable(result) else result


class Cleaners:
    def __init__(self, index: Index) -> None:
        self.counts: Counter[str] = Counter()
        self._sdk = index.sdk
        self._store = index.store
        self._resting: dict[str, float] = {}

    async def clean(self, text: str, source: Source) -> str:
        """What to index of `text`: all of it, unless the source's cleaner says otherwise."""
        if not source.cleaner:
            return text
        plugins = self._sdk.services.get(HOST).plugins()
        version = next((p.version for p in plugins if p.name == source.plugin), "")
        name, clock = f"{source.plugin} {version} {source.name}", self._sdk.clock
        key = words.digest(text), name
        where = "WHERE digest = ? AND cleaner = ?"
        if rows := await self._store.query(f"SELECT result FROM memory_cleaned {where}", key):
            self.counts["hits"] += 1
            self._store.defer(f"UPDATE memory_cleaned SET used = ? {where}", (clock.time(), *key))
            return str(rows[0][0])
        if (result := await self._call(name, source.cleaner, text)) is None:
            self.counts["failures"] += 1
            return text
        self._store.defer(
            "INSERT OR REPLACE INTO memory_cleaned VALUES (?, ?, ?, ?)",
            (*key, clock.time(), result),
        )
        if self.counts["misses"] % _TRIM_EVERY == 0:
            self._trim()
        self.counts["misses"] += 1
        return result

    async def _call(self, name: str, cleaner: Cleaner, text: str) -> str | None:
        clock = self._sdk.clock
        if self._resting.get(name, 0) > clock.monotonic():
            return None
        try:
            async with clock.timeout(SECONDS):
                result = await contain(_run(cleaner, text))
            if not isinstance(result, str):
                raise TypeError("it returned no text")
            return checks.text(result[:MAX_RESULT], "its result", MAX_RESULT, blank=True)
        except Exception as error:
            if isinstance(error, TimeoutError):
                self._resting[name] = clock.monotonic() + REST_SECONDS
            # The error's own words may quote the text, which the log could never forget.
            self._sdk.log.warning("the cleaner %s failed: %s", name, type(error).__name__)
            return None

    def _trim(self) -> None:
        self._store.defer(
            "DELETE FROM memory_cleaned WHERE rowid IN (SELECT row FROM ("
            " SELECT row, count(*) OVER newer AS place, sum(size) OVER newer AS bytes"
            " FROM (SELECT rowid AS row, used, octet_length(result) AS size FROM memory_cleaned)"
            " WINDOW newer AS (ORDER BY used DESC, row DESC)) WHERE place > ? OR bytes > ?)",
            (KEPT, KEPT_BYTES),
        )

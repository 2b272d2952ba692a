"""The one scheduler: a single task that waits for whichever job is due next."""

import asyncio
import contextlib
import heapq
import itertools
import logging
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from homeagent_edge.contracts.scheduler import Due, Job
from homeagent_edge.contracts.scope import Tasks
from homeagent_edge.sdk import Clock, StorageError

from .jobs import Jobs, QueuedJob
from .store import Store
from .wall_clock import WallClock

T = TypeVar("T")

LOOK_SECONDS = 30
"""How soon a jump of the clock is noticed."""
FLUSH_DELAY_SECONDS = 0.02
"""Lets a rule's command go out first."""
FLUSH_SPACING_SECONDS, FLUSH_BURST = 30, 20
"""`flush_soon` writes this often on average, which spares the card in a busy home."""
_LOG = logging.getLogger("homeagent.scheduler")


class Scheduler:
    def __init__(self, clock: Clock, store: Store, wall: WallClock) -> None:
        self._clock, self._store, self._wall = clock, store, wall
        self._tasks = Tasks(_LOG)
        self._owners: list[Jobs[Any]] = []
        self._heap: list[tuple[float, int, Jobs[Any], QueuedJob[Any]]] = []
        """By monotonic deadline. Entries that were replaced or removed are skipped."""
        self._order = itertools.count()
        self._compact_at = self._holders = 0
        self._sooner = asyncio.Event()
        self._flushing: asyncio.Task[None] | None = None
        self._next_free_flush = 0.0
        wall.watch(self.follow_clock)

    def start(self) -> None:
        self._tasks.spawn(self._run())

    async def close(self) -> None:
        await self._tasks.close()
        self._wall.note()

    async def open(self, name: str, shape: type[T], on_due: Due[T]) -> Jobs[T]:
        rows = await self._store.query("SELECT job FROM jobs WHERE owner = ?", (name,))
        decode = msgspec.json.Decoder(Job[shape]).decode  # type: ignore[valid-type]
        jobs = self._add(name, on_due)
        jobs.load(decode(row[0]) for row in rows)
        return jobs

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1
            self._sooner.set()

    def temporary(self, on_due: Due[T]) -> Jobs[T]:
        return self._add(None, on_due)

    async def flush(self) -> bool:
        self._wall.note()
        try:
            await self._store.commit()
        except StorageError:
            return False
        return True

    def flush_soon(self) -> None:
        async def flush_after(seconds: float) -> None:
            await self._clock.sleep(seconds)
            self._flushing = None
            await self.flush()

        if not self._flushing:
            now = self._clock.monotonic()
            at = max(self._next_free_flush, now - FLUSH_BURST * FLUSH_SPACING_SECONDS)
            self._next_free_flush = at + FLUSH_SPACING_SECONDS
            self._flushing = self._tasks.spawn(flush_after(max(at - now, FLUSH_DELAY_SECONDS)))

    def follow_clock(self) -> None:
        self._heap = []
        for jobs in self._open_owners():
            jobs.follow_clock()

    def _add(self, name: str | None, on_due: Due[T]) -> Jobs[T]:
        jobs = Jobs(name, on_due, self._clock, self._wall, self._store, self._plan)
        self._owners = [*self._open_owners(), jobs]
        return jobs

    def _open_owners(self) -> list[Jobs[Any]]:
        return [jobs for jobs in self._owners if not jobs.closed]

    def _plan(self, jobs: Jobs[Any], entry: QueuedJob[Any]) -> None:
        if not jobs.is_waiting(entry):
            return
        if len(self._heap) > self._compact_at:
            self._heap = sorted(item for item in self._heap if item[2].is_waiting(item[3]))
            self._compact_at = 2 * len(self._heap) + 64
        item = self._clock.monotonic() + jobs.wait_for(entry), next(self._order), jobs, entry
        heapq.heappush(self._heap, item)
        if self._heap[0] is item:
            self._sooner.set()

    async def _run(self) -> None:
        while True:
            self._wall.check()
            while self._wait() <= 0:
                self._fire(*heapq.heappop(self._heap)[2:])
            self._sooner.clear()
            with contextlib.suppress(TimeoutError):
                async with self._clock.timeout(min(self._wait(), LOOK_SECONDS)):
                    await self._sooner.wait()

    def _wait(self) -> float:
        if self._holders or not self._heap:
            return LOOK_SECONDS
        return self._heap[0][0] - self._clock.monotonic()

    def _fire(self, jobs: Jobs[Any], entry: QueuedJob[Any]) -> None:
        if not jobs.is_waiting(entry):
            return
        if jobs.wait_for(entry) > 0:  # the two clocks have drifted apart
            self._plan(jobs, entry)
            return
        try:
            jobs.fire(entry)
        except Exception:
            _LOG.exception("the job %s failed", entry.job.id)

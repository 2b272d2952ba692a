"""One plugin's scheduled jobs: stored, timed, and moved when the clock or the zone changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from homeagent_edge.contracts.scheduler import Due, Job
from homeagent_edge.sdk import Clock

from .store import Store
from .wall_clock import LATE_SECONDS, WallClock

T = TypeVar("T")

MISSED_KEPT_SECONDS = 7 * 86400
SAVE = "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)"
_DELETE = "DELETE FROM jobs WHERE owner = ? AND id = ?"


@dataclass(slots=True, eq=False)
class QueuedJob(Generic[T]):
    job: Job[T]
    deadline: float | None = None
    """On the monotonic clock, for a length of time that began in this run."""
    loaded: bool = False
    """It was stored by an earlier run."""
    fired: bool = False


class Jobs(Generic[T]):
    """Implements `contracts.scheduler.Jobs`. With no `name`, nothing is stored."""

    def __init__(
        self,
        name: str | None,
        on_due: Due[T],
        clock: Clock,
        wall: WallClock,
        store: Store,
        plan: Callable[["Jobs[T]", QueuedJob[T]], None],
    ) -> None:
        self._name, self._on_due, self._plan = name, on_due, plan
        self._clock, self._wall, self._store = clock, wall, store
        self._opened = clock.monotonic()
        self._missed: dict[str, Job[T]] = {}
        self.entries: dict[str, QueuedJob[T]] = {}
        self.closed = False
        self.on_moved: Callable[[Job[T]], None] = lambda job: None

    def load(self, stored: Iterable[Job[T]]) -> None:
        for job in stored:
            if job.missed:
                self._missed[job.id] = job
            else:
                self.entries[job.id] = QueuedJob(job, loaded=True)
        self.follow_clock()

    def get(self, job_id: str) -> Job[T] | None:
        return entry.job if (entry := self.entries.get(job_id)) else None

    def all(self) -> list[Job[T]]:
        return [entry.job for entry in self.entries.values()]

    def put(self, job: Job[T], seconds: float | None = None) -> Job[T]:
        deadline = None
        if seconds is not None:
            job = replace(job, due=self._clock.time() + seconds, local=False)
            deadline = self._clock.monotonic() + seconds
        elif job.local and job.due is not None:
            job = replace(job, utc_offset=self._offset_at(job.due))
        self._missed.pop(job.id, None)
        entry = self.entries[job.id] = QueuedJob(job, deadline)
        self._save(job)
        self._plan(self, entry)
        return job

    def update(self, job_id: str, data: T) -> None:
        entry = self.entries[job_id]
        entry.job = replace(entry.job, data=data)
        self._save(entry.job)

    def remove(self, job_id: str, *, missed: bool = False) -> None:
        if not (entry := self.entries.pop(job_id, None)):
            return
        if missed:
            self._missed[job_id] = replace(entry.job, missed=True)
            self._save(self._missed[job_id])
            self._expire_missed()
        elif self._name:
            self._store.defer(_DELETE, (self._name, job_id))

    def seconds_left(self, job_id: str) -> float:
        return max(self.wait_for(self.entries[job_id]), 0)

    def counts_seconds(self, job_id: str) -> bool:
        return job_id in self.entries and self.entries[job_id].deadline is not None

    def close(self) -> None:
        self.closed = True

    def is_waiting(self, entry: QueuedJob[T]) -> bool:
        current = not self.closed and self.entries.get(entry.job.id) is entry
        return current and not entry.fired and entry.job.due is not None

    def wait_for(self, entry: QueuedJob[T]) -> float:
        running, due = self._clock.monotonic(), entry.job.due or 0
        if entry.deadline is not None:
            return entry.deadline - running
        if self._is_blind(entry):  # whatever the date is, at least this much time has passed
            return due - self._wall.last_seen - (running - self._opened)
        return due - self._clock.time()

    def fire(self, entry: QueuedJob[T]) -> None:
        opened_at = self._clock.time() - (self._clock.monotonic() - self._opened)
        awake_since = max(self._wall.awake_since, opened_at) if entry.loaded else None
        skipped = (entry.job.due or 0) < (awake_since or self._wall.awake_since)
        entry.fired = True
        self._on_due(entry.job, entry.deadline is None and (skipped or self._is_blind(entry)))

    def follow_clock(self) -> None:
        """At the start, after a jump of the clock, and after a change of zone."""
        now = self._clock.time()
        for job in list(self._missed.values()) if self._wall.trusted else ():
            if (job.due or 0) > now + LATE_SECONDS:
                del self._missed[job.id]
                self.entries[job.id] = QueuedJob(job)
                self._move(self.entries[job.id], replace(job, missed=False))
        self._expire_missed()
        for entry in list(self.entries.values()):
            if entry.fired or (due := entry.job.due) is None:
                continue
            if entry.deadline is not None:
                self._move(entry, replace(entry.job, due=now + self.wait_for(entry)))
            elif entry.job.local and due > now and entry.job.utc_offset != self._offset_at(due):
                due = self._same_time_of_day(due, entry.job)
                self._move(entry, replace(entry.job, due=due, utc_offset=self._offset_at(due)))
            self._plan(self, entry)

    def _is_blind(self, entry: QueuedJob[T]) -> bool:
        return entry.loaded and not self._wall.trusted

    def _offset_at(self, moment: float) -> int:
        return int((self._clock.local(moment).utcoffset() or timedelta()).total_seconds())

    def _same_time_of_day(self, due: float, job: Job[T]) -> float:
        """In the zone as it is now."""
        if (old_offset := job.utc_offset) is None:
            return due
        shown = datetime.fromtimestamp(due, timezone(timedelta(seconds=old_offset)))
        moved = shown.replace(tzinfo=self._clock.zone)
        while moved.timestamp() <= self._clock.time():
            if not job.daily:
                return due
            moved += timedelta(days=1)
        return moved.timestamp()

    def _move(self, entry: QueuedJob[T], job: Job[T]) -> None:
        entry.job = job
        self._save(job)
        self.on_moved(job)

    def _expire_missed(self) -> None:
        before = self._wall.time_for_expiry() - MISSED_KEPT_SECONDS
        for job in [job for job in self._missed.values() if (job.due or 0) < before]:
            del self._missed[job.id]
            self._store.defer(_DELETE, (self._name, job.id))

    def _save(self, job: Job[T]) -> None:
        if self._name:
            self._store.defer(SAVE, (self._name, job.id, msgspec.json.encode(job).decode()))

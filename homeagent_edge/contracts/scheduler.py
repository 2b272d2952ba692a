"""The kernel's scheduler, which serves timers, rules and plugins' cron, and its wall clock."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from .events import Undo
from .services import Service

T = TypeVar("T")


class Job(Struct, Generic[T], frozen=True, omit_defaults=True):
    id: str
    data: T
    due: float | None = None
    """Unix seconds. None while it is paused."""
    local: bool = False
    """It is set for a time of day, which it keeps when the household's zone changes."""
    utc_offset: int | None = None
    """For a `local` job, the zone's offset in seconds when `due` was worked out."""
    daily: bool = False
    """If a new zone puts its time in the past, it takes the next day's. Others stay put."""
    outlives_restore: bool = False
    """Restoring a backup does not drop it."""
    restored: bool = False
    """It came out of a backup, so it may long since have been done or cancelled."""
    missed: bool = False
    """It was reported as missed, and is kept only in case the clock was wrong."""


Due = Callable[[Job[T], bool], None]
"""Gets a job, and whether it is late: it fell due while the hub was off, or in a clock jump."""


class Jobs(Protocol[T]):
    """One owner's jobs. A change holds at once, and reaches the disk with the next commit.

    A job that has fallen due stays stored until its owner removes it or schedules it anew. So
    one that a crash interrupts falls due again, late.
    """

    on_moved: Callable[[Job[T]], None]
    """Called when a change of clock or zone has given a job a new time, or brought it back."""

    def get(self, job_id: str) -> Job[T] | None: ...

    def all(self) -> list[Job[T]]: ...

    def put(self, job: Job[T], seconds: float | None = None) -> Job[T]:
        """Add or replace a job. With `seconds`, it is due after so long, whatever the date does."""

    def update(self, job_id: str, data: T) -> None:
        """Change a job's data, and leave its time."""

    def remove(self, job_id: str, *, missed: bool = False) -> None:
        """A `missed` job comes back if the clock is set back to before its time."""

    def seconds_left(self, job_id: str) -> float: ...

    def counts_seconds(self, job_id: str) -> bool:
        """Whether it was given a length of time since the hub started."""

    def close(self) -> None:
        """Stop running the jobs. They stay stored."""


class Scheduler(Protocol):
    async def open(self, name: str, shape: type[T], on_due: Due[T]) -> Jobs[T]:
        """Load the stored jobs called `name`. None falls due before the caller next awaits."""

    def holding(self) -> AbstractContextManager[None]:
        """Let no job fall due meanwhile, for an owner that has more to load."""

    def temporary(self, on_due: Due[T]) -> Jobs[T]:
        """Jobs that are not stored, for an owner that makes them anew at each start."""

    async def flush(self) -> bool:
        """Write changed jobs now. False if the disk failed, which the store has reported."""

    def flush_soon(self) -> None:
        """Write them within moments, or half a minute if this is asked very often."""


class WallClock(Protocol):
    """Whether the time of day can be believed. A Pi has no clock battery."""

    @property
    def trusted(self) -> bool:
        """False while it shows an earlier time than the hub has already seen."""

    @property
    def last_seen(self) -> float:
        """The latest time that was stored before this start."""

    def time_for_expiry(self) -> float:
        """The time by which to delete what is old. It catches up with a jump only slowly."""

    def note(self) -> None:
        """Have the time saved with the next write."""

    def check(self) -> None:
        """Notice a jump now. Call it before acting on the time."""

    def watch(self, callback: Callable[[], None]) -> Undo:
        """Be called after each jump, and when the clock comes to be trusted."""


SCHEDULER = Service[Scheduler]("scheduler")
WALL_CLOCK = Service[WallClock]("wall_clock")

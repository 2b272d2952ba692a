"""Stores timers as jobs of the scheduler, and knows how long each has left."""

from collections.abc import Callable

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK, Job
from homeagent_edge.contracts.timers import Timer
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import Actor, ConflictError, Origin, Sdk, StorageError

MAX_TIMERS = 1000


class TimerStore:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._scheduler = sdk, sdk.services.get(SCHEDULER)
        self._home = sdk.services.get(HOME)
        self.timers: dict[str, Timer] = {}
        self._by_device: dict[str, dict[str, Timer]] = {}
        """Endings and overdue commands, which later events can make needless."""
        self.flush_soon = self._scheduler.flush_soon
        self.flushed = True
        """False if the latest `flush` did not reach the disk."""

    async def open(self, on_due: Callable[[Timer, bool], None]) -> None:
        def due(job: Job[Timer], late: bool) -> None:
            on_due(self.timers[job.id], late)

        self._jobs = await self._scheduler.open("timers", Timer, due)
        self._sdk.own(self._jobs.close)
        self._jobs.on_moved = self._on_moved
        self.counts_seconds = self._jobs.counts_seconds
        for job in self._jobs.all():
            # The monotonic clock of another run cannot be compared with this one's.
            self._index(job, structs.replace(job.data, maker=_asked_long_ago(job.data)))

    def visible_to(self, viewer: Actor) -> list[Timer]:
        visible = (timer for timer in self.timers.values() if may_see(viewer, timer.audience))
        return sorted(visible, key=self.seconds_left)

    def endings(self, device_id: str) -> list[Timer]:
        timers = self._by_device.get(device_id)
        return [timer for timer in timers.values() if timer.ending] if timers else []

    def overdue(self, device_id: str) -> list[Timer]:
        timers = self._by_device.get(device_id)
        return [timer for timer in timers.values() if timer.overdue] if timers else []

    def holds(self, timer: Timer) -> bool:
        """False once it has been changed or removed."""
        now = self.timers.get(timer.id)
        return now is not None and now.maker is timer.maker and now.overdue == timer.overdue

    def is_restored(self, timer: Timer) -> bool:
        return bool((job := self._jobs.get(timer.id)) and job.restored)

    def seconds_left(self, timer: Timer) -> float:
        if timer.paused_left is not None:
            return timer.paused_left
        return self._jobs.seconds_left(timer.id) if timer.id in self.timers else 0

    async def save(self, timer: Timer, seconds: float | None = None) -> Timer:
        """On the disk when it returns. With `seconds`, it is due that long from now."""
        if timer.id not in self.timers and len(self.timers) >= MAX_TIMERS:
            raise ConflictError(f"{MAX_TIMERS} timers are set already; cancel some first")
        before = self._snapshot(timer)
        saved = self.put(timer, seconds)
        await self._commit_or_restore(timer, before)
        return saved

    async def remove(self, timer: Timer) -> None:
        before = self._snapshot(timer)
        self.take(timer)
        await self._commit_or_restore(timer, before)

    def put(self, timer: Timer, seconds: float | None = None) -> Timer:
        """At once, and on the disk with the next write. For what must not wait for the card."""
        if seconds is not None:
            timer = structs.replace(timer, paused_left=None)
        due = timer.due if timer.paused_left is None else None
        local = not (timer.seconds or timer.fixed)
        owed = timer.ending or bool(timer.overdue and timer.actions[0].shuts(self._home))
        job = Job(timer.id, timer, due, local, outlives_restore=owed, daily=timer.kind == "timer")
        timer = self._index(self._jobs.put(job, seconds), timer)
        self._announce()
        return timer

    def update(self, timer: Timer) -> Timer:
        """As `put`, but its time stays as it is."""
        self._jobs.update(timer.id, timer)
        self.timers[timer.id] = timer
        return timer

    def take(self, timer: Timer, *, missed: bool = False) -> None:
        """At once, and off the disk with the next write."""
        self._jobs.remove(timer.id, missed=missed)
        self.hide(timer)

    def hide(self, timer: Timer) -> None:
        """It is no longer listed or changed, but stays on the disk until it is taken."""
        if timer.id not in self.timers:
            return
        if (known := self.timers.pop(timer.id)).actions:
            device = known.actions[0].device
            self._by_device.get(device, {}).pop(timer.id, None)
            if not self._by_device.get(device):
                self._by_device.pop(device, None)
        self._announce()

    async def flush(self) -> None:
        """A full disk must not silence a timer; the store reports it and tries again."""
        self.flushed = await self._scheduler.flush()

    def _snapshot(self, timer: Timer) -> tuple[Timer, float | None] | None:
        known = self.timers.get(timer.id)
        counting = known and self.counts_seconds(known.id)
        return (known, self.seconds_left(known) if counting else None) if known else None

    async def _commit_or_restore(
        self, timer: Timer, before: tuple[Timer, float | None] | None
    ) -> None:
        self._sdk.services.get(WALL_CLOCK).note()
        try:
            await self._sdk.database.commit()
        except StorageError:
            self.take(timer)
            if before:
                self.put(*before)
            raise

    def _on_moved(self, job: Job[Timer]) -> None:
        if job.id not in self.timers:  # it was reported as missed, by a clock that was wrong
            self._sdk.status.clear(f"missed {job.id}")
        self._index(job, self.timers.get(job.id, job.data))
        self._announce()

    def _index(self, job: Job[Timer], timer: Timer) -> Timer:
        timer = self.timers[timer.id] = structs.replace(timer, due=job.due or timer.due)
        if timer.ending or timer.overdue:
            self._by_device.setdefault(timer.actions[0].device, {})[timer.id] = timer
        return timer

    def _announce(self) -> None:
        self._sdk.events.publish("timers_changed", {})


def _asked_long_ago(timer: Timer) -> Origin:
    return structs.replace(timer.maker, asked_at=0)

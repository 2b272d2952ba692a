"""The timers that are set, on the disk and in memory, and how long each has left."""

import asyncio

import msgspec
from msgspec import structs

from homeagent_edge.sdk import ConflictError, Origin, Sdk, StorageError
from homeagent_edge.sdk._hub.kernel import STORE
from homeagent_edge.sdk._hub.timers import Timer

from .wall_clock import WallClock

MOST_TIMERS = 1000
_SAVE = "INSERT OR REPLACE INTO timers VALUES (?, ?)"
_DELETE = "DELETE FROM timers WHERE id = ?"


class Book:
    def __init__(self, sdk: Sdk, wall: WallClock) -> None:
        self._sdk, self._clock, self._wall = sdk, sdk.clock, wall
        self._store = sdk.services.get(STORE)
        self.timers: dict[str, Timer] = {}
        self.endings: dict[str, dict[str, Timer]] = {}
        """Those that change a temporary action back, by device and then by id."""
        self.changed = asyncio.Event()
        self.flushed = True
        """False if the latest `flush` did not reach the disk."""
        self._deadlines: dict[str, float] = {}
        """Lengths of time that began in this run. They count seconds, whatever the date does."""

    async def load(self) -> None:
        for (stored,) in await self._store.query("SELECT timer FROM timers"):
            self._index(msgspec.json.decode(stored, type=Timer))

    def visible_to(self, origin: Origin) -> list[Timer]:
        def private(timer: Timer) -> bool:
            maker = timer.maker.actor
            return timer.kind == "reminder" and maker.signed_in and maker.id != origin.actor.id

        return sorted((t for t in self.timers.values() if not private(t)), key=self.seconds_left)

    def seconds_left(self, timer: Timer) -> float:
        if timer.paused_left is not None:
            return timer.paused_left
        if timer.id in self._deadlines:
            return max(self._deadlines[timer.id] - self._clock.monotonic(), 0)
        return max(
            timer.due - (self._clock.time() if self._wall.trusted else self._wall.last_seen), 0
        )

    def counts_seconds(self, timer: Timer) -> bool:
        return timer.id in self._deadlines

    async def save(self, timer: Timer, seconds: float | None = None) -> Timer:
        """With `seconds`, it is due that long from now."""
        if timer.id not in self.timers and len(self.timers) >= MOST_TIMERS:
            raise ConflictError(f"{MOST_TIMERS} timers are set already; cancel some first")
        began, known = self._clock.monotonic(), timer.id in self.timers
        timer = self._due_in(timer, seconds)
        self._wall.note()
        await self._store.execute(_SAVE, _row(timer))
        if known and timer.id not in self.timers:
            await self._store.execute(_DELETE, (timer.id,))
            raise ConflictError("that timer has just ended")
        self._enter(timer, None if seconds is None else began + seconds)
        return timer

    def put(self, timer: Timer, seconds: float) -> Timer:
        """At once, and on the disk with the next write. For what must not wait for the card."""
        timer = self._due_in(timer, seconds)
        self._store.defer(_SAVE, _row(timer))
        self._enter(timer, self._clock.monotonic() + seconds)
        return timer

    async def remove(self, timer: Timer) -> None:
        await self._store.execute(_DELETE, (timer.id,))
        self.take(timer)

    def take(self, timer: Timer) -> None:
        """Out of memory only: `erase` follows."""
        self.timers.pop(timer.id, None)
        self._deadlines.pop(timer.id, None)
        if timer.ending:
            device = timer.actions[0].device
            self.endings.get(device, {}).pop(timer.id, None)
            if not self.endings.get(device):
                self.endings.pop(device, None)
        self._announce()

    async def erase(self, timer: Timer) -> None:
        self._store.defer(_DELETE, (timer.id,))
        await self.flush()

    async def flush(self) -> None:
        """A full disk must not silence a timer; the store reports it and tries again."""
        self._wall.note()
        try:
            await self._store.commit()
            self.flushed = True
        except StorageError:
            self.flushed = False

    def follow_clock(self) -> None:
        """After a jump, give those that count seconds their new time of day."""
        for timer in [self.timers[key] for key in self._deadlines]:
            self.put(timer, self.seconds_left(timer))

    def _due_in(self, timer: Timer, seconds: float | None) -> Timer:
        if seconds is None:
            return timer
        return structs.replace(timer, due=self._clock.time() + seconds, paused_left=None)

    def _enter(self, timer: Timer, deadline: float | None) -> None:
        self._index(timer)
        if deadline is None:
            self._deadlines.pop(timer.id, None)
        else:
            self._deadlines[timer.id] = deadline
        self._announce()

    def _index(self, timer: Timer) -> None:
        self.timers[timer.id] = timer
        if timer.ending:
            self.endings.setdefault(timer.actions[0].device, {})[timer.id] = timer

    def _announce(self) -> None:
        self.changed.set()
        self._sdk.events.publish("timers_changed", {})


def _row(timer: Timer) -> tuple[str, str]:
    return timer.id, msgspec.json.encode(timer).decode()

"""Detects a wall clock that is wrong or has jumped."""

import logging
from collections.abc import Callable

from homeagent_edge.sdk import Clock, Undo

from .callbacks import Callbacks
from .database import KERNEL
from .status import StatusBoard
from .store import Store

EARLIEST = 1_735_689_600
"""The start of 2025: no true clock shows less."""
LATE_SECONDS = 60
"""What a jump makes later than this has been missed."""
CATCH_UP_RATE = 2
"""After a jump or a power cut, `time_for_expiry` runs so much faster than the clock."""
_JUMP_SECONDS = 2


class WallClock:
    def __init__(self, clock: Clock, store: Store, status: StatusBoard) -> None:
        self._clock, self._store, self._status = clock, store, status
        self._watchers = Callbacks(logging.getLogger("homeagent.clock"))
        self._offset = clock.time() - clock.monotonic()
        self._expiry = clock.time(), clock.monotonic()
        self.trusted = True
        self.awake_since = clock.time()
        """What was due before this fell while the hub was off, or in a jump."""
        self.last_seen: float = EARLIEST

    async def load(self) -> None:
        for seen, expiry in await self._store.query("SELECT seen, expiry FROM clock"):
            self.last_seen, self._expiry = seen, (expiry, self._clock.monotonic())
        self._judge(self._clock.time() >= self.last_seen - _JUMP_SECONDS)

    def watch(self, callback: Callable[[], None]) -> Undo:
        return self._watchers.add(callback)

    def time_for_expiry(self) -> float:
        then, running_then = self._expiry
        running = self._clock.monotonic()
        limit = max(then, EARLIEST) + CATCH_UP_RATE * (running - running_then)
        expiry = min(self._clock.time(), limit)
        if self.trusted:
            self._expiry = expiry, running
        return expiry

    def check(self) -> None:
        now, running = self._clock.time(), self._clock.monotonic()
        jump, self._offset = now - running - self._offset, now - running
        if abs(jump) > _JUMP_SECONDS:  # it has been set, which is taken for a correction
            skipped = max(self.awake_since, now - LATE_SECONDS)
            self.awake_since = skipped if jump > 0 else min(self.awake_since, now)
            self._judge(now >= EARLIEST)
            self._watchers.call()
        elif not self.trusted and now >= self.last_seen:
            self.accept()

    def accept(self) -> None:
        """For a clock that is right now, having once been ahead."""
        if not self.trusted:
            self.awake_since = self._clock.time()
            self._judge(True)
            self._watchers.call()

    def note(self) -> None:
        """Have the time saved with the next write. An idle hub spares the card."""
        if self.trusted:
            times = self._clock.time(), self.time_for_expiry()
            self._store.defer("INSERT OR REPLACE INTO clock VALUES (1, ?, ?)", times)

    def _judge(self, trusted: bool) -> None:
        self.trusted = trusted
        if trusted:
            self._status.clear(KERNEL, "clock", "The clock is set, so schedules run again")
            self.note()
            return
        self.last_seen = max(self.last_seen, EARLIEST)
        self._status.warn(
            KERNEL,
            "clock",
            f"The hub's clock is behind: it showed {self._clock.local():%Y-%m-%d %H:%M}. Whatever"
            " is set for a time of day waits until the clock is set, which a network connection"
            " does. If it is right, an owner can say so on the hub's page.",
        )

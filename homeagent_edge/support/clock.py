"""The clock, which is passed in so that tests can move it."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager
from datetime import datetime, tzinfo


class Clock:
    zone: tzinfo | None = None
    """The household's time zone; None is the system's."""

    def time(self) -> float:
        """Unix seconds. May jump: a Pi has no clock battery."""
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def timeout(self, seconds: float) -> AbstractAsyncContextManager[object]:
        """Like `asyncio.timeout`."""
        return asyncio.timeout(seconds)

    def local(self, timestamp: float | None = None) -> datetime:
        """A moment, by default now, in the household's zone."""
        moment = self.time() if timestamp is None else timestamp
        return datetime.fromtimestamp(moment, self.zone).astimezone(self.zone)

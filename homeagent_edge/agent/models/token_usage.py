"""Tokens used, by day and source, and the daily cap."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from msgspec import Struct

from homeagent_edge.sdk import BusyError, Sdk, StorageError, Usage

from . import settings
from .sources import Source

KEPT_DAYS = 62
_PREFIX = "usage/"


class TokenCount(Struct):
    requests: int = 0
    estimated: int = 0
    """How many of the requests were counted by the hub, for want of the server's figure."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cache_read_tokens: int = 0


class Day(Struct):
    tokens: int = 0
    """Those that count towards the cap."""
    sources: dict[str, TokenCount] = {}


class TokenUsage:
    def __init__(self, sdk: Sdk) -> None:
        self.days: dict[str, Day] = {}
        self._sdk = sdk
        self._in_flight = 0
        self._unsaved: set[str] = set()
        self._saving = asyncio.Lock()
        self._midnight: asyncio.Task[None] | None = None

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Day, _PREFIX)
        self.days = {key.removeprefix(_PREFIX): day for key, day in stored.items()}
        self.review()

    @property
    def cap(self) -> int:
        return self._sdk.settings.get(settings.DAILY_TOKENS)

    @property
    def used(self) -> int:
        return self.days.get(self._today(), Day()).tokens

    @property
    def used_with_free(self) -> int:
        counts = self.days.get(self._today(), Day()).sources.values()
        return sum(count.prompt_tokens + count.completion_tokens for count in counts)

    def check(self, source: Source) -> None:
        if not source.free and 0 < self.cap <= self.used + self._in_flight:
            raise BusyError(self._explain())

    @contextmanager
    def reserve(self, source: Source, tokens: int) -> Iterator[None]:
        """Hold a request's share while it runs, so that many at once cannot all slip under."""
        share = 0 if source.free else tokens
        self._in_flight += share
        try:
            yield
        finally:
            self._in_flight -= share

    def count(self, source: Source, usage: Usage, estimated: bool) -> None:
        """Does not wait, so that a request being cancelled can still be counted."""
        today = self._today()
        day = self.days.setdefault(today, Day())
        day.tokens += 0 if source.free else usage.prompt_tokens + usage.completion_tokens
        tally = day.sources.setdefault(source.name, TokenCount())
        tally.requests += 1
        tally.estimated += estimated
        tally.prompt_tokens += usage.prompt_tokens
        tally.completion_tokens += usage.completion_tokens
        tally.cache_read_tokens += usage.cache_read_tokens
        self._unsaved.add(today)
        self._sdk.spawn(self.save())
        self.review()

    async def save(self) -> None:
        """Not batched with the sensor history: a hub that keeps crashing must still hit the cap."""
        async with self._saving:
            dates, self._unsaved = self._unsaved, set()
            try:
                for date in dates:
                    await self._sdk.storage.set(_PREFIX + date, self.days[date])
                for date in set(sorted(self.days)[:-KEPT_DAYS]) - {self._today(), *self._unsaved}:
                    await self._sdk.storage.delete(_PREFIX + date)
                    del self.days[date]
            except StorageError as error:
                self._unsaved |= dates & set(self.days)
                self._sdk.status.warn("unsaved", f"The count of tokens is not saved: {error}")
            else:
                self._sdk.status.clear("unsaved")

    def review(self) -> None:
        """Keep the notice about the cap true."""
        if self._midnight:
            self._midnight.cancel()
        if 0 < self.cap <= self.used:
            self._sdk.status.warn("cap", self._explain())
            now = self._sdk.clock.local()
            midnight = (now + timedelta(days=1)).replace(hour=0, minute=0, second=0)
            self._midnight = self._sdk.spawn(self._review_at(midnight.timestamp()))
        else:
            self._sdk.status.clear("cap")

    async def _review_at(self, moment: float) -> None:
        await self._sdk.clock.sleep(max(1, moment - self._sdk.clock.time()))
        self.review()

    def _today(self) -> str:
        return self._sdk.clock.local().date().isoformat()

    def _explain(self) -> str:
        return (
            f"Today's cap of {self.cap:,} model tokens is used up. It starts again at midnight,"
            " or an owner can raise it under System, Language models."
        )

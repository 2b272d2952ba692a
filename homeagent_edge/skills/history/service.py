"""The `history` service."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from homeagent_edge.contracts.history import PRESS, Point, Reading, Summary

from . import encoding, meters, statistics
from .archive import FOREVER, Archive, Found
from .encoding import Mark, milliseconds
from .journal import Journal
from .recorder import Recorder
from .statistics import Chart

T = TypeVar("T")
Key = tuple[str, str]
"""A device's id, and the name of one of its readings."""

INLINE_BYTES = 8192
"""More than this is unpacked on a thread, so that commands and reports do not wait."""
BLOCKS_AT_ONCE = 8


class History:
    def __init__(self, journal: Journal, archive: Archive, recorder: Recorder) -> None:
        self._journal, self._archive, self._recorder = journal, archive, recorder
        self._unpacking = asyncio.Semaphore(2)

    async def recorded(self) -> dict[str, list[str]]:
        await self._settled()
        return {device: list(named) for device, named in self._journal.devices.items()}

    async def names(self, device: str) -> list[str]:
        await self._settled()
        return list(self._journal.devices.get(device, ()))

    async def marks(self, key: Key, start: float, end: float) -> Iterator[Mark]:
        """Unpacked as they are taken, so take many on a thread."""
        first, last = milliseconds(start), min(milliseconds(end), await self._settled())
        [found] = await self._fetch([key], first, last)
        return _within(found, key[1], first, last)

    async def points(
        self, device: str, name: str, start: float, end: float, limit: int = 1000
    ) -> list[Point]:
        first, last = milliseconds(start), min(milliseconds(end), await self._settled())
        [found] = await self._fetch([(device, name)], first, last)
        marks = islice(_within(found, name, first, last), limit)
        return await self._work([found], lambda: [statistics.as_point(one, first) for one in marks])

    async def summary(self, device: str, name: str, start: float, end: float) -> Summary | None:
        first, last = milliseconds(start), min(milliseconds(end), await self._settled())
        [found] = await self._fetch([(device, name)], first, last)
        marks = _within(found, name, first, last)
        if name == PRESS and self._journal.find(device, name) and first <= last:
            return Summary((last - first) / 1000, await self._work([found], lambda: _count(marks)))
        return await self._work([found], lambda: statistics.summarise(marks, first, last))

    async def used(self, device: str, name: str, start: float, end: float) -> float:
        return sum((await self.use((device, name), (start, end), of_power=False))[0])

    async def use(
        self, key: Key, times: Sequence[float], *, of_power: bool
    ) -> tuple[list[float], float]:
        """The kWh from each time to the next, and for how many seconds the reading is known."""
        edges, now = list(map(milliseconds, times)), await self._settled()
        first, last = edges[0], min(edges[-1], now)
        earlier = first if of_power else max(first - meters.LOOK_BACK, 0)
        found = await self._fetch([key, (key[0], "on")] if of_power else [key], earlier, last)

        def work() -> tuple[list[float], float]:
            marks = [_within(one, key[1], earlier, last) for one in found]
            uses = meters.drawn(marks[0], marks[1], last) if of_power else None
            sums = meters.between(uses or meters.rises(marks[0], first), edges)
            return sums, statistics.known(_within(found[0], key[1], first, last), first, last)

        return await self._work(found, work)

    async def charts(
        self, keys: Sequence[Key], start: float, end: float, steps: int
    ) -> list[Chart]:
        first, last, now = milliseconds(start), milliseconds(end), await self._settled()
        found = await self._fetch(keys, first, last)

        def draw(key: Key, one: Found) -> Chart:
            marks = _within(one, key[1], first, min(last, now))
            if key[1] == PRESS:
                return statistics.count_chart(marks, first, last, steps)
            return statistics.chart(marks, first, last, steps, now)

        return await self._work(found, lambda: list(map(draw, keys, found)))

    async def last_change(self, device: str, name: str, to: Reading = None) -> Point | None:
        now = await self._settled()
        if (series := self._journal.find(device, name)) is None:
            return None
        point = await self._last_change(series.id, iter, to, now)
        if point is None and (old := self._journal.old.get((device, name))):
            return await self._last_change(old.id, old.converted, to, now)
        return point

    async def _last_change(
        self, series: int, read: Callable[[Iterator[Mark]], Iterator[Mark]], to: Reading, now: int
    ) -> Point | None:
        def latest(found: Found) -> Point | None:
            match = None
            for mark in read(found.marks()):
                if mark[2] and mark[0] <= now and (to is None or mark[1] == to):
                    match = mark
            return statistics.as_point(match) if match else None

        found, before = Found([], self._journal.recent(series)), FOREVER
        while not (point := await self._work([found], partial(latest, found))):
            if not (blocks := await self._archive.earlier(series, before, BLOCKS_AT_ONCE)):
                break
            found, before = Found(blocks, []), blocks[0].last
        return point

    async def value_at(self, device: str, name: str, moment: float) -> Reading:
        points = await self.points(device, name, moment, moment)
        return points[-1].value if points else None

    async def add_past(self, device: str, series: Mapping[str, Sequence[Point]]) -> None:
        blocks = {}
        for name, points in series.items():
            target = self._journal.find(device, name) or self._journal.create(device, name)
            marks = ((milliseconds(one.time), one.value, one.changed) for one in points)
            if target and (block := encoding.to_block(marks)):
                blocks[target.id] = block
        self._journal.save(self._recorder.now())
        await self._archive.add(blocks)

    async def _settled(self) -> int:
        """The time, once the reports that have been made so far are in."""
        await asyncio.sleep(0)
        return self._recorder.now()

    async def _fetch(self, keys: Sequence[Key], first: int, last: int) -> list[Found]:
        ids = [series.id if (series := self._journal.find(*key)) else 0 for key in keys]
        found = await self._archive.covering(ids, first, last)
        for index, key in enumerate(keys):
            if old := self._journal.old.get(key):
                [older] = await self._archive.covering([old.id], first, last)
                found[index] = found[index]._replace(older=(old, older))
        return found

    async def _work(self, found: Sequence[Found], job: Callable[[], T]) -> T:
        if sum(one.size() for one in found) <= INLINE_BYTES:
            return job()
        async with self._unpacking:
            return await asyncio.to_thread(job)


def _within(found: Found, name: str, first: int, last: int) -> Iterator[Mark]:
    if first <= last:
        marks = encoding.between(found.marks(), first, last)
        yield from (mark for mark in marks if mark[0] >= first) if name == PRESS else marks


def _count(marks: Iterator[Mark]) -> int:
    return sum(1 for _ in marks)

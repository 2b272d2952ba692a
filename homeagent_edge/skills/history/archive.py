"""Stores readings in blocks, finds them, and rolls old ones up."""

import asyncio
import heapq
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from homeagent_edge.contracts.kernel import Store

from . import batches, encoding, statistics
from .batches import Batch
from .encoding import DAY, Block, Mark
from .journal import Journal, Sheet
from .old_units import OldSeries

if TYPE_CHECKING:
    from apsw import Connection

ROLL_DAYS = 7
"""So many days are rolled up at once, into one batch."""
STEP_SERIES, STEP_BYTES = 500, 1024 * 1024
"""Keep each transaction short, since every other write waits for it."""
FOREVER = 2**62

_Old = dict[int, list[Block]]
"""By series."""


class Found(NamedTuple):
    """A series' readings, still packed."""

    blocks: list[Block]
    recent: list[bytes]
    older: "tuple[OldSeries, Found] | None" = None
    """The same reading, from when it had another unit."""

    def size(self) -> int:
        own = sum(4 * len(block.track) for block in self.blocks) + sum(map(len, self.recent))
        return own + (self.older[1].size() if self.older else 0)

    def marks(self) -> Iterator[Mark]:
        own = encoding.in_order([*self.blocks, *map(encoding.loose_block, self.recent)])
        if not self.older:
            return own
        series, found = self.older
        return heapq.merge(series.converted(found.marks()), own, key=lambda mark: mark[0])


class Archive:
    def __init__(self, store: Store, journal: Journal) -> None:
        self._store, self._journal = store, journal
        self._cutting = asyncio.Lock()
        """A reader must find a sheet's readings either in memory or in blocks, never in both."""

    async def covering(self, wanted: Sequence[int], start: int, end: int) -> list[Found]:
        """For each series, what covers the range, with what came just before it."""
        async with self._cutting:
            found = await self._store.read(lambda db: batches.around(db, wanted, start, end, 1))
            return list(map(Found, found, map(self._journal.recent, wanted)))

    async def earlier(self, series: int, before: int, most: int) -> list[Block]:
        """The latest blocks that end before a time, oldest first."""
        [found] = await self._store.read(
            lambda db: batches.around(db, [series], before, before, most)
        )
        return [block for block in found if block.last < before]

    async def add(self, blocks: Mapping[int, Block]) -> None:
        await self._store.write(lambda db: batches.add(db, blocks))

    async def cut(self) -> None:
        """Turn each finished sheet into blocks, and drop its rows from the journal."""
        while len(self._journal.sheets) > 1:
            sheet = self._journal.sheets[0]
            blocks = await asyncio.to_thread(_cut, sheet)
            async with self._cutting:
                await self._store.write(partial(_replace_sheet, sheet, blocks))
                self._journal.sheets.remove(sheet)

    async def roll_up(self, before: int) -> None:
        """Each step moves some series whole, so what a power cut interrupts is just done later."""
        due = await self._store.read(
            lambda db: batches.listed(db, "NOT rolled AND last < ?", before)
        )
        if not due or due[0].last >= before - ROLL_DAYS * DAY:
            return
        done, target = 0, 0
        while due := [batch for batch in due if batch.last_series > done]:
            old = await self._store.read(partial(_next_series, due, done))
            new, done = await asyncio.to_thread(_rolled, old), max(old)
            target = await self._store.write(partial(_move, due, done, target, new))

    async def expire(self, now: int, keep_days: int) -> None:
        """The newest block of a series stays, since what it ends with may still hold."""

        def drop_oldest(db: "Connection") -> bool:
            db.execute("INSERT OR IGNORE INTO history_days VALUES (?)", (now // DAY,))
            days = "SELECT day FROM history_days ORDER BY day DESC LIMIT 1 OFFSET ?"
            for (day,) in db.execute(days, (keep_days + 1,)).fetchall():
                before = min(cast(int, day) * DAY, now - keep_days * DAY)
                old = batches.listed(db, "last < ?", before)
                if len(old) > 1:
                    batches.drop(db, old[0], heir=old[-1])
                return len(old) > 2
            return False

        while await self._store.write(drop_oldest):
            pass


def _cut(sheet: Sheet) -> dict[int, Block]:
    return {series: encoding.as_block(bytes(one)) for series, one in sheet.tracks.items() if one}


def _replace_sheet(sheet: Sheet, blocks: Mapping[int, Block], db: "Connection") -> None:
    db.execute("DELETE FROM history_journal WHERE sheet <= ?", (sheet.number,))
    batches.add(db, blocks)


def _next_series(due: Sequence[Batch], after: int, db: "Connection") -> _Old:
    old: _Old = {}
    size, last = 0, min(after + STEP_SERIES, max(batch.last_series for batch in due))
    for series in range(after + 1, last + 1):
        old[series] = [block for _, block in batches.blocks_of(db, due, [series], FOREVER)]
        if (size := size + sum(len(block.track) for block in old[series])) > STEP_BYTES:
            break
    return old


def _rolled(old: _Old) -> dict[int, Block]:
    return {
        series: block
        for series, blocks in old.items()
        if (block := encoding.to_block(statistics.roll_up(encoding.in_order(blocks))))
    }


def _move(
    due: Sequence[Batch], up_to: int, target: int, new: Mapping[int, Block], db: "Connection"
) -> int:
    """Return the rolled batch, which the first step begins."""
    if not target:
        first, last = min(batch.first for batch in due), due[-1].last
        last_series = max(batch.last_series for batch in due)
        target = batches.begin(db, first, last, last_series, rolled=True)
    for batch in due:
        batches.empty(db, batch, up_to)
    batches.fill(db, target, new)
    return target

"""The SQL for blocks, which lie in batches. These run on the store's thread."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from homeagent_edge.contracts.kernel import Store

from .encoding import Block

if TYPE_CHECKING:
    from apsw import Connection

SPAN = 2**32
"""Of the ids of one batch's blocks."""

_SOME = """
SELECT id % 4294967296, first, last, track FROM history_blocks
WHERE id IN (SELECT value FROM json_each(?)) AND first <= ? ORDER BY id"""
_CARRY = """
UPDATE OR REPLACE history_blocks AS old SET id = id + ?3 WHERE id BETWEEN ?1 AND ?2 AND NOT EXISTS
    (SELECT 1 FROM history_blocks WHERE id = old.id + ?3 AND last >= old.last)"""
_UNLISTED = """
SELECT 1 WHERE (SELECT max(id) >> 32 FROM history_blocks) >
    (SELECT coalesce(max(id), 0) FROM history_batches)"""
_RELIST = """
INSERT OR IGNORE INTO history_batches
SELECT id >> 32, min(first), max(last), max(id % 4294967296), 0
FROM history_blocks GROUP BY id >> 32"""

_last = attrgetter("last")


class Batch(NamedTuple):
    id: int
    first: int
    last: int
    last_series: int
    rolled: bool


async def last_series(store: Store) -> int:
    """The highest that has a block. Batches that a damaged file lost are listed again first."""
    if await store.query(_UNLISTED):
        await store.execute(_RELIST)
    [(highest,)] = await store.query("SELECT max(last_series) FROM history_batches")
    return highest or 0


def listed(db: "Connection", where: str, *values: int) -> list[Batch]:
    """Oldest first."""
    rows = db.execute(f"SELECT * FROM history_batches WHERE {where} ORDER BY last, id", values)
    return [Batch(*row) for row in rows]


def begin(db: "Connection", first: int, last: int, last_series: int, *, rolled: bool) -> int:
    sql = "INSERT INTO history_batches VALUES (NULL, ?, ?, ?, ?)"
    db.execute(sql, (first, last, last_series, rolled))
    return db.last_insert_rowid()


def fill(db: "Connection", batch: int, blocks: Mapping[int, Block]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO history_blocks VALUES (?, ?, ?, ?)",
        [(batch * SPAN + series, *blocks[series][:3]) for series in sorted(blocks)],
    )


def add(db: "Connection", blocks: Mapping[int, Block], *, rolled: bool = False) -> None:
    if blocks:
        first = min(block.first for block in blocks.values())
        last = max(block.last for block in blocks.values())
        fill(db, begin(db, first, last, max(blocks), rolled=rolled), blocks)


def blocks_of(
    db: "Connection", batches: Iterable[Batch], wanted: Iterable[int], end: int
) -> list[tuple[int, Block]]:
    """With their series. Those that begin after `end` are left out."""
    ids = [batch.id * SPAN + series for batch in batches for series in wanted]
    return [(row[0], Block(*row[1:])) for row in db.execute(_SOME, (str(ids), end))]


def around(
    db: "Connection", wanted: Sequence[int], start: int, end: int, earlier: int
) -> list[list[Block]]:
    """For each series, the blocks that touch a range and so many before it."""
    inside: dict[int, list[Block]] = {series: [] for series in wanted}
    before: dict[int, list[Block]] = {series: [] for series in wanted}

    def has_enough(series: int, batch: Batch) -> bool:
        return len(before[series]) >= earlier and before[series][earlier - 1].last > batch.last

    def take(batches: Iterable[Batch], lacking: Iterable[int]) -> None:
        for series, block in reversed(blocks_of(db, batches, lacking, end)):
            if block.last >= start:
                inside[series].append(block)
            else:
                before[series] = _latest([*before[series], block], earlier)

    take(listed(db, "first <= ? AND last >= ?", end, start), inside)
    for batch in reversed(listed(db, "first <= ? AND last < ?", end, start)):
        if not (lacking := [series for series in before if not has_enough(series, batch)]):
            break
        take([batch], lacking)
    return [(inside[series] + before[series])[::-1] for series in wanted]


def empty(db: "Connection", batch: Batch, up_to: int = SPAN - 1) -> None:
    """Delete its blocks up to a series, and itself with the last of them."""
    base = batch.id * SPAN
    db.execute("DELETE FROM history_blocks WHERE id BETWEEN ? AND ?", (base, base + up_to))
    if up_to >= batch.last_series:
        db.execute("DELETE FROM history_batches WHERE id = ?", (batch.id,))


def drop(db: "Connection", batch: Batch, heir: Batch) -> None:
    """Delete a batch. Blocks that `heir` has nothing newer for move there."""
    base = batch.id * SPAN
    db.execute(_CARRY, (base, base + SPAN - 1, (heir.id - batch.id) * SPAN))
    db.execute(
        "UPDATE history_batches SET first = min(first, ?), last_series = max(last_series, ?)"
        " WHERE id = ?",
        (batch.first, batch.last_series, heir.id),
    )
    empty(db, batch)


def _latest(blocks: list[Block], count: int) -> list[Block]:
    """Newest first. Blocks that end together stay together."""
    blocks.sort(key=_last, reverse=True)
    limit = blocks[:count][-1].last
    return [block for block in blocks if block.last >= limit]

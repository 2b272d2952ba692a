"""The binary encoding of one series' readings.

A track is the inside of a JSON array, `step,value,step,value,`, so pieces join end to end.
A step is twice the milliseconds since the reading before (at first, since 1970), plus one if
the change was seen to happen. A value is a reading, null for a gap, or a `Rolled` as an array.
"""

import logging
import zlib
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.history import Reading

HOUR = 3_600_000
DAY = 24 * HOUR


class Rolled(Struct, frozen=True, array_like=True):
    """Stands for a run of numbers. The offsets are whole seconds from the start of the run."""

    mean: float
    minimum: float
    maximum: float
    changes: int
    minimum_offset: int
    maximum_offset: int


Stored = Reading | Rolled
Mark = tuple[int, Stored, int]
"""Milliseconds, the value from then on, and 1 if the change was seen to happen."""

_LOG = logging.getLogger("homeagent.history")
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[Stored]).decode
_time = itemgetter(0)


class Block(NamedTuple):
    first: int
    last: int
    track: bytes
    compressed: bool = True


def milliseconds(seconds: float) -> int:
    """Rounds down, yet gives back what a point's time was made from."""
    return int(seconds * 1000 + 0.001)


def piece(step: int, value: Stored, changed: int) -> bytes:
    return b"%d,%b," % (2 * step + changed, _encode(value))


def _columns(track: bytes) -> tuple[list[Any], list[Stored]]:
    flat = _decode(b"[%b]" % track[:-1])
    return flat[::2], flat[1::2]


def _times(steps: list[int]) -> list[int]:
    return list(accumulate([step >> 1 for step in steps]))


def ending(track: bytes) -> tuple[int, Stored]:
    """The time and value of what was written last."""
    steps, values = _columns(track)
    return _times(steps)[-1], values[-1]


def loose_block(track: bytes) -> Block:
    times = _times(_columns(track)[0])
    return Block(min(times), max(times), track, compressed=False)


def as_block(track: bytes) -> Block:
    return loose_block(track)._replace(track=zlib.compress(track), compressed=True)


def to_block(marks: Iterable[Mark]) -> Block | None:
    track, before = bytearray(), 0
    for time, value, changed in marks:
        track += piece(time - before, value, changed)
        before = time
    return as_block(bytes(track)) if track else None


def unpack(block: Block) -> list[Mark]:
    try:
        steps, values = _columns(zlib.decompress(block.track) if block.compressed else block.track)
    except (zlib.error, msgspec.DecodeError) as error:
        _LOG.warning("some history is damaged and counts as a gap: %s", error)
        return [(block.first, None, 0)]
    return list(zip(_times(steps), values, [step & 1 for step in steps], strict=True))


def in_order(blocks: Iterable[Block]) -> Iterator[Mark]:
    """Unpacks one block at a time, or several where a clock that was set back made them overlap."""
    held: list[Mark] = []
    for block in sorted(blocks, key=itemgetter(0, 1)):
        if held and held[-1][0] <= block.first:
            yield from held
            held = []
        held = sorted(held + unpack(block), key=_time)
    yield from held


def between(marks: Iterable[Mark], start: int, end: int) -> Iterator[Mark]:
    """What held at `start`, under its own time, then all up to and including `end`."""
    before: Mark | None = None
    value: Stored = None
    for mark in marks:
        if mark[0] > end:
            break
        if mark[0] < start:
            before = mark
            continue
        if before and before[1] is not None and mark[0] > start:
            value = before[1]
            yield before
        before = None
        if mark[2] or mark[1] != value:
            value = mark[1]
            yield mark
    if before and before[1] is not None:
        yield before

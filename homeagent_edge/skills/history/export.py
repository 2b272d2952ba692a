"""History as CSV that a spreadsheet opens as data, and never runs."""

import asyncio
import csv
import io
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import islice

from homeagent_edge.sdk import Clock

from .encoding import Mark, milliseconds
from .queries import Subject
from .service import History
from .statistics import as_point

HEADER = ("time", "device", "property", "value", "unit", "minimum", "maximum", "changed")
ROWS_AT_ONCE = 2000
# Where commas are decimal points, spreadsheets start a new cell at a semicolon.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return _FORMULA.sub("'", value.replace("\0", "")) if isinstance(value, str) else value


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")


async def as_csv(
    history: History, clock: Clock, wanted: Sequence[tuple[Subject, str]], start: float, end: float
) -> AsyncIterator[bytes]:
    def row(subject: Subject, name: str, mark: Mark) -> tuple[object, ...]:
        point = as_point(mark, milliseconds(start))
        time = clock.local(point.time).isoformat(timespec="milliseconds")
        extremes = point.minimum, point.maximum
        return time, subject.name, name, point.value, subject.unit(name), *extremes, point.changed

    yield "\ufeff".encode() + _lines([HEADER])  # without the mark, Excel misreads °C
    for subject, name in wanted:
        marks = await history.marks((subject.id, name), start, end)
        rows = (row(subject, name, mark) for mark in marks)
        while lines := await asyncio.to_thread(_lines, islice(rows, ROWS_AT_ONCE)):
            yield lines

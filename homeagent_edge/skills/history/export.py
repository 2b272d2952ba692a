"""History as CSV that a spreadsheet opens as data, and never runs."""

import asyncio
import csv
import io
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import islice

from homeagent_edge.contracts.kernel import SETTINGS
from homeagent_edge.contracts.units import in_fahrenheit, to_fahrenheit
from homeagent_edge.sdk import Sdk
from homeagent_edge.text.units import is_temperature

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
    history: History, sdk: Sdk, wanted: Sequence[tuple[Subject, str]], start: float, end: float
) -> AsyncIterator[bytes]:
    clock, fahrenheit = sdk.clock, in_fahrenheit(sdk.services.get(SETTINGS))

    def row(subject: Subject, name: str, mark: Mark) -> tuple[object, ...]:
        point = as_point(mark, milliseconds(start))
        time = clock.local(point.time).isoformat(timespec="milliseconds")
        values, unit = [point.value, point.minimum, point.maximum], subject.unit(name)
        if fahrenheit and is_temperature(name, unit):
            values = [to_fahrenheit(one) if isinstance(one, int | float) else one for one in values]
            unit = "°F"
        return time, subject.name, name, values[0], unit, *values[1:], point.changed

    yield "\ufeff".encode() + _lines([HEADER])  # without the mark, Excel misreads °C
    for subject, name in wanted:
        marks = await history.marks((subject.id, name), start, end)
        rows = (row(subject, name, mark) for mark in marks)
        while lines := await asyncio.to_thread(_lines, islice(rows, ROWS_AT_ONCE)):
            yield lines

"""Readings that were recorded in a unit which the hub no longer uses."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec import structs

from homeagent_edge.text import units

from .encoding import Mark, Rolled


class OldSeries(NamedTuple):
    id: int
    name: str
    unit: str

    def converted(self, marks: Iterable[Mark]) -> Iterator[Mark]:
        source = units.unit_of(self.unit)
        target = source and units.unit_of(units.ONLY_UNITS[source.quantity])
        assert source and target
        difference = units.is_difference(self.name)
        convert = partial(units.convert, source=source, target=target, difference=difference)
        for time, value, changed in marks:
            if isinstance(value, Rolled):
                mean, low, high = map(convert, (value.mean, value.minimum, value.maximum))
                yield time, structs.replace(value, mean=mean, minimum=low, maximum=high), changed
            else:
                yield time, convert(value) if isinstance(value, int | float) else value, changed

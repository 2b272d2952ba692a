"""The slots of an added intent. Their values are plain JSON, since they go to a plugin."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from .numbers import parse_number
from .said import Said, written
from .slots import SLOT_TYPES, SlotType
from .times.durations import parse_duration
from .times.timing import Timing
from .turn import Turn
from .vocabulary import Words
from .words import stem

Found = Iterable[tuple[object, int]]
_UNITS = {
    "oz": "ounce", "lb": "pound", "g": "gram", "kg": "kilogram", "kilo": "kilogram",
    "ml": "millilitre", "milliliter": "millilitre", "l": "litre", "liter": "litre",
    "cm": "centimetre", "centimeter": "centimetre", "tsp": "teaspoon", "tbsp": "tablespoon",
    "min": "minute", "hr": "hour", "sec": "second", "%": "percent", "&": "and",
}  # fmt: skip


class Kind(Struct, frozen=True):
    read: SlotType
    plain: Callable[[Words, int], Found] | None = None
    """Finds a value in an example, where there is no home to go by."""
    sample: str = ""


def _unit(words: Words, start: int) -> tuple[object, int]:
    """What is the same in "12" and "twelve", or in "oz" and "ounces"."""
    word = stem(words[start])
    return parse_number(words, start) or (_UNITS.get(word, word), start + 1)


def _listed(values: Sequence[str | int | float]) -> Kind:
    by_units: dict[tuple[object, ...], object] = {}
    for value in values:
        words, units, start = written(str(value)).trimmed().words, [], 0
        while start < len(words):
            unit, start = _unit(words, start)
            units.append(unit)
        by_units.setdefault(tuple(units), value)
    longest = max(map(len, by_units))

    def find(words: Words, start: int) -> Found:
        units: tuple[object, ...] = ()
        found = []
        while start < len(words) and len(units) < longest:
            unit, start = _unit(words, start)
            if (units := (*units, unit)) in by_units:
                found.append((by_units[units], start))
        return found[::-1]

    return Kind(lambda said, start, _: find(said.words, start), find, str(values[0]))


def _counted(parse: Callable[[Words, int], tuple[float, int] | None], sample: str) -> Kind:
    def find(words: Words, start: int) -> Found:
        if not (found := parse(words, start)):
            return []
        return [(int(found[0]) if found[0] % 1 == 0 else found[0], found[1])]

    return Kind(lambda said, start, _: find(said.words, start), find, sample)


def _converted(kind: str, convert: Callable[[Any, Turn], object], sample: str = "") -> Kind:
    def read(said: Said, start: int, turn: Turn) -> Iterator[tuple[object, int]]:
        for found, end in SLOT_TYPES[kind](said, start, turn):
            if (value := convert(found, turn)) is not None:
                yield value, end

    return Kind(read, sample=sample)


def _date(timing: Timing, turn: Turn) -> str | None:
    if timing.at or timing.repeats or len(timing.days) > 1:
        return None
    today = turn.sdk.clock.local().date()
    day = timing.date_from(today) or (today if timing.part and timing.only("part") else None)
    return day.isoformat() if day else None


def _time(said: Said, start: int, turn: Turn) -> Iterator[tuple[object, int]]:
    """A time that could be morning or evening is the next of the two."""
    now = turn.sdk.clock.local()
    found: Iterable[tuple[Any, int]] = SLOT_TYPES["time"](said, start, turn)
    for time, end in found:
        if not time.sun:
            either = [time.minutes] if time.sure else [time.minutes, (time.minutes + 720) % 1440]
            minutes = min(either, key=lambda one: (one - now.hour * 60 - now.minute) % 1440)
            yield f"{minutes // 60:02}:{minutes % 60:02}", end


_KINDS = {
    "number": _counted(parse_number, "2"),
    "duration": _counted(parse_duration, "10 minutes"),
    "time": Kind(_time, sample="7 pm"),
    "date": _converted("timing", _date, "tomorrow"),
    "device": _converted("device", lambda device, _: device.id),
    "area": _converted(
        "area", lambda place, _: min(place.areas) if len(place.areas) == 1 else None
    ),
}


def slot_types(slots: Mapping[str, str | Sequence[str | int | float]]) -> dict[str, Kind]:
    """By the slot's name. Free text has none."""
    return {
        name: _KINDS[kind] if isinstance(kind, str) else _listed(kind)
        for name, kind in slots.items()
        if kind != "text"
    }

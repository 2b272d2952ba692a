"""The time zones of cities, countries, states and named zones."""

import functools
import re
import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Struct

from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.said import Said
from homeagent_edge.language.spelling import edits
from homeagent_edge.language.words import split
from homeagent_edge.text.numbers import VALUES
from homeagent_edge.text.times import zone_table

_MAX_WORDS = 5
_OFFSET = re.compile(r"(?:utc|gmt) ?([-+]|plus|minus) ?(1[0-4]|0?[0-9])(?::([0-5][0-9]))?")
_WITH_THE = ("United ", "UK", "US", "UAE", "Netherlands", "Philippines", "East Coast", "West Coast")


class Place(Struct, frozen=True):
    name: str
    """Empty for where the hub is."""
    zones: tuple[str | tzinfo | None, ...]

    def times(self, moment: float) -> list[datetime]:
        """What its clocks show, once for each offset."""
        found: dict[object, datetime] = {}
        for key in self.zones:
            try:
                zone = ZoneInfo(key) if isinstance(key, str) else key
            except ZoneInfoNotFoundError:
                raise CannotError(f"This system's zone database lacks {key}.") from None
            then = datetime.fromtimestamp(moment, zone).astimezone(zone)
            found.setdefault(then.utcoffset(), then)
        return list(found.values())


def city(zone: object) -> str:
    return str(zone).rpartition("/")[2].replace("_", " ")


def _rows(table: str) -> list[list[str]]:
    return [line.split("\t") for line in zone_table(table).splitlines() if line[:1].isalpha()]


@functools.cache
def _places() -> dict[str, Place]:
    zones = _rows("zone.tab")
    named = {city(row[2]): [row[2]] for row in zones}
    for code, country in _rows("iso3166.tab"):
        name = country.partition(" (")[0].replace("&", "and")
        named.setdefault(name, []).extend(row[2] for row in zones if row[0] == code)
    own: dict[str, list[str]] = {}
    table = tomllib.loads(Path(__file__).with_name("places.toml").read_text("utf-8"))
    for keys, names in table.items():
        for name in names.split(","):
            own.setdefault(name.strip(), []).extend(keys.split())
    return {
        " ".join(split(name)): Place(
            "the " * names.startswith(_WITH_THE) + names.partition("/")[0], tuple(keys)
        )
        for names, keys in (named | own).items()
        if keys
        for name in names.split("/")
    }


def _named(said: Said, start: int) -> Iterator[tuple[Place, int]]:
    for end in range(min(start + _MAX_WORDS, len(said)), start, -1):
        if place := _places().get(" ".join(said.words[start:end]).replace(" . ", " ")):
            yield place, end


def places_at(said: Said, start: int) -> Iterator[tuple[Place, int]]:
    """Each place that starts here, with its end."""
    if said.words[start] in ("utc", "gmt"):
        for end in range(start + 2, min(start + 3, len(said)) + 1):
            text = said[start:end].text.lower()
            text = " ".join(str(VALUES.get(word, word)) for word in text.split())
            if found := _OFFSET.fullmatch(text):
                offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
                zone = timezone(-offset if found[1] in ("-", "minus") else offset)
                yield Place(str(zone), (zone,)), end
    if said.words[start] == "us" and said.words[start - 1] not in ("the", "in"):
        return  # "tell us"
    for place, end in _named(said, start):
        yield place, end
        for region, after in _named(said, end + (said.words[end : end + 1] == (",",))):
            # Paris, Texas is not the Paris that we know.
            yield place if set(place.zones) <= set(region.zones) else region, after


def nearest(said: Said) -> Place | None:
    """The region after an unknown town, or else the one place that is a typo away."""
    for start in range(1, len(said)):
        for place, end in _named(said, start):
            if end == len(said) and said.words[start - 1] not in ("new", "and", "or"):
                return place
    text = " ".join(said.words)
    near = edits(text) & _places().keys() if 5 <= len(text) <= 20 else set()
    return _places()[near.pop()] if len(near) == 1 else None

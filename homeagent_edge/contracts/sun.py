"""Where the hub is, and when the sun rises and sets there."""

import re
from datetime import date, tzinfo
from functools import lru_cache

from homeagent_edge.support.errors import InvalidError
from homeagent_edge.text.times import zone_name, zone_table

from .settings import Setting

Place = tuple[float, float]


_ANGLE = r"([-+]?\d{1,3}(?:\.\d+)?)(?: ?°(?: ?(\d\d?(?:\.\d+)?) ?'(?: ?(\d\d?(?:\.\d+)?) ?\")?)?)?"
_MARKS = str.maketrans("\u2212\u00ba\u2032\u2019\u2033\u201d", "-°''\"\"")


def parse_place(text: str) -> Place | None:
    """As maps give it: signed, or with N, S, E and W, in degrees or with minutes and seconds."""
    if not (text := " ".join(text.translate(_MARKS).upper().split()).strip("()")):
        return None
    match = re.fullmatch(f"{_ANGLE} ?([NS])?(?: ?[,;] ?| ){_ANGLE} ?([EW])?", text)
    place = match and (_angle(*match.groups("")[:4]), _angle(*match.groups("")[4:]))
    if not place or abs(place[0]) > 90 or abs(place[1]) > 180:
        raise InvalidError("a location is a latitude and a longitude in degrees, as in 51.5, -0.12")
    return place


def _angle(degrees: str, minutes: str, seconds: str, side: str) -> float:
    size = abs(float(degrees)) + float(minutes or 0) / 60
    size += float(seconds or 0) / 3600
    return -size if degrees.startswith("-") or side in ("S", "W") else size


# A setting of the rules plugin.
LOCATION = Setting(
    "location",
    "",
    "Location",
    description="Latitude and longitude, as in 51.5, -0.12, for sunrise and sunset. Blank goes by"
    " the time zone's city. It never leaves the hub.",
    check=parse_place,
)


@lru_cache(maxsize=4)
def city_of(zone: tzinfo | None) -> Place | None:
    """The system's table of time zones says where each one's city lies."""

    def degrees(text: str, width: int) -> float:
        return (int(text[1:width]) + int(text[width : width + 2]) / 60) * int(f"{text[0]}1")

    row = rf"^\w\w\t([-+]\d+)([-+]\d+)\t{re.escape(zone_name(zone))}(?:\t|$)"
    match = re.search(row, zone_table("zone.tab"), re.MULTILINE)
    return (degrees(match[1], 3), degrees(match[2], 4)) if match else None


@lru_cache(maxsize=64)
def sun_event(at: str, day: date, place: Place, zone: tzinfo) -> float | None:
    """`at` is `sunrise` or `sunset`. None if the sun does not do it that day."""
    from astral import Observer, sun  # most homes never need it

    event = sun.sunrise if at == "sunrise" else sun.sunset
    try:
        return event(Observer(*place), day, zone).timestamp()
    except ValueError:
        return None

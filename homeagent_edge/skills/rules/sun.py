"""Computes sunrise and sunset at the hub's location."""

import re
from datetime import UTC, date, time, tzinfo
from functools import lru_cache
from pathlib import Path
from zoneinfo import TZPATH

from homeagent_edge.sdk import InvalidError, Sdk, Setting
from homeagent_edge.text.times import moment_on, time_of_day

SUN = ("sunrise", "sunset")
Place = tuple[float, float]


def _place(text: str) -> Place | None:
    if not text.strip():
        return None
    number = r"\s*([-+]?[0-9]{1,3}(?:\.[0-9]+)?)\s*"
    match = re.fullmatch(f"{number}[, ]{number}", text)
    if not match or abs(float(match[1])) > 90 or abs(float(match[2])) > 180:
        raise InvalidError("a location is a latitude and a longitude in degrees, as in 51.5, -0.12")
    return float(match[1]), float(match[2])


LOCATION = Setting(
    "location",
    "",
    "Location",
    description="Latitude and longitude, as in 51.5, -0.12, for sunrise and sunset. Blank goes by"
    " the time zone's city. It never leaves the hub.",
    check=_place,
)


@lru_cache(maxsize=4)
def _city(zone: str) -> Place | None:
    """The system's table of time zones says where each one's city lies."""

    def degrees(text: str, width: int) -> float:
        return (int(text[1:width]) + int(text[width : width + 2]) / 60) * int(f"{text[0]}1")

    zone = zone or str(Path("/etc/localtime").resolve()).rpartition("zoneinfo/")[2]
    for table in (Path(folder, "zone.tab") for folder in TZPATH):
        row = rf"^\w\w\t([-+]\d+)([-+]\d+)\t{re.escape(zone)}(?:\t|$)"
        if table.is_file() and (match := re.search(row, table.read_text("utf-8"), re.MULTILINE)):
            return degrees(match[1], 3), degrees(match[2], 4)
    return None


class Sun:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._clock = sdk, sdk.clock
        self._event = lru_cache(maxsize=64)(self._work_out)
        sdk.settings.define(LOCATION)

    @property
    def exact(self) -> bool:
        return bool(self._sdk.settings.get(LOCATION).strip())

    @property
    def place(self) -> Place | None:
        return _place(self._sdk.settings.get(LOCATION)) or _city(str(self._clock.zone or ""))

    def moment(self, at: str, day: date) -> float | None:
        """`at` is a time of day, `sunrise` or `sunset`. None if the sun does not do it that day."""
        if at not in SUN:
            return moment_on(self._clock, day, time_of_day(at))
        place = self.place
        return self._event(at, day, place, self._clock.zone) if place else None

    def edge(self, at: str, day: date) -> float | None:
        """As `moment`, but a polar day is light from end to end, and a polar night dark."""
        if (moment := self.moment(at, day)) is not None or not (place := self.place):
            return moment
        from astral import Observer, sun

        noon = sun.noon(Observer(*place), day, self._clock.local().tzinfo or UTC)
        if sun.elevation(Observer(*place), noon) < 0:
            return noon.timestamp()
        return moment_on(self._clock, day, time.min if at == "sunrise" else time.max)

    def _work_out(self, at: str, day: date, place: Place, zone: tzinfo | None) -> float | None:
        from astral import Observer, sun  # most homes have no such rule

        event = sun.sunrise if at == "sunrise" else sun.sunset
        try:
            return event(
                Observer(*place), day, zone or self._clock.local().tzinfo or UTC
            ).timestamp()
        except ValueError:
            return None

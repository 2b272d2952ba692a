"""Computes sunrise and sunset at the hub's location."""

from datetime import UTC, date, time

from homeagent_edge.contracts.sun import LOCATION, Place, city_of, parse_place, sun_event
from homeagent_edge.sdk import Sdk
from homeagent_edge.text.times import moment_on, time_of_day

SUN = ("sunrise", "sunset")


class Sun:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._clock = sdk, sdk.clock
        sdk.settings.define(LOCATION)

    @property
    def exact(self) -> bool:
        return bool(self._sdk.settings.get(LOCATION).strip())

    @property
    def place(self) -> Place | None:
        return parse_place(self._sdk.settings.get(LOCATION)) or city_of(self._clock.zone)

    def moment(self, at: str, day: date) -> float | None:
        """`at` is a time of day, `sunrise` or `sunset`. None if the sun does not do it that day."""
        if at not in SUN:
            return moment_on(self._clock, day, time_of_day(at))
        place, zone = self.place, self._clock.local().tzinfo or UTC
        return sun_event(at, day, place, zone) if place else None

    def edge(self, at: str, day: date) -> float | None:
        """As `moment`, but a polar day is light from end to end, and a polar night dark."""
        if (moment := self.moment(at, day)) is not None or not (place := self.place):
            return moment
        from astral import Observer, sun

        noon = sun.noon(Observer(*place), day, self._clock.local().tzinfo or UTC)
        if sun.elevation(Observer(*place), noon) < 0:
            return noon.timestamp()
        return moment_on(self._clock, day, time.min if at == "sunrise" else time.max)

"""Evaluates a rule's conditions and its tests of readings."""

from datetime import UTC, timedelta
from typing import get_args

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.rules import Condition, Day, Reading, Trigger
from homeagent_edge.contracts.scheduler import WallClock
from homeagent_edge.sdk import Clock, Property, Value
from homeagent_edge.text.times import time_of_day

from .sun import SUN, Sun

DAYS: tuple[Day, ...] = get_args(Day)
REACH = "available"
"""No device reports this property: the hub knows it."""
ALARMS = ("smoke", "gas", "carbon_monoxide", "water_leak")
"""These are levels: one that is on runs its rules once, however the hub came to know."""
LEAST_ABSENCE = 60
"""Seconds. A broker or a bridge that restarts takes every device out of reach for a moment."""
_NUMBER = (int, float)
_STEADY_BANDS = {"temperature": 0.5, "humidity": 2, "battery": 5, "co2": 50}
_NOISY_SHARES = {"illuminance": 0.1, "power": 0.05}


def has_test(reading: Reading) -> bool:
    return not (reading.equals is None and reading.above is None and reading.below is None)


def passes(reading: Reading, value: Value, slack: float = 0) -> bool:
    """`slack` widens a threshold. What is unknown passes no test."""
    if reading.equals is not None:
        return value == reading.equals
    if isinstance(value, bool) or not isinstance(value, _NUMBER):
        return False
    return (reading.above is None or value > reading.above - slack) and (
        reading.below is None or value < reading.below + slack
    )


def hysteresis(trigger: Trigger, item: Property | None) -> float:
    if trigger.hysteresis is not None:
        return trigger.hysteresis
    limit = trigger.below if trigger.above is None else trigger.above
    if limit is None or (item and item.settable):
        return 0
    band = _STEADY_BANDS.get(trigger.property, abs(limit) * _NOISY_SHARES.get(trigger.property, 0))
    if item and item.unit == "%":  # it must stay possible to get out of the band
        room = limit if trigger.below is None else 100 - trigger.below
        return max(min(band, room), 0)
    return band


class Conditions:
    def __init__(self, clock: Clock, home: Home, sun: Sun, wall: WallClock) -> None:
        self._clock, self._home, self._sun, self._wall = clock, home, sun, wall

    def holds(self, condition: Condition) -> bool:
        if condition.device:
            device = self._home.get(condition.device)
            value = device.state.get(condition.property) if device and device.available else None
            if not passes(condition, value):
                return False
        if not (condition.after or condition.before or condition.days):
            return True
        self._wall.check()
        return self._wall.trusted and self.in_window(condition, self._clock.time())

    def is_unknown(self, condition: Condition) -> bool:
        device = self._home.get(condition.device)
        value = device.state.get(condition.property) if device and device.available else None
        return bool(condition.device) and value is None

    def fails(self, condition: Condition) -> bool:
        """Unlike `holds`, this gives a reading that is not known the benefit of the doubt."""
        return not (self.is_unknown(condition) or self.holds(condition))

    def in_window(self, condition: Condition, moment: float) -> bool:
        """A window that spans midnight belongs to the day on which it begins."""
        after, before = window(condition)
        day, moment = self._clock.local(moment).date(), self._on_the_face(moment)
        begin = self._sun.edge(after, day) if after else None
        end = self._sun.edge(before, day) if before else None
        if (after and begin is None) or (before and end is None):
            return False
        begin = moment if begin is None else self._on_the_face(begin)
        end = moment + 1 if end is None else self._on_the_face(end)
        if after and before and _spans_midnight(after, before):
            if after in SUN and before in SUN and begin < end:  # it sets after midnight
                inside = begin <= moment < end
            else:
                inside = moment >= begin or moment < end
            day -= timedelta(moment < end)
        else:
            inside = begin <= moment < end
        return inside and (not condition.days or DAYS[day.weekday()] in condition.days)

    def _on_the_face(self, moment: float) -> float:
        """As the clock shows it, so that both passes of a repeated hour are alike."""
        return self._clock.local(moment).replace(tzinfo=UTC).timestamp()


def window(condition: Condition) -> tuple[str, str]:
    """An open end is midnight, except that "after sunset" lasts as long as it is dark."""
    if condition.after == "sunset" and not condition.before:
        return "sunset", "sunrise"
    return condition.after, condition.before


def _spans_midnight(after: str, before: str) -> bool:
    """The sun's times move, so "from sunset to 21:00" is empty in summer, not all night."""
    if after not in SUN and before not in SUN:
        return time_of_day(after) > time_of_day(before)
    return _is_late(after) and not _is_late(before)


def _is_late(at: str) -> bool:
    return at == "sunset" if at in SUN else time_of_day(at).hour >= 12

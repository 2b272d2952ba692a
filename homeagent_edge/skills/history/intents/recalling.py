"""What the history holds of one property of one device, in words. A gap is never a "no"."""

from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from homeagent_edge.contracts.history import PRESS, WHOLE_SHARE, History, Point
from homeagent_edge.language.devices import facts
from homeagent_edge.language.times.periods import Period, past_moment, rough_length
from homeagent_edge.language.turn import Turn
from homeagent_edge.sdk import Clock, Device

_MAX_POINTS = 5000
_METERS = ("energy",)
_DONE = {
    ("on", True): "turned on",
    ("on", False): "turned off",
    ("open", True): "opened",
    ("occupancy", True): "set off by motion",
    (PRESS, None): "pressed",
}


@dataclass
class Series:
    history: History
    turn: Turn
    device: Device
    name: str

    def _amount(self, value: float) -> str:
        then = replace(self.device, state={self.name: round(value, 2)})
        return facts.amount(then, self.name, self.turn.names.fahrenheit)

    @property
    def clock(self) -> Clock:
        return self.turn.sdk.clock

    def _is(self, value: bool | None) -> str:
        return "pressed" if value is None else facts.flag_word(self.name, value)

    def _became(self, value: bool | None) -> str:
        return _DONE.get((self.name, value)) or self._is(value)

    def _gaps(self, known: float, period: Period) -> str:
        whole = known >= WHOLE_SHARE * (period.end - period.start)
        return "" if whole else f" I have data for only {rough_length(known)} of that time."

    async def numbers(self, period: Period, label: str, wanted: str, where: str) -> str:
        """`wanted` is `most`, `least`, `mean` or nothing, for the range."""
        what = f"{facts.spoken(self.name)} {where} {label}"
        nothing = f"I have no data on the {what}."
        if period.start == period.end:
            value = await self.history.value_at(self.device.id, self.name, period.start)
            known = isinstance(value, int | float) and period.start <= self.clock.time()
            return f"The {what} was {self._amount(float(value or 0))}." if known else nothing
        found = await self.history.summary(self.device.id, self.name, period.start, period.end)
        if not found or not found.minimum or not found.maximum or found.mean is None:
            return nothing
        low, high = found.minimum, found.maximum
        if wanted == "mean":
            said = f"The average {what} was {self._amount(round(found.mean, 1))}."
        elif wanted:
            word, extreme = ("highest", high) if wanted == "most" else ("lowest", low)
            when = past_moment(extreme.time, self.clock)
            said = f"The {word} {what} was {self._amount(extreme.value)}, {when}."
        elif self.name in _METERS:
            used = await self.history.used(self.device.id, self.name, period.start, period.end)
            said = f"The {what} was {self._amount(used)}, by its meter."
        elif low.value == high.value:
            said = f"The {what} was {self._amount(low.value)}."
        else:
            said = (
                f"The {what} was between {self._amount(low.value)} and {self._amount(high.value)}."
            )
        return said + self._gaps(found.known_seconds, period)

    async def _points(self, period: Period) -> list[Point]:
        if period.start >= period.end:
            return []
        device = self.device.id
        return await self.history.points(device, self.name, period.start, period.end, _MAX_POINTS)

    def _changes(self, points: list[Point], value: bool | None, period: Period) -> list[Point]:
        seen = (point for point in points if point.changed and point.time >= period.start)
        return [point for point in seen if value in (None, point.value)]

    async def last(
        self, value: bool | None, period: Period | None, label: str, form: str
    ) -> tuple[float, str]:
        """When it last became so, or 0, and that in words."""
        name = self.device.name
        if period:
            changes = self._changes(await self._points(period), value, period)
            point = changes[-1] if changes else None
        else:
            point = await self.history.last_change(self.device.id, self.name, value)
        now = facts.truth(self.device, self.name)
        if point is None:
            state = "" if now is None else f" It is {self._is(now)} now."
            nothing = f"I have no data on {name} being {self._became(value)} {label}".strip()
            return 0, f"{nothing}.{state}"
        when = past_moment(point.time, self.clock)
        if form != "long" or value is None:
            return point.time, f"{name} was last {self._became(value)} {when}."
        after = await self._points(Period(point.time, self.clock.time()))
        end = next((p for p in after if p.time > point.time and p.value != value), None)
        if end is None and now == value:
            lasted = rough_length(self.clock.time() - point.time)
            return point.time, f"{name} has been {self._is(value)} for {lasted}."
        said = f"{name} was last {self._became(value)} {when}"
        if end is None or end.value is None:
            return point.time, f"{said}. I have no data for some of the time since."
        return point.time, f"{said}, for {rough_length(end.time - point.time)}."

    async def during(
        self, value: bool | None, period: Period, label: str, form: str, happens: bool
    ) -> tuple[bool | None, str]:
        """Whether it was or became so, if that is known, and that in words."""
        name, nothing = self.device.name, f"I have no data on {self.device.name} {label}."
        if period.start == period.end:
            then = await self.history.value_at(self.device.id, self.name, period.start)
            if not isinstance(then, bool) or period.start > self.clock.time():
                return None, nothing
            return then == value, f"{name} was {self._is(then)} {label}."
        points = await self._points(period)
        if len(points) == _MAX_POINTS:
            return None, f"{name} changed too often {label} for me to count. Ask about less time."
        spans = [
            (point.value, following.time - max(point.time, period.start))
            for point, following in pairwise([*points, Point(period.end, None)])
            if point.value is not None
        ]
        changes = self._changes(points, value, period)
        if not spans:
            return None, nothing
        gaps = "" if value is None else self._gaps(sum(length for _, length in spans), period)
        held = sum(length for was, length in spans if was == value)
        if form == "long" or (held and not changes and not happens and form != "often"):
            lasted = rough_length(held)
            return held > 0, f"{name} was {self._is(value)} for {lasted} {label}.{gaps}"
        if not changes:
            how = self._became(value) if happens or form == "often" else self._is(value)
            return None if gaps else False, f"I did not see {name} {how} {label}.{gaps}"
        count = {1: "once", 2: "twice"}.get(len(changes), f"{len(changes)} times")
        when = f"{'last ' if changes[1:] else ''}{past_moment(changes[-1].time, self.clock)}"
        return True, f"{name} was {self._became(value)} {count} {label}, {when}.{gaps}"

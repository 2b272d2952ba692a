"""Parses the device, reading and time range that a route or a tool asks about."""

import contextlib
import re
from datetime import datetime, timedelta

from homeagent_edge.contracts.history import PRESS, Reading
from homeagent_edge.sdk import Clock, Device, InvalidError, Kind, NotFoundError, Sdk, parse_json

from .service import History

TIME_FORMS = "2026-03-01T18:30, Unix seconds, today, yesterday, now, or -30m, -6h, -7d"
_AGO = re.compile(r"-(\d{1,6}(?:\.\d+)?)([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LATEST = 2**33
_FIRST_CHOICES = ("locked", "open", "on", "occupancy", "temperature")


def moment(clock: Clock, text: str, now: float) -> float:
    """A time with no offset is in the household's zone."""
    text = text.strip()
    try:
        if ago := _AGO.fullmatch(text):
            return max(now - float(ago[1]) * _SECONDS[ago[2]], 0)
        if text == "now":
            return now
        if text in ("today", "yesterday"):
            text = str(clock.local(now).date() - timedelta(days=text == "yesterday"))
        if re.fullmatch(r"\d+(\.\d*)?", text):
            seconds = float(text)
        else:  # in a URL, the + of an offset arrives as a space
            given = datetime.fromisoformat(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", text))
            seconds = given.replace(tzinfo=given.tzinfo or clock.zone).timestamp()
        if 0 <= seconds < _LATEST:
            return seconds
    except (ValueError, OverflowError):
        pass
    raise InvalidError(f"{text[:50]!r} is not a time: write {TIME_FORMS}")


def span(clock: Clock, start: str, end: str) -> tuple[float, float]:
    now = clock.time()
    first, last = moment(clock, start, now), moment(clock, end, now)
    if first > last:
        raise InvalidError("start is after end")
    return first, last


def main_reading(device: Device) -> str | None:
    """What the device is for."""
    names = [name for name, item in device.properties.items() if item.reported and not item.setting]
    if device.kind == Kind.BUTTON:
        return PRESS
    return next((name for name in (*_FIRST_CHOICES, *names) if name in names), None)


class Subject:
    """A device that is asked about. One that has been removed is still found by its id."""

    def __init__(self, device_id: str, device: Device | None, recorded: list[str]) -> None:
        self.id, self.device, self.recorded = device_id, device, recorded
        self.name = device.name if device else device_id

    def reading(self, name: str | None) -> str:
        known = [*self.recorded, *(self.device.properties if self.device else ())]
        name = name or (main_reading(self.device) if self.device else None) or next(iter(known), "")
        if name not in (*known, PRESS):
            having = ", ".join(list(dict.fromkeys(known))[:20]) or "none"
            raise NotFoundError(f"{self.name} has no reading {name[:50]!r}; it has {having}")
        return name

    def value(self, name: str, text: str) -> Reading:
        """What the text means for this reading: `true` and `21` are not text to most."""
        item = self.device.properties.get(name) if self.device else None
        if item and item.type == "boolean" and text not in ("true", "false"):
            raise InvalidError(f"{name} of {self.name} is true or false")
        if name != PRESS and (item is None or item.type in ("boolean", "number")):
            with contextlib.suppress(InvalidError):
                value: Reading = parse_json(text, bool | int | float)
                return value
        return text

    def unit(self, name: str) -> str:
        item = self.device.properties.get(name) if self.device else None
        return item.unit if item else ""


async def subject(sdk: Sdk, history: History, name_or_id: str, area: str | None = None) -> Subject:
    if recorded := await history.names(name_or_id):
        return Subject(name_or_id, sdk.devices.get(name_or_id), recorded)
    device = sdk.devices.find(name_or_id, area)
    return Subject(device.id, device, await history.names(device.id))

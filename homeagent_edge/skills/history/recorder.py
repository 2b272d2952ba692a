"""Records device reports as readings. It runs for every report, so it does little."""

import asyncio
import math
from collections.abc import Mapping
from typing import Any

from homeagent_edge.contracts.history import PRESS, Reading
from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import HOUSEHOLD, Device, Event, Sdk, Value

from .encoding import milliseconds
from .journal import Journal, Series

MAX_TEXT = 255
JUMP_SECONDS = 30
"""A clock that is set by more than this leaves a gap: that time was not lived through."""
FLOOD_EVENTS = 4000
"""The bus drops nothing until more than this many are waiting."""
_MAX_VALUE = 1e100
_NUMBERS = (float, int, bool)
_NOTHING: Mapping[str, Series] = {}


def reading(value: Value) -> Reading:
    """Lists, objects and numbers that no sum could hold count as unknown."""
    if isinstance(value, int | float):
        return value if -_MAX_VALUE < value < _MAX_VALUE else None
    if isinstance(value, str):
        return value[:MAX_TEXT].encode(errors="replace").decode()
    return None


class Recorder:
    def __init__(self, sdk: Sdk, journal: Journal) -> None:
        self._clock, self._journal = sdk.clock, journal
        self._home = sdk.services.get(HOME)
        self._away: set[str] = set()
        self._latest = -math.inf
        self._heard = FLOOD_EVENTS  # all before now was missed
        self._offset = self._clock.time() - self._clock.monotonic()
        self.crowded = asyncio.Event()

    def now(self) -> int:
        return self._moment(math.inf)

    def hear(self, event: Event) -> None:
        """One handler for every type, since their order matters."""
        payload = event.payload
        self._heard += 1
        if event.type == "device_state":
            if payload["device"] not in self._away:
                self._report(payload, self._moment(event.timestamp))
        elif event.type == "device_action":
            self._press(payload["device"], self._moment(event.timestamp), payload["action"])
        elif event.type == "device_available":
            device, time = self._home.get(payload["device"]), self._moment(event.timestamp)
            if device and payload["available"]:
                self._find(device, time)
            else:
                self._lose(payload["device"], time)
        elif event.type == "devices_changed":
            self._take_stock(self._moment(event.timestamp))
        if self._journal.room < 0:
            self.crowded.set()

    def catch_up(self) -> None:
        """Agree with the home as it is, if a flood may have made the bus drop events."""
        if self._heard >= FLOOD_EVENTS:  # counted over flushes, as one may come amid a flood
            self._take_stock(self.now(), thorough=True)
            self._heard = 0

    def _take_stock(self, time: int, *, thorough: bool = False) -> None:
        devices = self._home.devices(HOUSEHOLD)
        present = {device.id: device for device in devices if device.available}
        self._away = {device.id for device in devices if not device.available}
        for missing in self._journal.devices.keys() - present.keys():
            self._end(missing, time)
        for device in present.values():
            self._find(device, time, thorough=thorough)

    def _moment(self, stamp: float) -> int:
        """Never goes back, unless the clock has been set back."""
        now, uptime = self._clock.time(), self._clock.monotonic()
        offset, self._offset = self._offset, now - uptime
        if abs(offset - self._offset) > JUMP_SECONDS:
            self._bridge(milliseconds(max(uptime + offset, self._latest)), milliseconds(now))
            self._latest = now
        if (moment := stamp if stamp < now else now) > self._latest:
            self._latest = moment
        return milliseconds(self._latest)

    def _bridge(self, before: int, after: int) -> None:
        for named in self._journal.devices.values():
            for series in named.values():
                if (value := series.value) is not None:
                    self._journal.append(series, before, None, False)
                    self._journal.append(series, after, value, False)

    def _report(self, report: Mapping[str, Any], time: int) -> None:
        device, live, previous = report["device"], report["live"], report["previous"]
        named = self._journal.devices.get(device, _NOTHING)
        for name, value in report["changes"].items():
            seen, series = live and previous[name] is not None, named.get(name)
            # The short way, for nearly every reading: a plain number that follows another value.
            plain = type(value) in _NUMBERS and -_MAX_VALUE < value < _MAX_VALUE
            if plain and seen and series and series.value is not None:
                self._journal.append(series, time, value, True)
            else:
                self._note(device, name, time, reading(value), seen)

    def _note(self, device: str, name: str, time: int, value: Reading, seen: bool) -> None:
        series = self._journal.find(device, name)
        if series is None and value is not None:
            series = self._journal.create(device, name)
        if series and name != PRESS:
            seen = seen and series.value is not None and value is not None
            if seen or series.value != value:  # taking stock may have got ahead of the event
                self._journal.append(series, time, value, seen)

    def _press(self, device: str, time: int, action: str) -> None:
        if series := self._journal.find(device, PRESS) or self._journal.create(device, PRESS):
            self._journal.append(series, time, reading(action), True)
            series.value = None

    def _find(self, device: Device, time: int, *, thorough: bool = False) -> None:
        """Known values are left to their own events, which may be waiting behind this one."""
        self._away.discard(device.id)
        named = self._journal.devices.get(device.id, _NOTHING)
        for name, value in device.state.items():
            series = named.get(name)
            if thorough or series is None or series.value is None:
                self._note(device.id, name, time, reading(value), False)

    def _lose(self, device: str, time: int) -> None:
        self._away.add(device)
        self._end(device, time)

    def _end(self, device: str, time: int) -> None:
        for series in self._journal.devices.get(device, {}).values():
            if series.value is not None:
                self._journal.append(series, time, None, False)

"""Gives the demo's devices a made-up week of history."""

import asyncio
import math
import random
from collections.abc import Iterator
from itertools import pairwise

from homeagent_edge.contracts.history import HISTORY, Point, Reading
from homeagent_edge.sdk import Device, Kind, Sdk

from .pins_and_serial import GREENHOUSE
from .zigbee_devices import DEVICES, DemoDevice
from .zigbee_models import CLIMATE

INVENTED = "past_invented"
DAYS = 7
STEP_SECONDS = 600
WAIT_SECONDS = 60

_Hours = tuple[tuple[float, float], ...]
_IN_USE: dict[str, _Hours] = {
    "Hall": ((7.7, 8.2), (17.8, 18.3)),
    "Kitchen": ((6.9, 7.8), (18.2, 19.6)),
    "Living Room": ((19.5, 22.6),),
    "Bedroom": ((6.5, 6.9), (22.5, 23.2)),
    "Bathroom": ((6.6, 7.1), (22.2, 22.6)),
    "Office": ((9.0, 12.3), (13.2, 17.1)),
}
_VISIT_SECONDS = 40
_OUTDOORS = DemoDevice(GREENHOUSE, "Garden", CLIMATE)


async def invent_a_past(sdk: Sdk) -> None:
    if not await sdk.storage.get(INVENTED, bool):
        sdk.spawn(_invent(sdk, sdk.clock.time() - 1))


async def _invent(sdk: Sdk, until: float) -> None:
    for thing in (*DEVICES, _OUTDOORS):  # the board on the serial port is the last to speak
        for _ in range(WAIT_SECONDS * 20):  # the driver and history may start after this plugin
            device = next((one for one in sdk.devices.all() if one.name == thing.name), None)
            if (history := sdk.services.find(HISTORY)) and device and _heard_from(device):
                break
            await asyncio.sleep(0.05)
        else:
            return
        if thing is DEVICES[0]:
            await sdk.storage.set(INVENTED, True)  # first, since half a past is better than two
            sdk.log.info("the %d days of history before the first start are made up", DAYS)
        await history.add_past(device.id, _Week(sdk, thing, until).of(device))


def _heard_from(device: Device) -> bool:
    return device.available and any(value is not None for value in device.state.values())


def _counting(power: list[Point], total: float) -> Iterator[tuple[float, Reading]]:
    """A meter that ends at `total`, unless it cannot have started so low."""
    steps = [
        (after.time - 1, float(one.value or 0) * (after.time - one.time) / 3.6e6)
        for one, after in pairwise(power)
    ]
    reading = max(total - sum(kwh for _, kwh in steps), 0)
    yield power[0].time, round(reading, 2)
    for time, kwh in steps:
        yield time, round(reading := reading + kwh, 2)


class _Week:
    def __init__(self, sdk: Sdk, thing: DemoDevice, until: float) -> None:
        self._thing, self._chance = thing, random.Random(thing.name)
        self._start, self._until = until - DAYS * 86400, until
        first = sdk.clock.local(self._start).replace(hour=0, minute=0, second=0, microsecond=0)
        self._midnight = first.timestamp()

    def of(self, device: Device) -> dict[str, list[Point]]:
        series: dict[str, list[Point]] = {}
        used = list(self._spells(_IN_USE.get(self._thing.room, ())))
        for name, now in device.state.items():
            if isinstance(now, bool) and not device.properties[name].setting:
                series[name] = self._points(self._switching(device, name, used))
            elif name in ("temperature", "humidity") and isinstance(now, int | float):
                series[name] = self._points(self._drifting(name, now))
        if self._thing.watts and "on" in series:
            watts = self._thing.watts
            switched = ((one.time, watts if one.value else 0) for one in series["on"][:-1])
            series["power"] = self._points(switched)
            series["running"] = series["on"]
            if isinstance(total := device.state.get("energy"), int | float):
                series["energy"] = self._points(_counting(series["power"], total))
        return series

    def _points(self, readings: Iterator[tuple[float, Reading]]) -> list[Point]:
        points: list[Point] = []
        for time, value in readings:
            if time <= self._start:
                points = [Point(self._start, value)]
            elif points[-1].time < time < self._until and value != points[-1].value:
                points.append(Point(time, value, changed=True))
        return [*points, Point(self._until, None)]

    def _spells(self, hours: _Hours) -> Iterator[tuple[float, float]]:
        for day in range(DAYS + 1):
            for spell in hours:
                late = self._chance.uniform(-0.3, 0.3)
                begin, end = (self._midnight + 3600 * (24 * day + at + late) for at in spell)
                yield begin, end + self._chance.uniform(0, 600)

    def _switching(
        self, device: Device, name: str, used: list[tuple[float, float]]
    ) -> Iterator[tuple[float, Reading]]:
        resting = name == "locked"
        if device.kind == Kind.COVER:
            used = list(self._spells(((7, 21.5),)))
        elif name != "on":  # doors, locks and motion: somebody comes, and later goes
            used = [(time, time + _VISIT_SECONDS) for spell in used for time in spell]
        elif "Coffee" in device.name:
            used = [(begin, begin + 8 * _VISIT_SECONDS) for begin, _ in used]
        yield self._start, resting
        for begin, end in [] if self._thing.unplugged else used:
            yield begin, not resting
            yield end, resting

    def _drifting(self, name: str, now: float) -> Iterator[tuple[float, Reading]]:
        """Warmest and driest in the late afternoon. It ends near today's value."""

        def wave(time: float) -> float:
            days = (time - self._midnight) / 86400
            return 1.3 * math.cos(math.tau * (days - 17 / 24)) + 0.5 * math.sin(days * 1.3)

        for step in range(DAYS * 86400 // STEP_SECONDS):
            time = self._start + step * STEP_SECONDS
            warmer = wave(time) - wave(self._until) + self._chance.uniform(-0.1, 0.1)
            yield time, round(now + warmer, 1) if name == "temperature" else round(now - 3 * warmer)

"""Test doubles for plugin authors: a clock that can be moved, and devices with no hardware."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable

from homeagent_edge.contracts.devices import DeviceInfo, Property, State
from homeagent_edge.contracts.drivers import Driver
from homeagent_edge.contracts.standard_kinds import STANDARD_KINDS
from homeagent_edge.support.clock import Clock

__all__ = ["FakeClock", "FakeDriver", "fake_device"]


class FakeClock(Clock):
    """Runs like a real clock until it is moved."""

    def __init__(self, start: float | None = None) -> None:
        self._elapsed = 0.0
        self._offset = 0.0 if start is None else start - super().time()
        self._limits: set[asyncio.Timeout] = set()

    def time(self) -> float:
        return super().time() + self._offset + self._elapsed

    def monotonic(self) -> float:
        return super().monotonic() + self._elapsed

    async def sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with self.timeout(seconds):
                await asyncio.Event().wait()

    @contextlib.asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[object]:
        async with asyncio.timeout(seconds) as limit:
            self._limits.add(limit)
            try:
                yield limit
            finally:
                self._limits.discard(limit)

    def advance(self, seconds: float) -> None:
        """Let time pass: sleepers that are due wake up, and time limits run out."""
        self._elapsed += seconds
        for limit in self._limits:
            if not limit.expired() and (due := limit.when()) is not None:
                limit.reschedule(due - seconds)

    def jump(self, seconds: float) -> None:
        """Set the wall clock forward or back, as time synchronisation does."""
        self._offset += seconds


_USUAL = {kind.name: kind.properties for kind in STANDARD_KINDS}


def fake_device(
    name: str, kind: str, area: str | None = None, *properties: Property, device_class: str = ""
) -> DeviceInfo:
    """A device with the given properties, or else those usual for its kind."""
    key = "".join(c if c.isascii() and c.isalnum() else f"_{ord(c):x}_" for c in name)
    key = key.replace("_20_", "-").lower()
    return DeviceInfo(key, name, kind, key, properties or _USUAL[kind], device_class, area=area)


class FakeDriver(Driver):
    """Records commands and obeys them, except for the keys in `silent`."""

    name = "fake"
    description = "Devices with no hardware behind them"

    def __init__(self, devices: Iterable[DeviceInfo] = ()) -> None:
        self.devices = list(devices)
        self.sent: list[tuple[str, State]] = []
        self.silent: set[str] = set()

    async def start(self) -> None:
        self.link.sync(self.devices)

    async def send(self, key: str, changes: State) -> None:
        self.sent.append((key, dict(changes)))
        if key not in self.silent:
            asyncio.get_running_loop().call_soon(self.link.report, key, changes)

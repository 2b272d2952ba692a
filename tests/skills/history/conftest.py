import asyncio

import pytest

from homeagent_edge.contracts.history import HISTORY
from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import FakeClock, fake_device
from tests.support import eventually

MONDAY = 1_767_571_200  # 2026-01-05 00:00 UTC
DEVICES = [
    fake_device("Sensor", Kind.SENSOR, "Office"),
    fake_device("Door", Kind.SENSOR, "Hall", Property("open", "boolean"), device_class="door"),
    fake_device("Display", Kind.SENSOR, "Hall", Property("text", "text")),
    fake_device("Button", Kind.BUTTON, "Hall"),
    fake_device("Heater", Kind.SWITCH, "Office"),
    fake_device("Gate", Kind.LOCK, "Hall"),
]


class StillClock(FakeClock):
    """Its time moves only when it is told to, so that readings have exact times."""

    def __init__(self):
        super().__init__()
        self.now, self.uptime = float(MONDAY), 0.0

    def time(self):
        return self.now

    def advance(self, seconds):
        super().advance(seconds)
        self.now += seconds
        self.uptime += seconds

    def jump(self, seconds):
        self.now += seconds

    def monotonic(self):
        return self.uptime

    def run_out_timers(self, seconds):
        super().advance(seconds)


class Home:
    def __init__(self, hub):
        self.hub, self.clock = hub, hub.clock

    @property
    def history(self):
        return self.hub.sdk.services.get(HISTORY)

    @property
    def link(self):
        return self.hub.driver.link

    async def report(self, key, *, lasting=0, live=True, **state):
        self.link.report(key, state, live=live)
        await self.wait(lasting)

    async def wait(self, seconds):
        await asyncio.sleep(0)
        self.clock.advance(seconds)
        for _ in range(3):
            await asyncio.sleep(0)

    async def query(self, sql):
        return await self.hub.sdk.services.get(STORE).query(sql)

    async def next_day(self):
        """Let a day pass, and wait until the hub has done its daily tidying."""
        today = (self.clock.time() + 86400) // 86400
        await self.query("SELECT 1")
        await self.wait(86400)

        async def tidied():
            if await self.query(f"SELECT 1 FROM history_days WHERE day = {today}"):
                return True
            self.clock.run_out_timers(300)  # it may have been busy, and not yet waiting
            return False

        await eventually(tidied)

    async def points(self, key, name, start=0, end=10**9):
        """As (seconds after Monday, value, changed)."""
        found = await self.history.points(f"fake.{key}", name, MONDAY + start, MONDAY + end, 10**6)
        return [(point.time - MONDAY, point.value, point.changed) for point in found]

    async def summary(self, key, name, start=0, end=10**9):
        return await self.history.summary(f"fake.{key}", name, MONDAY + start, MONDAY + end)


@pytest.fixture
async def home(start_hub):
    hub = await start_hub(devices=DEVICES, clock=StillClock())
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "UTC"})
    return Home(hub)

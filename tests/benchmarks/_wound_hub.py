"""`homeagent run` with a clock that the scale benchmark winds on, so that a day takes seconds.

WOUND_FROM is the time at which it starts.
"""

import asyncio
import os

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.sdk.testing import FakeClock
from tests.benchmarks._watched_hub import run
from tests.support.hub import plugin


class Winder:
    def __init__(self):
        self.clock = FakeClock(float(os.environ["WOUND_FROM"]))
        self.each_report = 0

    async def start(self, sdk):
        self.sdk = sdk
        sdk.events.subscribe("device_state", self.heard)
        sdk.routes.add("POST", "/api/v1/wind", self.wind)
        sdk.routes.add("POST", "/api/v1/checkpoint", self.checkpoint)

    def heard(self, event):
        if self.each_report:
            self.clock.advance(self.each_report)

    async def wind(self, request):
        """Move on to a time, wait for the write that this sets off, and give the time."""
        asked = request.json(dict)
        self.each_report = asked.get("each_report", 0)
        self.clock.advance(max(asked.get("to", 0) - self.clock.time(), 0))
        await asyncio.sleep(0.002)
        [(day,)] = await self.sdk.services.get(STORE).query("SELECT max(day) FROM history_days")
        return {"time": self.clock.time(), "tidied_on": day}

    async def checkpoint(self, request):
        store = self.sdk.services.get(STORE)
        await store.write(lambda db: None)
        return {"pages": await store.read(lambda db: db.in_transaction or db.wal_checkpoint())}


if __name__ == "__main__":
    winder = Winder()
    run(plugin("winder", winder.start), clock=winder.clock)

"""`homeagent run` with a clock that the scale benchmark winds on, so that a day takes seconds.

WOUND_FROM is the time at which it starts.
"""

import asyncio
import functools
import os
import time

from homeagent_edge import __main__, app
from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.sdk.testing import FakeClock
from tests.support.hub import plugin


class Winder:
    def __init__(self):
        self.clock = FakeClock(float(os.environ["WOUND_FROM"]))
        self.each_report, self.longest, self.watching = 0, 0, None

    async def start(self, sdk):
        self.sdk = sdk
        sdk.events.subscribe("device_state", self.heard)
        sdk.routes.add("POST", "/api/v1/wind", self.wind)
        sdk.routes.add("POST", "/api/v1/held", self.held)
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

    async def held(self, request):
        """The most CPU time that the loop spent in one turn. A first call starts the watch."""
        if self.watching:
            self.watching.cancel()
        self.watching = None if self.watching else self.sdk.spawn(self.watch())
        longest, self.longest = self.longest, 0
        return {"seconds": longest}

    async def watch(self):
        while True:
            began = time.thread_time()
            await asyncio.sleep(0.001)
            self.longest = max(self.longest, time.thread_time() - began)


if __name__ == "__main__":
    winder = Winder()
    extra = [plugin("winder", winder.start)]
    app.Hub = functools.partial(app.Hub, clock=winder.clock, extra_plugins=extra)
    __main__.main()

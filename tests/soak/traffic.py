"""Keeps every command and store going, and knows when each last worked."""

import asyncio
import time

from .checker import STUCK
from .commands import Commands, within
from .household import Household
from .writes import STORES

PAUSE_SECONDS = 0.6
RECOVERY_SECONDS = 60


class Traffic:
    def __init__(self, rig):
        self._rig = rig
        self.commands, self.household = Commands(rig), Household(rig)
        self._stores = [store(rig) for store in STORES]
        self._steps = self.commands.all() | self.household.all()
        self._steps |= {store.name: store.step for store in self._stores}
        self._worked = dict.fromkeys(self._steps, 0)
        self.failed = dict.fromkeys(self._steps, 0)
        """When the latest try that failed began."""

    async def run(self):
        async with asyncio.TaskGroup() as group:
            for name, step in self._steps.items():
                group.create_task(self._repeat(name, step))

    async def _repeat(self, name, step):
        random = self._rig.random(f"pauses of {name}")
        while True:
            began = time.monotonic()
            (self._worked if await step() else self.failed)[name] = began
            await asyncio.sleep(random.uniform(0.5, 1.5) * PAUSE_SECONDS)

    async def recover(self):
        """Wait until everything has worked afresh, which also reads every store back."""
        began = time.monotonic()

        def waiting():
            return [name for name, moment in self._worked.items() if moment < began]

        if not await within(RECOVERY_SECONDS, lambda: not waiting()):
            self._rig.checker.find(STUCK, f"still not working: {', '.join(waiting())}")

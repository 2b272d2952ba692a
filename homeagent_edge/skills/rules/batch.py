"""The steps of a run that are under way."""

import asyncio
import contextlib
from functools import partial
from typing import TYPE_CHECKING

from homeagent_edge.contracts.rules import Step
from homeagent_edge.sdk import Action, HubError
from homeagent_edge.support.pacing import Pacer

from .registry import Context

if TYPE_CHECKING:
    from .engine import Engine

PATIENCE_SECONDS = 3
"""How long a step waits for those before it. A slow model must not hold up a lock."""

Result = Action | str


class Batch:
    """Steps start in order. Only one that depends on those before it waits for them to end."""

    def __init__(self, engine: "Engine", context: Context) -> None:
        self._runner, self._context = engine.runner, context
        self._sdk, self._registry = engine.sdk, engine.registry
        self._tasks: list[asyncio.Task[Result]] = []
        self._devices: set[str] = set()
        self._pacer = Pacer()
        self.results: list[Result] = []

    async def start(self, step: Step) -> None:
        try:
            steps = self._registry.action(step).expanded(step)
        except HubError as error:
            self.results.append(self._runner.failed(self._context, error))
            return
        for one in steps:
            kind = self._registry.action(one)
            if one.device in self._devices or kind.needs_earlier(one):
                await self.settle()
            attempt = partial(self._runner.attempt, kind, one, self._context)
            self._tasks.append(await self._pacer.start(self._sdk.spawn, attempt))
            if one.device:
                self._devices.add(one.device)
            elif not one.message:
                await self.settle()

    async def settle(self) -> None:
        self._devices, self._pacer = set(), Pacer()
        if running := [task for task in self._tasks if not task.done()]:
            with contextlib.suppress(TimeoutError):
                async with self._sdk.clock.timeout(PATIENCE_SECONDS):
                    await asyncio.wait(running)

    async def finish(self) -> None:
        self.results += await asyncio.gather(*self._tasks)
        self._tasks, self._devices, self._pacer = [], set(), Pacer()

"""Buttons, contacts and motion sensors."""

import asyncio
import contextlib
from collections import deque
from typing import Any

from homeagent_edge.sdk import HubError

from . import header
from .backends import pin_errors
from .base import Part
from .configs import Button, Motion, Sensed
from .signals import Debouncer, LevelListener, Levels, Presses

MAX_EDGES = 256
REST_SECONDS = 0.005
"""Between looks at a pin, so that a loose wire cannot keep the hub busy."""
RETRY_SECONDS = 5


class Input(Part[Sensed]):
    _pin: Any = None

    def open(self) -> None:
        config = self.config
        self._loop, self._woken = asyncio.get_running_loop(), asyncio.Event()
        self._edges: deque[tuple[bool, float]] = deque(maxlen=MAX_EDGES)
        self._waking = False
        with pin_errors(header.name(config.pin)):
            self._pin = self.hardware.pin(config.pin)
            self._pin.input_with_pull("floating" if config.pull == "none" else config.pull)
            self._pin.when_changed = self._on_edge
        self.run(self._watch(self._begin()))

    def close(self) -> None:
        super().close()
        if self._pin:
            self._pin.close()

    def _on_edge(self, _ticks: float, level: float) -> None:
        """Called on the pin library's thread."""
        self._edges.append((bool(level) != self.config.active_low, self.clock.monotonic()))
        if not self._waking:
            self._waking = True
            self._loop.call_soon_threadsafe(self._woken.set)

    def _read(self) -> bool:
        with pin_errors(header.name(self.config.pin)):
            return bool(self._pin.state) != self.config.active_low

    def _begin(self) -> Debouncer:
        """The level that is found is state, and never an event."""
        self._edges.clear()
        config, active = self.config, self._read()
        listener: LevelListener
        if isinstance(config, Button):
            listener = Presses(config.double_seconds, config.long_seconds, self._press)
        else:
            name = "occupancy" if isinstance(config, Motion) else "open"
            self.report({name: active}, live=False)
            listener = Levels(lambda level: self.report({name: level}))
        return Debouncer(active, config.debounce_seconds, listener)

    def _press(self, action: str) -> None:
        self.hardware.link.press(self.key, action)

    async def _watch(self, debouncer: Debouncer | None) -> None:
        while True:
            try:
                if debouncer is None:
                    debouncer = self._begin()
                    self.recover()
                await self._look(debouncer)
            except HubError as error:
                debouncer = None
                self.lose(str(error))
                await self.clock.sleep(RETRY_SECONDS)

    async def _look(self, debouncer: Debouncer) -> None:
        self._woken.clear()
        self._waking = False
        for _ in range(len(self._edges)):
            debouncer.see(*self._edges.popleft())
        now, active = self.clock.monotonic(), self._read()  # in case an edge was lost
        if not self._edges:
            debouncer.see(active, now)
        await self.clock.sleep(REST_SECONDS)
        if (due := debouncer.due) is None:
            await self._woken.wait()
            return
        with contextlib.suppress(TimeoutError):
            async with self.clock.timeout(due - self.clock.monotonic()):
                await self._woken.wait()

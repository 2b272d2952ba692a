"""The base class of a device on the header."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from homeagent_edge.sdk import DeviceConfig, DriverLink, InvalidError, Sdk, State

C = TypeVar("C", bound=DeviceConfig)


@dataclass(frozen=True)
class Hardware:
    sdk: Sdk
    link: DriverLink
    pin: Callable[[int], Any]
    """Gives the gpiozero pin with this number."""
    set_outage: Callable[[str, str | None], None]


class Part(Generic[C]):
    def __init__(self, hardware: Hardware, key: str, config: C) -> None:
        self.hardware, self.key, self.config = hardware, key, config
        self.clock = hardware.sdk.clock
        self._task: asyncio.Task[None] | None = None

    def open(self) -> None:
        """Claim the pins and report the state. `close` follows even if this fails."""

    def close(self) -> None:
        self.run(None)

    def update(self, config: C) -> None:
        """Take a description with the same wiring."""
        self.config = config

    async def send(self, changes: State) -> None:
        raise InvalidError(f"{self.config.name} only reports")

    def run(self, work: Coroutine[Any, Any, None] | None) -> None:
        """Make this the part's one task, in place of any other."""
        if self._task and self._task is not asyncio.current_task():
            self._task.cancel()
        self._task = self.hardware.sdk.spawn(work) if work else None

    def report(self, state: State, *, live: bool = True) -> None:
        self.hardware.link.report(self.key, state, live=live)

    def lose(self, reason: str) -> None:
        self.hardware.set_outage(self.key, reason)
        self.hardware.sdk.status.warn(self.key, f"{self.config.name} is unavailable: {reason}")

    def recover(self) -> None:
        self.hardware.set_outage(self.key, None)
        self.hardware.sdk.status.clear(self.key, f"{self.config.name} works again")

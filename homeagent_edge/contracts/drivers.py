"""The base class of a driver, and the link through which it reports."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from homeagent_edge.support.errors import InvalidError, NotFoundError

from .chat import Capability, Output
from .devices import Area, DeviceInfo, State
from .identity import Origin
from .tools import Tool


class IoDevice:
    """The agentIO device: something that the agent lists as a channel and works through tools."""

    name: str
    type: str = "device"
    description: str = ""
    output_capabilities: Capability = Capability.NONE

    def tools(self) -> Sequence[Tool]:
        return ()

    async def execute(self, tool: str, arguments: dict[str, Any], origin: Origin) -> object:
        """Run one of `tools()`. The agent calls this once the arguments have been checked."""
        for candidate in self.tools():
            if candidate.name == tool:
                return await candidate.handler(arguments, origin)
        raise NotFoundError(f"{self.name} has no tool called {tool}")

    async def output(self, output: Output) -> dict[str, Any] | None:
        """Implement this along with `output_capabilities`."""
        raise InvalidError(f"{self.name} takes no output")

    async def start(self) -> None:
        """Called when it is registered. Must not wait for hardware."""

    async def stop(self) -> None:
        """Called when it is unregistered, or its plugin stops."""


class DriverLink(Protocol):
    """A driver's way to tell the hub about its devices. Call it on the event loop only."""

    def sync(self, devices: Iterable[DeviceInfo]) -> None:
        """Replace the whole list. Names and rooms that people chose outlive a removal."""

    def add(self, device: DeviceInfo) -> None:
        """Add one device, or describe it anew."""

    def remove(self, key: str) -> None: ...

    def sync_areas(self, areas: Iterable[Area]) -> None:
        """Replace the rooms that it knows of. A floor or aliases that people gave one still win."""

    def known(self) -> set[str]:
        """The keys of its devices, with those remembered from the last run."""

    def device_id(self, key: str) -> str:
        """Usually `DRIVER.KEY`, but a device keeps the id that it had under another driver."""

    def report(self, key: str, state: State, *, live: bool = True) -> None:
        """Merge what the device itself said. Only a live report confirms a command."""

    def press(self, key: str, action: str) -> None:
        """Pass on an action in the remote's own words. The hub makes gestures of them."""

    def derive(self, key: str, state: State, *, live: bool, cause: Origin | None) -> None:
        """Private: report what follows from another device's change, and so shares its cause."""

    def set_available(self, key: str, available: bool) -> None:
        """Devices start available; those remembered from the last run, unavailable."""

    def set_problem(self, key: str, reason: str | None) -> None:
        """Say why it is out of reach or has nothing to report, until given None."""

    def set_offline(self, reason: str | None) -> None:
        """Put all its devices out of reach, as in "the broker is down", until given None."""

    def fail(self, key: str, reason: str) -> None:
        """Say that the command in flight went wrong, so that nobody waits for it."""


class Driver(IoDevice, ABC):
    """An agentIO device that stands for household devices."""

    type = "driver"
    hops = 0
    """How indirect it is. A device that several drivers reach is listed by the one with fewest."""
    link: DriverLink
    """Set by the hub before `start`."""

    @abstractmethod
    async def send(self, key: str, changes: State) -> None:
        """Send a checked, permitted command now or raise `HubError`. Never queue it for later."""

"""What an adapter is, and what it can reach."""

from collections.abc import Callable
from dataclasses import dataclass

from homeagent_edge.sdk import DeviceInfo, Sdk, State


@dataclass(frozen=True, slots=True)
class Context:
    """One device's place in the hub."""

    sdk: Sdk
    device_id: str
    before: DeviceInfo | None
    """As the hub knew it until now, in this run or the last."""
    state: Callable[[], State]
    """As the hub shows it."""
    report: Callable[[State], None]
    """Gives the hub a live value that follows from no report. It passes no adapter."""


class Adapter:
    """Changes how one device looks to the hub. It is made anew when its description changes."""

    info: DeviceInfo
    """The description that the hub is to see."""

    def report(self, state: State, live: bool) -> State:
        """From the driver to the hub."""
        return state

    def command(self, changes: State) -> State:
        """From the hub to the driver. May raise `HubError`."""
        return changes

    def close(self) -> None:
        """The device has gone, or is described anew."""

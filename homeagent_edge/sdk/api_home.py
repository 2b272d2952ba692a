"""The part of the SDK that the home serves. A plugin that uses it requires `home`."""

from collections.abc import Awaitable, Callable

from homeagent_edge.contracts.devices import Action, Area, Device, State, StateChange
from homeagent_edge.contracts.drivers import Driver
from homeagent_edge.contracts.events import Undo
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.identity import HOUSEHOLD, Origin
from homeagent_edge.contracts.kernel import BUS
from homeagent_edge.contracts.kinds import DeviceKind

from .api_agent import Channels
from .api_kernel import Part


class Devices(Part):
    def all(self) -> list[Device]:
        return self._use(HOME, "devices.read").devices(HOUSEHOLD)

    def get(self, device_id: str) -> Device | None:
        return self._use(HOME, "devices.read").get(device_id)

    def find(self, name_or_id: str, area: str | None = None) -> Device:
        """By id, name or alias; `area` settles a tie. Raises `HubError` rather than guess."""
        return self._use(HOME, "devices.read").find(name_or_id, area)

    def areas(self) -> list[Area]:
        return self._use(HOME, "devices.read").areas()

    def watch(self, handler: Callable[[StateChange], Awaitable[None] | None]) -> Undo:
        bus = self._use(BUS, "devices.read")
        return self._scope.own(
            bus.subscribe(
                "device_state",
                lambda event: handler(StateChange(**event.payload)),
                self._scope.plugin,
            )
        )

    async def set(self, device_id: str, changes: State, cause: Origin | None = None) -> Action:
        """Send a command and wait for the device. A guarded one still waits for a person."""
        home = self._use(HOME, "devices.control")
        return await home.set(device_id, changes, self._origin(cause))

    def declare_kind(self, kind: DeviceKind) -> Undo:
        """Add a kind of device, with its words, its tile and its meaning of "off"."""
        return self._scope.own(self._use(HOME, "devices.provide").declare_kind(kind))

    async def add_driver(self, driver: Driver) -> None:
        """Give the driver its `link`, start it, and list it as a channel."""
        driver.link, disconnect = self._use(HOME, "devices.provide").connect(driver)
        self._scope.own(disconnect)
        await Channels(self._scope).add_device(driver)

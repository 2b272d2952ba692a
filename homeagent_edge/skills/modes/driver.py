"""The driver behind the modes. A value has reached the disk before it is reported."""

import asyncio

from msgspec import structs

from homeagent_edge.sdk import Driver, NotFoundError, Sdk, State

from .definition import PROPERTY, Mode, checked, device_of, state_of

_PREFIX = "mode/"


class ModeDriver(Driver):
    name = "modes"
    description = "Modes and stored values"

    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._listed = False
        self.modes: dict[str, Mode] = {}
        self.changing = asyncio.Lock()
        """Hold it around `put` and `remove`."""

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Mode, _PREFIX)
        self.modes = {key.removeprefix(_PREFIX): checked(mode) for key, mode in stored.items()}
        if self.modes:
            await self._show()

    async def send(self, key: str, changes: State) -> None:
        async with self.changing:
            if not (mode := self.modes.get(key)):
                raise NotFoundError("it has been removed")
            await self._store(key, structs.replace(mode, value=changes[PROPERTY[mode.kind]]))
            self.link.report(key, changes)

    async def put(self, key: str, mode: Mode) -> str:
        """Returns its device's id."""
        await self._store(key, mode)
        await self._show()
        return self.link.device_id(key)

    async def remove(self, key: str) -> None:
        await self._sdk.storage.delete(_PREFIX + key)
        del self.modes[key]
        self.link.remove(key)

    async def _store(self, key: str, mode: Mode) -> None:
        if mode != self.modes.get(key):
            await self._sdk.storage.set(_PREFIX + key, mode)
            self.modes[key] = mode

    async def _show(self) -> None:
        if not self._listed:  # a home with no modes has no such driver
            await self._sdk.devices.add_driver(self)
            self._listed = True
        self.link.sync(device_of(key, mode) for key, mode in self.modes.items())
        for key, mode in self.modes.items():
            self.link.report(key, state_of(mode), live=False)

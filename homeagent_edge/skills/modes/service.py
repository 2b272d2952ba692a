"""Makes, changes and removes modes. Their values are set as any device's are."""

import asyncio

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import (
    HOUSEHOLD,
    Action,
    ConflictError,
    DeniedError,
    Device,
    InvalidError,
    NotFoundError,
    Origin,
    Sdk,
    new_id,
)
from homeagent_edge.text import names

from .definition import PROPERTY, Change, Mode, checked
from .driver import ModeDriver

MAX_MODES = 200


class ModeService:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._home = sdk, sdk.services.get(HOME)
        self._driver = ModeDriver(sdk)
        self._adding = asyncio.Lock()
        self.load = self._driver.load

    def all(self) -> dict[str, Mode]:
        """By their devices' ids, and with the names that those have now."""
        ids = {self._driver.link.device_id(key): mode for key, mode in self._driver.modes.items()}
        return {id_: structs.replace(m, name=self._home.name_of(id_)) for id_, m in ids.items()}

    async def create(self, mode: Mode, origin: Origin, key: str = "") -> str:
        """Returns its device's id."""
        _require_control(origin)
        mode = checked(mode)
        async with self._driver.changing:
            if len(self._driver.modes) >= MAX_MODES:
                raise ConflictError(f"there are {MAX_MODES} modes already; delete one first")
            self._require_free(mode.name)
            device = await self._driver.put(key or new_id(), mode)

        async def undo(by: Origin) -> str:
            return f"Removed {(await self.delete(device, by)).name}."

        self._home.on_undo(origin, undo)
        await self._sdk.audit(origin, f"made the {mode.kind} {mode.name}")
        return device

    async def change(self, which: str, change: Change, origin: Origin) -> str:
        _require_control(origin)
        async with self._driver.changing:
            key, device = self._find(which, origin)
            before = self.all()[device.id]
            mode = checked(change.applied(before))
            if mode.name != before.name:
                self._require_free(mode.name, device.id)
            await self._driver.put(key, mode)
            if self._home.name_of(device.id) != mode.name:  # it was renamed as a device
                await self._home.rename(device.id, mode.name)

        async def undo(by: Origin) -> str:
            fields = {name: getattr(before, name) for name in Change.__struct_fields__}
            await self.change(device.id, Change(**fields), by)
            return f"{before.name} is back as it was."

        self._home.on_undo(origin, undo)
        await self._sdk.audit(origin, f"changed the {mode.kind} {mode.name}")
        return device.id

    async def delete(self, which: str, origin: Origin) -> Mode:
        _require_control(origin)
        async with self._driver.changing:
            key, device = self._find(which, origin)
            mode = self.all()[device.id]
            await self._driver.remove(key)

        async def undo(by: Origin) -> str:
            await self.create(mode, by, key)  # under its old id, so its rules work again
            return f"{mode.name} is back."

        self._home.on_undo(origin, undo)
        await self._sdk.audit(origin, f"deleted the {mode.kind} {mode.name}")
        return mode

    async def add(self, which: str, amount: float, origin: Origin) -> Action:
        """One at a time, so that none is lost. The result stops at the ends of the range."""
        async with self._adding:
            device = self._home.find(which, origin.area, origin.actor)
            name = PROPERTY.get(device.kind, "")
            if isinstance(now := device.state.get(name), bool) or not isinstance(now, int | float):
                raise InvalidError(f"{device.name} is no counter or number")
            item, value = device.properties[name], round(now + amount, 6)
            value = value if item.minimum is None else max(value, item.minimum)
            value = value if item.maximum is None else min(value, item.maximum)
            return await self._home.set(device.id, {name: value}, origin)

    def _find(self, which: str, origin: Origin) -> tuple[str, Device]:
        device = self._home.find(which, origin.area, origin.actor)
        for key in self._driver.modes:
            if self._driver.link.device_id(key) == device.id:
                return key, device
        raise NotFoundError(f"{device.name} is not one of the hub's own modes")

    def _require_free(self, name: str, own: str = "") -> None:
        for device in self._home.devices(HOUSEHOLD):
            called = map(names.fold, (device.name, *device.aliases))
            if device.id != own and names.fold(name) in called:
                raise ConflictError(f"there is already something called {device.name}")
        if room := self._home.area(name):
            raise ConflictError(f"there is already a room called {room.name}")


def _require_control(origin: Origin) -> None:
    if not origin.may_act:
        raise DeniedError("this request may not change devices, so it may not change modes")

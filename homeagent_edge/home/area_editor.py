"""Renames, merges, removes and orders rooms, and has whatever names a room follow."""

import asyncio
from collections.abc import Iterable, Sequence

from msgspec import UNSET, Struct, UnsetType

from homeagent_edge.contracts.home import AreaMoved
from homeagent_edge.kernel.audit import Audit
from homeagent_edge.sdk import (
    Area,
    ConflictError,
    Device,
    InvalidError,
    NotFoundError,
    Origin,
    Undo,
)
from homeagent_edge.text import names

from .registry import Registry, UserEdits

MAX_ALIASES = 20


class AreaChange(Struct, forbid_unknown_fields=True):
    name: str | UnsetType = UNSET
    floor: str | UnsetType | None = UNSET
    aliases: tuple[str, ...] | UnsetType = UNSET


def checked_aliases(aliases: tuple[str, ...]) -> tuple[str, ...]:
    if len(aliases) > MAX_ALIASES:
        raise InvalidError(f"at most {MAX_ALIASES} aliases are allowed")
    return tuple(dict.fromkeys(names.checked(alias, "an alias") for alias in aliases))


def checked_place(name: str | None, what: str) -> str | None:
    """A field left empty in a form means none."""
    return names.checked(name, what) if name and name.strip() else None


def _room_name(name: str) -> str:
    if not (name := names.checked(name, "a room's name")).strip("."):  # ".." cannot be in a URL
        raise InvalidError("a room's name needs more than full stops")
    return name


def _others(name: str, aliases: Iterable[str]) -> tuple[str, ...]:
    distinct = {names.fold(alias): alias for alias in aliases}
    distinct.pop(names.fold(name), None)
    return tuple(distinct.values())[-MAX_ALIASES:]


class AreaEditor:
    def __init__(self, registry: Registry, audit: Audit) -> None:
        self._registry, self._audit = registry, audit
        self._followers: list[AreaMoved] = []
        self._editing = asyncio.Lock()

    def follow(self, moved: AreaMoved) -> Undo:
        self._followers.append(moved)
        return lambda: self._followers.remove(moved)

    def get(self, name: str) -> Area:
        if not (area := self._registry.area(name)):
            raise NotFoundError(f"there is no room called {name[: names.MAX_CHARS]}")
        return area

    async def add(self, change: AreaChange, origin: Origin) -> Area:
        name = change.name or ""
        if known := self._registry.area(name):
            also = f", which also answers to {name}" * (names.fold(known.name) != names.fold(name))
            raise ConflictError(f"there is already a room called {known.name}{also}")
        return await self.change(name, change, origin)

    async def change(self, name: str, change: AreaChange, origin: Origin) -> Area:
        """Makes the room if there is none.

        A former name becomes an alias, since drivers, scripts and saved sentences still use it.
        """
        async with self._editing:
            name = _room_name(name)
            old = self._registry.area(name) or Area(name)
            new = names.better_spelling(old.name, name)
            new = new if change.name is UNSET else _room_name(change.name)
            aliases = (*old.aliases, old.name)
            area = Area(
                new,
                old.floor if change.floor is UNSET else self._floor(change.floor, old),
                _others(
                    new, aliases if change.aliases is UNSET else checked_aliases(change.aliases)
                ),
            )
            holder = self._registry.area(new)
            if holder and holder.name != old.name and names.fold(holder.name) == names.fold(new):
                raise ConflictError(
                    f"there is already a room called {holder.name}: merge the two instead"
                )
            await self._registry.save_area(area, instead_of=[old])
            if area.name != old.name:
                await self._moved(old, area.name, origin, f"renamed the room {old.name} to {new}")
            return area

    async def merge(self, name: str, into: str, origin: Origin) -> Area:
        async with self._editing:
            old, kept = self.get(name), self.get(into)
            if old.name == kept.name:
                raise ConflictError(f"{kept.name} cannot be merged with itself")
            for device in self._registry.devices():
                if device.area == old.name:
                    self._registry.refuse_namesake(device.id, device.name, kept.name)
            aliases = _others(kept.name, (*kept.aliases, *old.aliases, old.name))
            area = Area(kept.name, kept.floor or old.floor, aliases)
            await self._registry.save_area(area, instead_of=[kept, old])
            await self._moved(
                old, area.name, origin, f"merged the room {old.name} into {kept.name}"
            )
            return area

    async def remove(self, name: str, origin: Origin) -> Area:
        async with self._editing:
            await self._registry.remove_area(area := self.get(name))
            await self._moved(area, None, origin, f"removed the room {area.name}")
            return area

    async def move_device(self, device_id: str, room: str | None, origin: Origin) -> Device:
        edits = UserEdits(area=checked_place(room, "a room's name"))
        device = await self._registry.choose(device_id, edits, unique=True)
        await self._audit.admin(origin, f"moved {device.name} to {device.area or 'no room'}")
        return device

    async def order(self, first: Sequence[str]) -> None:
        """These come first. The others keep their order."""
        async with self._editing:
            await self._registry.order_areas([self.get(name).name for name in first])

    def _floor(self, typed: str | None, room: Area) -> str | None:
        """As other rooms spell it."""
        if not (floor := checked_place(typed, "a floor's name")):
            return None
        known = (area.floor for area in self._registry.rooms().values() if area.name != room.name)
        return next((one for one in known if one and names.fold(one) == names.fold(floor)), floor)

    async def _moved(self, old: Area, new: str | None, origin: Origin, summary: str) -> None:
        former = {names.fold(name) for name in (old.name, *old.aliases)}
        for moved in self._followers:
            await moved(lambda name: bool(name and names.fold(name) in former), new)
        await self._audit.admin(origin, summary)

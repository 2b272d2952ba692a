"""Lists a physical device once when several drivers reach it, through the most direct of them.

The entries that two drivers have for one function share an id. So rules, scenes, history and
names carry on when a better route appears, and when it goes again.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec import UNSET

from homeagent_edge.contracts.home import guarded_by_default
from homeagent_edge.sdk import DeviceInfo, Driver, Sdk
from homeagent_edge.text.names import fold

from .registry import Registry, UserEdits

_ADDRESS = re.compile(r"(?:0x)?((?:[0-9a-f]{2}[:.-]?){6}|(?:[0-9a-f]{2}[:.-]?){8})")


class Route(Protocol):
    driver: Driver

    def show(self, key: str) -> None: ...
    def hide(self, key: str) -> None: ...


@dataclass(slots=True, eq=False)
class _Entry:
    route: Route
    info: DeviceInfo
    hardware: tuple[str, ...]

    @property
    def rank(self) -> tuple[int, str]:
        return self.route.driver.hops, self.route.driver.name


def _hardware(info: DeviceInfo) -> Iterator[str]:
    for given in info.hardware_ids:
        if not (address := _ADDRESS.fullmatch(given.lower())):
            yield given
        elif len(set(digits := re.sub(r"\W", "", address[1]))) > 1:  # all 0 or f stands for none
            yield digits


def _same_name(one: DeviceInfo, other: DeviceInfo) -> bool:
    """One driver may put the device's name before the function's."""
    short, long = sorted((fold(one.name), fold(other.name)), key=len)
    return f" {long}".endswith(f" {short}")


def _twin(entry: _Entry, siblings: Sequence[_Entry], others: Sequence[_Entry]) -> _Entry | None:
    """The other driver's entry for the same function, if there is no doubt which that is."""
    siblings = [one for one in siblings if one.info.kind == entry.info.kind]
    others = [one for one in others if one.info.kind == entry.info.kind]
    if len(siblings) > 1 or len(others) > 1:
        others = [one for one in others if _same_name(one.info, entry.info)]
        siblings = [one for one in siblings if others and _same_name(one.info, others[0].info)]
    return others[0] if len(others) == len(siblings) == 1 else None


class Duplicates:
    def __init__(self, sdk: Sdk, registry: Registry) -> None:
        self._sdk, self._registry = sdk, registry
        self._entries: dict[Route, dict[str, _Entry]] = {}
        self._by_hardware: dict[str, list[_Entry]] = {}
        self._unsettled: set[str] = set()
        self._settling: asyncio.Task[None] | None = None

    def offer(self, route: Route, info: DeviceInfo) -> bool:
        """Returns whether another driver has the device too. Then `settle` shows or hides it."""
        self.withdraw(route, info.key)
        if not (hardware := tuple(dict.fromkeys(_hardware(info)))):
            return False
        entry = self._entries.setdefault(route, {})[info.key] = _Entry(route, info, hardware)
        for identifier in hardware:
            self._by_hardware.setdefault(identifier, []).append(entry)
        return self._unsettle(entry)

    def withdraw(self, route: Route, key: str) -> None:
        if entry := self._entries.get(route, {}).pop(key, None):
            self._unsettle(entry)
            for identifier in entry.hardware:
                self._by_hardware[identifier].remove(entry)
                if not self._by_hardware[identifier]:
                    del self._by_hardware[identifier]
            if not self._entries[route]:
                del self._entries[route]

    def settle(self) -> None:
        touched = {
            entry: None
            for identifier in sorted(self._unsettled)
            for entry in self._by_hardware.get(identifier, ())
        }
        self._unsettled.clear()
        winners = []
        for entry in sorted(touched, key=lambda one: one.rank):
            same = self._same_hardware(entry)
            if (best := min(same, key=lambda one: one.rank).route) is entry.route:
                winners.append(entry)
                continue
            siblings = [one for one in same if one.route is entry.route]
            self._give_way(entry, siblings, [one for one in same if one.route is best])
            entry.route.hide(entry.info.key)
        for entry in winners:
            entry.route.show(entry.info.key)

    def _same_hardware(self, entry: _Entry) -> list[_Entry]:
        return list({one: None for name in entry.hardware for one in self._by_hardware[name]})

    def _unsettle(self, entry: _Entry) -> bool:
        if all(one.route is entry.route for one in self._same_hardware(entry)):
            return False

        async def settle() -> None:
            self._settling = None
            self.settle()

        # Not at once: a driver adds a device's entries one by one, and pairing needs them all.
        self._unsettled.update(entry.hardware)
        self._settling = self._settling or self._sdk.spawn(settle())
        return True

    def _id(self, entry: _Entry) -> str:
        return self._registry.device_id(entry.route.driver.name, entry.info.key)

    def _give_way(self, entry: _Entry, siblings: list[_Entry], better: list[_Entry]) -> None:
        paired = {self._id(one) for one in siblings} & {self._id(one) for one in better}
        if self._id(entry) in paired:
            return
        free = [one for one in better if self._id(one) not in paired]
        twin = _twin(entry, siblings, better)
        alike = [entry, twin] if twin in free and twin else [entry, *free]
        guarded = any(map(self._is_guarded, alike))
        if twin and twin in free:
            self._pair(entry, twin)
        for one in alike if guarded else ():  # any of them may be what works the door
            if any(item.settable for item in one.info.properties):
                self._registry.fill_in(self._id(one), UserEdits(guarded=True))

    def _is_guarded(self, entry: _Entry) -> bool:
        known = self._registry.last_known(self._id(entry))
        return known.guarded if known else guarded_by_default(entry.info)

    def _pair(self, entry: _Entry, better: _Entry) -> None:
        """The household goes on knowing it by the id, name and room that it had."""
        registry = self._registry
        listed = registry.records.get(self._id(entry))
        if listed and not registry.has_known(self._id(better)):
            had = listed.device
            registry.share_id(better.route.driver.name, better.info.key, had.id)
            kept = UserEdits(had.name, had.area or UNSET, had.aliases or UNSET)
        else:
            entry.route.hide(entry.info.key)
            registry.share_id(entry.route.driver.name, entry.info.key, self._id(better))
            known = registry.last_known(self._id(better))
            own = {fold(better.info.name)}
            names = (
                name for name in (entry.info.name, *entry.info.aliases) if fold(name) not in own
            )
            area = None if known and known.area else entry.info.area
            kept = UserEdits(area=area or UNSET, aliases=tuple(names) or UNSET)
        registry.fill_in(self._id(better), kept)

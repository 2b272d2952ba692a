"""Warns when a device that rules, scenes or timers use is gone, and replaces it."""

import asyncio
from collections.abc import Iterable

from homeagent_edge.contracts.home import Dependents, Use
from homeagent_edge.contracts.kernel import Offer
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import ConflictError, Device, Event, NotFoundError, Origin, Role, Sdk, Undo
from homeagent_edge.support.pacing import paced
from homeagent_edge.text import names
from homeagent_edge.text.words import listed, sentence

from .registry import Registry

REVIEW_SECONDS = 0.2
"""Lets a burst of changes be looked at once."""


class Dependencies:
    def __init__(self, sdk: Sdk, kernel: Kernel, registry: Registry) -> None:
        self._sdk, self._kernel, self._registry = sdk, kernel, registry
        self._dependents: list[Dependents] = []
        self._warned: set[str] = set()
        self._warning = asyncio.Lock()
        self._review: asyncio.Task[None] | None = None
        for event in ("devices_changed", "plugins_changed"):
            sdk.events.subscribe(event, self._on_change)
        for event in ("rules_changed", "scenes_changed", "timers_changed"):
            sdk.events.subscribe(
                event, lambda event: self._on_change(event) if self._warned else None
            )

    def add(self, dependents: Dependents) -> Undo:
        self._dependents.append(dependents)
        self._on_change(None)
        return lambda: self._dependents.remove(dependents)

    def lacks(self, device_id: str, properties: Iterable[str]) -> str:
        if not (record := self._registry.records.get(device_id)):
            gone = self._registry.gone(device_id)
            return f"{gone.name} is gone" if gone else "one of its devices is gone"
        missing = [n.replace("_", " ") for n in properties if n not in record.device.properties]
        return f"{record.device.name} no longer has {listed(missing, 'or')}" if missing else ""

    def of(self, device_id: str) -> list[dict[str, object]]:
        """Also of the other functions of the same physical device, which would go with it."""
        address = self._registry.record(device_id).device.address
        ids = {device.id for device in self._registry.devices() if device.address == address}
        found: dict[str, list[str]] = {}
        for use in self._uses():
            if use.device in ids:
                found.setdefault(use.label(), []).extend(use.properties)
        return [{"label": label, "properties": sorted({*used})} for label, used in found.items()]

    async def replace(self, old: str, new: str, origin: Origin) -> None:
        heir, name = self._registry.record(new).device, self._registry.name_of(old)
        if old == new or not (uses := [use for use in self._uses() if use.device == old]):
            raise NotFoundError(f"nothing else depends on {name}, so there is nothing to move")
        if missing := _unmet(heir, uses):
            raise ConflictError(f"{heir.name} cannot stand in: it has no {listed(missing, 'or')}")
        if self._registry.gone(old):
            await self._registry.inherit(old, new)
        for dependents in self._dependents:
            await dependents.replace_device(old, new, origin)
        await self._kernel.audit.admin(origin, f"replaced {name} with {heir.name}")
        await self._warn()

    def _uses(self) -> Iterable[Use]:
        return (use for dependents in self._dependents for use in dependents.uses())

    def _on_change(self, event: Event | None) -> None:
        async def review() -> None:
            await asyncio.sleep(REVIEW_SECONDS)
            await self._sdk.until_ready()
            self._review = None
            await self._warn()

        self._review = self._review or self._sdk.spawn(review())

    async def _warn(self) -> None:
        async with self._warning:
            broken = self._broken()
            for device_id in self._warned - broken.keys():
                self._sdk.status.clear(f"needed {device_id}")
            self._warned = set(broken)
            by_name: dict[str, list[Device]] = {}
            for device in self._registry.devices() if broken else ():
                by_name.setdefault(names.fold(device.name), []).append(device)
            async for device_id, uses in paced(broken.items()):
                self._warn_of(device_id, uses, by_name)

    def _broken(self) -> dict[str, list[Use]]:
        broken: dict[str, list[Use]] = {}
        for use in self._uses():
            if self.lacks(use.device, use.properties):
                broken.setdefault(use.device, []).append(use)
        return broken

    def _warn_of(self, device_id: str, uses: list[Use], by_name: dict[str, list[Device]]) -> None:
        needed = dict.fromkeys(name for use in uses for name in use.properties)
        if not (lack := self.lacks(device_id, needed)):  # it has come back meanwhile
            return
        labels = list(dict.fromkeys(use.label() for use in uses))
        lack = lack.replace("one of its devices", "a device")
        text, offer = sentence(f"{lack}, which breaks {listed(labels)}"), None
        called = (gone.name, *gone.aliases) if (gone := self._registry.gone(device_id)) else ()
        alike = (device for name in called for device in by_name.get(names.fold(name), ()))
        if heir := next((device for device in alike if not _unmet(device, uses)), None):
            text += f" A new device is called {heir.name}, and can take its place."
            offer = Offer("Replace", f"/devices/{device_id}/replace", {"device": heir.id})
        self._kernel.status.warn(self._sdk.name, f"needed {device_id}", text, Role.MEMBER, offer)


def _unmet(device: Device, uses: list[Use]) -> list[str]:
    return sorted({name for use in uses for name in use.properties} - device.properties.keys())

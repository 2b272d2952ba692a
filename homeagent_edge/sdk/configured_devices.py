"""Lets a driver's devices be described by hand: added, tested, stored and removed.

A driver calls `await ConfiguredDevices(sdk, Shape, factory).start(driver)` once it has its link.
That brings the stored devices back and serves, to owners, under `/api/v1/drivers/NAME/devices`:

    GET, POST          {devices: [ENTRY]}; ENTRY, with status 201
    GET, PUT, DELETE   /ID, where ID is the device's id

ENTRY is `{id, config, problem}`. The body of POST and PUT is a `config`.
"""

import asyncio
import contextlib
import os
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Generic, Protocol, TypeVar

import msgspec
from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.devices import DeviceInfo
from homeagent_edge.contracts.drivers import Driver
from homeagent_edge.contracts.home import HOME, guarded_by_default
from homeagent_edge.contracts.http import Request, Response
from homeagent_edge.contracts.kernel import ROUTER
from homeagent_edge.support.errors import ConflictError, HubError, InvalidError, NotFoundError
from homeagent_edge.support.parsing import BODY, parse_json

from .api import Sdk

MAX_DEVICES = 200

DeviceName = Annotated[str, Meta(max_length=100)]


class DeviceConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What every description has. Subclasses repeat `frozen=True, kw_only=True`."""

    name: DeviceName
    area: DeviceName | None = None
    guarded: bool = False
    """True asks for a guard. Only a person's `PATCH /devices/ID` lifts one."""


C = TypeVar("C", bound=DeviceConfig)
C_contra = TypeVar("C_contra", bound=DeviceConfig, contravariant=True)


class DeviceFactory(Protocol[C_contra]):
    """The driver's half. Calls come one at a time, and none of them may move anything."""

    def describe(self, key: str, config: C_contra) -> DeviceInfo:
        """The device under this key. Its `area` and `guarded` are filled in from the config."""

    def targets(self, config: C_contra) -> Collection[str]:
        """What it drives, such as a pin or a command topic. A guard stays with these."""

    async def test(self, key: str, config: C_contra, others: Mapping[str, C_contra]) -> None:
        """Raise `HubError` if it cannot work, leaving alone whatever has this key now."""

    async def attach(self, key: str, config: C_contra) -> None:
        """Put it to work in place of whatever has this key. The hub already lists it.

        Must not wait for hardware. `HubError` leaves it unavailable, or undoes a change.
        """

    async def detach(self, key: str) -> None:
        """Let go of it. Also called for a key whose `attach` failed."""


class ConfiguredDevices(Generic[C]):
    def __init__(
        self,
        sdk: Sdk,
        shape: object,
        factory: DeviceFactory[C],
        tidy: Callable[[C], C] | None = None,
    ) -> None:
        """`shape` is a subclass of `DeviceConfig`, or a tagged union of them.

        `tidy` may rewrite what an owner sent, before it is tested and stored.
        """
        self.configs: dict[str, C] = {}
        self._sdk, self._shape, self._factory = sdk, shape, factory
        self._tidy = tidy
        self._problems: dict[str, str] = {}
        """Why a device could not be attached."""
        self._outages: dict[str, str] = {}
        """Why an attached one is out of reach."""
        self._guards: set[str] = set()
        """Targets that were guarded when their device let go of them."""
        self._changing = asyncio.Lock()
        # What was described for a simulated home must never reach real hardware, or the reverse.
        self._prefix = "demo/" if sdk.launch.demo else "configured/"

    async def start(self, driver: Driver, *, alone: bool = True) -> None:
        """`alone` says that the driver has no other devices, so that any others are removed."""
        self._link = driver.link
        storage, prefix = self._sdk.storage, f"{self._prefix}device/"
        self._guards = await storage.get(f"{self._prefix}guards", set[str]) or set()
        for name, raw in (await storage.items(msgspec.Raw, prefix)).items():
            key = name.removeprefix(prefix)
            try:
                config: C = parse_json(bytes(raw), self._shape, "its stored description")
                self._info(key, config)  # one that the driver refuses must not stop the others
                self.configs[key] = config
            except InvalidError as error:
                self._sdk.status.warn(key, f"{self._link.device_id(key)} is left out: {error}")
        if alone:
            self._link.sync([self._info(key, config) for key, config in self.configs.items()])
        for key, config in self.configs.items():
            await self._attach_or_warn(key, config)
        route, add = f"/api/v1/drivers/{driver.name}/devices", self._sdk.routes.add
        add("GET", route, self._list)
        add("POST", route, self._add)
        add("GET", route + "/{id}", self._show)
        add("PUT", route + "/{id}", self._change)
        add("DELETE", route + "/{id}", self._remove)

    async def retry(self) -> bool:
        """Try again those that could not be attached. Says whether all of them now are."""
        async with self._changing:
            for key in list(self._problems):
                # Tested first, so that it does not flicker into being available at each try.
                with contextlib.suppress(HubError):
                    await self._factory.test(key, self.configs[key], self._others(key))
                    await self._attach_or_warn(key, self.configs[key])
        return not self._problems

    def set_outage(self, key: str, reason: str | None) -> None:
        """Say why an attached device is unavailable, or with None that it is back."""
        if reason:
            self._outages[key] = reason
        else:
            self._outages.pop(key, None)
        self._link.set_available(key, not reason)
        self._link.set_problem(key, reason)

    def _others(self, key: str) -> dict[str, C]:
        return {other: known for other, known in self.configs.items() if other != key}

    async def _list(self, _request: Request) -> object:
        """The devices that an owner has described."""
        return {"devices": [self._entry(key) for key in self.configs]}

    async def _show(self, request: Request) -> object:
        """How a device is set up."""
        return self._entry(self._key(request))

    async def _add(self, request: Request) -> Response:
        """Test and add a device."""
        async with self._changing:
            if len(self.configs) >= MAX_DEVICES:
                raise ConflictError(f"a driver takes at most {MAX_DEVICES} described devices")
            # Never used twice: the choice to lift a guard outlives a device, under its key.
            key = os.urandom(6).hex()
            await self._put(key, request)
            return Response.json(self._entry(key), 201)

    async def _change(self, request: Request) -> object:
        """Test and change a device."""
        async with self._changing:
            await self._put(key := self._key(request), request)
            return self._entry(key)

    async def _remove(self, request: Request) -> object:
        """Remove a device."""
        async with self._changing:
            key = self._key(request)
            await self._remember_guard(key)
            await self._store(key, None)
            name = self.configs[key].name
            await self._drop(key)
        self._sdk.log.info("%s removed %r", request.actor.name, name)
        return {"removed": self._link.device_id(key)}

    async def _put(self, key: str, request: Request) -> None:
        config: C = parse_json(request.body or b"{}", self._shape, BODY)
        if not config.name.strip():
            raise InvalidError("a device's name must not be blank")
        if self._tidy:
            config = self._tidy(config)
        old, others = self.configs.get(key), self._others(key)
        await self._factory.test(key, config, others)
        self._refuse_namesake(key, old, config)
        if self._inherits_guard(key, config, others):
            config = structs.replace(config, guarded=True)
        if old:
            await self._remember_guard(key)
            if self._needs_guard_anew(key, old, config):
                await self._choose(key, request, {"guarded": True})
        await self._store(key, config)
        try:
            await self._attach(key, config)
        except BaseException:
            await (self._attach_or_warn(key, old) if old else self._drop(key))
            await self._store(key, old)
            raise
        if old:  # an earlier rename or move on the page would otherwise hide this one
            fields = [f for f in ("name", "area") if getattr(old, f) != getattr(config, f)]
            await self._choose(key, request, {f: getattr(config, f) for f in fields})
        self._sdk.log.info(
            "%s %s %r", request.actor.name, "changed" if old else "added", config.name
        )

    def _refuse_namesake(self, key: str, old: C | None, config: C) -> None:
        name, area, device_id = config.name, config.area, self._link.device_id(key)
        if old and (now := self._sdk.devices.get(device_id)):
            # What the form leaves as it was may have been changed on the page.
            name = now.name if name == old.name else name
            area = now.area if area == old.area else area
        self._sdk.services.get(HOME).refuse_namesake(device_id, name, area)

    def _inherits_guard(self, key: str, config: C, others: Mapping[str, C]) -> bool:
        taken = set(self._guards)
        for other, known in others.items():
            if self._is_guarded(other):
                taken.update(self._factory.targets(known))
        return self._is_guarded(key) or not taken.isdisjoint(self._factory.targets(config))

    def _needs_guard_anew(self, key: str, old: C, new: C) -> bool:
        """A guard that a person lifted was lifted from what the device drove at that time."""
        same = set(self._factory.targets(old)) == set(self._factory.targets(new))
        was = guarded_by_default(self._info(key, old))
        return guarded_by_default(self._info(key, new)) and not (was and same)

    async def _remember_guard(self, key: str) -> None:
        targets = set(self._factory.targets(self.configs[key]))
        guards = self._guards | targets if self._is_guarded(key) else self._guards - targets
        if guards != self._guards:
            await self._sdk.storage.set(f"{self._prefix}guards", sorted(guards))
            self._guards = guards

    def _is_guarded(self, key: str) -> bool:
        device = self._sdk.devices.get(self._link.device_id(key))
        return device is not None and device.guarded

    async def _choose(self, key: str, request: Request, choices: dict[str, Any]) -> None:
        """Record choices as the owner's own, with the checks and the audit that those get."""

        async def body(_limit: int) -> bytes:
            return msgspec.json.encode(choices)

        if choices:
            path = f"/api/v1/devices/{self._link.device_id(key)}"
            patch = Request("PATCH", path, request.actor, request.channel)
            reply = await self._sdk.services.get(ROUTER).dispatch(patch, body)
            if reply.status >= 400:
                raise HubError(f"the device's {' and '.join(choices)} could not be stored")

    async def _attach(self, key: str, config: C) -> None:
        self.configs[key] = config
        self._link.add(self._info(key, config))
        self.set_outage(key, None)
        await self._factory.attach(key, config)
        self._problems.pop(key, None)
        self._sdk.status.clear(key, f"{config.name} works again")

    async def _attach_or_warn(self, key: str, config: C) -> None:
        try:
            await self._attach(key, config)
        except HubError as error:
            self._link.set_available(key, False)
            self._link.set_problem(key, str(error))
            self._problems[key] = str(error)
            self._sdk.status.warn(key, f"{config.name} is unavailable: {error}")

    async def _drop(self, key: str) -> None:
        with contextlib.suppress(HubError):
            await self._factory.detach(key)
        del self.configs[key]
        self._problems.pop(key, None)
        self._outages.pop(key, None)
        self._sdk.status.clear(key)
        self._link.remove(key)

    async def _store(self, key: str, config: C | None) -> None:
        name, storage = f"{self._prefix}device/{key}", self._sdk.storage
        await (storage.set(name, config) if config else storage.delete(name))

    def _info(self, key: str, config: C) -> DeviceInfo:
        info = self._factory.describe(key, config)
        area = (config.area or "").strip() or None
        return structs.replace(info, area=area, guarded=info.guarded or config.guarded)

    def _entry(self, key: str) -> dict[str, Any]:
        config, problem = self.configs[key], self._problems.get(key) or self._outages.get(key)
        return {"id": self._link.device_id(key), "config": config, "problem": problem}

    def _key(self, request: Request) -> str:
        for key in self.configs:
            if self._link.device_id(key) == request.params["id"]:
                return key
        raise NotFoundError(f"no described device has the id {request.params['id']}")

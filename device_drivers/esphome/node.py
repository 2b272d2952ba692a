"""One ESPHome device: keeps it connected, and its entries listed."""

import asyncio
import math
import random
from collections.abc import Collection
from typing import Any, Protocol

from msgspec import structs

from homeagent_edge.sdk import (
    ConflictError,
    DriverLink,
    HubError,
    Sdk,
    State,
    StorageError,
    UnavailableError,
)
from homeagent_edge.sdk.entities import slug

from .configs import Config, Stored
from .connection import Connection, connect
from .grouping import Entry, entries
from .satellite import Satellite
from .session import Session

RETRY_SECONDS, MAX_RETRY_SECONDS = 0.5, 15
WAKE_RETRY_SECONDS = 1
"""One that sleeps may be awake for only a few seconds."""
STEADY_SECONDS = 10
MAX_SLEEP_SECONDS = 25 * 3600


class Owner(Protocol):
    link: DriverLink

    async def save(self, node_id: str, stored: Stored) -> None: ...

    def sites(self) -> Collection[str]: ...


class Node:
    def __init__(self, sdk: Sdk, driver: Owner, address: str, stored: Stored) -> None:
        self._sdk, self._driver, self._link = sdk, driver, driver.link
        self.address, self.stored = address, stored
        self.id = address.replace(":", "")
        self._session: Session | None = None
        self._task: asyncio.Task[None] | None = None
        self._problem: str | None = None
        self._asleep_until = -math.inf
        self._satellite: Satellite | None = None

    def overview(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "config": self.stored.config.masked(),
            "problem": self._problem,
            "name": self.stored.name,
            "model": self.stored.model,
            "address": self.address,
            "state": "online" if self._session else "asleep" if self._is_asleep else "offline",
            "site": self.stored.site or None,
            "wake_words": self._satellite.wake_words if self._satellite else {},
            "devices": [self._link.device_id(key) for key in self.stored.names],
        }

    @property
    def is_connected(self) -> bool:
        return self._session is not None

    @property
    def _is_asleep(self) -> bool:
        return self._sdk.clock.monotonic() < self._asleep_until

    def start(self) -> None:
        self._offer_satellite()
        self._task = self._sdk.spawn(self._run())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._hang_up()
        self._sdk.status.clear(self.id)

    def withdraw_satellite(self) -> None:
        if satellite := self._satellite:
            self._satellite = None
            satellite.withdraw()

    def _offer_satellite(self) -> None:
        """It stays while the device is away, so that its site keeps its timers and its room."""
        site = self.stored.site if self.stored.config.voice else ""
        if self._satellite and self._satellite.name != site:
            self.withdraw_satellite()
        if site and not self._satellite:
            self._satellite = Satellite(self._sdk, site, self._area)

    def _area(self) -> str | None:
        devices = (self._sdk.devices.get(self._link.device_id(key)) for key in self.stored.names)
        rooms = (device.area for device in devices if device and device.area)
        return next(rooms, self._satellite.own_area if self._satellite else None)

    async def send(self, key: str, changes: State) -> None:
        if not self._session:
            raise UnavailableError("it is asleep" if self._is_asleep else "it is not connected")
        device = self._sdk.devices.get(self._link.device_id(key))
        await self._session.send(key, changes, guarded=bool(device and device.guarded))

    async def open(self, config: Config) -> None:
        """Connect with these settings, and keep them if that works."""
        await self.adopt(await connect(self._sdk, config), config)

    async def adopt(self, connection: Connection, config: Config) -> None:
        try:
            if connection.address != self.address:  # its IP address may have gone to another
                raise ConflictError(f"{config.where} is another device, {connection.name}")
            found = entries(connection, config.code)
            before, stored = self.stored, self._described(connection, config, found)
            if stored != before:
                await self._store(stored)
        except BaseException:
            connection.close()
            raise
        self._list(found, before)
        self._session = Session(self._link, connection, found, woke=self._is_asleep)
        self._offer_satellite()
        if self._satellite:
            self._satellite.connect(connection, config.wake_word)
        self._problem, self._asleep_until = None, -math.inf
        self._sdk.status.clear(self.id, f"{stored.name} is back")

    async def _store(self, stored: Stored) -> None:
        try:
            await self._driver.save(self.id, stored)
        except StorageError:  # a full disk must not keep a known device from working
            if stored.config != self.stored.config or not self._task:
                raise
        self.stored = stored

    def _described(self, connection: Connection, config: Config, found: list[Entry]) -> Stored:
        """An entry keeps its entity's name, unless something else had that name first."""
        old = {self._link.device_id(key) for key in self.stored.names}
        taken = {one.name.casefold() for one in self._sdk.devices.all() if one.id not in old}
        names: dict[str, tuple[str, str]] = {}
        for entry in sorted(found, key=lambda one: one.info.key not in self.stored.names):
            own = shown = entry.info.name
            if (known := self.stored.names.get(entry.info.key)) and known[0] == own:
                shown = known[1]
            elif own.casefold() in taken and not own.casefold().startswith(entry.owner.casefold()):
                shown = f"{entry.owner} {own}"[:100]
            names[entry.info.key] = own, shown
            taken.add(shown.casefold())
        device = connection.device
        site = (self.stored.site or self._new_site(connection)) if connection.is_satellite else ""
        model = device.model[:100]
        return Stored(config, connection.name, model, device.has_deep_sleep, names, site)

    def _new_site(self, connection: Connection) -> str:
        name = slug(connection.name)[:50]
        return name if name and name not in self._driver.sites() else f"{name}_{self.id}"

    def _list(self, found: list[Entry], before: Stored) -> None:
        link, gone = self._link, before.names.keys() - self.stored.names.keys()
        lost = (self._sdk.devices.get(link.device_id(key)) for key in gone)
        guarded = any(device and device.guarded for device in lost)
        for key in gone:
            link.remove(key)
        for entry in found:
            info = entry.info
            # New firmware may list the relay of a door under another name.
            heir = guarded and info.key not in before.names
            name = self.stored.names[info.key][1]
            link.add(structs.replace(info, name=name, guarded=info.guarded or heir))
            link.set_available(info.key, True)
            link.set_problem(info.key, None)

    def _hang_up(self) -> None:
        if session := self._session:
            self._session = None
            session.connection.close()
        if self._satellite:
            self._satellite.disconnect()

    async def _run(self) -> None:
        clock, delay = self._sdk.clock, RETRY_SECONDS
        while True:
            try:
                if not self._session:
                    await self.open(self.stored.config)
            except HubError as error:
                self._lost(str(error), may_sleep=isinstance(error, UnavailableError))
            if self._session:
                began = clock.monotonic()
                expected = await asyncio.shield(self._session.connection.closed)
                self._hang_up()
                if expected and self.stored.sleeps:
                    self._asleep_until = clock.monotonic() + MAX_SLEEP_SECONDS
                self._lost("the connection was lost", may_sleep=expected)
                if clock.monotonic() - began > STEADY_SECONDS:
                    delay = RETRY_SECONDS
            await clock.sleep(delay * random.uniform(0.8, 1))
            delay = min(delay * 2, WAKE_RETRY_SECONDS if self.stored.sleeps else MAX_RETRY_SECONDS)

    def _lost(self, reason: str, *, may_sleep: bool) -> None:
        if may_sleep and self._is_asleep:
            return
        self._problem, self._asleep_until = reason, -math.inf
        for key in self.stored.names:
            self._link.set_available(key, False)
            self._link.set_problem(key, reason)
        self._sdk.status.warn(self.id, f"{self.stored.name} is unavailable: {reason}")

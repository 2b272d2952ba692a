"""One ESPHome device: keeps it connected, and its entries listed."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable
from typing import Any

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

from .configs import Config, Stored
from .connection import Connection, connect
from .grouping import Entry, entries
from .session import Session

RETRY_SECONDS, MAX_RETRY_SECONDS = 0.5, 15
WAKE_RETRY_SECONDS = 1
"""One that sleeps may be awake for only a few seconds."""
STEADY_SECONDS = 10
MAX_SLEEP_SECONDS = 25 * 3600


class Node:
    def __init__(
        self,
        sdk: Sdk,
        link: DriverLink,
        address: str,
        stored: Stored,
        save: Callable[[str, Stored], Awaitable[None]],
    ) -> None:
        self._sdk, self._link, self._save = sdk, link, save
        self.address, self.stored = address, stored
        self.id = address.replace(":", "")
        self._session: Session | None = None
        self._task: asyncio.Task[None] | None = None
        self._problem: str | None = None
        self._asleep_until = -math.inf

    def overview(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "config": self.stored.config.masked(),
            "problem": self._problem,
            "name": self.stored.name,
            "model": self.stored.model,
            "address": self.address,
            "state": "online" if self._session else "asleep" if self._is_asleep else "offline",
            "devices": [self._link.device_id(key) for key in self.stored.names],
        }

    @property
    def is_connected(self) -> bool:
        return self._session is not None

    @property
    def _is_asleep(self) -> bool:
        return self._sdk.clock.monotonic() < self._asleep_until

    def start(self) -> None:
        self._task = self._sdk.spawn(self._run())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._hang_up()
        self._sdk.status.clear(self.id)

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
        self._problem, self._asleep_until = None, -math.inf
        self._sdk.status.clear(self.id, f"{stored.name} is back")

    async def _store(self, stored: Stored) -> None:
        try:
            await self._save(self.id, stored)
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
        return Stored(config, connection.name, device.model[:100], device.has_deep_sleep, names)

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
            link.add(structs.replace(info, name=self.stored.names[info.key][1], guarded=heir))
            link.set_available(info.key, True)

    def _hang_up(self) -> None:
        if session := self._session:
            self._session = None
            session.connection.close()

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
        self._sdk.status.warn(self.id, f"{self.stored.name} is unavailable: {reason}")

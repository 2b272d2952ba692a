"""The object through which one driver reports to the hub."""

import logging
import re
from collections.abc import Iterable
from typing import Protocol

from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, Driver, Sdk, State

from .adapters.base import Context
from .adapters.chain import Chain
from .adapters.gestures import Remote
from .registry import Record, Registry, device_id

_KEY = re.compile(r"[A-Za-z0-9_.:-]{1,200}")
_LOG = logging.getLogger("homeagent.home")


class ReportSink(Protocol):
    def reported(self, record: Record, state: State, live: bool) -> None: ...
    def failed(self, record: Record, reason: str) -> None: ...


class Link:
    def __init__(self, driver: Driver, registry: Registry, listener: ReportSink, sdk: Sdk) -> None:
        self.driver = driver
        self.offline: str | None = None
        self._registry = registry
        self._listener = listener
        self._sdk, self._publish = sdk, sdk.events.publish
        self._chains: dict[str, Chain] = {}
        self._remotes: dict[str, Remote] = {}
        self._closed = False
        self._records = {
            info.key: registry.put(driver.name, info, available=False, save=False)
            for info in registry.recall(driver.name)
        }
        self._only_remembered = set(self._records)
        self._unreachable: set[str] = set()

    def close(self) -> None:
        self._closed = True
        while self._chains:
            self._chains.popitem()[1].close()
        while self._remotes:
            self._remotes.popitem()[1].close()
        while self._records:
            record = self._records.pop(next(iter(self._records)))
            self._listener.failed(record, "its driver has stopped")
            self._registry.remove(record, forget=False)

    def sync(self, devices: Iterable[DeviceInfo]) -> None:
        listed = {info.key: info for info in devices}
        gone = {key: self._records[key].device for key in self._records.keys() - listed.keys()}
        guarded = {device.address for device in gone.values() if device.guarded}
        for key in gone:
            self.remove(key)
        for info in listed.values():
            # A new definition may list the same relay under another key.
            heir = info.address in guarded and info.key not in self._records
            self.add(structs.replace(info, guarded=True) if heir else info)

    def add(self, device: DeviceInfo) -> None:
        if self._closed:
            return
        if not _KEY.fullmatch(device.key):
            _LOG.warning("%s gave a device the unusable key %r", self.driver.name, device.key)
            return
        self._only_remembered.discard(device.key)
        info = self._adapted(device)
        record = self._registry.put(self.driver.name, info, self._available(device.key))
        self._records[device.key] = record
        self._refresh(record)

    def _adapted(self, given: DeviceInfo) -> DeviceInfo:
        key = given.key
        if chain := self._chains.get(key):
            if chain.given == given:
                return chain.info
            chain.close()
        context = Context(
            self._sdk,
            self.device_id(key),
            self._records[key].info if key in self._records else None,
            lambda: self._records[key].state if key in self._records else {},
            lambda state: self._listener.reported(self._records[key], state, True),
        )
        self._chains[key] = Chain(given, context)
        return self._chains[key].info

    async def send(self, key: str, changes: State) -> None:
        await self.driver.send(key, self._chains[key].command(changes))

    def remove(self, key: str) -> None:
        if chain := self._chains.pop(key, None):
            chain.close()
        if remote := self._remotes.pop(key, None):
            remote.close()
        self._unreachable.discard(key)
        if record := self._records.pop(key, None):
            self._listener.failed(record, "it has been removed")
            self._registry.remove(record, forget=True)

    def device_id(self, key: str) -> str:
        return device_id(self.driver.name, key)

    def report(self, key: str, state: State, *, live: bool = True) -> None:
        if record := self._records.get(key):
            chain = self._chains.get(key)
            self._listener.reported(record, chain.report(state, live) if chain else state, live)

    def press(self, key: str, action: str) -> None:
        if not (record := self._records.get(key)):
            return
        about = {"device": record.device.id}

        def tell(action: str, button: str, gesture: str) -> None:
            self._publish(
                "device_action", about | {"action": action, "button": button, "gesture": gesture}
            )

        remote = self._remotes.get(key)
        if not remote or remote.info.actions != record.info.actions:
            remote = self._remotes[key] = Remote(record.info, self._sdk, tell)
        self._publish("device_raw_action", about | {"action": action})
        remote.hear(action)

    def set_available(self, key: str, available: bool) -> None:
        if record := self._records.get(key):
            (self._unreachable.discard if available else self._unreachable.add)(key)
            self._refresh(record)

    def set_offline(self, reason: str | None) -> None:
        self.offline = reason
        for record in self._records.values():
            self._refresh(record)

    def fail(self, key: str, reason: str) -> None:
        if record := self._records.get(key):
            self._listener.failed(record, reason)

    def _available(self, key: str) -> bool:
        return not (self.offline or key in self._unreachable or key in self._only_remembered)

    def _refresh(self, record: Record) -> None:
        available = self._available(record.info.key)
        if available != record.device.available:
            record.device = structs.replace(record.device, available=available)
            self._publish("device_available", {"device": record.device.id, "available": available})

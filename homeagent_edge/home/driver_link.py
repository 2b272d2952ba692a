"""The object through which one driver reports to the hub."""

import logging
import re
from collections.abc import Callable, Iterable
from typing import Protocol

from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, Driver, State

from .registry import Record, Registry, device_id

_KEY = re.compile(r"[A-Za-z0-9_.:-]{1,200}")
_LOG = logging.getLogger("homeagent.home")


class ReportSink(Protocol):
    def reported(self, record: Record, state: State, live: bool) -> None: ...
    def failed(self, record: Record, reason: str) -> None: ...


class Link:
    def __init__(
        self,
        driver: Driver,
        registry: Registry,
        listener: ReportSink,
        publish: Callable[[str, dict[str, object]], None],
    ) -> None:
        self.driver = driver
        self.offline: str | None = None
        self._registry = registry
        self._listener = listener
        self._publish = publish
        self._closed = False
        self._records = {
            info.key: registry.put(driver.name, info, available=False, save=False)
            for info in registry.recall(driver.name)
        }
        self._only_remembered = set(self._records)
        self._unreachable: set[str] = set()

    def close(self) -> None:
        self._closed = True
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
        record = self._registry.put(self.driver.name, device, self._available(device.key))
        self._records[device.key] = record
        self._refresh(record)

    def remove(self, key: str) -> None:
        self._unreachable.discard(key)
        if record := self._records.pop(key, None):
            self._listener.failed(record, "it has been removed")
            self._registry.remove(record, forget=True)

    def device_id(self, key: str) -> str:
        return device_id(self.driver.name, key)

    def report(self, key: str, state: State, *, live: bool = True) -> None:
        if record := self._records.get(key):
            self._listener.reported(record, state, live)

    def press(self, key: str, action: str) -> None:
        if record := self._records.get(key):
            self._publish("device_action", {"device": record.device.id, "action": action})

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

"""The object through which one driver reports to the hub."""

import logging
import re
from collections.abc import Iterable
from typing import Protocol

from msgspec import structs

from homeagent_edge.sdk import Area, DeviceInfo, Driver, Origin, Sdk, State, Value

from .adapters.base import Context
from .adapters.chain import Chain
from .adapters.gestures import Remote
from .duplicates import Duplicates
from .registry import Record, Registry

_KEY = re.compile(r"[A-Za-z0-9_.:-]{1,200}")
_LOG = logging.getLogger("homeagent.home")


class ReportSink(Protocol):
    def sending(self, record: Record, changes: State) -> State: ...
    def reported(
        self, record: Record, state: State, live: bool, cause: Origin | None = None
    ) -> None: ...
    def failed(self, record: Record, reason: str) -> None: ...


class Link:
    def __init__(
        self,
        driver: Driver,
        registry: Registry,
        duplicates: Duplicates,
        listener: ReportSink,
        sdk: Sdk,
    ) -> None:
        self.driver = driver
        self.offline: str | None = None
        self._registry, self._duplicates = registry, duplicates
        self._listener = listener
        self._sdk, self._publish = sdk, sdk.events.publish
        self._chains: dict[str, Chain] = {}
        self._remotes: dict[str, Remote] = {}
        self._closed = False
        self._records: dict[str, Record] = {}
        self._hidden: dict[str, DeviceInfo] = {}
        """Entries of devices that another driver lists."""
        self._reported: dict[str, dict[str, Value]] = {}
        """What the driver has said of each entry that is hidden, or that could come to be."""
        self._unreachable: set[str] = set()
        self._problems: dict[str, str] = {}
        remembered = registry.recall(driver.name)
        self._only_remembered = {info.key for info in remembered}
        for info in remembered:
            self._offer(info)
        duplicates.settle()

    def close(self) -> None:
        self.sync_areas(())
        self._closed = True
        for key in (*self._records, *self._hidden):
            self._duplicates.withdraw(self, key)
        self._hidden.clear()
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
        for key in (*gone, *(self._hidden.keys() - listed.keys())):
            self.remove(key)
        for info in listed.values():
            # A new definition may list the same relay under another key.
            heir = info.address in guarded and info.key not in self._records
            self.add(structs.replace(info, guarded=True) if heir else info)
        self._duplicates.settle()

    def add(self, device: DeviceInfo) -> None:
        if self._closed:
            return
        if not _KEY.fullmatch(device.key):
            _LOG.warning("%s gave a device the unusable key %r", self.driver.name, device.key)
            return
        self._only_remembered.discard(device.key)
        self._offer(device)

    def _offer(self, info: DeviceInfo) -> None:
        contested = self._duplicates.offer(self, info)
        if info.hardware_ids and (contested or self.driver.hops):
            self._reported.setdefault(info.key, {})
        if info.key in self._records:
            self._list(info)
        else:
            self._hidden[info.key] = info
            if not contested:
                self.show(info.key)

    def _list(self, given: DeviceInfo) -> None:
        key, described = given.key, given.key not in self._only_remembered
        info = self._adapted(given) if described else given
        record = self._registry.put(self.driver.name, info, self._available(key), save=described)
        self._records[key] = record
        self._refresh(record)

    def show(self, key: str) -> None:
        if info := self._hidden.pop(key, None):
            self._registry.vacate_id(self.driver.name, key)
            self._list(info)
            if known := self._reported.get(key):
                self.report(key, dict(known), live=False)

    def hide(self, key: str) -> None:
        if record := self._records.get(key):
            self._hidden[key] = self._chains[key].given if key in self._chains else record.info
            self._reported.setdefault(key, {})
            self._unlist(key, "another driver has taken it over")

    def _adapted(self, given: DeviceInfo) -> DeviceInfo:
        key = given.key
        if chain := self._chains.get(key):
            if chain.given == given:
                if chain.info is chain.given:  # one copy is enough, and the driver keeps its own
                    chain.info = chain.given = given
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
        changes = self._listener.sending(self._records[key], changes)
        await self.driver.send(key, self._chains[key].command(changes))

    def remove(self, key: str) -> None:
        self._duplicates.withdraw(self, key)
        if self._hidden.pop(key, None):
            self._registry.forget(self.driver.name, key)
        self._reported.pop(key, None)
        self._unreachable.discard(key)
        self._problems.pop(key, None)
        self._unlist(key, "it has been removed")

    def _unlist(self, key: str, why: str) -> None:
        if chain := self._chains.pop(key, None):
            chain.close()
        if remote := self._remotes.pop(key, None):
            remote.close()
        if record := self._records.pop(key, None):
            self._listener.failed(record, why)
            self._registry.remove(record, forget=True)

    def sync_areas(self, areas: Iterable[Area]) -> None:
        if not self._closed:
            self._registry.offer_areas(self.driver.name, tuple(areas))

    def known(self) -> set[str]:
        return self._records.keys() | self._hidden.keys()

    def device_id(self, key: str) -> str:
        return self._registry.device_id(self.driver.name, key)

    def report(self, key: str, state: State, *, live: bool = True) -> None:
        if (known := self._reported.get(key)) is not None:
            known.update(state)
        if record := self._records.get(key):
            chain = self._chains.get(key)
            self._listener.reported(record, chain.report(state, live) if chain else state, live)

    def derive(self, key: str, state: State, *, live: bool, cause: Origin | None) -> None:
        if record := self._records.get(key):
            self._listener.reported(record, state, live, cause)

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
        if key in self._records or key in self._hidden:
            (self._unreachable.discard if available else self._unreachable.add)(key)
        if record := self._records.get(key):
            self._refresh(record)

    def set_problem(self, key: str, reason: str | None) -> None:
        if reason:
            self._problems[key] = reason
        else:
            self._problems.pop(key, None)
        if record := self._records.get(key):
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
        problem = self.offline or self._problems.get(record.info.key)
        if problem != record.problem:
            record.problem, record.device = problem, structs.replace(record.device, problem=problem)
            self._registry.announce()
        if available != record.device.available:
            record.device = structs.replace(record.device, available=available)
            self._publish("device_available", {"device": record.device.id, "available": available})

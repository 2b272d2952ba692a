"""Imports the devices that announce themselves, and rebuilds one when it changes."""

import asyncio
import itertools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from homeagent_edge.sdk import (
    HubError,
    InvalidError,
    MqttMessage,
    NotFoundError,
    Sdk,
    Setting,
    Undo,
)

from .driver import ZIGBEE, DiscoveryDriver

if TYPE_CHECKING:
    from .announcements import Announcement
    from .device_grouping import Unsupported

MAX_ANNOUNCEMENTS = 20_000
MAX_FOR_A_DEVICE = 256
MAX_BYTES = 16 * 1024 * 1024
MAX_ANNOUNCEMENT = 128 * 1024
MAX_PROBLEMS = 100
GATHER_SECONDS = 0.1
"""A device's entities come one by one, and only together do they say what it is."""
REBUILT_AT_ONCE = 25
"""The hub looks over all its devices after each such batch, and commands wait during one."""

TASMOTA = "tasmota/discovery/"
_UNITS = Setting("units", "metric", "")
_IEEE = re.compile(r"0x[0-9a-f]{16}")


class Importer:
    def __init__(self, sdk: Sdk, driver: DiscoveryDriver, ours: Callable[[str], bool]) -> None:
        self._sdk, self._driver, self._ours = sdk, driver, ours
        self._store = sdk.database
        self.prefix = ""
        self.problems: dict[str, str] = {}
        """By topic, or by the device's address."""
        self.unsupported: dict[str, list[Unsupported]] = {}
        """By the device's address."""
        self._units = sdk.settings.get(_UNITS, "core")
        self._payloads: dict[str, dict[str, bytes]] = {}
        """By the device's address, then by topic."""
        self._addresses: dict[str, str] = {}
        self._bytes = 0
        self._stale: dict[str, None] = {}
        self._rebuilding: asyncio.Task[None] | None = None
        self._undos: list[Undo] = []

    async def start(self, prefix: str) -> None:
        self.prefix = prefix
        for topic, payload in await self._store.query("SELECT * FROM mqtt_announcements"):
            followed = prefix and topic.startswith((f"{prefix}/", TASMOTA))
            if not (followed and self._take(topic, payload)):
                self._save(topic, b"")
        await self._rebuild()
        self._listen()

    def follow(self, prefix: str) -> None:
        """With no prefix, there are no announced devices."""
        if prefix != self.prefix:
            for topic in list(self._addresses):
                self._withdraw(topic)
            self.prefix, self.problems = prefix, {}
            self._listen()

    def reconsider(self) -> None:
        """The Zigbee driver has moved to another base topic."""
        for payloads in list(self._payloads.values()):
            for topic, payload in list(payloads.items()):
                if not self._take(topic, payload):
                    self._withdraw(topic)
        self._listen()

    def follow_units(self) -> None:
        """A thermostat that states no unit has the household's."""
        if (units := self._sdk.settings.get(_UNITS, "core")) != self._units:
            self._units = units
            self._stale |= dict.fromkeys(self._payloads)
            self._rebuild_soon()

    def stop(self) -> None:
        while self._undos:
            self._undos.pop()()

    def addresses(self) -> list[str]:
        return list(self._payloads)

    def forget(self, address: str) -> None:
        """Also clears what the broker retains, or the device would be back at the next start."""
        if address not in self._payloads:
            raise NotFoundError(f"no announced device has the address {address[:100]}")
        for topic in list(self._payloads[address]):
            self._driver.mqtt.publish(topic, b"", retain=True)
            self._withdraw(topic)

    def _listen(self) -> None:
        self.stop()
        if self.prefix:
            usual = (f"{self.prefix}/{levels}/config" for levels in ("+/+", "+/+/+"))
            for topic in (*usual, f"{TASMOTA}+/config", f"{TASMOTA}+/sensors"):
                self._undos.append(self._driver.mqtt.subscribe(topic, self._hear))

    def _hear(self, message: MqttMessage) -> None:
        topic, payload = message.topic, message.payload
        known = self._payloads.get(self._addresses.get(topic, ""), {}).get(topic)
        if not payload:
            self.problems.pop(topic, None)
            self._withdraw(topic)
        elif payload != known and not self._ours(topic) and self._take(topic, payload):
            self._save(topic, payload)
            self._rebuild_soon()

    def _take(self, topic: str, payload: bytes) -> bool:
        """One that cannot be read leaves the last good one in use."""
        if (
            f'"{self._driver.zigbee_base()}/'.encode() in payload
        ):  # there are hundreds, so not parsed
            return False
        try:
            if len(payload) > MAX_ANNOUNCEMENT:
                raise InvalidError(f"it is over {MAX_ANNOUNCEMENT} bytes")
            announcement = self._read(topic, payload)
            if announcement is None or self._is_zigbee(announcement):
                return False
            address = announcement.address
            crowded = len(self._payloads.get(address, ())) >= MAX_FOR_A_DEVICE
            crowded |= len(self._addresses) >= MAX_ANNOUNCEMENTS
            if (crowded and topic not in self._addresses) or self._bytes > MAX_BYTES:
                raise InvalidError("there are too many announcements")
        except InvalidError as error:
            self._note(topic, str(error))
            return False
        self.problems.pop(topic, None)
        self._drop(topic)
        self._payloads.setdefault(address, {})[topic] = payload
        self._addresses[topic], self._stale[address] = address, None
        self._bytes += len(payload)
        return True

    def _read(self, topic: str, payload: bytes) -> "Announcement | None":
        from .announcements import read  # a home with no such devices loads none of this

        if topic.startswith(TASMOTA):
            from . import tasmota

            return tasmota.read(
                topic, payload, self._payloads.get(self._addresses.get(topic, ""), {})
            )
        return read(topic[len(self.prefix) + 1 :].removesuffix("/config"), payload)

    def _is_zigbee(self, announcement: "Announcement") -> bool:
        """Even with its driver off: a device must not come back under another id, unguarded."""
        base = self._driver.zigbee_base()
        if any(topic.startswith(f"{base}/") for topic in announcement.topics()):
            return True
        ieee = _IEEE.search(announcement.address.lower())
        return ieee is not None and any(
            device.driver == ZIGBEE and device.address == ieee[0]
            for device in self._sdk.devices.all()
        )

    def _withdraw(self, topic: str) -> None:
        if self._drop(topic):
            self._save(topic, b"")
            self._rebuild_soon()

    def _drop(self, topic: str) -> bool:
        if (address := self._addresses.pop(topic, None)) is None:
            return False
        self._bytes -= len(self._payloads[address].pop(topic))
        if not self._payloads[address]:
            del self._payloads[address]
        self._stale[address] = None
        return True

    def _save(self, topic: str, payload: bytes) -> None:
        if payload:
            self._store.defer("REPLACE INTO mqtt_announcements VALUES (?, ?)", (topic, payload))
        else:
            self._store.defer("DELETE FROM mqtt_announcements WHERE topic = ?", (topic,))

    def _rebuild_soon(self) -> None:
        async def rebuild() -> None:
            try:
                await asyncio.sleep(GATHER_SECONDS)
                await self._rebuild()
            finally:
                self._rebuilding = None

        self._rebuilding = self._rebuilding or self._sdk.spawn(rebuild())

    async def _rebuild(self) -> None:
        for number in itertools.count(1):
            if not self._stale:
                return
            del self._stale[address := next(iter(self._stale))]
            try:
                problems = self._rebuild_one(address)
            except HubError as error:
                problems = [str(error)]
            if problems:
                self._note(address, "; ".join(problems)[:500])
            else:
                self.problems.pop(address, None)
            if not number % REBUILT_AT_ONCE:
                await asyncio.sleep(0)

    def _rebuild_one(self, address: str) -> list[str]:
        from .device_grouping import gather, unsupported

        read = (self._read(*one) for one in self._payloads.get(address, {}).items())
        announcements = [one for one in read if one]
        self.unsupported.pop(address, None)
        if not announcements:
            return self._driver.announce(address, [])
        if left_out := unsupported(announcements):
            self.unsupported[address] = left_out
        entries, problems = gather(announcements, self._units == "us", self._driver.is_listed)
        return problems + self._driver.announce(address, entries)

    def _note(self, what: str, problem: str) -> None:
        if what not in self.problems and len(self.problems) < MAX_PROBLEMS:
            self._sdk.log.warning("cannot use all of %r: %s", what[:200], problem)
        if what in self.problems or len(self.problems) < MAX_PROBLEMS:
            self.problems[what] = problem

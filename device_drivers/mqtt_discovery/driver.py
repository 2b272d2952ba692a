"""The driver for MQTT devices, whether they announce themselves or are described by hand."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import structs

from homeagent_edge.sdk import AlarmCodes, Driver, NotFoundError, Sdk, Setting, State

from . import esphome_ids

if TYPE_CHECKING:
    from .device_grouping import Entry
    from .node import Node

ZIGBEE = "zigbee2mqtt"
_ZIGBEE_BASE = Setting("base_topic", ZIGBEE, "")


class DiscoveryDriver(Driver):
    name = "mqtt_discovery"
    description = "Devices on MQTT that announce themselves, or are described by hand"
    hops = 1

    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self.mqtt = sdk, sdk.mqtt
        self.nodes: dict[tuple[str, str], Node] = {}
        self.entries: dict[str, Entry] = {}
        self._codes = AlarmCodes(sdk)

    async def start(self) -> None:
        self._short_keys = await esphome_ids.short_key_owners(self._sdk, self.link)
        self._sdk.own(self.mqtt.watch(self._on_broker))
        self._on_broker(self.mqtt.connected)
        self._sdk.events.subscribe("devices_changed", lambda _event: self._spread_guards())

    async def stop(self) -> None:
        for node in self.nodes.values():
            node.run([])

    async def send(self, key: str, changes: State) -> None:
        if key not in self.entries:
            raise NotFoundError("it is no longer announced")
        for topic, payload in self.entries[key].commands(changes):
            # Never retained, whatever it asks for: it would obey again each time it connects.
            self.mqtt.publish(topic, payload.encode())

    def announce(self, address: str, entries: list["Entry"]) -> list[str]:
        """Replace a physical device's entries. Returns what is wrong with any left out."""
        from .platforms import as_key

        for entry in entries:
            if esphome_ids.needs_address(entry.info.key, address, self._short_keys):
                entry.info = structs.replace(entry.info, key=as_key(entry.info.key, address))
        node = self.nodes.get(("announced", address))
        before = {entry.info.key for entry in node.entries} if node else set()
        keys = [entry.info.key for entry in entries]
        taken = [key for key in keys if key in self.entries and key not in before]
        entries = [entry for entry in entries if entry.info.key not in taken]
        guarded = self._guarded_topics(node.entries if node else [])
        for entry in entries:
            if entry.info.key not in before and not guarded.isdisjoint(entry.targets()):
                entry.info = structs.replace(entry.info, guarded=True)  # under a new unique_id
            self.link.add(entry.info)
        for key in before - {entry.info.key for entry in entries}:
            self.link.remove(key)
        self.run(("announced", address), entries)
        return [f"{key}: another device has its unique_id" for key in taken]

    def run(self, name: tuple[str, str], entries: list["Entry"]) -> None:
        from .node import Node

        node = self.nodes.setdefault(
            name, Node(self._sdk, self.mqtt, self.link, name[0] == "described")
        )
        for entry in node.entries:
            del self.entries[entry.info.key]
        self.entries |= {entry.info.key: entry for entry in entries}
        for entry in entries:
            for entity in entry.entities:
                if entity.needs_code:
                    entity.stored_code = self._codes.reader(min(entity.targets), entry.info.name)
        node.run(entries)
        if not entries:
            del self.nodes[name]

    def is_listed(self, key: str) -> bool:
        return self._sdk.devices.get(self.link.device_id(key)) is not None

    def zigbee_base(self) -> str:
        return self._sdk.settings.get(_ZIGBEE_BASE, ZIGBEE)

    def _guarded_topics(self, entries: Iterable["Entry"]) -> set[str]:
        return {topic for entry in entries if self._is_guarded(entry) for topic in entry.targets()}

    def _is_guarded(self, entry: "Entry") -> bool:
        device = self._sdk.devices.get(self.link.device_id(entry.info.key))
        return device is not None and device.guarded

    def _spread_guards(self) -> None:
        """A lock that is listed as a switch as well must not be opened that way."""
        guarded = self._guarded_topics(self.entries.values())
        for entry in self.entries.values():
            exposed = not (entry.info.guarded or guarded.isdisjoint(entry.targets()))
            if exposed and not self._is_guarded(entry):
                entry.info = structs.replace(entry.info, guarded=True)
                self.link.add(entry.info)

    def _on_broker(self, connected: bool) -> None:
        self.link.set_offline(None if connected else "the MQTT broker is not connected")

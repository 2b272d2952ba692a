"""What Home Assistant's registries say of its entities, devices, areas and floors."""

import contextlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from homeagent_edge.sdk import Area

from .connection import Connection, RefusedError

EVENTS = (
    *(f"{name}_registry_updated" for name in ("entity", "device", "area", "floor", "label")),
    "core_config_updated",
)
MAX_NAME = 100
MAX_ALIASES = 20
_BATCH = 250
_OURS = "HomeAgent Edge"
_ZIGBEE2MQTT = re.compile(r"zigbee2mqtt_(?:(0x[0-9a-f]{16})|(\d+)_(\d+))")
_ESPHOME_PART = re.compile(r"([0-9A-Fa-f:]{17})_\d+")


def name_of(text: str | None) -> str:
    return " ".join((text or "").split())[:MAX_NAME]


def aliases_of(given: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(name_of, given))))[:MAX_ALIASES]


class EntityRow(Struct, gc=False):
    id: str = ""
    """Stays the same when its entity id is changed."""
    platform: str = ""
    unique_id: Any = ""
    device_id: str | None = None
    area_id: str | None = None
    name: str | None = None
    original_name: str | None = None
    entity_category: str | None = None
    hidden_by: str | None = None
    aliases: tuple[str | None, ...] = ()
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.platform = sys.intern(self.platform)
        self.device_id = self.device_id and sys.intern(self.device_id)
        self.aliases = aliases_of(self.aliases)


class DeviceRow(Struct, gc=False):
    id: str
    name: Any = None
    name_by_user: str | None = None
    manufacturer: Any = None
    model: Any = None
    area_id: str | None = None
    parent_device_id: str | None = None
    connections: tuple[tuple[Any, ...], ...] = ()
    identifiers: tuple[tuple[Any, ...], ...] = ()
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.id, self.area_id = sys.intern(self.id), self.area_id and sys.intern(self.area_id)
        self.manufacturer, self.model = (
            sys.intern(str(name or "")) for name in (self.manufacturer, self.model)
        )

    @property
    def title(self) -> str:
        return name_of(self.name_by_user or str(self.name or ""))

    @property
    def stays_out(self) -> bool:
        """One that a hub offers to Home Assistant, or the bridge whose switch opens pairing."""
        names = (str(pair[-1]) for pair in self.identifiers if pair)
        return self.manufacturer == _OURS or any(n.startswith("zigbee2mqtt_bridge_") for n in names)

    def hardware_ids(self, zigbee_base: str) -> list[str]:
        """In the words of the hub's other drivers."""
        found = [str(pair[-1]) for pair in self.connections if pair[:1] in (("mac",), ("zigbee",))]
        for pair in filter(None, self.identifiers):
            domain, name = pair[0], str(pair[-1])
            if domain == "esphome" and (part := _ESPHOME_PART.fullmatch(name)):
                found.append(part[1])
            elif domain == "mqtt" and not (zigbee := _ZIGBEE2MQTT.fullmatch(name)):
                found.append(f"mqtt:{name}"[:200])
            elif domain == "mqtt" and zigbee and zigbee[1]:
                found.append(zigbee[1])
            elif domain == "mqtt" and zigbee:  # a group's number is unique only in its network
                ours = zigbee[2] == "".join(str(ord(letter)) for letter in zigbee_base)
                found += [f"zigbee-group:{zigbee[3]}"] if ours else []
        return found


class _AreaRow(Struct):
    area_id: str
    name: str
    floor_id: str | None = None
    aliases: tuple[str, ...] = ()


class _FloorRow(Struct):
    floor_id: str
    name: str


class _LabelRow(Struct):
    label_id: str
    name: str


class _Units(Struct):
    temperature: str = "°C"


class Config(Struct):
    state: str = "RUNNING"
    unit_system: _Units | None = None


@dataclass
class Registries:
    entities: dict[str, EntityRow] = field(default_factory=dict)
    """By entity id. One that has no unique id is not in the registry."""
    devices: dict[str, DeviceRow] = field(default_factory=dict)
    areas: dict[str, Area] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    degrees: str = "°C"

    def family(self, device_id: str | None) -> list[DeviceRow]:
        """The device, and then the one that it is a part of."""
        device = self.devices.get(device_id or "")
        parent = self.devices.get(device.parent_device_id or "") if device else None
        return [one for one in (device, parent) if one]

    def area(self, device_id: str | None, area_id: str | None = None) -> Area | None:
        ids = (area_id, *(device.area_id for device in self.family(device_id)))
        return next((self.areas[one] for one in ids if one in self.areas), None)


async def fetch(connection: Connection, entity_ids: Sequence[str]) -> Registries:
    """Entities are asked for in batches: only that request tells their aliases."""
    found, floors, ask = Registries(), {}, connection.ask
    for start in range(0, len(entity_ids), _BATCH):
        rows = await ask(
            "config/entity_registry/get_entries",
            dict[str, EntityRow | None],
            entity_ids=entity_ids[start : start + _BATCH],
        )
        found.entities |= {sys.intern(entity_id): row for entity_id, row in rows.items() if row}
    found.devices = {
        row.id: row for row in await ask("config/device_registry/list", list[DeviceRow])
    }
    with contextlib.suppress(RefusedError):  # it has had neither for ever
        listed = await ask("config/floor_registry/list", list[_FloorRow])
        floors = {row.floor_id: name_of(row.name) for row in listed}
        labels = await ask("config/label_registry/list", list[_LabelRow])
        found.labels = {row.label_id: row.name for row in labels}
    for row in await ask("config/area_registry/list", list[_AreaRow]):
        if name := name_of(row.name):
            floor = floors.get(row.floor_id or "") or None
            found.areas[row.area_id] = Area(name, floor, aliases_of(row.aliases))
    found.degrees = ((await ask("get_config", Config)).unit_system or _Units()).temperature
    return found

"""Groups a device's entities into the entries that a household sees."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import aioesphomeapi as api
from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, Kind, Property
from homeagent_edge.sdk.entities import is_named_as_opener, slug

from . import actuators, climate, lights, simple_platforms
from .connection import Connection
from .entity import Entity

_PLATFORMS: dict[type[api.EntityInfo], Callable[[Entity, Any], None]] = {
    api.AlarmControlPanelInfo: actuators.alarm_panel,
    api.BinarySensorInfo: simple_platforms.binary_sensor,
    api.ButtonInfo: simple_platforms.button,
    api.ClimateInfo: climate.climate,
    api.CoverInfo: actuators.cover,
    api.EventInfo: simple_platforms.event,
    api.FanInfo: actuators.fan,
    api.LightInfo: lights.light,
    api.LockInfo: actuators.lock,
    api.MediaPlayerInfo: actuators.media_player,
    api.NumberInfo: simple_platforms.number,
    api.SelectInfo: simple_platforms.select,
    api.SensorInfo: simple_platforms.sensor,
    api.SirenInfo: simple_platforms.siren,
    api.SwitchInfo: simple_platforms.switch,
    api.TextInfo: simple_platforms.text,
    api.TextSensorInfo: simple_platforms.text_sensor,
    api.ValveInfo: actuators.valve,
    api.WaterHeaterInfo: climate.water_heater,
}
_SAYS_NO_MORE = frozenset("level sensor detected".split())


@dataclass(eq=False)
class Entry:
    info: DeviceInfo
    owner: str
    """The name of the device, or of its sub-device, which tells it apart from a namesake."""
    names: dict[Entity, dict[str, str]] = field(default_factory=dict)
    """For each of its entities, the entry's name for each of that entity's properties."""


def entries(connection: Connection, code: str | None) -> list[Entry]:
    device, address = connection.device, connection.address
    areas = {area.area_id: area.name for area in device.areas}
    home = device.area.name or device.suggested_area
    parts = {0: (connection.name, home)}
    parts |= {
        one.device_id: (one.name or connection.name, areas.get(one.area_id, home))
        for one in device.devices
    }
    by_part: dict[int, list[Entity]] = {}
    for entity in _entities(connection, code):
        by_part.setdefault(entity.info.device_id, []).append(entity)
    found: list[Entry] = []
    for part, entities in by_part.items():
        name, area = parts.get(part, parts[0])
        whole = DeviceInfo(
            address.replace(":", "") + (f"-{part}" if part else ""),
            name[:100],
            Kind.SENSOR,
            address,
            model=f"{device.manufacturer} {device.model}".strip()[:100],
            area=area[:100] or None,
            hardware_ids=(address,),
        )
        split = _split(whole, entities)
        has_door = any(map(_is_door, entities))
        for entry in split:
            if any(_may_open(entity, name, has_door) for entity in entry.names):
                entry.info = structs.replace(entry.info, guarded=True)
        found += split
    return list({entry.info.key: entry for entry in found}.values())


def _is_door(entity: Entity) -> bool:
    opener = entity.kind is Kind.COVER and entity.device_class in ("garage", "gate", "door")
    return opener or entity.kind is Kind.LOCK


def _may_open(entity: Entity, owner: str, has_door: bool) -> bool:
    """Beside a door, a button such as "Toggle" works it, whatever the board is called."""
    if has_door and isinstance(entity.info, api.ButtonInfo):
        owner = "door"
    plain = entity.kind is Kind.SWITCH or (entity.kind is Kind.COVER and not entity.device_class)
    return plain and is_named_as_opener(owner, entity.info.name)


def _entities(connection: Connection, code: str | None) -> Iterator[Entity]:
    for info in connection.entities:
        if (build := _PLATFORMS.get(type(info))) and not info.disabled_by_default:
            entity = Entity(info, connection, code, device_class=getattr(info, "device_class", ""))
            build(entity, info)
            if entity.properties or entity.actions:
                yield entity


def _split(whole: DeviceInfo, entities: list[Entity]) -> list[Entry]:
    """An entry for each function. Readings and settings join the function if there is only one."""
    functions = [one for one in entities if one.kind]
    rest = [one for one in entities if not one.kind]
    hosts = [one for one in functions if one.kind is not Kind.BUTTON and not one.is_setting]
    hosts = hosts if len(hosts) == 1 else []
    counts = Counter(item.name for one in (*hosts, *rest) for item in one.properties)

    def stands_alone(entity: Entity) -> bool:
        """Three probes on one board are three thermometers, and perhaps in three rooms."""
        item = entity.properties[0]
        named = not hosts and _has_own_name(entity, whole.name)
        return not item.setting and (counts[item.name] > 1 or named)

    alone = [one for one in rest if stands_alone(one)]
    rest = [one for one in rest if one not in alone]
    groups = [[one, *(rest if one in hosts else ())] for one in (*functions, *alone)]
    found = [_entry(whole, group[0], group) for group in groups]
    return [*found, _entry(whole, None, rest)] if rest and not hosts else found


def _has_own_name(entity: Entity, device: str) -> bool:
    """ "Tank Temperature" has. "Temperature" is only what the device measures."""
    words = set(slug(entity.info.name).split("_")) - _SAYS_NO_MORE
    usual = f"{slug(device)}_{getattr(entity.info, 'device_class', '')}_"
    return bool(words - {*usual.split("_"), "temperature", "humidity"})


def _entry(whole: DeviceInfo, lead: Entity | None, entities: list[Entity]) -> Entry:
    entry, properties = Entry(whole, whole.name), dict[str, Property]()
    for entity in entities:
        names = entry.names[entity] = {}
        for item in entity.properties:
            name, stem, number = item.name, slug(entity.info.name) or item.name, 1
            while name in properties:
                name, number = f"{stem}_{number + 1}", number + 1
            names[item.name], properties[name] = name, structs.replace(item, name=name)
    readings = (one for one in entities if not any(item.setting for item in one.properties))
    classes = (one.device_class for one in readings if one.device_class != "battery")
    entry.info = structs.replace(
        whole, properties=tuple(properties.values()), device_class=next(classes, "")
    )
    if lead:
        entry.info = structs.replace(
            entry.info,
            key=f"{whole.key}.{_key(lead.info)}",
            name=lead.info.name.strip()[:100] or whole.name,
            kind=lead.kind or Kind.SENSOR,
            device_class=lead.device_class,
            actions=lead.actions,
        )
    return entry


def _key(info: api.EntityInfo) -> str:
    """From its name: the number that a device gives an entity may change with its firmware."""
    platform, name = _PLATFORMS[type(info)].__name__, slug(info.name)
    if name == info.name.lower().replace(" ", "_") and name.isascii():
        return f"{platform}.{name}" if name else platform
    return f"{platform}.{zlib.crc32(info.name.encode()):08x}"

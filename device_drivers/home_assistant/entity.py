"""One entity of Home Assistant's, in the hub's words."""

from dataclasses import dataclass
from functools import lru_cache

from msgspec import structs

from homeagent_edge.sdk import Kind, Property, State
from homeagent_edge.sdk.entities import binary_reading, household_class, reading, slug

from .domain import Domain, is_on
from .domains import DOMAINS, SENSOR, domain_of
from .registries import EntityRow, name_of
from .states import UNAVAILABLE, EntityState, as_number

_NOT_NUMBERS = ("", "enum", "date", "timestamp", "uptime")
_NOT_ALARMS = {"gas": "gas_used", "carbon_monoxide": "carbon_monoxide_level"}
"""A meter's figure must not go by the name of an alarm."""
_WAYS_IN = ("garage", "gate", "door")


@lru_cache(maxsize=256)
def shared(properties: tuple[Property, ...]) -> tuple[Property, ...]:
    """Devices of one model share the result."""
    return properties


@dataclass(slots=True, eq=False)
class Entity:
    id: str
    row: EntityRow
    state: EntityState
    domain: Domain | None
    """None for a sensor."""
    kind: str | None
    """None for a reading that is no function of its own."""
    device_class: str
    properties: tuple[Property, ...]

    @property
    def key(self) -> str:
        return self.row.id or self.id

    @property
    def name(self) -> str:
        return name_of(self.state.text("friendly_name")) or self.id.partition(".")[2].replace(
            "_", " "
        )

    @property
    def available(self) -> bool:
        return self.state.value != UNAVAILABLE

    def read(self) -> State:
        if self.domain:
            found = self.domain.read(self.state)
            return {item.name: found[item.name] for item in self.properties if item.name in found}
        item = self.properties[0]
        if item.type == "boolean":
            return {item.name: is_on(self.state)}
        return {
            item.name: as_number(self.state.value) if item.type == "number" else self.state.known
        }


def is_way_in(entity_id: str, state: EntityState) -> bool:
    """A lock, an alarm panel, a garage door or a gate."""
    domain = domain_of(entity_id)
    opener = domain == "cover" and state.text("device_class") in _WAYS_IN
    return opener or domain in ("lock", "alarm_control_panel")


def members_of(state: EntityState) -> tuple[str, ...]:
    return state.texts("group_entities", 1000) or state.texts("entity_id", 1000)


def build(entity_id: str, row: EntityRow, state: EntityState, degrees: str) -> Entity:
    device_class = slug(state.text("device_class"))
    if domain := DOMAINS.get(domain_of(entity_id)):
        properties = tuple(filter(None, domain.properties(state, degrees)))
        if state.flag("assumed_state"):  # it only repeats the last command, which confirms nothing
            properties = tuple(
                structs.replace(one, reported=False) if one.settable else one for one in properties
            )
        own_class = (
            "" if domain.kind in (Kind.BUTTON, Kind.NUMBER) else household_class(device_class)
        )
        return Entity(entity_id, row, state, domain, domain.kind, own_class, shared(properties))
    # Its integration's name for it, so that renaming it does not rename the reading.
    name, kind = row.original_name or "", None
    if domain_of(entity_id) == SENSOR:
        unit = state.text("unit_of_measurement")[:20]
        numeric = any((unit, state.text("state_class"), device_class not in _NOT_NUMBERS))
        device_class = device_class if numeric else ""
        device_class = _NOT_ALARMS.get(device_class, device_class)
        name = name or ("" if device_class else state.text("friendly_name"))
        item = reading(name, device_class, unit, numeric=numeric, setting=False)
        item = structs.replace(item, name=_NOT_ALARMS.get(item.name, item.name))
    else:
        item, device_class, is_function = binary_reading(name, device_class, setting=False)
        kind = Kind.SENSOR if is_function else None
    return Entity(entity_id, row, state, None, kind, device_class, shared((item,)))

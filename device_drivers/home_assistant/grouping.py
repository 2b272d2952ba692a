"""Chooses the entities to take in, and groups them into the devices that a household sees."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from homeagent_edge.sdk import DeviceInfo, Kind
from homeagent_edge.sdk.entities import is_named_as_opener

from .domains import BINARY_SENSOR, DOMAINS, SENSOR, domain_of
from .entity import Entity, build, is_way_in, members_of, shared
from .registries import EntityRow, Registries, aliases_of
from .states import EntityState

_UNREGISTERED = EntityRow()
_NEVER_HOSTS = (Kind.CHOICE, Kind.NUMBER, Kind.PERSON)
_ITS_OWN_UPKEEP = ("backup", "hassio")
_UPKEEP = ("restart", "identify", "update")
_FOLLOW_PEOPLE = frozenset(
    """mobile_app owntracks icloud icloud3 life360 google_maps gpslogger traccar traccar_server
    proximity places private_ble_device ibeacon bermuda mqtt_room""".split()
)
"""Their readings tell where someone is, down to the street, and guests see every sensor."""


@dataclass(slots=True, eq=False)
class Entry:
    info: DeviceInfo
    entities: tuple[Entity, ...]
    """If it has a function, that comes first."""

    @property
    def available(self) -> bool:
        """If its function is or, with none, any of its readings."""
        first = self.entities[0]
        return first.available if first.kind else any(one.available for one in self.entities)


@dataclass(frozen=True)
class Choice:
    """What the owner has narrowed it to, in lower case."""

    only: tuple[str, ...]
    leave_out: tuple[str, ...]
    zigbee_base: str


def _is_battery(entity: Entity) -> bool:
    return entity.domain is None and entity.properties[0].name in ("battery", "battery_low")


class Grouping:
    def __init__(
        self, states: Mapping[str, EntityState], registries: Registries, choice: Choice
    ) -> None:
        self._states, self.registries, self._choice = states, registries, choice
        self.units: dict[str, list[str]] = {}
        """The entity ids of each physical device. An entity that has none stands for itself."""
        for entity_id in sorted(states):
            self.units.setdefault(self.unit_of(entity_id), []).append(entity_id)
        self._ways_in = {
            self._address(entity_id)
            for entity_id, state in states.items()
            if is_way_in(entity_id, state)
        }

    def unit_of(self, entity_id: str) -> str:
        return self._row(entity_id).device_id or entity_id

    def entries(self, unit: str) -> list[Entry]:
        """One for each function. Readings join the function if there is only one."""
        degrees = self.registries.degrees
        ids = filter(self._is_wanted, self.units.get(unit, ()))
        entities = [build(one, self._row(one), self._states[one], degrees) for one in ids]
        functions = [one for one in entities if one.kind]
        readings = [one for one in entities if not one.kind]
        # Of several batteries, the first stands for the device.
        batteries = {one.properties[0].name: one for one in reversed(readings) if _is_battery(one)}
        readings = [one for one in readings if not _is_battery(one)]
        hosts = [one for one in functions if one.kind not in _NEVER_HOSTS and not _is_pulse(one)]
        hosts = [one for one in hosts if one.kind != Kind.BUTTON] or hosts
        host = hosts[0] if len(hosts) == 1 else None
        taken = {item.name for item in host.properties} if host else set()
        counts = Counter([*taken, *(one.properties[0].name for one in readings)])
        apart = [
            one for one in readings if counts[one.properties[0].name] > 1 or self._is_apart(one)
        ]
        rest = [one for one in readings if one not in apart]
        groups = [[one, *(rest if one is host else ())] for one in functions]
        groups += [[one] for one in apart]
        if rest and not host:
            groups.append(rest)
        carrier = next((group for group in groups if group[0] in (host, *rest[:1])), None)
        carrier = next((group for group in groups if group[0].kind == Kind.VACUUM), carrier)
        if batteries and not groups:
            groups.append(carrier := [])
        if batteries:
            carrier = groups[0] if carrier is None else carrier
            has = {item.name for one in carrier for item in one.properties}
            carrier += [one for name, one in sorted(batteries.items()) if name not in has]
        return [self._entry(unit, group, group[0] in apart, group[0] is host) for group in groups]

    def _row(self, entity_id: str) -> EntityRow:
        return self.registries.entities.get(entity_id, _UNREGISTERED)

    def _address(self, entity_id: str) -> str:
        family = self.registries.family(self._row(entity_id).device_id)
        return f"home_assistant:{family[-1].id if family else entity_id}"

    def _is_apart(self, entity: Entity) -> bool:
        """People call this reading by a name of its own, or it is in another room."""
        row, area = entity.row, self.registries.area
        return any(row.aliases) or area(row.device_id, row.area_id) != area(row.device_id)

    def _is_wanted(self, entity_id: str) -> bool:
        row, state, registries = self._row(entity_id), self._states[entity_id], self.registries
        domain, device_class = domain_of(entity_id), state.text("device_class")
        family = registries.family(row.device_id)
        is_battery = domain in (SENSOR, BINARY_SENSOR) and device_class == "battery"
        if (
            row.hidden_by
            or row.platform in _ITS_OWN_UPKEEP
            or ((row.entity_category or row.platform in _FOLLOW_PEOPLE) and not is_battery)
        ):
            return False
        if any(one.stays_out for one in family) or (domain == "button" and device_class in _UPKEEP):
            return False
        if not (self._choice.only or self._choice.leave_out):
            return True
        area = registries.area(row.device_id, row.area_id)
        labels = (*row.labels, *(label for one in family for label in one.labels))
        names = [entity_id, domain, row.platform, *(one.title for one in family)]
        names += [registries.labels.get(label, label) for label in labels]
        names += [area.name, area.floor or ""] if area else []

        def named(patterns: Sequence[str]) -> bool:
            own = [name.casefold() for name in names if name]
            return any(name == one or fnmatchcase(name, one) for one in patterns for name in own)

        return (named(self._choice.only) or not self._choice.only) and not named(
            self._choice.leave_out
        )

    def _reached(self, entity_id: str) -> list[str]:
        """The members of a group, and of the groups among them."""
        found = {entity_id: None}
        waiting = [entity_id]
        while waiting:
            for member in members_of(self._states[waiting.pop()]):
                if member not in found and member in self._states and domain_of(member) in DOMAINS:
                    found[member] = None
                    waiting.append(member)
        return list(found)[1:]

    def _entry(self, unit: str, entities: list[Entity], apart: bool, is_host: bool) -> Entry:
        lead, registries = entities[0], self.registries
        row, family = lead.row, registries.family(lead.row.device_id)
        for_device = bool(family) and not (lead.kind or apart)
        # "Hall Motion", and not "Hall Motion Occupancy".
        plain = for_device or (is_host and lead.kind in (Kind.SENSOR, Kind.BUTTON) and not row.name)
        properties = shared(tuple(item for one in entities for item in one.properties))
        acts = any(item.settable for item in properties)
        members = self._reached(lead.id) if acts else []
        area = registries.area(row.device_id, None if for_device else row.area_id)
        hardware = [name for one in family for name in one.hardware_ids(self._choice.zigbee_base)]
        if row.platform == "mqtt" and not family:
            hardware = [f"mqtt:{domain_of(lead.id)}.{row.unique_id}"]
        made = (family[-1].manufacturer, family[-1].model) if family else ()
        classes = (
            one.device_class for one in entities[: 1 if lead.kind else None] if not _is_battery(one)
        )
        info = DeviceInfo(
            unit if for_device else lead.key,
            (family[0].title if plain and family else "") or lead.name,
            lead.kind or Kind.SENSOR,
            self._address(lead.id),
            properties,
            next(filter(None, classes), ""),
            " ".join(made).strip()[:100],
            area.name if area else None,
            # Any button or switch of such a device might work its door.
            guarded=acts and any(self._may_open(one) for one in (lead.id, *members)),
            members=tuple(self._row(one).id or one for one in members),
            actions=lead.state.texts("event_types"),
            aliases=aliases_of(row.aliases),
            hardware_ids=tuple(dict.fromkeys(hardware)),
        )
        return Entry(info, tuple(entities))

    def _may_open(self, entity_id: str) -> bool:
        domain, state = domain_of(entity_id), self._states[entity_id]
        plain = domain in ("switch", "button") or (
            domain == "cover" and not state.text("device_class")
        )
        if plain and is_named_as_opener("", state.text("friendly_name")):
            return True
        harmless = domain in ("light", "climate", "media_player", "fan", "siren")
        return is_way_in(entity_id, state) or (
            self._address(entity_id) in self._ways_in and not harmless
        )


def _is_pulse(entity: Entity) -> bool:
    return [item.name for item in entity.properties] == ["pulse"]

"""Groups a physical device's entities into the devices that a household sees."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec import Struct, structs

from homeagent_edge.sdk import DeviceInfo, InvalidError, Kind, State, parse_value
from homeagent_edge.sdk.entities import slug

from .announcements import Announcement, Component
from .entity import Entity, Publication, Surroundings
from .platforms import PLATFORMS, as_key, build, why_unsupported

HINT = "homeagent"
"""The option under which a hub tells another what the convention has no words for."""
_APPLIANCES = (
    *(Kind.VACUUM, Kind.SIREN, Kind.HUMIDIFIER),
    *(Kind.WATER_HEATER, Kind.ALARM_PANEL, Kind.MEDIA_PLAYER, Kind.PERSON),
)


class Unsupported(Struct, frozen=True):
    address: str
    name: str
    platform: str
    reason: str


class Hint(Struct, frozen=True, omit_defaults=True):
    kind: str
    device_class: str = ""
    guarded: bool = False
    property: str = ""
    setting: bool = False


@dataclass(eq=False)
class Entry:
    info: DeviceInfo
    entities: list[Entity]
    """If it has a function, that comes first."""

    def commands(self, changes: State) -> list[Publication]:
        """All are made before any is sent, so that a fault in one sends none."""
        commands: list[Publication] = []
        for entity in self.entities:
            own = {
                item.name: changes[item.name] for item in entity.properties if item.name in changes
            }
            commands += entity.write(own) if own else []
        if not commands:
            raise InvalidError("there is nothing to send for that")
        return commands

    def targets(self) -> set[str]:
        return {topic for entity in self.entities for topic in entity.targets}


def merged(info: DeviceInfo, entities: Sequence[Entity]) -> Entry:
    """One entry for them all. A reading whose name is taken goes by its entity's."""
    members: list[Entity] = []
    taken: set[str] = set()
    for entity in sorted(entities, key=lambda one: (one.kind is None, len(one.properties) == 1)):
        if taken & {item.name for item in entity.properties}:
            stem = name = slug(entity.name) or entity.properties[0].name
            for number in range(2, len(taken) + 3):
                name = f"{stem}_{number}" if name in taken else name
            if len(entity.properties) > 1:
                raise InvalidError("two of its entities have the same function")
            entity = entity.renamed(name)
        taken.update(item.name for item in entity.properties)
        members.append(entity)
    properties = tuple(item for entity in members for item in entity.properties)
    guarded = info.guarded or any(entity.guarded for entity in members)
    actions = tuple({action: None for entity in members for action in entity.actions})
    info = structs.replace(info, properties=properties, guarded=guarded, actions=actions)
    return Entry(info, members)


def kind_of(entities: Sequence[Entity]) -> tuple[Kind, str]:
    for entity in sorted(entities, key=lambda one: not one.targets):
        if entity.kind:
            return entity.kind, entity.device_class
    if any(entity.readers and not entity.properties for entity in entities):
        return Kind.BUTTON, ""
    main = (
        one for one in entities if not one.properties[0].setting and one.device_class != "battery"
    )
    return Kind.SENSOR, next((entity.device_class for entity in main), "")


def unsupported(announcements: Sequence[Announcement]) -> list[Unsupported]:
    return [
        Unsupported(
            one.address,
            " ".join(
                name[:100]
                for name in (one.device.raw("name"), part.options.raw("name"))
                if isinstance(name, str)
            )
            or one.address,
            part.platform[:40],
            why_unsupported(part.platform),
        )
        for one in announcements
        for part in one.components
        if part.platform not in PLATFORMS
    ]


def gather(
    announcements: Sequence[Announcement], in_fahrenheit: bool, is_listed: Callable[[str], bool]
) -> tuple[list[Entry], list[str]]:
    """The entries, and what is wrong with the entities that were left out."""
    address = announcements[0].address

    def detail(key: str) -> str:
        return next(filter(None, (one.device.text(key)[:100] for one in announcements)), "")

    model = f"{detail('manufacturer')} {detail('model')}".strip()
    whole = DeviceInfo(
        as_key("device", address),
        detail("name"),
        Kind.SENSOR,
        address,
        model=model,
        area=detail("suggested_area") or None,
        hardware_ids=tuple(sorted({name for one in announcements for name in one.hardware_ids()})),
    )
    components = {part.key: part for one in announcements for part in one.components}
    entities, hints, problems = [], [], []
    for key, part in sorted(components.items()):
        try:
            if part.platform in PLATFORMS and part.options.flag("enabled_by_default", True):
                entity, hint = _built(part, Surroundings(whole.name, in_fahrenheit))
                entities.append(entity)
                hints += [hint] if hint else []
        except InvalidError as error:
            problems.append(f"{key}: {error}")
    if hints:
        hint = hints[0]
        guarded = any(one.guarded for one in hints)
        whole = structs.replace(
            whole, kind=hint.kind, device_class=hint.device_class, guarded=guarded
        )
        return [merged(whole, entities)], problems
    return _split(whole, entities, is_listed(whole.key)), problems


def _built(part: Component, home: Surroundings) -> tuple[Entity, Hint | None]:
    entity = build(part.platform, part.key, part.options, home)
    if part.finish:
        part.finish(entity)
    if HINT not in part.options:
        return entity, None
    hint = parse_value(part.options.raw(HINT), Hint, HINT)
    entity.actions = ()  # a hub lists only the presses that it has seen so far
    if hint.property and len(entity.properties) == 1:
        entity = entity.renamed(slug(hint.property) or "value")
        entity.properties = [structs.replace(entity.properties[0], setting=hint.setting)]
    return entity, hint


def _split(whole: DeviceInfo, entities: list[Entity], readings_listed: bool) -> list[Entry]:
    """An entry for each function. Readings join the function if there is only one.

    Rules find a reading by its entry, so an appliance or an input never takes one from another.
    """
    inputs = [_entry(whole, entity, [entity]) for entity in entities if entity.is_input]
    entities = [entity for entity in entities if not entity.is_input]
    if any(entity.kind is Kind.BUTTON for entity in entities):  # or a press would count twice
        entities = [one for one in entities if one.kind or one.properties]
    functions = [entity for entity in entities if entity.kind]
    rest = [entity for entity in entities if not entity.kind]
    host = [one for one in functions if one.kind not in _APPLIANCES]
    host = host or ([] if readings_listed else functions)
    host = host if len(host) == 1 else []
    counts = Counter(item.name for entity in (*host, *rest) for item in entity.properties)
    # Three probes on one board are three thermometers, and perhaps in three rooms.
    twins = [
        entity
        for entity in rest
        if any(counts[item.name] > 1 and not item.setting for item in entity.properties)
    ]
    rest = [entity for entity in rest if entity not in twins]
    groups = [[one, *(rest if one in host else _battery(one, rest))] for one in functions]
    entries = [_entry(whole, group[0], group) for group in (*groups, *([twin] for twin in twins))]
    if rest and not host:
        entries.append(_entry(whole, None, rest))
    return entries + inputs


def _battery(function: Entity, readings: list[Entity]) -> list[Entity]:
    """A vacuum shows its charge, whichever entry has its other readings."""
    if function.kind is not Kind.VACUUM or any(p.name == "battery" for p in function.properties):
        return []
    return [one for one in readings if [p.name for p in one.properties] == ["battery"]][:1]


def _entry(whole: DeviceInfo, lead: Entity | None, entities: list[Entity]) -> Entry:
    own = lead.name if lead else "" if whole.name else entities[0].name
    repeated = slug(own).startswith(slug(whole.name))
    name = (own if repeated else f"{whole.name} {own}").strip() or whole.name or whole.address
    kind, device_class = kind_of(entities)
    key = lead.key if lead else whole.key
    info = structs.replace(whole, key=key, name=name[:100], kind=kind, device_class=device_class)
    return merged(info, entities)

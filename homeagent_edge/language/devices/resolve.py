"""From a description to devices. In doubt it asks; it never widens."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from homeagent_edge.sdk import Device, Kind

from ..errors import CannotError
from ..names import Names, key_of
from ..words import listing, stem
from .targets import Target

Able = Callable[[Device], bool]
_MAX_OFFERED = 5
_OUTDOORS = {
    "porch",
    "garden",
    "yard",
    "backyard",
    "patio",
    "deck",
    "driveway",
    "terrace",
    "balcony",
}
_MAINS = ("water", "main", "stopcock", "shutoff")


class AmbiguousError(Exception):
    """The message is a question, and `devices` are what the answer may choose from."""

    def __init__(
        self, devices: Sequence[Device], question: str = "", *, rooms: bool = False
    ) -> None:
        options: dict[str, tuple[str, ...]] = {}
        for device in devices if rooms or len(devices) <= _MAX_OFFERED else ():
            said = (device.area or "") if rooms else label(device, devices)
            options[said] = (*options.get(said, ()), device.id)
        if question or not options:
            options, question = {}, question or "Which one do you mean? Say its name or its room."
        super().__init__(question or f"Do you mean {listing(list(options), 'or')}?")
        self.devices = devices
        self.options = tuple(options.values())


class Selection(Struct, frozen=True):
    devices: list[Device]
    spared: list[Device] = []
    """Essential devices that a sweeping request leaves alone."""
    unable: list[Device] = []
    """Devices that the words take in, but that cannot do what is asked."""


def label(device: Device, among: Iterable[Device]) -> str:
    """Its name, with its room if that is needed to tell it from the others."""
    twin = any(other.name == device.name and other.area != device.area for other in among)
    return f"{device.name} in {device.area}" if twin and device.area else device.name


def fitting(target: Target, names: Names, able: Able) -> list[Device]:
    """Every device in the home that fits the words and passes `able`, in order of name."""
    if target.ids:
        return [d for id_ in target.ids if (d := names.devices.get(id_)) and able(d)]
    where = _where(target, names)
    if target.has("storey") and any(area.floor for area in names.areas):
        return []
    for ids in _readings(target, names):
        found = [names.devices[id_] for id_ in (ids if where is None else ids & where)]
        # A group is meant only by its name: otherwise its members would be told twice.
        if found := [
            d for d in found if able(d) and (not d.members or _is_called(d, target, names))
        ]:
            return sorted(found, key=lambda device: (device.name, device.id))
    return []


def _is_just_a_light(device: Device) -> bool:
    """As "Hall Light" is, and "Night Light" is not."""
    return set(key_of(device.name)) <= {*key_of(device.area or ""), "light", "lights"}


def _is_called(device: Device, target: Target, names: Names) -> bool:
    spoken = target.name or (target.things[-1][1] if target.things else ())
    return device.id in names.named.get(spoken, ()) and bool(target.name or len(spoken) > 1)


def _where(target: Target, names: Names) -> set[str] | None:
    ids: set[str] | None = None
    if target.has("outdoors"):
        ids = names.within(a.name for a in names.areas if _OUTDOORS & {*key_of(a.name)[-1:]})
    for words in target.places:
        inside = names.within(names.place(words).areas)
        inside |= names.having(words) & names.by_area.get(None, set())
        ids = inside if ids is None else ids & inside
    return ids


def _readings(target: Target, names: Names) -> Iterable[set[str]]:
    """The devices that the nouns may mean, from the most literal reading to the loosest."""
    things = names.vocabulary.things
    if target.name and not (target.words or target.things):
        return names.named.get(target.name, set()), names.having(target.name)
    ids = names.having(target.words) if target.words else set(names.devices)
    if place := names.places.get(target.words):
        ids |= names.within(place.areas)
    for thing, words in target.things[:-1]:
        ids = ids & (names.by_thing.get(thing, set()) | names.having(words))
    kinds = [ids]
    if target.things:
        thing, words = target.things[-1]
        exact = names.by_thing.get(thing, set())
        if words and things[thing].kinds:
            exact = exact - names.apart if thing != "device" else exact
        if things[thing].literal:
            exact = exact & names.having(words)
        kinds = [ids & (exact | names.named.get(words, set()))]
        if thing == "valve" and words[:1] == ("water",):
            wet = {
                i
                for i in kinds[0] - names.having(["gas"])
                if names.devices[i].device_class != "gas"
            }
            mains = set().union(*(names.having([word]) for word in _MAINS))
            kinds = [wet] if target.has("plural") else [wet & mains, wet]
        elif target.name or target.words:
            kinds.append(ids & names.having(words))
        if thing == "light" and "main" in names.vocabulary.phrases.get(target.words, {}):
            kinds.append({id_ for id_ in exact if _is_just_a_light(names.devices[id_])})
        if things[thing].local and (parent := things[thing].parent):
            # "The blinds" may be a cover of no known sort, but are not the curtains.
            sorts = [names.by_thing.get(n, set()) for n, t in things.items() if t.parent == parent]
            kinds.append(ids & names.by_thing.get(parent, set()).difference(*sorts))
    if not target.name:
        return kinds
    called = (names.named.get(target.name, set()), names.having(target.name))
    return [ids & kind for ids in called for kind in kinds]


def select(target: Target, names: Names, able: Able, area: str | None) -> Selection:
    """The devices that a command to `target` reaches, for a speaker in `area`."""
    found = fitting(target, names, able)
    if not found:
        raise CannotError(nothing_fits(target, names, area))
    if not target.ids:
        found = _narrow(target, found, names, area)
    if target.excepted:
        found = without(target.excepted, found, names, area)
    spared = []
    if _sweeps(target):
        spared = [device for device in found if device.essential]
        found = [device for device in found if not device.essential]
    if not found and not spared:
        raise CannotError("That leaves nothing to change.")
    return Selection(found, spared)


def left_out(
    target: Target, chosen: Sequence[Device], names: Names, able: Able, area: str | None
) -> list[Device]:
    """Devices like the chosen ones that `target` would also reach, if they were able."""
    kinds = {device.kind for device in chosen}

    def alike(device: Device) -> bool:
        controls = (item.settable and not item.setting for item in device.properties.values())
        return device.kind in kinds and any(controls)

    try:
        meant: Sequence[Device] = select(target, names, alike, area).devices
    except AmbiguousError as doubt:
        meant = doubt.devices if _means_several(target, names) else ()
    except CannotError:
        meant = ()
    return [device for device in meant if not able(device)]


def _means_several(target: Target, names: Names) -> bool:
    thing = names.vocabulary.things.get(target.thing) if target.things else None
    mass = bool(thing and thing.mass and not (target.name or target.words or target.has("a")))
    return mass or target.has("plural", "both", "every", "everything", "everywhere")


def _sweeps(target: Target) -> bool:
    if target.ids or target.name:
        return False
    appliances = target.has("plural") and target.thing in ("switch", "device")
    return appliances or target.has("every", "everything", "everywhere")


def _narrow(target: Target, found: list[Device], names: Names, area: str | None) -> list[Device]:
    several = _means_several(target, names)
    if target.has("here") and not target.places:
        if area is None:
            raise AmbiguousError(found, "Which room are you in?")
        if not (found := [device for device in found if device.area == area]):
            raise CannotError(nothing_fits(target, names, area))
    elif any(names.place(words).one_of for words in target.places) and not target.has("every"):
        found = [device for device in found if device.area == area] or found
        if len({device.area for device in found}) > 1:
            raise AmbiguousError(found, rooms=True)
    elif target.has("both") and len(found) == 2:
        return found
    elif not target.places and not target.has("every", "everything", "everywhere"):
        found = _nearest(target, found, names, area, several=several)
    miscounted = len(found) != 2 if target.has("both") else len(found) > 1 and not several
    if miscounted or not _is_sure(target, found, names):
        raise AmbiguousError(found)
    return found


def _nearest(
    target: Target, found: list[Device], names: Names, area: str | None, *, several: bool
) -> list[Device]:
    """With no room named, the speaker's; elsewhere only what cannot be mistaken."""
    if near := [device for device in found if area and device.area == area]:
        return near
    if called := [
        d for d in found if target.things and d.id in names.named.get(target.things[-1][1], ())
    ]:
        return called if len(called) == 1 or not several else _ask_room(called)
    rooms = {device.area for device in found}
    if target.name or target.words:
        return found if len(rooms) == 1 or not several else _ask_room(found)
    thing = names.vocabulary.things[target.thing]
    proper = found if thing.local else [d for d in found if d.kind in thing.kinds] or found
    if len(proper) == 1 and not (thing.local and area and proper[0].area):
        return proper
    if len(rooms) == 1 or not several:
        raise AmbiguousError(found)
    return _ask_room(found)


def _ask_room(found: list[Device]) -> list[Device]:
    raise AmbiguousError(found, "In which room?")


def _is_sure(target: Target, found: list[Device], names: Names) -> bool:
    """Part of a name will do only if it says what the device is: "water" is no water pump."""
    if target.things or not (spoken := target.name or target.words):
        return True
    whole = names.named.get(target.name, set()) | names.by_last_word.get(stem(spoken[-1]), set())
    return all(device.id in whole or names.is_a(device, target.thing) for device in found)


def without(
    excepted: Iterable[Target], found: list[Device], names: Names, area: str | None
) -> list[Device]:
    """Take out whatever an exception might mean. One that means nothing stops the request."""
    out: set[str] = set()
    for target in excepted:
        meant = fitting(target, names, lambda device: True)
        if target.has("here"):
            meant = [device for device in meant if area and device.area == area]
        if not meant:
            raise CannotError(nothing_fits(target, names, area))
        out |= {id_ for device in meant for id_ in (device.id, *device.members)}
    ids = dict.fromkeys(id_ for device in found for id_ in device.members or [device.id])
    return [names.devices[id_] for id_ in ids if id_ not in out and id_ in names.devices]


def nothing_fits(target: Target, names: Names, area: str | None) -> str:
    described = target.name or target.words or target.ids or any(w for _, w in target.things)
    unable = fitting(target, names, lambda device: True) if described else []
    unable = [device for device in unable if device.area == area or not target.has("here")]
    if 0 < len(unable) <= 3:
        kinds = {device.kind for device in unable}
        hint = ' Say "lock" or "unlock".' if kinds == {Kind.LOCK} else ""
        hint = " A sensor only reports." if kinds == {Kind.SENSOR} else hint
        return f"{listing(list(dict.fromkeys(d.name for d in unable)))} cannot do that.{hint}"
    nouns = [
        " ".join(words) or thing.removeprefix("kind ").replace("_", " ")
        for thing, words in target.things
    ]
    what = " ".join([*target.name, *target.words, *nouns]) or "device"
    what += " valve" * (what == "water")
    return f"I found no {what}{describe_place(target, names, area)} for that."


def describe_place(target: Target, names: Names, area: str | None) -> str:
    if target.places:
        return f" in {' '.join(names.place(words).label for words in target.places)}"
    return f" in {area}" if target.has("here") and area else ""

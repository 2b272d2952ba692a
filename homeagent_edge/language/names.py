"""The home's own names, indexed for one revision of the home."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from homeagent_edge.sdk import Area, Device, DeviceKind, Kind
from homeagent_edge.text.numbers import SMALL

from .vocabulary import Vocabulary, Words, vocabulary
from .words import BREAKS, split, stem

_ORDINALS = {"1st": "first", "2nd": "second", "3rd": "third"}
_SIDES = frozenset({"left", "right"})

_Sort = tuple[str, str, frozenset[str], bool, bool]
"""The arguments of `_things`."""


class Place(Struct, frozen=True):
    label: str
    areas: frozenset[str]
    one_of: bool = False
    """It names just one of the areas, as "bedroom" does in a home with several."""
    is_room: bool = False


class Names:
    """Sets hold device ids. Keys are words as `split` gives them."""

    def __init__(
        self,
        devices: Iterable[Device],
        areas: Iterable[Area],
        get: Callable[[str], Device | None],
        kind: Callable[[str], DeviceKind],
        *,
        fahrenheit: bool = False,
    ) -> None:
        self.fahrenheit = fahrenheit
        """Whether that is what the household means by degrees."""
        self.devices = {device.id: device for device in devices}
        self._get = get
        self.hub_reads: Callable[[str], bool] = lambda clause: True
        """Whether a clause has a meaning without plugins' words, and so is not for their verbs."""
        self.kinds = {name: kind(name) for name in sorted({d.kind for d in self.devices.values()})}
        self.vocabulary = vocabulary().including(self.kinds.values(), key_of)
        self.apart: set[str] = set()
        """Those that do not go by their kind's nouns."""
        self.named: dict[Words, set[str]] = defaultdict(set)
        self.places: dict[Words, Place] = {}
        self.readings: dict[Words, str] = {}
        self.by_word: dict[str, set[str]] = defaultdict(set)
        self.by_last_word: dict[str, set[str]] = defaultdict(set)
        self.by_thing: dict[str, set[str]] = defaultdict(set)
        self.by_area: dict[str | None, set[str]] = defaultdict(set)
        known = {area.name: area for area in areas}
        in_use = dict.fromkeys(device.area for device in self.devices.values())
        rooms = {name: Area(name) for name in in_use if name} | known
        self._split: dict[str, Words] = {}
        taken = {self._key_of(one) for area in rooms.values() for one in (area.name, *area.aliases)}
        self._swaps = _swaps(taken)
        self._add_devices()
        self.areas = list(rooms.values())
        self._add_places(self.areas)
        keys = [*self.named, *self.places, *self.readings, *self.modes]
        self.prefixes = {key[:n] for key in keys for n in range(1, len(key))}
        self.words = {word for key in (*self.named, *self.places) for word in key}
        self.joined = {"".join(key): key for key in keys if len(key) > 1}

    def now(self, device: Device) -> Device:
        """A device can go out of reach with no new revision."""
        return self._get(device.id) or device

    def place(self, words: Words) -> Place:
        """Empty for a room that has gone since it was named."""
        return self.places.get(words) or Place(" ".join(words), frozenset())

    def within(self, areas: Iterable[str]) -> set[str]:
        return {id_ for area in areas for id_ in self.by_area.get(area, ())}

    def having(self, words: Iterable[str]) -> set[str]:
        """The devices that have all these words in their names."""
        sets = [self.by_word.get(stem(word), set()) for word in words if word != "'s"]
        return set.intersection(*sets) if sets else set()

    def of_kind(self, *kinds: str) -> list[Device]:
        devices = () if self.kinds.keys().isdisjoint(kinds) else self.devices.values()
        return [device for device in devices if device.kind in kinds]

    def only_named(self, words: Words) -> Device | None:
        ids = self.named.get(words, ())
        return self.devices[next(iter(ids))] if len(ids) == 1 else None

    def is_a(self, device: Device, thing: str) -> bool:
        return device.id in self.by_thing.get(thing, ())

    def _key_of(self, label: str) -> Words:
        """As `key_of`, but each word is split once, and shared by all the keys that have it."""
        key: Words = ()
        for part in label.split(" "):
            if part not in self._split:
                self._split[part] = key_of(part)
            key += self._split[part]
        return key

    def _add_devices(self) -> None:
        """Every rename runs this, so what devices have in common is worked out once for all."""
        variants: dict[Words, set[str]] = defaultdict(set)
        with_word: dict[str, list[str]] = defaultdict(list)
        of_sort: dict[_Sort, list[str]] = defaultdict(list)
        for id_, device in self.devices.items():
            self.by_area[device.area].add(id_)
            heads = set()
            for key in filter(None, map(self._key_of, (device.name, *device.aliases))):
                self.named[key].add(id_)
                for variant in self._variants(key):
                    variants[variant].add(id_)
                for word in key:
                    with_word[word].append(id_)
                self.by_last_word[stem(key[-1])].add(id_)
                heads.add(head(key, self.vocabulary, strict=device.kind == Kind.SWITCH))
            for word in self.kinds[device.kind].apart:
                if word == device.device_class or with_word.get(word, [])[-1:] == [id_]:
                    self.apart.add(id_)
                    with_word[word].append(id_)
                    self.by_last_word[word].add(id_)
            mode = device.properties.get("mode")
            cools = bool(mode and "cool" in mode.choices)
            sort = device.kind, device.device_class, frozenset(heads), cools, device.guarded
            of_sort[sort].append(id_)
        for word, ids in with_word.items():
            alike = [new[0] for old, new in self._swaps.get(word, ()) if len(old + new) == 2]
            for spoken in (word, *alike):
                self.by_word[stem(spoken)].update(ids)
        for sort, ids in of_sort.items():
            for thing in _things(self.vocabulary, *sort):
                self.by_thing[thing].update(ids)
        # What a device is really called wins over what another might be called.
        self.named = {**variants, **self.named}
        properties = {name for device in self.devices.values() for name in device.properties}
        modes = (d.properties["mode"] for d in self.devices.values() if d.can_set("mode"))
        self.modes = {key_of(name): name for mode in set(modes) for name in mode.choices}
        self.readings = {key: name for name in properties if (key := key_of(name))}

    def _add_places(self, areas: list[Area]) -> None:
        floors: dict[str, set[str]] = defaultdict(set)
        endings: dict[Words, set[str]] = defaultdict(set)
        for area in areas:
            if area.floor:
                floors[area.floor].add(area.name)
            for label in (*area.aliases, area.name):
                key = self._key_of(label)
                self.places[key] = Place(area.name, frozenset([area.name]), is_room=True)
                if bare := tuple(word for word in key if not word.isdigit()):
                    endings[bare[-1:]].add(area.name)
        for floor, rooms in floors.items():
            same = self.places.get(key_of(floor), Place("", frozenset()))
            self.places[key_of(floor)] = Place(floor, same.areas | rooms)
        self.places.pop((), None)
        for key, place in list(self.places.items()):
            for variant in self._variants(key):
                self.places.setdefault(variant, place)
            if key[1:] and key[-1] == "room" and key[:-1] not in self.named:
                self.places.setdefault(key[:-1], place)
        for key, rooms in endings.items():
            if key not in vocabulary().phrases and len(key[0]) > 2:
                self.places.setdefault(key, Place(key[0], frozenset(rooms), one_of=True))
                self.places.setdefault((f"{key[0]}s",), Place(f"{key[0]}s", frozenset(rooms)))

    def _variants(self, key: Words) -> Iterator[Words]:
        for at, word in enumerate(key):
            if word == "'s" and at:
                yield key[:at] + key[at + 1 :]
                yield (*key[: at - 1], f"{key[at - 1]}s", *key[at + 1 :])
            for old, new in self._swaps.get(word, ()):
                if key[at : at + len(old)] == old:
                    yield key[:at] + new + key[at + len(old) :]


def key_of(label: str) -> Words:
    return tuple(word for word in split(label) if word not in BREAKS)


def _swaps(rooms: set[Words]) -> dict[str, list[tuple[Words, Words]]]:
    """By first word: a run of words in a name, and what may be said in its place."""
    # In a home with both an office and a study, the two words are not the same.
    groups = [group for group in vocabulary().synonyms if len(rooms.intersection(group)) < 2]
    groups += [[(str(n),), (word,)] for n, word in enumerate(SMALL)]
    groups += [[(short,), (word,)] for short, word in _ORDINALS.items()]
    swaps: dict[str, list[tuple[Words, Words]]] = defaultdict(list)
    for group in groups:
        for old in group:
            swaps[old[0]] += [(old, new) for new in group if new != old]
    return dict(swaps)


def head(key: Words, known: Vocabulary, *, strict: bool = False) -> str:
    """The thing that a name says it is: `heater` for "fan heater plug 2".

    With `strict`, no other noun may follow, so that "fan timer" is no fan.
    """
    for end in range(len(key), 0, -1):
        roles = known.phrases.get(key[max(end - 2, 0) : end], {})
        thing = roles.get("thing") or known.phrases.get(key[end - 1 : end], {}).get("thing")
        if thing and not known.things[thing].generic:
            return thing
        if strict and not (thing or key[end - 1].isdigit() or key[end - 1] in _SIDES):
            break
    return ""


def _things(
    known: Vocabulary,
    kind: str,
    device_class: str,
    heads: frozenset[str],
    cools: bool,
    guarded: bool,
) -> set[str]:
    things = known.things
    found = {"device"} | {
        name
        for name, thing in things.items()
        if kind in thing.kinds or device_class in thing.classes
    }
    found |= {name for name in heads if name and kind in things[name].named}
    found |= {things[name].parent for name in found if things[name].parent}
    if found & {"cooling", "boiler"}:
        found.discard("heating")
    if "boiler" in found:
        found.discard("thermostat")
    if kind == Kind.CLIMATE and cools:
        found.add("cooling")
    plain_cover = kind == Kind.COVER and found == {"device"} and not device_class
    return found | {"cover"} if plain_cover and not guarded else found

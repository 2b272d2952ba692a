"""Corrects a misheard device or room name, from the names in this home.

A name is replaced only in a sentence that is an order already; a verb, number or "not", never.
A name that sounds the same is taken as meant. One that is only close is asked about.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from homeagent_edge.sdk import Area, Device, Kind

from .speech_text import words

MAX_HINTS = 30
CLOSE, CLEAR_LEAD = 0.74, 0.08
FEWEST_SOUNDS = 4
"""With fewer, different words sound the same: "fan" and "phone"."""

_ORDER = re.compile(
    r"(?P<before>(?:(?:please|can you|could you) )*"
    r"(?:turn|switch|set|dim|brighten|open|close|shut|lock|unlock|make|start|stop)"
    r"(?: on| off| up| down)?(?: the| my)? )"
    r"(?P<name>[^\d]+?)"
    r"(?P<after>(?: on| off| up| down)?(?: (?:to|for|in|at) .+)?(?: please)?)",
    re.I,
)
_ANY_OF_A_KIND = (
    r"(?:^|\b(?:the|my|all|on|off) )"
    r"(?:light|lamp|fan|blind|shade|shutter|curtain|plug|heating|temperature)s?(?: on| off)?"
)
_END_OF_NAME = r"(?:[,.!?]|$| (?:on|off|up|down|to|for|please|now)\b)"
_MEANINGFUL = frozenset(
    "not no never don't dont if when unless except but and or then after before later tomorrow"
    " tonight yesterday all every other it on off up down his her your their our that".split()
)
# Words for things and places. Whoever says one means it, even if this home has no such thing.
_HOUSEHOLD = frozenset(
    "attic balcony ballroom basement bathroom bedroom cellar closet corridor deck den dining"
    " driveway garage garden guest gym hall kitchen landing laundry library living loft lounge"
    " mudroom nursery office pantry patio playroom porch shed stairs study sunroom toilet"
    " upstairs downstairs yard front back left right top bottom inside outside indoor outdoor"
    " alarm bed blind boiler camera cooker curtain desk door drawer dryer fan fire floor freezer"
    " fridge gate heat heater heating humidifier dehumidifier kettle lamp light lock night oven"
    " phone plug printer pump radio shade shutter socket speaker stove table tap tv wall washer"
    " water window".split()
)
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in [
        (r"\b(?:like|lied)\b", "light"),
        (r"\bkn", "n"),
        (r"\bwh(?=o)", "h"),
        (r"gh|(?<=[aeo])w\b|(?<=e)b(?=t)|(?<=m)b\b", ""),
        (r"t?ch|sh", "X"),
        (r"ph|th|v", "f"),
        (r"c(?=[eiy])|z", "s"),
        (r"x", "ks"),
        (r"[cqg]", "k"),
        (r"d", "t"),
        (r"b", "p"),
        (r"r(?![aeiouy])|re\b", ""),
        (r"(?<=.)h|[aeiouy' ]", ""),
        (r"(.)\1+", r"\1"),
    ]
]
_VOWEL = re.compile("(a[uw]|all|[ou])|(a[iy]|[eiy])|(a)")


class Correction(Struct, frozen=True):
    text: str
    sure: bool


def _sounds(name: str) -> str:
    for spelling, sound in _SOUNDS:
        name = spelling.sub(sound, name)
    return name


def _vowels_agree(heard: str, name: str) -> bool:
    """Whether the words start with like vowels, which "beach" and "porch" do not."""

    def kind(word: str) -> int:
        return found.lastindex or 0 if (found := _VOWEL.search(word)) else 0

    one, other = heard.split(), name.split()
    pairs = zip(one, other, strict=True) if len(one) == len(other) else [(heard, name)]
    return all(kind(a) == kind(b) for a, b in pairs)


def _names(devices: Iterable[Device], areas: Iterable[Area]) -> dict[str, bool]:
    """Each name, and whether it is a guarded device's."""
    names = {f"{name} light": False for area in areas for name in (area.name, *area.aliases)}
    for device in sorted(devices, key=lambda device: device.guarded):
        if device.kind not in (Kind.SENSOR, Kind.BUTTON):
            names |= dict.fromkeys((device.name, *device.aliases), device.guarded)
    return {" ".join(words(name)): guarded for name, guarded in names.items()}


def in_for_and(text: str, areas: Sequence[Area]) -> str:
    """Heard for "the light in the hall", "the light and the hall" would move this room's too."""
    rooms = "|".join(re.escape(name) for area in areas for name in (area.name, *area.aliases))
    pattern = rf"({_ANY_OF_A_KIND}),? and(?= (?:the |my )?(?:{rooms}){_END_OF_NAME})"
    return re.sub(pattern, r"\1 in", text, flags=re.I) if rooms else text


def correct(text: str, devices: Sequence[Device], areas: Sequence[Area]) -> Correction | None:
    order = _ORDER.fullmatch(" ".join(text.replace(",", " ").rstrip(".!? ").split()))
    said = words(order["name"]) if order and len(text) < 120 else []
    if not (order and 0 < len(said) <= 5) or _MEANINGFUL.intersection(said):
        return None
    plural = "s" if said[-1] == "lights" else ""
    heard, names = " ".join(said).removesuffix(plural), _names(devices, areas)
    real = _HOUSEHOLD.union(*map(str.split, names))
    meant = [word.removesuffix("s") for word in said if {word, word.removesuffix("s")} & real]
    sounds = _sounds(heard)

    def closeness(name: str) -> float:
        if (other := _sounds(name)) == sounds:
            return 1
        by_sound = SequenceMatcher(None, sounds, other).ratio()
        return (by_sound + SequenceMatcher(None, heard, name).ratio()) / 2

    fitting = (name for name in names if all(re.search(rf"\b{word}", name) for word in meant))
    (best, name), (second, _), *_ = sorted(
        [(0.0, ""), (0.0, ""), *((closeness(name), name) for name in fitting)], reverse=True
    )
    if best < CLOSE or best - second < CLEAR_LEAD:
        return None
    same = best == 1 and len(sounds) >= FEWEST_SOUNDS and _vowels_agree(heard, name)
    ending = plural if name.endswith("light") else ""
    return Correction(f"{order['before']}{name}{ending}{order['after']}", same and not names[name])


def hint(devices: Sequence[Device], areas: Sequence[Area], room: str | None) -> str:
    """Names for the recogniser to expect, the room's first. Verbs would tempt it to hear them."""
    ranked = sorted(devices, key=lambda d: (d.kind in (Kind.SENSOR, Kind.BUTTON), d.area != room))
    names = [name for device in ranked for name in (device.name, *device.aliases)]
    sayable = [name.lower() for name in names if re.fullmatch(r"(?:[^\W\d_]|[ '-]){2,40}", name)]
    sayable = list(dict.fromkeys(sayable))[:MAX_HINTS]
    rooms = [area.name.lower() for area in areas if area.name.lower() not in " ".join(sayable)]
    return "The " + ", the ".join(sayable + rooms[:8]) + "." if sayable else ""

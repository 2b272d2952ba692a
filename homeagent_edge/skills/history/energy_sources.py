"""Decides which readings measure the home's use of electricity, so that none counts twice."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from homeagent_edge.sdk import Device, Kind

_MEASURES = {"W": "power|watt|load", "kWh": "energy|consum|import|tarif|delivered"}
_NOT_USE = re.compile(
    "produc|export|return|reverse|_out|output|inject|generat|feed|solar|pv|yield|apparent|reactive"
    "|today|yesterday|daily|day|week|month|year|session|last|start|now|hour|period"
    "|max|min|mean|average|peak|limit|threshold|rated|rating|connected|demand|target|_ab$"
)
_CHANNEL = re.compile(r"(?:^|_)(?:phase|line|l|t|ch|channel)?([abcxyz]|\d+)(?=_|$)", re.I)
_NOT_CONSUMERS = re.compile(
    r"\b(solar|pv|photovoltaic|inverter|export|exported|generation|production|feed.?in|forecast"
    r"|powerwall|(home|house) battery|battery storage|gas (meter|use|usage)|(heat|water) meter)\b",
    re.I,
)
_SAYS_MAIN = re.compile(
    r"\b(mains?|grid|house|household|home|utility|electricity|smart meter|p1|dsmr|linky)\b", re.I
)
_METER_WORDS = re.compile(
    r"\b(the|whole|total|smart|electric|energy|power|meter|monitor|clamp|supply|panel|breaker"
    r"|import|consumption|usage|use|phase|tariff|[lt]?\d|[abc])\b|[\W_]",
    re.I,
)
_APPLIANCE = re.compile(
    "wash|dryer|oven|hob|stove|cooker|kettle|fridge|freezer|heat|boiler|pump|charger|wallbox|air"
    r"|light|lamp|plug|socket|sauna|tub|server|computer|machine|\b(tv|pc|ev|car|ac|fan)\b",
    re.I,
)


class Source(NamedTuple):
    """The readings of one device that give its power, or its energy."""

    device: Device
    names: tuple[str, ...]
    overlap: bool = False
    """One is the whole device's and one a channel's, so the larger counts and not the sum."""

    def total(self, values: Iterable[float]) -> float:
        return max(values) if self.overlap else sum(values)


def source_of(device: Device, unit: str) -> Source | None:
    """`unit` is W or kWh."""
    names = [
        name
        for name, item in device.properties.items()
        if item.unit == unit
        and not (item.settable or item.setting or _NOT_USE.search(name))
        and re.search(_MEASURES[unit], name)
    ]
    if not names:
        return None
    if twin := next((name for name in names if f"raw_{name}" in names), None):
        return Source(device, (twin, f"raw_{twin}"), overlap=True)
    plain = sorted((name for name in names if not _CHANNEL.search(name)), key=len)
    if total := next((name for name in plain if "total" in name), None):
        return Source(device, (total,))
    families = defaultdict(list)  # a meter may count both by phase and by tariff
    for name in names:
        if found := _CHANNEL.search(name):
            families[name[: found.start(1)], name[found.end(1) :]].append((found[1], name))
    channels = max(families.values(), key=len, default=[])
    # Beside phases b and c, plain `power` is phase a. Beside a, b and c, it is their sum.
    if plain and any(mark.lower() in ("a", "x", "0", "1") for mark, _ in channels):
        channels = []
    return Source(device, (*plain[:1], *(name for _, name in channels)))


def without_parts(sources: Sequence[Source]) -> list[Source]:
    """Leave out the channels of a device that also gives its total."""
    by_address = defaultdict(list)
    for source in sources:
        by_address[source.device.driver, source.device.address or source.device.id].append(source)
    kept = []
    for alike in by_address.values():
        sensors = [one for one in alike if one.device.kind == Kind.SENSOR]
        totals = [one for one in alike if one.overlap or "total" in one.device.name.lower()]
        kept += totals if len(totals) == 1 else sensors if len(sensors) == 1 else alike
    return kept


def is_consumer(device: Device) -> bool:
    return not device.members and (device.kind == Kind.LIGHT or not produces(device))


def produces(device: Device) -> bool:
    """Or measures something other than the electricity that is used."""
    return bool(_NOT_CONSUMERS.search(device.name.replace("_", " ")))


def is_named_main(device: Device) -> bool:
    """ "Main Meter" and "Grid", but not "Main Light" or "Pool House Meter"."""
    rest, found = _SAYS_MAIN.subn(" ", device.name.replace("_", " "))
    return bool(found) and not _METER_WORDS.sub("", rest)


def may_hold_others(device: Device) -> bool:
    """A meter with no relay and no appliance's name may have other devices behind it."""
    name = device.name
    is_meter = device.kind == Kind.SENSOR or "meter" in name.lower()
    return is_meter and not _APPLIANCE.search(name)

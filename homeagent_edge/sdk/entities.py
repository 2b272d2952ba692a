"""The hub's words for the entities of ESPHome, Home Assistant and MQTT discovery.

All three describe an entity by its name and one of Home Assistant's device classes.
"""

import math
import re
import unicodedata

from homeagent_edge.contracts.devices import Property

_SENSES = {"motion": "occupancy", "occupancy": "occupancy", "presence": "occupancy"}
_SENSES |= dict.fromkeys(("door", "window", "garage_door", "opening"), "open")
_CLASSES = {"garage_door": "garage", "opening": "contact", "occupancy": "motion", "outlet": "plug"}
_CLASSES |= {"presence": "motion", "switch": ""}
_ALARMS = {"moisture": "water_leak", "battery": "battery_low"}
_ALARMS |= {name: name for name in ("smoke", "gas", "carbon_monoxide", "vibration", "tamper")}
_MEASURES = frozenset(
    "temperature humidity illuminance battery power energy voltage current pressure".split()
)
_HOUSEHOLD_NAMES = frozenset(
    "on open locked occupancy brightness position tilt speed color color_temp mode stop pulse"
    " target_temperature press".split()
)


_OPENER = re.compile(r"(?:^|_)(?:door|gate|garage|lock|unlock|strike|opener)(?:_|$)")
_NO_OPENER = re.compile(r"light|lamp|led(?:_|$)|bell|chime|fan|heater|plug|socket|outlet|child")


def slug(text: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", plain.lower()))[:60]


def percent(name: str, *, settable: bool, reported: bool, steps: float = 100) -> Property:
    tolerance = 1 if steps >= 100 else math.ceil(100 / max(steps, 1))
    return Property(
        name, "number", settable, reported, unit="%", minimum=0, maximum=100, tolerance=tolerance
    )


def own_name(name: str, device_class: str, fallback: str) -> str:
    """A property named after its entity, but never with a name that means something to the hub."""
    name = slug(name) or slug(device_class) or fallback
    return f"{name}_value" if name in _HOUSEHOLD_NAMES else name


def is_named_as_opener(device_name: str, name: str) -> bool:
    """Makers wire openers and strikes to plain relays, and only the name tells."""
    called = slug(f"{device_name} {name}")
    return bool(_OPENER.search(called)) and not _NO_OPENER.search(slug(name) or called)


def household_class(device_class: str) -> str:
    return _CLASSES.get(device_class, device_class)


def reading(name: str, device_class: str, unit: str, *, numeric: bool, setting: bool) -> Property:
    """A sensor's value. `setting` is for an entity in the category config or diagnostic."""
    measure = device_class
    if not measure and unit in ("°C", "°F") and "temp" in name.lower():
        measure = "temperature"
    setting = setting and measure != "battery"
    own = measure if measure in _MEASURES and not setting else own_name(name, device_class, "value")
    if setting and own == "temperature":  # a chip's own temperature is not the room's
        own = "device_temperature"
    return Property(own, "number" if numeric else "text", setting=setting, unit=unit)


def binary_reading(name: str, device_class: str, *, setting: bool) -> tuple[Property, str, bool]:
    """A binary sensor's value, its class, and whether it is a function: a contact, or motion."""
    if device_class in _SENSES and not setting:
        return Property(_SENSES[device_class], "boolean"), household_class(device_class), True
    own = _ALARMS.get(device_class) or own_name(name, device_class, "active")
    item = Property(own, "boolean", setting=setting and device_class != "battery")
    return item, "leak" if device_class == "moisture" else device_class, False

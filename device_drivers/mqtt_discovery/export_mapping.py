"""Maps one of the hub's devices to discovery entities, and their commands back."""

from collections.abc import Sequence
from typing import Any

import msgspec

from homeagent_edge import __version__
from homeagent_edge.sdk import Device, InvalidError, Kind, Property, State
from homeagent_edge.sdk.entities import slug

from .device_grouping import HINT, Hint
from .entity import number

Options = dict[str, Any]

_COVERS = ("awning", "blind", "curtain", "door", "garage", "gate", "shade", "shutter", "window")
_CONTACTS = {"door": "door", "window": "window", "garage": "garage_door"}
_FLAGS = {"occupancy": "motion", "water_leak": "moisture", "smoke": "smoke", "gas": "gas"}
_MEASURES = {
    ("temperature", "°C"), ("humidity", "%"), ("battery", "%"), ("illuminance", "lx"),
    ("power", "W"), ("voltage", "V"), ("current", "A"), ("pressure", "hPa"), ("energy", "kWh"),
}  # fmt: skip
_TEXTS = ("text", "color")
_SKIPS = ("next", "previous")
_WORDS = {"ON": True, "OFF": False}


def level(name: str) -> str:
    """A property's name as a topic level and as a key in the state."""
    return slug(name).encode("ascii", "backslashreplace").decode().replace("\\", "") or "value"


def state_payload(device: Device, *, live: bool) -> bytes:
    state = {
        level(name): ("ON" if value else "OFF") if isinstance(value, bool) else value
        for name in device.properties
        for value in [device.state.get(name)]
    }
    return msgspec.json.encode(state if live else state | {"_replay": True})


def command(device: Device, path: str, text: str) -> State:
    item = next((one for one in device.properties.values() if level(one.name) == path), None)
    if item is None:
        raise InvalidError(f"{device.name} has no {path[:50]}")
    if item.name == "open" and text == "STOP":
        return {"stop": True}
    if item.type == "boolean":
        if text not in _WORDS:
            raise InvalidError(f"{item.name} of {device.name} takes ON or OFF")
        return {item.name: _WORDS[text]}
    return {item.name: number(text) if item.type == "number" else text}


def announcement(
    device: Device, identity: str, base: str, availability: Sequence[str], actions: Sequence[str]
) -> bytes:
    components = _Offer(device, base).components(actions)
    for name, options in components.items():
        options["unique_id"] = f"{identity}_{name}"
    about = {"identifiers": [identity], "name": device.name, "manufacturer": "HomeAgent Edge"}
    about |= {"model": device.model or device.driver}
    return msgspec.json.encode(
        {
            "device": about | ({"suggested_area": device.area} if device.area else {}),
            "origin": {"name": "HomeAgent Edge", "sw_version": __version__},
            "availability": [{"topic": topic} for topic in availability],
            "availability_mode": "all",
            "components": components,
        }
    )


class _Offer:
    def __init__(self, device: Device, base: str) -> None:
        self._device, self._base = device, base
        self._left = {n: item for n, item in device.properties.items() if item.type != "json"}
        self._left.pop("transition", None)  # it means nothing as a command of its own

    def components(self, actions: Sequence[str]) -> dict[str, Options]:
        components = {}
        if main := self._function():
            components["main"] = main | {"name": None, HINT: self._hint()}
        for item in self._left.values():
            options = self._settable(item) if item.settable else self._reading(item)
            name = item.name.replace("_", " ").capitalize()
            components[f"p_{level(item.name)}"] = options | {"name": name, HINT: self._hint(item)}
        if actions:
            components["event"] = {
                "platform": "event",
                "name": "Press",
                "state_topic": f"{self._base}/press",
                "event_types": list(actions),
                HINT: self._hint(),
            }
        return components

    def _hint(self, item: Property | None = None) -> Hint:
        device = self._device
        named = (item.name, item.setting) if item else ("", False)
        return Hint(device.kind, device.device_class, device.guarded, *named)

    def _topics(self, name: str, command: str, state: str, template: str) -> Options:
        item, options = self._device.properties[name], {}
        if item.settable:
            options[command] = f"{self._base}/set/{level(name)}"
        if item.reported:
            options[state] = f"{self._base}/state"
            value = f"value_json['{level(name)}']"
            # Home Assistant takes None for unknown, but not in a level or in text that can be set.
            if item.settable and (name in ("brightness", "position") or item.type in _TEXTS):
                value = f"'' if {value} is none else {value}"
            options[template] = f"{{{{ {value} }}}}"
        return options

    def _usual(self, name: str, template: str = "value_template") -> Options:
        return self._topics(name, "command_topic", "state_topic", template)

    def _take(self, name: str) -> bool:
        return self._device.can_set(name) and self._left.pop(name, None) is not None

    def _function(self) -> Options | None:
        device = self._device
        if device.kind == Kind.LOCK and self._take("locked"):
            words = {"payload_lock": "ON", "payload_unlock": "OFF"}
            words |= {"state_locked": "ON", "state_unlocked": "OFF"}
            return {"platform": "lock"} | self._usual("locked") | words
        if device.kind in (Kind.COVER, Kind.VALVE) and self._take("open"):
            return self._cover()
        if not self._take("on"):
            return None
        if device.kind not in (Kind.LIGHT, Kind.FAN):
            return {"platform": "switch"} | self._usual("on")
        options = {"platform": str(device.kind)} | self._usual("on", "state_value_template")
        name, stem = ("speed", "percentage") if device.kind == Kind.FAN else ("brightness",) * 2
        if self._take(name):
            keys = (f"{stem}_{key}" for key in ("command_topic", "state_topic", "value_template"))
            options |= self._topics(name, *keys)
            options |= {"brightness_scale": 100} if device.kind == Kind.LIGHT else {}
        return options

    def _cover(self) -> Options:
        options: Options = {"platform": "cover"} | self._usual("open")
        options |= {"payload_open": "ON", "payload_close": "OFF"}
        options |= {"state_open": "ON", "state_closed": "OFF"}
        options["payload_stop"] = "STOP" if self._take("stop") else None
        if self._device.device_class in _COVERS:
            options["device_class"] = self._device.device_class
        if (item := self._left.get("position")) and item.reported and self._take("position"):
            keys = ("set_position_topic", "position_topic", "position_template")
            options |= self._topics("position", *keys)
        elif self._device.kind == Kind.VALVE:  # the valve platform has no topics for a position
            options["platform"] = "valve"
        return options

    def _settable(self, item: Property) -> Options:
        options = self._usual(item.name) | ({"entity_category": "config"} if item.setting else {})
        if item.name in ("pulse", "stop") or (item.name in _SKIPS and not item.reported):
            topic = options["command_topic"]
            return {"platform": "button", "command_topic": topic, "payload_press": "ON"}
        if item.type == "number":
            options["min"] = -1e6 if item.minimum is None else item.minimum
            options["max"] = 1e6 if item.maximum is None else item.maximum
            options |= {"step": max(item.step or 0, 0.001), "mode": "box"}
            options |= {"unit_of_measurement": item.unit} if item.unit else {}
        elif item.type == "choice":
            options["options"] = list(item.choices)
        platforms = {"boolean": "switch", "number": "number", "choice": "select"}
        return options | {"platform": platforms.get(item.type, "text")}

    def _reading(self, item: Property) -> Options:
        options = self._usual(item.name) | {"state_topic": f"{self._base}/state"}
        options |= {"entity_category": "diagnostic"} if item.setting else {}
        measure = None
        if item.type == "boolean":
            contact = _CONTACTS.get(self._device.device_class, "opening")
            measure = contact if item.name == "open" else _FLAGS.get(item.name)
        elif item.type == "number":
            measure = item.name if (item.name, item.unit) in _MEASURES else None
            options["state_class"] = "total_increasing" if measure == "energy" else "measurement"
            options |= {"unit_of_measurement": item.unit} if item.unit else {}
        options["platform"] = "binary_sensor" if item.type == "boolean" else "sensor"
        return options | ({"device_class": measure} if measure else {})

"""Made-up Zigbee products, described the way Zigbee2MQTT describes real ones."""

from dataclasses import dataclass
from typing import Any

Expose = dict[str, Any]
READ, READ_WRITE, ALL = 1, 3, 7


@dataclass(frozen=True)
class Model:
    name: str
    exposes: list[Expose]
    state: dict[str, Any]
    """As it comes out of the box."""

    def definition(self) -> dict[str, Any]:
        exposes = [*self.exposes, _number("linkquality", "lqi", category="diagnostic")]
        names = {"vendor": "Simulated", "model": self.name, "description": self.name}
        fades = any(expose["type"] == "light" for expose in exposes)
        options = [_expose("numeric", "transition", 2, value_min=0)] if fades else []
        return names | {"exposes": exposes, "options": options}


def _expose(kind: str, name: str, access: int = READ, **more: Any) -> Expose:
    return {"type": kind, "name": name, "property": name, "access": access} | more


def _number(name: str, unit: str, **more: Any) -> Expose:
    return _expose("numeric", name, unit=unit, **more)


def _range(name: str, low: float, high: float, **more: Any) -> Expose:
    return _expose("numeric", name, ALL, value_min=low, value_max=high, **more)


def _binary(name: str, on: object, off: object, access: int = READ) -> Expose:
    return _expose("binary", name, access, value_on=on, value_off=off)


def _enum(name: str, values: str, access: int = READ) -> Expose:
    return _expose("enum", name, access, values=values.split())


def _group(kind: str, *features: Expose) -> Expose:
    return {"type": kind, "features": list(features)}


_POWER = _binary("state", "ON", "OFF", ALL)
_WHITE = (_POWER, _range("brightness", 0, 254), _range("color_temp", 153, 500))
_COLOR = _expose(
    "composite", "color_xy", ALL, property="color", features=[_range(c, 0, 1) for c in "xy"]
)
_AFTER_POWER_CUT = _enum("power_on_behavior", "off on previous", ALL)
_BATTERY = _number("battery", "%", category="diagnostic")
_DARK = {"state": "OFF", "brightness": 203, "color_temp": 370, "power_on_behavior": "previous"}

BULB = Model("white bulb", [_group("light", *_WHITE), _AFTER_POWER_CUT], _DARK)
COLOR_BULB = Model(
    "colour bulb",
    [_group("light", *_WHITE, _COLOR), _AFTER_POWER_CUT],
    _DARK | {"color": {"x": 0.4599, "y": 0.4106}},
)
PLUG = Model(
    "plug",
    [
        _group("switch", _POWER),
        _number("power", "W"),
        _number("energy", "kWh"),
        _binary("child_lock", "LOCK", "UNLOCK", READ_WRITE),
    ],
    {"state": "OFF", "power": 0, "energy": 4.2, "child_lock": "UNLOCK"},
)
LOCK = Model(
    "door lock",
    [
        _group(
            "lock",
            _binary("state", "LOCK", "UNLOCK", ALL),
            _enum("lock_state", "not_fully_locked locked unlocked"),
        ),
        _BATTERY,
    ],
    {"state": "LOCK", "lock_state": "locked", "battery": 78},
)
BLIND = Model(
    "roller blind",
    [
        _group("cover", _enum("state", "OPEN CLOSE STOP", READ_WRITE), _range("position", 0, 100)),
        _BATTERY,
    ],
    {"state": "OPEN", "position": 100, "battery": 64},
)
THERMOSTAT = Model(
    "thermostat",
    [
        _group(
            "climate",
            _range("occupied_heating_setpoint", 5, 30, value_step=0.5, unit="°C"),
            _number("local_temperature", "°C"),
            _enum("system_mode", "off heat auto", ALL),
            _enum("running_state", "idle heat"),
        )
    ],
    {
        "occupied_heating_setpoint": 21,
        "local_temperature": 20.6,
        "system_mode": "heat",
        "running_state": "heat",
    },
)
CONTACT = Model(
    "contact sensor", [_binary("contact", False, True), _BATTERY], {"contact": True, "battery": 91}
)
MOTION = Model(
    "motion sensor",
    [_binary("occupancy", True, False), _number("illuminance", "lx"), _BATTERY],
    {"occupancy": False, "illuminance": 40, "battery": 83},
)
LEAK = Model(
    "water leak sensor",
    [_binary("water_leak", True, False), _BATTERY],
    {"water_leak": False, "battery": 95},
)
CLIMATE = Model(
    "climate sensor",
    [_number("temperature", "°C"), _number("humidity", "%"), _BATTERY],
    {"temperature": 20.0, "humidity": 46, "battery": 88},
)

"""The stored descriptions of what is wired to the header. Only add to these shapes."""

from typing import Annotated, Literal

from msgspec import Meta, structs

from homeagent_edge.sdk import DeviceConfig, DeviceInfo, DeviceName, Kind, Property

Number = Annotated[int, Meta(ge=2, le=27)]
"""The GPIO (BCM) number. 0 and 1 belong to the HAT's EEPROM."""
Pull = Literal["up", "down", "none"]


class Wired(DeviceConfig, frozen=True, kw_only=True, tag_field="type"):
    pin: Number
    active_low: bool = False


class Switched(Wired, frozen=True, kw_only=True):
    kind: str
    max_on_seconds: Annotated[float, Meta(ge=0.1, le=7 * 86400)] | None = None
    interlock: DeviceName | None = None
    """Outputs that share this name are never on together."""
    interlock_seconds: Annotated[float, Meta(ge=0.01, le=2)] = 0.25


class Relay(Switched, frozen=True, kw_only=True, tag="relay"):
    kind: Literal["switch", "light", "fan", "valve", "siren"] = "switch"


class Led(Switched, frozen=True, kw_only=True, tag="led"):
    kind: Literal["light"] = "light"


class Pwm(Switched, frozen=True, kw_only=True, tag="pwm"):
    kind: Literal["light", "fan"] = "light"
    frequency: Annotated[int, Meta(ge=1, le=10_000)] = 100

    @property
    def level(self) -> str:
        return "speed" if self.kind == "fan" else "brightness"


class Opener(Wired, frozen=True, kw_only=True, tag="opener"):
    device_class: Literal["garage", "gate", "door"] = "garage"
    pulse_seconds: Annotated[float, Meta(ge=0.05, le=30)] = 0.5
    contact_pin: Number | None = None
    contact_active_low: bool = False


class Sensed(Wired, frozen=True, kw_only=True):
    pull: Pull = "up"
    debounce_seconds: Annotated[float, Meta(ge=0.001, le=60)] = 0.05


class Button(Sensed, frozen=True, kw_only=True, tag="button"):
    active_low: bool = True
    debounce_seconds: Annotated[float, Meta(ge=0.001, le=60)] = 0.02
    double_seconds: Annotated[float, Meta(ge=0, le=60)] = 0.35
    long_seconds: Annotated[float, Meta(ge=0.1, le=600)] = 0.8


class Contact(Sensed, frozen=True, kw_only=True, tag="contact"):
    device_class: Literal["door", "window", "garage", "gate"] = "door"


class Motion(Sensed, frozen=True, kw_only=True, tag="motion"):
    pull: Pull = "down"


class Thermometer(DeviceConfig, frozen=True, kw_only=True, tag_field="type", tag="temperature"):
    sensor: Annotated[str, Meta(pattern=r"^(10|22|28|3b|42)-[0-9a-f]{12}\Z")]
    poll_seconds: Annotated[float, Meta(ge=2, le=86400)] = 30


Shape = Relay | Led | Pwm | Opener | Button | Contact | Motion | Thermometer

_ON = Property("on", "boolean", settable=True)
_OPEN = Property("open", "boolean")
_PULSE = Property("pulse", "boolean", settable=True, reported=False)
_LEAVES_THE_PIN_ALONE = ("name", "area", "guarded", "device_class", "max_on_seconds")


def pins(config: DeviceConfig) -> list[int]:
    if isinstance(config, Opener) and config.contact_pin:
        return [config.pin, config.contact_pin]
    return [config.pin] if isinstance(config, Wired) else []


def same_wiring(old: DeviceConfig, new: DeviceConfig) -> bool:
    return type(old) is type(new) and all(
        value == getattr(new, field) or field in _LEAVES_THE_PIN_ALONE
        for field, value in structs.asdict(old).items()
    )


def describe(key: str, config: Shape) -> DeviceInfo:
    address = config.sensor if isinstance(config, Thermometer) else f"GPIO{config.pin}"

    def info(kind: Kind, *properties: Property, device_class: str = "") -> DeviceInfo:
        return DeviceInfo(key, config.name, kind, address, properties, device_class)

    match config:
        case Pwm():
            level = Property(config.level, "number", True, unit="%", minimum=0, maximum=100, step=1)
            return info(Kind(config.kind), _ON, level)
        case Relay() | Led():
            return info(Kind(config.kind), _ON)
        case Opener():
            sensed = [_OPEN] if config.contact_pin else []
            return info(Kind.COVER, _PULSE, *sensed, device_class=config.device_class)
        case Button():
            doubles = ("double",) if config.double_seconds else ()
            return structs.replace(info(Kind.BUTTON), actions=("single", *doubles, "long"))
        case Contact():
            return info(Kind.SENSOR, _OPEN, device_class=config.device_class)
        case Motion():
            return info(Kind.SENSOR, Property("occupancy", "boolean"), device_class="motion")
        case Thermometer():
            return info(Kind.SENSOR, Property("temperature", "number", unit="°C"))

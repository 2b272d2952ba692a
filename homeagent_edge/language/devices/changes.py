"""What a command asks for, before it is known of which device."""

from msgspec import Struct

from homeagent_edge.sdk import Device, Value

from ..numbers import Quantity

Settings = dict[str, Value]


class Change(Struct, frozen=True, omit_defaults=True):
    on: bool | None = None
    open: bool | None = None
    locked: bool | None = None
    action: str = ""
    """`stop`, `toggle` or `pulse`."""
    aspect: str = ""
    """`brightness`, `color`, `color_temp`, `temperature`, `speed`, `position` or `tilt`; or the
    name of a number that a kind declares."""
    amount: Quantity | None = None
    step: int = 0
    """1 for up and -1 for down. With an `amount`, that is by how much."""
    size: str = ""
    further: int = 0
    """1 for a bare "more" and -1 for "less": the conversation says of what."""
    look: str = ""
    """A colour as `#rrggbb`, or a white in kelvin."""
    mode: str = ""
    said: str = ""
    """The wording of a kind's own verb, as in "send {} home"."""
    seconds: float = 0
    """How long a light is to take over it."""
    play: str = ""
    """What a media player is to look for and play."""
    job: str = ""
    """The `cool` of "cool the office to 22", or `heat`."""
    of_cooling: bool = False
    of_heating: bool = False
    """Said of "the heating", so a thermostat that also cools must not."""

    @property
    def adjusts(self) -> bool:
        return bool(self.amount or self.step or self.look or self.mode or self.further)

    @property
    def is_complete(self) -> bool:
        switches = (self.on, self.open, self.locked) != (None, None, None)
        return switches or self.adjusts or bool(self.action or self.said or self.play)

    @property
    def unit(self) -> str:
        return self.amount.unit if self.amount else ""

    def implied_things(self) -> tuple[str, ...]:
        """What is meant where only a room is named, best first."""
        if self.locked is not None:
            return ("lock",)
        if self.open is not None or self.aspect in ("position", "tilt") or self.action == "stop":
            return ("cover", "garage")
        if self.aspect == "speed":
            return ("fan",)
        warmth = self.aspect == "temperature" and not self.look and self.unit != "kelvin"
        if warmth and self.step:
            return ("heating",) if self.step > 0 else ("cooling", "fan", "heating")
        if warmth or self.mode or self.unit in ("degrees", "fahrenheit"):
            return ("thermostat",)
        return ("light",)


def number_of(device: Device, name: str) -> float | None:
    value = device.state.get(name)
    return value if isinstance(value, int | float) else None


def clamp(device: Device, name: str, value: float) -> float:
    limits = device.properties[name]
    value = value if limits.minimum is None else max(value, limits.minimum)
    return value if limits.maximum is None else min(value, limits.maximum)


def can(device: Device, name: str) -> bool:
    return device.can_set(name) and not device.properties[name].setting

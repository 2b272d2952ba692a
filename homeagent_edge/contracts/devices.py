"""Devices, their state, and what comes of a command."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from .gestures import Gesture
from .identity import Origin

Value = bool | int | float | str | list[Any] | dict[str, Any] | None
State = Mapping[str, Value]
"""Household names and units, whatever the wire says. None is unknown.

Booleans: `on`, `open`, `locked`, `occupancy`. Percent: `brightness`, `position` (100 is open),
`tilt`, `speed`, `humidity`, `battery`. `color_temp` is kelvin and `color` is `#rrggbb`.
`temperature` and `target_temperature` are Celsius; `mode` is a thermostat's. Set to true,
`stop` halts a cover and `pulse` presses an opener's button. A command to a light that dims may
have a `transition`, in seconds.
"""
SWITCH_ON = frozenset({"brightness", "speed", "color", "color_temp"})
"""Setting one of these also switches a device on."""
MAX_FADE_SECONDS = 7200


class Kind(StrEnum):
    """The names of the standard kinds. A plugin may declare others."""

    LIGHT = "light"
    SWITCH = "switch"
    COVER = "cover"
    LOCK = "lock"
    FAN = "fan"
    CLIMATE = "climate"
    SENSOR = "sensor"
    BUTTON = "button"
    MEDIA_PLAYER = "media_player"
    VACUUM = "vacuum"
    VALVE = "valve"
    SIREN = "siren"
    HUMIDIFIER = "humidifier"
    WATER_HEATER = "water_heater"
    ALARM_PANEL = "alarm_panel"
    PERSON = "person"
    FLAG = "flag"
    CHOICE = "choice"
    NUMBER = "number"
    COUNTER = "counter"


class Property(Struct, frozen=True, omit_defaults=True):
    """One key of a device's state. Commands are checked against it before a driver sees them."""

    name: str
    type: Literal["boolean", "number", "text", "choice", "color", "json"]
    settable: bool = False
    reported: bool = True
    """False where the device never reports it, so a command cannot be confirmed."""
    setting: bool = False
    """A preference or diagnostic, such as a child lock: not what the device is for."""
    unit: str = ""
    minimum: float | None = None
    maximum: float | None = None
    step: float | None = None
    tolerance: float = 0
    """How far a report may be from the command and still confirm it (colours: per channel)."""
    choices: tuple[str, ...] = ()


class DeviceInfo(Struct, frozen=True, omit_defaults=True):
    """What a driver knows of one function of one physical device."""

    key: str
    """Stable within the driver, through renames. Made of `A-Z a-z 0-9 _ . : -`."""
    name: str
    kind: str
    address: str
    properties: tuple[Property, ...] = ()
    device_class: str = ""
    """A finer kind where known: `door`, `window`, `garage`, `motion`, `plug`, `blind`..."""
    model: str = ""
    area: str | None = None
    """Without one, the hub suggests a room from the name. A person's choice always wins."""
    guarded: bool = False
    """The default until a person says otherwise. Locks and garages are guarded anyway."""
    members: tuple[str, ...] = ()
    """For a group, the keys of every device that a command to it would reach."""
    actions: tuple[str, ...] = ()
    """For a remote, every action that it is known to send, in its own words."""
    gestures: tuple[Gesture, ...] = ()
    """The hub works these out from `actions`."""
    aliases: tuple[str, ...] = ()
    """Its other names, until a person chooses some."""
    hardware_ids: tuple[str, ...] = ()
    """What other drivers know the physical device by: MAC or IEEE addresses, in any spelling."""


class Device(Struct, frozen=True):
    """A device as the household sees it. `state` is live; look the rest up again by `id`."""

    id: str
    name: str
    kind: str
    area: str | None
    aliases: tuple[str, ...]
    driver: str
    address: str
    available: bool
    """False only when it is known to be out of reach."""
    guarded: bool
    essential: bool
    """Left alone by requests for "everything"."""
    state: State
    properties: Mapping[str, Property]
    device_class: str = ""
    model: str = ""
    members: tuple[str, ...] = ()
    """For a group, its devices' ids."""
    gestures: tuple[Gesture, ...] = ()
    """For a remote, what can be done with it, as far as that is known."""
    actions: tuple[str, ...] = ()
    """The same in the remote's own words."""
    problem: str | None = None
    """Why it is out of reach or has nothing to report, where its driver knows."""

    def can_set(self, name: str) -> bool:
        return name in self.properties and self.properties[name].settable


class Area(Struct, frozen=True):
    name: str
    floor: str | None = None
    aliases: tuple[str, ...] = ()


Status = Literal["confirmed", "unconfirmed", "failed", "awaiting_approval", "scheduled"]


class Action(Struct, frozen=True, omit_defaults=True):
    """One command to one device, and what is known to have come of it."""

    id: str
    device: str
    name: str
    set: dict[str, Any]
    status: Status
    detail: str = ""
    """Why it failed or cannot be confirmed; for a scheduled one, when ("in 5 minutes")."""
    started: bool = False
    """Unconfirmed so far, but the device is a slow one and the hub will follow up."""
    approval: str | None = None
    unchanged: bool = False
    """Confirmed, but the device was like that already, so there is nothing to undo."""


class StateChange(Struct, frozen=True):
    """The payload of a `device_state` event. Only values that differ are in it."""

    device: str
    changes: State
    previous: State
    live: bool
    """False for retained or replayed state, which must never set off an action."""
    cause: Origin | None
    """The request that this confirms; None if it happened outside the hub."""

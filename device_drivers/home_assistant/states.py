"""Entities' states, kept up from the messages of `subscribe_entities`."""

import contextlib
import math
from dataclasses import dataclass
from functools import lru_cache

from msgspec import Raw, Struct, field

from homeagent_edge.sdk import InvalidError

from .connection import decode

UNAVAILABLE, UNKNOWN = "unavailable", "unknown"
MAX_TEXT = 255
MAX_CHOICES = 100
MAX_NUMBER = 1e100
"""In an attribute. Sums with a larger one could overflow."""
DESCRIBING = frozenset(
    """friendly_name device_class state_class unit_of_measurement supported_features assumed_state
    entity_id group_entities supported_color_modes min_color_temp_kelvin max_color_temp_kelvin
    percentage_step preset_modes hvac_modes fan_modes operation_list available_modes min_temp
    max_temp target_temp_step min_humidity max_humidity fan_speed_list source_list code_format
    code_arm_required event_types options min max step minimum maximum""".split()
)
"""The attributes that say what an entity is."""
_READINGS = """brightness color_temp_kelvin hs_color percentage preset_mode oscillating mode
    current_position current_tilt_position current_temperature current_humidity temperature
    target_temp_low target_temp_high fan_mode hvac_action operation_mode volume_level source
    is_volume_muted media_title fan_speed battery_level event_type humidity""".split()
_KEPT = {name: name for name in (*DESCRIBING, *_READINGS)}
"""Each to itself, so that all entities share one copy of a name."""


@lru_cache(maxsize=256)
def _shared(value: bytes) -> object:
    """Entities of one model share the result."""
    return decode(value, object)


def as_number(value: object) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        if isinstance(value, int | float | str) and math.isfinite(number := float(value)):
            return int(number) if number.is_integer() and abs(number) < 1e15 else number
    return None


class Given(Struct):
    state: str | None = field(default=None, name="s")
    attributes: dict[str, Raw] = field(default_factory=dict, name="a")


class _Dropped(Struct):
    attributes: tuple[str, ...] = field(default=(), name="a")


class Difference(Struct):
    given: Given = field(default_factory=Given, name="+")
    dropped: _Dropped = field(default_factory=_Dropped, name="-")


class Update(Struct):
    added: dict[str, Raw] = field(default_factory=dict, name="a")
    changed: dict[str, Difference] = field(default_factory=dict, name="c")
    removed: tuple[str, ...] = field(default=(), name="r")


@dataclass(slots=True, eq=False)
class EntityState:
    """Integrations put anything in attributes, so one of the wrong type counts as absent."""

    value: str
    attributes: dict[str, object]
    back_at: float
    """When the hub, or Home Assistant, last came to reach it."""

    def apply(self, change: Difference) -> None:
        if change.given.state is not None:
            self.value = change.given.state[:MAX_TEXT]
        if self.value != UNAVAILABLE:  # which drops most attributes, though it is the same device
            for name in change.dropped.attributes:
                self.attributes.pop(name, None)
        for name, value in change.given.attributes.items():
            if name in _KEPT:
                try:
                    alike = name in DESCRIBING and name != "friendly_name"
                    self.attributes[_KEPT[name]] = (
                        _shared(bytes(value)) if alike else decode(value, object)
                    )
                except InvalidError:
                    self.attributes.pop(name, None)

    @property
    def known(self) -> str | None:
        return None if self.value in (UNAVAILABLE, UNKNOWN) else self.value

    def has(self, feature: int) -> bool:
        return bool(int(self.number("supported_features") or 0) & feature)

    def number(self, name: str) -> float | None:
        found = as_number(self.attributes.get(name))
        return found if found is not None and abs(found) < MAX_NUMBER else None

    def flag(self, name: str) -> bool | None:
        return value if isinstance(value := self.attributes.get(name), bool) else None

    def text(self, name: str) -> str:
        return value[:MAX_TEXT] if isinstance(value := self.attributes.get(name), str) else ""

    def texts(self, name: str, most: int = MAX_CHOICES) -> tuple[str, ...]:
        values = self.attributes.get(name)
        listed = values[:most] if isinstance(values, list) else ()
        return tuple(value[:MAX_TEXT] for value in listed if isinstance(value, str))

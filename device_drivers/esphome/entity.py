"""One ESPHome entity in the hub's terms: its properties, and how to read and command it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import aioesphomeapi as api

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value

from .connection import Connection

MAX_TEXT = 1000
PRESSED, FAILED = "!pressed", "!failed"
"""In what a reader gives: an action of a remote, and why a command cannot succeed."""


@dataclass(eq=False)
class Entity:
    info: api.EntityInfo
    connection: Connection
    code: str | None
    kind: Kind | None = None
    """None for a reading or a setting, which joins another entity's entry."""
    device_class: str = ""
    properties: list[Property] = field(default_factory=list)
    actions: tuple[str, ...] = ()
    read: Callable[[Any], State] = lambda _state: {}
    write: Callable[[State], None] = lambda _changes: None

    @property
    def is_setting(self) -> bool:
        return bool(self.info.entity_category)

    @property
    def client(self) -> api.APIClient:
        return self.connection.client

    def command(self, method: Callable[..., None], **fields: Any) -> None:
        method(self.info.key, device_id=self.info.device_id, **fields)

    def needed_code(self) -> str:
        if not self.code:
            raise InvalidError("it needs its code, which an owner can store under Add a device")
        return self.code


def finite(value: float, digits: int = 2) -> float | None:
    """A sensor with no reading sends NaN."""
    return round(value, digits) if math.isfinite(value) else None


def to_percent(share: float) -> int | None:
    return min(max(round(share * 100), 0), 100) if math.isfinite(share) else None


def amount(value: Value) -> float:
    assert isinstance(value, int | float)  # the hub has checked the command
    return value


def to_share(changes: State, name: str) -> float | None:
    return amount(changes[name]) / 100 if name in changes else None


def word(member: api.APIIntEnum | None) -> str | None:
    """None stands for a value that is newer than the client."""
    return None if member is None else member.name.lower()


def choice(name: str, choices: list[str], *, setting: bool = False) -> list[Property]:
    item = Property(name, "choice", True, setting=setting, choices=tuple(dict.fromkeys(choices)))
    return [item] if choices else []

"""What the hub needs to know of one of Home Assistant's domains."""

from collections.abc import Iterable
from typing import Any, ClassVar

from homeagent_edge.sdk import Kind, Property, State, Value

from .states import EntityState

Call = tuple[str, dict[str, Any]]
"""A service of the entity's own domain, and its data."""


class Domain:
    """Stateless. As it stands, it is something that is on or off."""

    kind: ClassVar[str] = Kind.SWITCH

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        return [flag("on")]

    def read(self, state: EntityState) -> State:
        """May have keys that are not its properties. One that is left out keeps its value."""
        return {"on": is_on(state)}

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return power(changes)

    def failure(self, state: EntityState) -> str:
        """What this state says has gone wrong with a command."""
        return ""

    def needs_code(self, state: EntityState, changes: State) -> bool:
        return False


def flag(name: str, settable: bool = True) -> Property:
    return Property(name, "boolean", settable)


def momentary(name: str) -> Property:
    return Property(name, "boolean", settable=True, reported=False)


def choice(name: str, choices: tuple[str, ...], *, setting: bool = False) -> Property | None:
    return Property(name, "choice", True, setting=setting, choices=choices) if choices else None


def is_on(state: EntityState) -> bool | None:
    return None if state.known is None else state.value != "off"


def amount(value: Value) -> float:
    """A number that the hub has checked."""
    assert isinstance(value, int | float)
    return value


def power(changes: State) -> list[Call]:
    return [("turn_on" if changes["on"] else "turn_off", {})] if "on" in changes else []


def setters(changes: State, **services: tuple[str, str]) -> list[Call]:
    """For each property that is changed, its service and that service's one field."""
    return [
        (service, {key: changes[name]})
        for name, (service, key) in services.items()
        if name in changes
    ]

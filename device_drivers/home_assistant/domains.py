"""The domains that the hub takes in, and those among them that have one value or one action.

Scenes and scripts are left out: the hub cannot see whether one opens a door.
"""

from collections.abc import Iterable

from homeagent_edge.sdk import Kind, Property, State

from .actuators import AlarmPanel, Cover, Fan, Light, Lock, Valve
from .appliances import MediaPlayer, Vacuum
from .climate import Climate, Humidifier, WaterHeater
from .domain import Call, Domain, choice, flag, momentary, setters
from .states import EntityState, as_number


class Siren(Domain):
    kind = Kind.SIREN


class Flag(Domain):
    kind = Kind.FLAG


class Button(Domain):
    """Something that the hub presses, such as an opener."""

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        return [momentary("pulse")]

    def read(self, state: EntityState) -> State:
        return {}

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return [("press", {})]


class Event(Domain):
    """Something that a person presses. Its state is the time of the last press."""

    kind = Kind.BUTTON

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        return []


class Person(Domain):
    kind = Kind.PERSON

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        return [flag("home", False)]

    def read(self, state: EntityState) -> State:
        return {"home": state.known and state.known == "home"}


class Select(Domain):
    kind = Kind.CHOICE

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        return [choice("option", state.texts("options"))]

    def read(self, state: EntityState) -> State:
        return {"option": state.known}

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return setters(changes, option=("select_option", "option"))


class Number(Domain):
    kind = Kind.NUMBER

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        step, unit = abs(state.number("step") or 1), state.text("unit_of_measurement")[:20]
        limits = (state.number("min"), state.number("max"), step, step / 2)
        return [Property("value", "number", True, True, False, unit, *limits)]

    def read(self, state: EntityState) -> State:
        return {"value": as_number(state.value)}

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return setters(changes, value=("set_value", "value"))


class Counter(Domain):
    kind = Kind.COUNTER

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        lowest, highest = state.number("minimum"), state.number("maximum")
        return [Property("count", "number", True, minimum=lowest, maximum=highest, step=1)]

    def read(self, state: EntityState) -> State:
        return {"count": as_number(state.value)}

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return setters(changes, count=("set_value", "value"))


SENSOR, BINARY_SENSOR = "sensor", "binary_sensor"
DOMAINS: dict[str, Domain] = {
    "light": Light(),
    "switch": Domain(),
    "fan": Fan(),
    "cover": Cover(),
    "valve": Valve(),
    "lock": Lock(),
    "alarm_control_panel": AlarmPanel(),
    "siren": Siren(),
    "climate": Climate(),
    "water_heater": WaterHeater(),
    "humidifier": Humidifier(),
    "media_player": MediaPlayer(),
    "vacuum": Vacuum(),
    "person": Person(),
    "event": Event(),
    "input_boolean": Flag(),
    "counter": Counter(),
    **dict.fromkeys(("button", "input_button"), Button()),
    **dict.fromkeys(("select", "input_select"), Select()),
    **dict.fromkeys(("number", "input_number"), Number()),
}
"""Besides the two of sensors, whose readings join a device's other functions."""


def domain_of(entity_id: str) -> str:
    return entity_id.partition(".")[0]


def is_followed(entity_id: str) -> bool:
    return (domain := domain_of(entity_id)) in DOMAINS or domain in (SENSOR, BINARY_SENSOR)

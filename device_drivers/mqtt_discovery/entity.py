"""An announced entity's properties, and how to read and write them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value

from .options import Options
from .payload import Payload

PRESSED, FAILED, STALE = " pressed", " failed", " stale"
"""Keys that a reader may give which are not state. No property's name has a space."""
UNKNOWN = frozenset(("none", "null", "unknown", "unavailable", "nan"))
MAX_TEXT = 255

Reader = Callable[[Payload], State]


class Publication(NamedTuple):
    topic: str
    payload: str


Sender = Callable[..., Publication]
"""Takes the value, and by keyword any further names for the template."""


class Surroundings(NamedTuple):
    """What bears on an entity besides its own options."""

    device_name: str = ""
    in_fahrenheit: bool = False
    """The household's units."""


@dataclass(eq=False)
class Entity:
    key: str
    name: str
    home: Surroundings
    kind: Kind | None = None
    """Set where it is a function of its own, and not a reading or a setting of one."""
    device_class: str = ""
    guarded: bool = False
    properties: list[Property] = field(default_factory=list)
    readers: list[tuple[str, Reader]] = field(default_factory=list)
    write: Callable[[State], list[Publication]] = lambda _changes: []
    targets: set[str] = field(default_factory=set)
    """The topics that it is commanded on."""
    availability: list[tuple[str, Callable[[Payload], bool | None]]] = field(default_factory=list)
    availability_mode: str = "latest"
    expire_after: float = 0
    off_delay: float = 0
    question: Publication | None = None
    """Asks for its state, whenever it says that it is online."""
    actions: tuple[str, ...] = ()
    """The presses that it can give."""
    is_input: bool = False
    """It has an entry to itself, and is not what its device is for."""
    needs_code: bool = False
    stored_code: Callable[[], str] = str
    """The driver supplies it. Raises `InvalidError` until an owner has stored one."""

    def topics(self) -> set[str]:
        return {topic for topic, _ in (*self.readers, *self.availability)}

    def listen(
        self, options: Options, key: str, templates: tuple[str, ...], read: Callable[[str], State]
    ) -> bool:
        """Read the topic under `key`, if there is one. What renders as nothing is passed over."""
        topic, render = options.topic(key), options.template(*templates)
        if topic:
            self.readers.append(
                (topic, lambda payload: read(text) if (text := render(payload, {})) else {})
            )
        return bool(topic)

    def sender(
        self, options: Options, key: str, template: str, *, required: bool = False
    ) -> Sender | None:
        topic, render = options.command_topic(key, required=required), options.template(template)
        if not topic:
            return None
        self.targets.add(topic)
        templated = template in options

        def send(value: object, **names: object) -> Publication:
            if not templated:
                return Publication(topic, str(value))
            if payload := render(Payload(value), names):
                return Publication(topic, payload)
            raise InvalidError(f"its {template} gives nothing to send")

        return send

    def main_sender(self, options: Options, template: str = "command_template") -> Sender:
        send = self.sender(options, "command_topic", template, required=True)
        assert send
        return send

    def renamed(self, name: str) -> "Entity":
        """For one with a single property."""
        [old] = self.properties

        def under(read: Reader) -> Reader:
            return lambda payload: dict(zip([name], read(payload).values(), strict=False))

        return replace(
            self,
            properties=[structs.replace(old, name=name)],
            readers=[(topic, under(read)) for topic, read in self.readers],
            write=lambda changes: self.write({old.name: changes[name]}),
        )


def number(text: object) -> float | None:
    if str(text).lower() in UNKNOWN:
        return None
    try:
        value = float(str(text))
    except ValueError:
        raise InvalidError(f"{str(text)[:40]!r} is not a number") from None
    return (int(value) if value.is_integer() else value) if abs(value) < 1e18 else None


def to_percent(text: object, low: float, high: float) -> int | None:
    value = number(text)
    return None if value is None else round(min(max((value - low) * 100 / (high - low), 0), 100))


def from_percent(value: Value, low: float, high: float) -> int:
    return round(low + amount(value) * (high - low) / 100)


def amount(value: Value) -> float:
    """The hub has already checked a command's values against their properties."""
    assert isinstance(value, int | float)
    return value


def scale(options: Options, low: tuple[str, float], high: tuple[str, float]) -> tuple[float, float]:
    ends = options.number(*low), options.number(*high)
    if ends[0] == ends[1]:
        raise InvalidError(f"{low[0]} and {high[0]} must differ")
    return ends


def words(name: str, meanings: Mapping[str, Value]) -> Callable[[str], State]:
    """Other words are passed over, since several entities often share a topic."""

    def read(text: str) -> State:
        if text in meanings:
            return {name: meanings[text]}
        return {name: None} if text.lower() in UNKNOWN else {}

    return read


def json_field(text: str, key: str) -> str:
    """A value comes bare, or in a JSON object that may hold others."""
    body = Payload(text).json
    return str(body.get(key, "")) if isinstance(body, dict) else text

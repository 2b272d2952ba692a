"""The stored description of a serial device's protocol. Only add to these shapes."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from homeagent_edge.sdk import DeviceConfig, Kind

Text = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*\Z")]
"""No control characters, so it is never more than one line."""
Word = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}\Z")]
Baud = Annotated[int, Meta(ge=50, le=4_000_000)]
Framing = Annotated[str, Meta(pattern=r"^[78][NEO][12]\Z")]
Type = Literal["number", "boolean", "text", "choice"]


class Field(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    key: Text | None = None
    """Its name on the wire, if that differs."""
    type: Type | None = None
    unit: Text | None = None
    minimum: float | None = None
    maximum: float | None = None
    scale: Annotated[float, Meta(ge=1e-9, le=1e9)] = 1
    """The hub's value for 1 on the wire."""
    true: Text = "1"
    false: Text = "0"
    choices: Annotated[tuple[Text, ...], Meta(max_length=50)] = ()
    command: Text | None = None
    allow: Text | None = None
    """Characters that a text value may hold besides letters, digits and `._-`."""
    reported: bool = True


class SerialConfig(DeviceConfig, frozen=True, kw_only=True):
    port: Text
    baud: Baud = 9600
    framing: Framing = "8N1"
    kind: Kind = Kind.SENSOR
    device_class: Word | None = None
    properties: Annotated[dict[Word, Field], Meta(max_length=50)] = field(default_factory=dict)
    pattern: Text | None = None
    """Without one, lines are JSON objects or `key=value` pairs."""
    match: Annotated[dict[Text, Text | int], Meta(max_length=10)] = field(default_factory=dict)
    action_key: Text | None = None
    actions: Annotated[tuple[Text, ...], Meta(max_length=50)] = ()
    """Every press that it can send, where the owner knows them."""
    line_ending: Literal["\n", "\r\n", "\r"] = "\n"
    reply: Text | None = None
    error: Text | None = None
    poll: Text | None = None
    poll_seconds: Annotated[float, Meta(ge=0.5, le=86400)] = 30
    timeout_seconds: Annotated[float, Meta(ge=0.05, le=10)] = 1
    silence_seconds: Annotated[float, Meta(ge=1, le=7 * 86400)] | None = None


class Speed(Struct, frozen=True):
    baud: int
    framing: str

    def __str__(self) -> str:
        return f"{self.baud} baud, {self.framing}"

"""The `mqtt` service: one connection to the broker, shared by every built-in."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from .events import Undo
from .services import Service


class MqttMessage(Struct, frozen=True):
    topic: str
    payload: bytes
    retained: bool
    """Stored by the broker earlier, so it says nothing about now."""
    late: bool = False
    """Held up on the way, and so no better than a stored one: `retained` is set as well."""


class Mqtt(Protocol):
    """Handlers run on the event loop and must not block. Pass each `Undo` to `sdk.own`."""

    @property
    def configured(self) -> bool: ...

    @property
    def connected(self) -> bool: ...

    def subscribe(self, topic_filter: str, handler: Callable[[MqttMessage], None]) -> Undo:
        """Renewed on every connect. Retained messages are delivered to each new subscriber."""

    def watch(self, handler: Callable[[bool], None]) -> Undo:
        """Be told of each connect (True) and loss (False)."""

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Send now or raise `UnavailableError`. Nothing is ever kept for a later connection."""


MQTT = Service[Mqtt]("mqtt")

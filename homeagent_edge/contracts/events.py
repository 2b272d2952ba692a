"""What travels on the event bus."""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec import Struct, field

Undo = Callable[[], None]
"""Takes a registration back. Calling it twice is harmless, and stopping the plugin calls it."""


class Event(Struct, frozen=True):
    type: str
    source: str
    payload: Mapping[str, Any]
    timestamp: float = field(default_factory=time.time)
    audience: str | None = None
    """The id of the only user who may see it; None is everyone."""


EventHandler = Callable[[Event], Awaitable[None] | None]

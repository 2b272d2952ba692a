"""The `history` service. It is optional: get it with `sdk.services.find`.

Times are Unix seconds, `device` is a device's id and `name` a key of its state, or `PRESS`.
Time when the hub was off or the device out of reach is a gap: nothing is known of it.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from .identity import Role
from .services import Service

Reading = bool | int | float | str | None

READ_BY = Role.MEMBER
"""History tells when people are at home, so guests get none of it, by any way."""
PRESS = "press"
"""The name under which button presses are kept. Each is a change whose value is the action."""
WHOLE_SHARE = 0.95
"""A period of which this much is known is spoken of with no word about its gaps."""


class Point(Struct, frozen=True, omit_defaults=True):
    """A value that holds until the next point. None starts a gap."""

    time: float
    value: Reading
    changed: bool = False
    """Seen to happen at `time`, rather than found to be so, as at start or after a gap."""
    minimum: float | None = None
    maximum: float | None = None
    """Both are set where old readings were rolled up. `value` is then their mean."""


class Extreme(Struct, frozen=True):
    time: float
    """When it was first reached, or the start of the range if it already held."""
    value: float


class Summary(Struct, frozen=True):
    known_seconds: float
    """How much of the range is not a gap."""
    changes: int
    minimum: Extreme | None = None
    maximum: Extreme | None = None
    """Of numbers only."""
    mean: float | None = None
    """Weighted by time, gaps left out. For a boolean, the share of the time that it was true."""


class History(Protocol):
    async def points(
        self, device: str, name: str, start: float, end: float, limit: int = 1000
    ) -> list[Point]:
        """The first `limit` points, oldest first, beginning with what held at `start`."""

    async def summary(self, device: str, name: str, start: float, end: float) -> Summary | None:
        """None if nothing is known of the range."""

    async def used(self, device: str, name: str, start: float, end: float) -> float:
        """How far a meter rose, through resets and dropouts."""

    async def last_change(self, device: str, name: str, to: Reading = None) -> Point | None:
        """The latest change that was seen to happen; given `to`, the latest to that value."""

    async def value_at(self, device: str, name: str, moment: float) -> Reading:
        """None in a gap."""

    async def add_past(self, device: str, series: Mapping[str, Sequence[Point]]) -> None:
        """Store points, oldest first, from before anything was recorded. End each with a gap."""


HISTORY = Service[History]("history")

"""Remembers what has just rung, so that "stop the alarm" does not cancel another."""

from collections import deque

from msgspec import Struct

from homeagent_edge.sdk import Event, Origin, Sdk

JUST_SECONDS = 180
"""A speaker chimes for two minutes."""


class _Ring(Struct, frozen=True):
    at: float
    user: str | None
    """None if it rang aloud, for anyone to hear."""
    reminder: bool
    moved_on: set[tuple[str, str, str]]
    """The conversations that have since turned to another timer."""

    def reaches(self, origin: Origin) -> bool:
        return self.user in (None, origin.actor.id) and origin.thread not in self.moved_on


class RecentlyRung:
    def __init__(self, sdk: Sdk) -> None:
        self._clock = sdk.clock
        self._latest: deque[_Ring] = deque(maxlen=50)
        sdk.events.subscribe("timer_rang", self._note)

    def just_heard(self, origin: Origin, *, reminder: bool | None = None) -> bool:
        """`reminder` narrows it to reminders, or to the rest."""
        return any(reminder in (None, r.reminder) and r.reaches(origin) for r in self._recent())

    def move_on(self, origin: Origin) -> None:
        for ring in self._recent():
            ring.moved_on.add(origin.thread)

    def _recent(self) -> list[_Ring]:
        since = self._clock.monotonic() - JUST_SECONDS
        return [ring for ring in self._latest if ring.at > since]

    def _note(self, event: Event) -> None:
        reminder = event.payload["kind"] == "reminder"
        self._latest.append(_Ring(self._clock.monotonic(), event.audience, reminder, set()))

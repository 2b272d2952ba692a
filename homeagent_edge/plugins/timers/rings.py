"""What has just rung. It is gone by then, so "stop the alarm" must not take another."""

from collections import deque

from msgspec import Struct

from homeagent_edge.sdk import Event, Origin, Sdk

JUST_SECONDS = 180
"""A speaker chimes for two minutes."""


class _Ring(Struct, frozen=True):
    at: float
    user: str | None
    conversation: tuple[str, str]
    area: str | None

    def reaches(self, origin: Origin) -> bool:
        if self.user:
            return self.user == origin.actor.id
        here = bool(self.area) and self.area == origin.area
        return here or self.conversation == (origin.channel, origin.conversation)


class Rings:
    def __init__(self, sdk: Sdk) -> None:
        self._clock = sdk.clock
        self._latest: deque[_Ring] = deque(maxlen=50)
        sdk.events.subscribe("timer_rang", self._note)

    def just_heard(self, origin: Origin) -> bool:
        since = self._clock.monotonic() - JUST_SECONDS
        return any(ring.at > since and ring.reaches(origin) for ring in self._latest)

    def move_on(self, origin: Origin) -> None:
        """Once they have set another, "the timer" is that one."""
        for ring in [ring for ring in self._latest if ring.reaches(origin)]:
            self._latest.remove(ring)

    def _note(self, event: Event) -> None:
        said = event.payload
        conversation = said["channel"], said["conversation"]
        self._latest.append(
            _Ring(self._clock.monotonic(), event.audience, conversation, said["area"])
        )

"""The `timers` service: timers, reminders, and delayed or temporary actions.

Each tool returns a sentence. Actions speak for themselves, through the turn's `actions`.

    timer_set     {seconds | at, name?}                      a timer, or an alarm
    timer_set     {seconds | at, message}                    a reminder: "call the vet"
    timer_set     {seconds | at, actions: [{device, set}]}   "off in 3 seconds"
    timer_set     {for_seconds, actions, seconds? | at?}     "on for 3 seconds", now or later
    timer_list    {WHICH}                                    with the time that is left
    timer_cancel  {WHICH, all?}
    timer_change  {WHICH, all?, paused? | add_seconds?}      negative seconds shorten it

`at` is `19:00` (the next one) or `2027-01-31T19:00`, in the household's zone.

WHICH is any of `id`, `name` (or words of a reminder), `area`, `seconds` (the length that it was
set for), `kind` and `device`. Where several fit and `all` is not set, the only one in the
speaker's room is meant; failing that, the tool changes nothing and asks which.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from ..api_kernel import Events
from ..devices import Action, State
from ..events import Undo
from ..identity import Origin
from .services import Service

TimerKind = Literal["timer", "reminder", "action"]
ALARM_LEAD = "This is your "
"""Begins the message of a rule that is a repeating alarm."""


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    device: str
    set: dict[str, Any]


class Timer(Struct, frozen=True, omit_defaults=True):
    id: str
    kind: TimerKind
    maker: Origin
    """Who set it, and where it rings. `maker.area` is its room."""
    due: float
    """Unix seconds."""
    seconds: float = 0
    """The length that it was set for; 0 if it was set for a time of day."""
    name: str = ""
    message: str = ""
    actions: tuple[Command, ...] = ()
    for_seconds: float = 0
    """Once run, its actions are changed back after this long."""
    ending: bool = False
    """It is what changes a temporary action back."""
    paused_left: float | None = None
    """While it is paused, the seconds that remain."""


def announce_ring(
    events: Events, key: str, kind: TimerKind, text: str, to: Origin, *, missed: bool = False
) -> None:
    place = {"area": to.area, "channel": to.channel, "conversation": to.conversation}
    events.publish(
        "timer_rang",
        {"id": key, "kind": kind, "text": text, **place, "missed": missed},
        audience=to.actor.id if to.actor.signed_in else None,
    )


class Timers(Protocol):
    def visible_to(self, origin: Origin) -> list[Timer]:
        """Soonest first. A signed-in person's reminders are their own."""

    def just_rang(self, origin: Origin) -> bool:
        """Whether one has just rung for this speaker, who has set none since."""

    def seconds_left(self, timer: Timer) -> float: ...

    async def set_for(
        self, device_id: str, changes: State, seconds: float, origin: Origin
    ) -> Action:
        """For rules: change a device now, and back after `seconds`. Sentences use `timer_set`."""

    def catch_up(self, commands: Sequence[Command], due: float, origin: Origin) -> None:
        """Tell `origin` that these were missed, and send each "off" to an unguarded device."""


class WallClock(Protocol):
    """Whether the time of day can be believed. A Pi has no clock battery."""

    @property
    def trusted(self) -> bool:
        """False while it shows an earlier time than the hub has already seen."""

    @property
    def awake_since(self) -> float:
        """What was due before this fell while the hub was off, or in a jump: it was missed."""

    def check(self) -> None:
        """Notice a jump now. Call it before acting on the time."""

    def watch(self, callback: Callable[[], None]) -> Undo:
        """Be called after each jump, and when the clock comes to be trusted."""


TIMERS = Service[Timers]("timers")
WALL_CLOCK = Service[WallClock]("wall_clock")

"""The `timers` service: timers, reminders, and delayed or temporary actions.

Each tool returns a sentence. Actions speak for themselves, through the turn's `actions`.

    timer_set     {seconds | at, name?}                      a timer, or an alarm
    timer_set     {seconds | at, message}                    a reminder: "call the vet"
    timer_set     {seconds | at, actions: [{device, set}]}   "off in 3 seconds"
    timer_set     {for_seconds, actions, seconds? | at?}     "on for 3 seconds", now or later
    timer_list    {WHICH}                                    with the time that is left
    timer_cancel  {WHICH, all?}
    timer_change  {WHICH, all?, paused? | add_seconds? | new_seconds?}
    timer_stop    {id?, name?, kind?}                        what is ringing, everywhere
    timer_snooze  {id?, name?, kind?, seconds?}              the same, to ring again in 5 minutes
    stopwatch     {action}                                   start, stop, resume, read or reset

`at` is `19:00` (the next one) or `2027-01-31T19:00`, in the household's zone.

WHICH is any of `id`, `ids`, `name` (or words of a reminder), `area`, `seconds` (the length that it
was set for), `kind` and `device`. Where several fit and `all` is not set, the only one in the
speaker's room is meant; failing that, the tool changes nothing and asks which.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from .devices import Action, State
from .home import Home
from .identity import Actor, Origin
from .services import Service
from .visibility import private_to

TimerKind = Literal["timer", "reminder", "action"]
ALARM_LEAD = "This is your "
"""Begins the message of a rule that is a repeating alarm."""
MISSED_BECAUSE = "the hub was off, or its clock was wrong"
RESTORED_BECAUSE = "that was in a backup that has been restored"
MAX_TRIES = 180
"""About a week of retries."""


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    device: str
    set: dict[str, Any]

    def shuts(self, home: Home) -> bool:
        return home.shuts(self.device, self.set)


class Overdue(Struct, frozen=True, omit_defaults=True):
    """How far the hub has got with a command that it keeps trying."""

    since: float
    """When it was meant for."""
    late: bool = False
    """Even the first try came after that."""
    firing: str = ""
    """For a rule's command, what to ask `Rules.still_wants` about."""
    tries: int = 0
    sends: int = 0
    """The tries at which the device was in reach."""


def retry_wait(tries: int) -> float:
    """Seconds until the next try. It doubles, from five seconds to an hour."""
    return float(min(5 * 2 ** min(tries, 10), 3600))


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
    fixed: bool = False
    """Its time was given with a zone, so it does not follow the household's."""
    started: bool = False
    """Its actions were being sent, so they may have been carried out."""
    overdue: Overdue | None = None
    snoozed: str = ""
    """What it said when it rang before, and says again."""

    @property
    def audience(self) -> str | None:
        return private_to(self.maker.actor) if self.kind == "reminder" else None


class Ring(Struct, frozen=True, omit_defaults=True):
    """A timer, alarm or reminder that has rung, until someone stops or snoozes it."""

    timer: Timer
    text: str
    at: float
    alerted: bool = False

    @property
    def audience(self) -> str | None:
        return private_to(self.timer.maker.actor)


def announce_ring(
    publish: Callable[..., None],
    key: str,
    kind: TimerKind,
    text: str,
    to: Origin,
    *,
    missed: bool = False,
) -> None:
    place = {"area": to.area, "channel": to.channel, "conversation": to.conversation}
    publish(
        "timer_rang",
        {"id": key, "kind": kind, "text": text, **place, "missed": missed},
        audience=private_to(to.actor),
    )


class Timers(Protocol):
    def visible_to(self, viewer: Actor) -> list[Timer]:
        """Soonest first. A signed-in person's reminders are their own."""

    def choices(self, arguments: Mapping[str, Any], origin: Origin) -> list[str]:
        """The ids among which `timer_change` or `timer_cancel` would have to choose."""

    def just_rang(self, origin: Origin) -> bool:
        """Whether one has just rung for this speaker, who has set none since."""

    def sounding_for(self, origin: Origin) -> list[Ring]:
        """What has rung in the last ten minutes, and a bare "stop" or "snooze" would answer."""

    def silence(self, origin: Origin, set_at: str = "") -> None:
        """Stop those; or, of those, only the timers that were set on the channel `set_at`."""

    def seconds_left(self, timer: Timer) -> float: ...

    async def set_for(
        self, device_id: str, changes: State, seconds: float, origin: Origin
    ) -> Action:
        """For rules: change a device now, and back after `seconds`. Sentences use `timer_set`."""

    def catch_up(self, commands: Sequence[Command], due: float, cause: Origin) -> list[Command]:
        """These were missed. Send late what locks, closes or switches off, and return the rest."""

    async def follow_up(
        self, action: Action, cause: Origin, firing: str, held: bool, for_seconds: float
    ) -> None:
        """If a rule's command did not get through, keep trying or report it.

        It is tried again if it shuts something, or if its trigger is one that is `held`.
        """

    def opens(self, command: Command) -> bool:
        """Whether it unlocks or opens something, and so must never be sent late."""


TIMERS = Service[Timers]("timers")

"""Sets and lists timers, and words each reply."""

from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.scheduler import WALL_CLOCK
from homeagent_edge.contracts.timers import Command, Timer, TimerKind
from homeagent_edge.sdk import (
    Action,
    DeniedError,
    InvalidError,
    Origin,
    Sdk,
    UnavailableError,
    new_id,
)
from homeagent_edge.support.pacing import run_all
from homeagent_edge.text import names
from homeagent_edge.text.times import length_in_words, moments_on, time_of_day
from homeagent_edge.text.words import sentence

from .editing import MAX_SECONDS, TimerEditor
from .matching import Which
from .store import TimerStore
from .temporary import Temporary
from .wording import MAX_READ_OUT, Wording

Length = Annotated[float, Meta(ge=0, le=MAX_SECONDS)]


class NewTimer(Struct, forbid_unknown_fields=True):
    seconds: Length = 0
    at: str = ""
    name: Annotated[str, Meta(max_length=100)] = ""
    message: Annotated[str, Meta(max_length=500)] = ""
    actions: Annotated[tuple[Command, ...], Meta(max_length=1000)] = ()
    for_seconds: Length = 0


class TimerService:
    def __init__(
        self,
        sdk: Sdk,
        store: TimerStore,
        temporary: Temporary,
        wording: Wording,
        editor: TimerEditor,
    ) -> None:
        self._clock, self._home = sdk.clock, sdk.services.get(HOME)
        self._store, self._temporary, self._wording = store, temporary, wording
        self._services = sdk.services
        self._wall = sdk.services.get(WALL_CLOCK)
        self._editor, self._matcher = editor, editor.matcher
        self._recently_rung, self._repeating = editor.recently_rung, editor.repeating

    async def set(self, asked: NewTimer, origin: Origin) -> str | list[Action]:
        """Actions speak for themselves."""
        commands = self._checked(asked, origin)
        self._recently_rung.move_on(origin)
        if not (asked.seconds or asked.at):
            return await self._begin_now(commands, asked.for_seconds, origin)
        message = " ".join(asked.message.split()).rstrip(".")
        kind: TimerKind = "action" if commands else "reminder" if message else "timer"
        due, fixed = self._moment(asked.at) if asked.at else (0, False)
        name, lasting = names.tidy(asked.name), asked.for_seconds
        timer = Timer(
            new_id(),
            kind,
            origin,
            due,
            asked.seconds,
            name,
            message,
            commands,
            lasting,
            fixed=fixed,
        )
        timer = await self._store.save(timer, asked.seconds or None)
        self._editor.cancel_on_undo(timer, origin)
        when = self._wording.when(timer) + f", for {length_in_words(lasting)}" * bool(lasting)
        actions = [self._home.schedule(one.device, one.set, origin, when) for one in commands]
        return actions or sentence(self._wording.confirmation(timer)) + self._reach(timer)

    async def read(self, which: Which, origin: Origin) -> str:
        repeating = self._repeating.told(which, origin)
        if not (found := self._matcher.matching(which, origin)):
            return repeating or sentence(self._matcher.nothing(which, origin))
        if which.names_one:
            self._recently_rung.move_on(origin)
        said = [self._standing(timer) for timer in found[:MAX_READ_OUT]]
        rest = len(found) - len(said)
        return " ".join([*said, *[f"There are {rest} more."] * bool(rest), repeating]).strip()

    def _reach(self, timer: Timer) -> str:
        """A person may count on a reminder to find them when they are out."""
        alerts, to = self._services.find(ALERTS), timer.audience
        unreached = alerts and to and not alerts.reaches(to, private=True)
        return f" {alerts.describe_reach(to, private=True)}" if alerts and unreached else ""

    def _standing(self, timer: Timer) -> str:
        return sentence(self._wording.standing(timer, self._store.seconds_left(timer)))

    def _checked(self, asked: NewTimer, origin: Origin) -> tuple[Command, ...]:
        if asked.seconds and asked.at:
            raise InvalidError("give either seconds or at, not both")
        if not (asked.seconds or asked.at or asked.for_seconds):
            raise InvalidError("say when: a number of seconds above 0, or a time like 19:00")
        if asked.for_seconds and not asked.actions:
            raise InvalidError("for_seconds needs actions to change back")
        if asked.actions and asked.message:
            raise InvalidError("give either a message or actions, not both")
        if asked.actions and not origin.may_act:
            raise DeniedError("this request may not change devices")
        commands = []
        for command in asked.actions:
            device = self._home.find(command.device, origin.area, origin.actor)
            commands.append(Command(device.id, self._home.checked(device.id, command.set)))
        return tuple(commands)

    async def _begin_now(
        self, commands: tuple[Command, ...], length: float, origin: Origin
    ) -> list[Action]:
        for command in commands:  # nothing starts unless all of it can be ended
            self._temporary.way_back(command.device, command.set)
        begun = await run_all(
            lambda one: self._temporary.begin(one.device, one.set, length, origin), commands
        )
        actions = [action for action, _ in begun]
        for action, ending in begun:
            if ending:
                when = f"in {length_in_words(length)}"
                if action.status == "awaiting_approval":
                    when = f"{length_in_words(length)} after that"
                if not self._store.flushed:
                    when += ", unless I restart first: I cannot write to my disk"
                back = ending.actions[0]
                actions.append(
                    self._home.schedule(back.device, back.set, origin, when, action.approval)
                )
        return actions

    def _moment(self, text: str) -> tuple[float, bool]:
        """When it is due, and whether it was given with a zone."""
        self._wall.check()
        if not self._wall.trusted:
            raise UnavailableError("my clock is wrong, so I can only count minutes until it is set")
        now = self._clock.time()
        if "-" not in text:
            today, at = self._clock.local().date(), time_of_day(text)
            days = (today, today + timedelta(1))
            return min(
                m for day in days for m in moments_on(self._clock, day, at) if m > now
            ), False
        try:
            given = datetime.fromisoformat(text)
            local = None if given.tzinfo else moments_on(self._clock, given.date(), given.time())
            due = next((m for m in local if m > now), local[0]) if local else given.timestamp()
        except (ValueError, OverflowError):
            raise InvalidError(f"“{text[:40]}” is not a time; write 2027-01-31T19:00") from None
        if not now < due <= now + MAX_SECONDS:
            raise InvalidError(f"{text} is {'past' if due <= now else 'more than a year away'}")
        return due, not local

"""Setting, listing, changing and cancelling timers. Each answers with a sentence."""

import asyncio
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct, structs

from homeagent_edge.sdk import (
    Action,
    ConflictError,
    DeniedError,
    Event,
    InvalidError,
    Origin,
    Role,
    Sdk,
    UnavailableError,
    new_id,
)
from homeagent_edge.sdk._hub import names
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.timers import Command, Timer, TimerKind
from homeagent_edge.sdk._hub.times import length_in_words, moment_on, time_of_day
from homeagent_edge.sdk._hub.words import sentence

from .book import Book
from .choosing import NAME_IT, Choice, Chooser, Which, is_anothers
from .repeating import Repeating
from .rings import Rings
from .temporary import Temporary, shuts
from .wall_clock import WallClock
from .wording import Wording

LONGEST_SECONDS = 366 * 86400
_READ_OUT = 10
_SLACK = 5
"""Seconds by which slow writes may shift a timer that nobody has changed."""
_HOW_TO_END = "Name the rule to change it, as in “pause the alarm rule” or “delete the bins rule”."

Length = Annotated[float, Meta(ge=0, le=LONGEST_SECONDS)]


class Setting(Struct, forbid_unknown_fields=True):
    seconds: Length = 0
    at: str = ""
    name: Annotated[str, Meta(max_length=100)] = ""
    message: Annotated[str, Meta(max_length=500)] = ""
    actions: Annotated[tuple[Command, ...], Meta(max_length=1000)] = ()
    for_seconds: Length = 0


class Change(Choice):
    paused: bool | None = None
    add_seconds: Annotated[float, Meta(ge=-LONGEST_SECONDS, le=LONGEST_SECONDS)] = 0


class Desk:
    def __init__(
        self, sdk: Sdk, book: Book, wall: WallClock, temporary: Temporary, wording: Wording
    ) -> None:
        self._clock, self._home = sdk.clock, sdk.services.get(HOME)
        self._book, self._wall, self._temporary, self._wording = book, wall, temporary, wording
        self._chooser = Chooser(book, self._home, wording)
        self.rings = Rings(sdk)
        self._changing = asyncio.Lock()
        self._repeating = Repeating(sdk)
        sdk.events.subscribe("user_removed", self._on_user_removed)

    async def set(self, asked: Setting, origin: Origin) -> str | list[Action]:
        """Actions speak for themselves."""
        commands = self._checked(asked, origin)
        if not (asked.seconds or asked.at):
            return await self._begin_now(commands, asked.for_seconds, origin)
        message = " ".join(asked.message.split()).rstrip(".")
        kind: TimerKind = "action" if commands else "reminder" if message else "timer"
        due = self._moment(asked.at) if asked.at else 0
        name, lasting = names.tidy(asked.name), asked.for_seconds
        timer = Timer(new_id(), kind, origin, due, asked.seconds, name, message, commands, lasting)
        timer = await self._book.save(timer, asked.seconds or None)
        self._cancel_on_undo(timer, origin)
        self.rings.move_on(origin)
        when = self._wording.when(timer) + f", for {length_in_words(lasting)}" * bool(lasting)
        actions = [self._home.schedule(one.device, one.set, origin, when) for one in commands]
        return actions or sentence(self._wording.confirmation(timer))

    async def read(self, which: Which, origin: Origin) -> str:
        repeating = self._repeating.told(which, origin, "Repeating")
        if not (found := self._chooser.matching(which, origin)):
            return repeating or sentence(self._chooser.nothing(which, origin))
        said = [self.standing(timer) for timer in found[:_READ_OUT]]
        rest = len(found) - len(said)
        return " ".join([*said, *[f"There are {rest} more."] * bool(rest), repeating]).strip()

    async def cancel(self, choice: Choice, origin: Origin) -> str:
        if self.rings.just_heard(origin) and not (choice.names_one or choice.all):
            others = self._wording.titles(self._chooser.matching(choice, origin))
            still = f" Still set: {others}. {NAME_IT}" if others else ""
            return f"That one is over, and I cancelled no other.{still}"
        timers = self._meant(choice, origin)
        for timer in timers:
            _require_say_over(timer, origin)
        for timer in timers:
            left = self._book.seconds_left(timer)
            await self._call_off(timer, origin)
            self._restore_on_undo(timer, left, None, origin)
        spared = self._chooser.spared(choice, origin)
        repeating = self._repeating.told(choice, origin, "Still repeating")
        said = f"Cancelled {self._wording.titles(timers)}.", spared, repeating
        return " ".join(filter(None, said))

    async def change(self, change: Change, origin: Origin) -> str:
        if change.paused is None and not change.add_seconds:
            raise InvalidError("say what to change: paused, or add_seconds")
        async with self._changing:
            timers = self._meant(change, origin, paused=change.paused)
            for timer in timers:
                _require_say_over(timer, origin)
                left = self._book.seconds_left(timer)
                if not 0 < left + change.add_seconds <= LONGEST_SECONDS:
                    standing = self._wording.standing(timer, left)
                    raise InvalidError(f"{standing}, so I left it as it is")
            return " ".join([await self._change(timer, change, origin) for timer in timers])

    def standing(self, timer: Timer) -> str:
        return sentence(self._wording.standing(timer, self._book.seconds_left(timer)))

    def _meant(self, choice: Choice, origin: Origin, paused: bool | None = None) -> list[Timer]:
        """What repeats is only named: "stop the alarm" may mean no more than today's."""
        repeating = self._repeating.told(choice, origin, "Still repeating")
        if repeating and not self._chooser.within_reach(choice, origin):
            raise ConflictError(f"I changed nothing. {repeating} {_HOW_TO_END}")
        return self._chooser.meant(choice, origin, paused)

    async def _on_user_removed(self, event: Event) -> None:
        """What puts a device back, or only shuts it, stays: the house may be counting on it."""
        for timer in list(self._book.timers.values()):
            stays = timer.ending or (timer.actions and all(shuts(c.set) for c in timer.actions))
            if timer.maker.actor.id == event.payload["id"] and not stays:
                self._book.take(timer)
                self._note_unsent(timer, timer.maker, "whoever set it was removed")
                await self._book.erase(timer)

    async def _call_off(self, timer: Timer, origin: Origin) -> None:
        await self._book.remove(timer)
        self._note_unsent(timer, origin, "it was cancelled")

    def _note_unsent(self, timer: Timer, origin: Origin, why: str) -> None:
        for one in timer.actions:
            self._home.note_unsent(one.device, one.set, origin, "failed", why)

    async def _change(self, timer: Timer, change: Change, origin: Origin) -> str:
        before = self._book.seconds_left(timer)
        left = before + change.add_seconds
        if change.paused or (change.paused is None and timer.paused_left is not None):
            changed = await self._book.save(structs.replace(timer, paused_left=left))
        elif timer.seconds or timer.paused_left is not None:
            changed = await self._book.save(timer, left)
        else:
            changed = await self._book.save(structs.replace(timer, due=timer.due + left - before))
        self._restore_on_undo(timer, before, changed, origin)
        return sentence(self._wording.standing(changed, left))

    def _checked(self, asked: Setting, origin: Origin) -> tuple[Command, ...]:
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
            device = self._home.find(command.device, origin.area)
            commands.append(Command(device.id, self._home.checked(device.id, command.set)))
        return tuple(commands)

    async def _begin_now(
        self, commands: tuple[Command, ...], length: float, origin: Origin
    ) -> list[Action]:
        for command in commands:  # nothing starts unless all of it can be ended
            self._temporary.way_back(command.device, command.set)
        begun = await asyncio.gather(
            *(self._temporary.begin(one.device, one.set, length, origin) for one in commands)
        )
        actions = [action for action, _ in begun]
        for action, ending in begun:
            if ending:
                when = f"in {length_in_words(length)}"
                if action.status == "awaiting_approval":
                    when = f"{length_in_words(length)} after that"
                if not self._book.flushed:
                    when += ", unless I restart first: I cannot write to my disk"
                back = ending.actions[0]
                actions.append(
                    self._home.schedule(back.device, back.set, origin, when, action.approval)
                )
        return actions

    def _moment(self, text: str) -> float:
        self._wall.check()
        if not self._wall.trusted:
            raise UnavailableError("my clock is wrong, so I can only count minutes until it is set")
        now = self._clock.time()
        if "-" not in text:
            today, at = self._clock.local().date(), time_of_day(text)
            due = moment_on(self._clock, today, at)
            return due if due > now else moment_on(self._clock, today + timedelta(1), at)
        try:
            given = datetime.fromisoformat(text)
            due = given.replace(tzinfo=given.tzinfo or self._clock.zone).timestamp()
        except (ValueError, OverflowError):
            raise InvalidError(f"“{text[:40]}” is not a time; write 2027-01-31T19:00") from None
        if not now < due <= now + LONGEST_SECONDS:
            raise InvalidError(f"{text} is {'past' if due <= now else 'more than a year away'}")
        return due

    def _cancel_on_undo(self, timer: Timer, origin: Origin) -> None:
        async def undo(by: Origin) -> str:
            if timer.id not in self._book.timers:
                return sentence(f"{self._wording.title(timer)} has ended")
            await self._call_off(timer, by)
            return f"Cancelled {self._wording.title(timer)}."

        self._home.on_undo(origin, undo)

    def _restore_on_undo(
        self, timer: Timer, left: float, changed: Timer | None, origin: Origin
    ) -> None:
        changed_at = self._clock.monotonic()
        left_after = self._book.seconds_left(changed) if changed else 0

        def remaining(of: Timer, then: float) -> float:
            passed = self._clock.monotonic() - changed_at
            return then if of.paused_left is not None else then - passed

        def overtaken() -> bool:
            if changed is None:
                return timer.ending and timer.actions[0].device in self._book.endings
            now = self._book.timers[timer.id]
            moved = abs(self._book.seconds_left(now) - remaining(changed, left_after)) > _SLACK
            return moved or (now.paused_left is None) != (changed.paused_left is None)

        async def undo(by: Origin) -> str:
            rest, title = remaining(timer, left), self._wording.title(timer)
            if rest <= 0 or (changed and timer.id not in self._book.timers):
                raise ConflictError(f"it is too late to put back {title}")
            if overtaken():
                raise ConflictError(f"{title} has been changed since, so I left it")
            counting = timer.seconds and timer.paused_left is None
            restored = await self._book.save(timer, rest if counting else None)
            when = f"in {length_in_words(rest)}"
            for one in () if changed else timer.actions:
                self._home.note_unsent(one.device, one.set, by, "scheduled", when)
            return self.standing(restored)

        self._home.on_undo(origin, undo)


def _require_say_over(timer: Timer, origin: Origin) -> None:
    own = timer.maker.actor.id == origin.actor.id
    common = timer.kind == "timer" and (timer.seconds or not is_anothers(timer, origin))
    if not (own or common or origin.actor.role.covers(Role.MEMBER)):
        raise DeniedError("only a member may change what someone else has scheduled")
    if timer.actions and not origin.may_act:
        raise DeniedError("this request may not change devices")

"""Changes and cancels timers, checks who may do so, and undoes that."""

import asyncio
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.contracts.timers import Command, Timer
from homeagent_edge.sdk import (
    ConflictError,
    DeniedError,
    Event,
    HubError,
    InvalidError,
    Origin,
    Role,
    Sdk,
    parse_value,
)
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import sentence

from .lateness import reaches_guarded
from .matching import NAME_IT, Match, TimerMatcher, sort_of
from .recently_rung import RecentlyRung
from .repeating import Repeating
from .store import TimerStore
from .wording import Wording

MAX_SECONDS = 366 * 86400
_SLACK = 5
"""Seconds by which slow writes may shift a timer that nobody has changed."""
_HOW_TO_END = "That is a rule, which can be skipped, turned off or deleted."


class Change(Match):
    paused: bool | None = None
    add_seconds: Annotated[float, Meta(ge=-MAX_SECONDS, le=MAX_SECONDS)] = 0
    new_seconds: Annotated[float, Meta(ge=0, le=MAX_SECONDS)] = 0
    """It starts again, as a timer of this length."""


class TimerEditor:
    def __init__(self, sdk: Sdk, store: TimerStore, wording: Wording) -> None:
        self._clock, self._home = sdk.clock, sdk.services.get(HOME)
        self._store, self._wording = store, wording
        self.matcher = TimerMatcher(store, self._home, wording, sdk.services.get(AUTH))
        self.recently_rung, self.repeating = RecentlyRung(sdk), Repeating(sdk)
        self._changing = asyncio.Lock()
        sdk.events.subscribe("user_removed", self._on_user_removed)

    async def cancel(self, choice: Match, origin: Origin) -> str:
        timers = self._meant(choice, origin)
        for timer in timers:
            self._require_say_over(timer, choice, origin, delays=True)
        for timer in timers:
            left = self._store.seconds_left(timer)
            await self._call_off(timer, origin)
            self._restore_on_undo(timer, left, None, origin)
        spared = self.matcher.spared(choice, origin)
        repeating = self.repeating.told(choice, origin)
        said = f"Cancelled {self._wording.titles(timers)}.", spared, repeating
        return " ".join(filter(None, said))

    async def change(self, change: Change, origin: Origin) -> str:
        if change.paused is None and not (change.add_seconds or change.new_seconds):
            raise InvalidError("say what to change: paused, add_seconds or new_seconds")
        async with self._changing:
            timers = self._meant(change, origin, paused=change.paused)
            for timer in timers:
                left = self._store.seconds_left(timer)
                after = (change.new_seconds or left) + change.add_seconds
                delays = bool(change.paused) or after > left
                self._require_say_over(timer, change, origin, delays=delays)
                if not 0 < after <= MAX_SECONDS:
                    standing = self._wording.standing(timer, left)
                    raise InvalidError(f"{standing}, so I left it as it is")
            return " ".join([await self._change(timer, change, origin) for timer in timers])

    def choices(self, arguments: Mapping[str, Any], origin: Origin) -> list[str]:
        try:
            change = parse_value(arguments, Change, "the timer")
            return [timer.id for timer in self.matcher.likeliest(change, origin, change.paused)]
        except HubError:
            return []  # the tool will say what is wrong

    def cancel_on_undo(self, timer: Timer, origin: Origin) -> None:
        async def undo(by: Origin) -> str:
            if timer.id not in self._store.timers:
                return sentence(f"{self._wording.title(timer)} has ended")
            await self._call_off(timer, by)
            return f"Cancelled {self._wording.title(timer)}."

        self._home.on_undo(origin, undo)

    def _meant(self, choice: Match, origin: Origin, paused: bool | None = None) -> list[Timer]:
        """What repeats is only named: it is changed as a rule."""
        if not (choice.names_one or choice.all) and self.recently_rung.just_heard(
            origin, reminder=choice.kind == "reminder"
        ):
            others = self._wording.titles(self.matcher.matching(choice, origin))
            still = f" Still set: {others}. {NAME_IT}" if others else ""
            raise ConflictError(f"that one is over, and I changed no other.{still}")
        repeating = self.repeating.told(choice, origin)
        reached = self.matcher.within_reach(choice, origin)
        if choice.kind == "timer" and not choice.names_one:  # "my alarm" is not the pasta timer
            reached = [timer for timer in reached if sort_of(timer) == "alarm"]
        if repeating and not reached:
            raise ConflictError(f"I changed nothing. {repeating} {_HOW_TO_END}")
        return self.matcher.meant(choice, origin, paused)

    def _require_say_over(
        self, timer: Timer, choice: Match, origin: Origin, *, delays: bool
    ) -> None:
        actor = origin.actor
        own, member = timer.maker.actor.id == actor.id, actor.role.covers(Role.MEMBER)
        anyones = timer.seconds or not self.matcher.is_anothers(timer, origin)
        if not (own or member or (timer.kind == "timer" and anyones)):
            raise DeniedError("only a member may change what someone else has scheduled")
        if timer.actions and not origin.may_act:
            raise DeniedError("this request may not change devices")
        # To put off a door's closing is to keep it open, which takes the leave that opening does.
        if delays and (timer.ending or timer.overdue) and self._shuts_guarded(timer.actions[0]):
            person = member and actor.signed_in and origin.via in ("direct", "local")
            if not (person and (choice.id or choice.device)):
                raise DeniedError(
                    f"I left {self._wording.title(timer)}: only a member who is signed in may put"
                    " it off, by naming the device"
                )

    def _shuts_guarded(self, command: Command) -> bool:
        return command.shuts(self._home) and reaches_guarded(self._home, command)

    async def _on_user_removed(self, event: Event) -> None:
        """What puts a device back, or only shuts it, stays: the house may be counting on it."""
        for timer in list(self._store.timers.values()):
            stays = timer.ending or (
                timer.actions and all(c.shuts(self._home) for c in timer.actions)
            )
            if timer.maker.actor.id == event.payload["id"] and not stays:
                self._store.take(timer)
                self._note_unsent(timer, timer.maker, "whoever set it was removed")
        await self._store.flush()

    async def _call_off(self, timer: Timer, origin: Origin) -> None:
        await self._store.remove(timer)
        self._note_unsent(timer, origin, "it was cancelled")

    def _note_unsent(self, timer: Timer, origin: Origin, why: str) -> None:
        for one in timer.actions:
            self._home.note_unsent(one.device, one.set, origin, "failed", why)

    async def _change(self, timer: Timer, change: Change, origin: Origin) -> str:
        if timer.id not in self._store.timers:
            raise ConflictError("that timer has just ended")
        before = self._store.seconds_left(timer)
        left = (change.new_seconds or before) + change.add_seconds
        old, timer = timer, structs.replace(timer, seconds=change.new_seconds or timer.seconds)
        if change.paused or (change.paused is None and timer.paused_left is not None):
            changed = await self._store.save(structs.replace(timer, paused_left=left))
        elif timer.seconds or timer.overdue or timer.paused_left is not None:
            changed = await self._store.save(timer, left)
        else:
            changed = await self._store.save(structs.replace(timer, due=timer.due + left - before))
        self._restore_on_undo(old, before, changed, origin)
        if change.new_seconds and changed.paused_left is None and not changed.actions:
            return sentence(self._wording.confirmation(changed))
        return sentence(self._wording.standing(changed, left))

    def _restore_on_undo(
        self, timer: Timer, left: float, changed: Timer | None, origin: Origin
    ) -> None:
        changed_at = self._clock.monotonic()
        left_after = self._store.seconds_left(changed) if changed else 0

        def remaining(of: Timer, then: float) -> float:
            passed = self._clock.monotonic() - changed_at
            return then if of.paused_left is not None else then - passed

        def overtaken() -> bool:
            if changed is None:
                return timer.ending and bool(self._store.endings(timer.actions[0].device))
            now = self._store.timers[timer.id]
            moved = abs(self._store.seconds_left(now) - remaining(changed, left_after)) > _SLACK
            return moved or (now.paused_left is None) != (changed.paused_left is None)

        async def undo(by: Origin) -> str:
            rest, title = remaining(timer, left), self._wording.title(timer)
            if rest <= 0 or (changed and timer.id not in self._store.timers):
                raise ConflictError(f"it is too late to put back {title}")
            if overtaken():
                raise ConflictError(f"{title} has been changed since, so I left it")
            counting = timer.seconds and timer.paused_left is None
            restored = await self._store.save(timer, rest if counting else None)
            when = f"in {length_in_words(rest)}"
            for one in () if changed else timer.actions:
                self._home.note_unsent(one.device, one.set, by, "scheduled", when)
            return sentence(self._wording.standing(restored, self._store.seconds_left(restored)))

        self._home.on_undo(origin, undo)

"""Rings a timer, alarm or reminder that is due, runs a delayed action, or reports a miss."""

from collections.abc import Sequence

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.timers import (
    MISSED_BECAUSE,
    RESTORED_BECAUSE,
    Command,
    Overdue,
    Timer,
    retry_wait,
)
from homeagent_edge.sdk import Action, HubError, Origin, Sdk, new_id
from homeagent_edge.support.pacing import run_all
from homeagent_edge.text.times import moment_in_words
from homeagent_edge.text.words import sentence

from .lateness import opens
from .notifications import Notifier
from .retries import Retries, needs_retry
from .store import TimerStore
from .temporary import Temporary
from .wording import Wording

MAX_LATE_SECONDS = 7 * 86400
"""Later than this, the clock may be wrong, so only the end of a temporary change is done."""


class Ringer:
    def __init__(
        self,
        sdk: Sdk,
        store: TimerStore,
        temporary: Temporary,
        wording: Wording,
        notifier: Notifier,
        retries: Retries,
    ) -> None:
        self._sdk, self._store, self._temporary, self._wording = sdk, store, temporary, wording
        self._notifier, self._retries = notifier, retries
        self._home = sdk.services.get(HOME)

    def on_due(self, timer: Timer, late: bool) -> None:
        self._sdk.spawn(self._run(timer, late))

    async def _run(self, timer: Timer, late: bool) -> None:
        if not self._store.holds(timer):
            return
        if timer.overdue:
            await self._retries.attempt(timer)
        elif late or timer.started or self._may_be_cancelled(timer):
            await self._missed(timer)
        else:
            await (self._act(timer) if timer.actions else self._ring(timer))

    def _may_be_cancelled(self, timer: Timer) -> bool:
        """An ending from a backup, which would switch something on."""
        return (
            timer.ending
            and self._store.is_restored(timer)
            and not timer.actions[0].shuts(self._home)
        )

    def catch_up(self, commands: Sequence[Command], due: float, cause: Origin) -> list[Command]:
        for command in commands:
            if command.shuts(self._home):
                overdue, wait = Overdue(due, late=True), self._notifier.until_settled()
                self._retries.add(command, cause, overdue, None, wait)
        return [command for command in commands if not command.shuts(self._home)]

    async def follow_up(
        self, action: Action, cause: Origin, firing: str, held: bool, for_seconds: float
    ) -> None:
        if not needs_retry(action, for_seconds):
            return
        command = Command(action.device, action.set)
        wanted = held or (command.shuts(self._home) and not for_seconds)
        if wanted and not opens(self._home, command):
            overdue = Overdue(self._sdk.clock.time(), firing=firing, tries=1, sends=1)
            like = Timer(new_id(), "action", cause, 0, for_seconds=for_seconds)
            seconds = self._retries.travel_seconds(action) if action.started else retry_wait(0)
            timer = self._retries.add(command, cause, overdue, like, seconds)
            if not action.started:
                self._retries.warn(timer, action)
            self._store.flush_soon()
        elif not action.started:
            text = f"{sentence(cause.label)[:-1]}: {self._home.describe([action])}"
            await self._notifier.give_up(f"{action.device} {sorted(action.set)}", text, cause)

    def opens(self, command: Command) -> bool:
        return opens(self._home, command)

    async def _ring(self, timer: Timer) -> None:
        """It leaves the disk only afterwards: to ring twice is better than never."""
        self._store.hide(timer)
        await self._notifier.ring(timer, sentence(self._wording.ringing(timer)), _cause(timer))
        self._store.take(timer)
        await self._store.flush()

    async def _act(self, timer: Timer) -> None:
        cause, once = _cause(timer), self._queue_safe(timer, late=False)
        if not once:
            return
        # A power cut must neither repeat these nor lose them in silence.
        timer = self._store.update(structs.replace(timer, actions=tuple(once), started=True))
        self._store.hide(timer)
        await self._store.flush()
        results = await run_all(lambda one: self._send(one, timer, cause), once)
        self._store.take(timer)
        actions = [result for result in results if isinstance(result, Action)]
        failed = [action for action in actions if needs_retry(action) and not action.started]
        problems = [result for result in results if isinstance(result, str)]
        if failed or problems:
            text = " ".join([self._home.describe(failed, cause.actor), *problems]).strip()
            await self._notifier.give_up(timer.id, text, cause)
        open_ = [
            a for a in actions if a not in failed and a.status != "confirmed" and not a.started
        ]
        if open_:
            await self._notifier.tell("", open_, cause)
        await self._store.flush()

    async def _missed(self, timer: Timer) -> None:
        await self._notifier.settle()
        if not self._store.holds(timer):
            return
        cause, restored = _cause(timer), self._store.is_restored(timer)
        why = RESTORED_BECAUSE if restored else MISSED_BECAUSE
        if not timer.actions:
            when = moment_in_words(self._sdk.clock, timer.due)
            text = f"I missed {self._wording.title(timer)}, which was due {when}: {why}."
            self._store.take(timer, missed=True)
            await self._notifier.ring(timer, text, cause, missed=True)
        else:
            too_late = self._sdk.clock.time() - timer.due > MAX_LATE_SECONDS and not timer.ending
            spent = restored or too_late or timer.started
            dropped = list(timer.actions) if spent else self._queue_safe(timer, late=True)
            if dropped or not timer.ending:
                self._store.take(timer, missed=not (timer.ending or timer.started))
            await self._not_done(timer.id, dropped, timer.due, why, cause)
        await self._store.flush()

    def _queue_safe(self, timer: Timer, *, late: bool) -> list[Command]:
        """Hand what may be done late to the retries, and return the rest."""
        rest, overdue = [], Overdue(timer.due, late=late)
        for command in timer.actions:
            safe = timer.ending or (command.shuts(self._home) and not timer.for_seconds)
            if safe and not opens(self._home, command):
                self._retries.add(command, _cause(timer), overdue, timer if timer.ending else None)
            else:
                rest.append(command)
        if not (rest or timer.ending or late):
            self._store.take(timer)
        return rest

    async def _not_done(
        self, key: str, commands: Sequence[Command], due: float, why: str, cause: Origin
    ) -> None:
        for one in commands:
            self._home.note_unsent(one.device, one.set, cause, "failed", why)
        if commands:
            when, wishes = moment_in_words(self._sdk.clock, due), self._wording.wishes(commands)
            text = f"I was to {wishes} {when}, but {why}. I have not done it late."
            await self._notifier.give_up(key, text, cause)

    async def _send(self, command: Command, timer: Timer, cause: Origin) -> Action | str:
        try:
            if seconds := timer.for_seconds:
                return await self._temporary.set_for(command.device, command.set, seconds, cause)
            return await self._home.set(command.device, command.set, cause)
        except HubError as error:
            return sentence(f"I could not {self._wording.wishes([command])}: {error}")


def _cause(timer: Timer) -> Origin:
    maker = timer.maker
    return Origin(
        maker.actor,
        maker.channel,
        "timer",
        conversation=maker.conversation,
        area=maker.area,
        label=maker.label or f"a timer set by {maker.actor.name}",
        chain=maker.chain,
        may_act=maker.may_act,
    )

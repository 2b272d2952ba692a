"""Commands that could not be carried out in time. They wait for their device and are sent again.

Each is a timer of its own, so it is stored, listed and cancelled like any other.
"""

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.rules import RULES
from homeagent_edge.contracts.timers import (
    MAX_TRIES,
    RESTORED_BECAUSE,
    Command,
    Overdue,
    Timer,
    retry_wait,
)
from homeagent_edge.sdk import Action, Event, HubError, Kind, Origin, Role, Sdk, new_id
from homeagent_edge.text.times import moment_in_words

from .lateness import AT_REST, opens, reaches_guarded, touched
from .notifications import Notifier
from .store import TimerStore
from .temporary import Temporary
from .wording import Wording

MAX_COVER_SENDS = 3
"""A door that keeps turning back has something in its way."""
BACK_SECONDS = 1
"""For a device that has come back to say how it is."""


class Retries:
    def __init__(
        self,
        sdk: Sdk,
        store: TimerStore,
        temporary: Temporary,
        wording: Wording,
        notifier: Notifier,
    ) -> None:
        self._sdk, self._store, self._temporary = sdk, store, temporary
        self._wording, self._notifier = wording, notifier
        self._home = sdk.services.get(HOME)
        self._sending: set[str] = set()
        self._silent: set[str] = set()
        """Those whose device has said nothing since the last try."""
        sdk.events.subscribe("device_available", self._on_available)
        sdk.events.subscribe("device_state", self._on_state)
        sdk.events.subscribe("action", self._on_action)

    def resume(self) -> None:
        """After a start, nothing sits out the rest of its wait."""
        for timer in list(self._store.timers.values()):
            if timer.overdue and timer.paused_left is None and not self._store.is_restored(timer):
                self._store.put(timer, self._notifier.until_settled())

    def add(
        self,
        command: Command,
        cause: Origin,
        overdue: Overdue,
        like: Timer | None = None,
        seconds: float = 0,
    ) -> Timer:
        """`like` is the timer whose place it takes. The caller flushes."""
        for earlier in self._conflicting(command):
            if not earlier.ending and not (like and like.id == earlier.id):
                self._drop(earlier)
        timer = like or Timer(new_id(), "action", cause, 0)
        timer = structs.replace(timer, maker=cause, actions=(command,), overdue=overdue)
        return self._store.put(timer, seconds)

    async def attempt(self, timer: Timer) -> None:
        assert timer.overdue
        command, overdue = timer.actions[0], timer.overdue
        if why := self._obsolete(timer, overdue):
            await self._give_up(timer, overdue, why)
            return
        device = self._home.get(command.device)
        reachable = bool(device and device.available)
        self._sending.add(timer.id)
        try:
            asks = reachable or (device and not overdue.tries)  # a first failure goes on record
            result = await self._send(timer) if asks else "it is out of reach"
        finally:
            self._sending.discard(timer.id)
        if not self._store.holds(timer):
            return
        if isinstance(result, Action) and not needs_retry(result, timer.for_seconds):
            await self._finish(timer, overdue, result)
        else:
            await self._wait(timer, overdue, result, sent=reachable)

    def travel_seconds(self, action: Action) -> float:
        """How long a slow device may take before it is told again."""
        device = self._home.get(action.device)
        return 120 if device and device.kind == Kind.COVER else 15

    def warn(self, timer: Timer, result: Action | str) -> str:
        reason = result if isinstance(result, str) else result.detail or "it has not answered"
        text = f"I could not {self._wording.wishes(timer.actions)}: {reason}. I will keep trying."
        self._notifier.waiting(timer.id, text)
        return text

    async def _send(self, timer: Timer) -> Action | str:
        command, cause = timer.actions[0], structs.replace(timer.maker, id=new_id())
        try:
            if timer.for_seconds:
                return await self._temporary.set_for(
                    command.device, command.set, timer.for_seconds, cause
                )
            return await self._home.set(command.device, command.set, cause)
        except HubError as error:
            return str(error)

    def _obsolete(self, timer: Timer, overdue: Overdue) -> str:
        command, rules = timer.actions[0], self._sdk.services.find(RULES)
        device = self._home.get(command.device)
        if self._store.is_restored(timer):
            return RESTORED_BECAUSE
        if overdue.firing and rules and not rules.still_wants(overdue.firing):
            return "the reason for it has passed"
        if opens(self._home, command):
            return "I open nothing late"
        stuck = device and device.kind == Kind.COVER and overdue.sends >= MAX_COVER_SENDS
        return "its device never did it" if stuck or overdue.tries >= MAX_TRIES else ""

    async def _wait(self, timer: Timer, was: Overdue, result: Action | str, *, sent: bool) -> None:
        overdue = structs.replace(was, tries=was.tries + 1, sends=was.sends + sent)
        seconds = retry_wait(was.tries)
        on_its_way = isinstance(result, Action) and result.started and not was.tries
        device = self._home.get(timer.actions[0].device)
        if device and device.available and not sent:  # it came back meanwhile
            seconds = BACK_SECONDS
        elif isinstance(result, Action) and result.started:
            seconds = max(seconds, self.travel_seconds(result))
        self._store.put(structs.replace(timer, overdue=overdue), seconds)
        self._silent &= self._store.timers.keys()  # a cancelled one never comes through `_drop`
        self._silent.add(timer.id)
        if not was.tries:
            self._store.flush_soon()  # a restore carries over what is on the disk
        if not on_its_way:
            text = self.warn(timer, result)
            if not (was.tries or was.late):
                await self._notifier.tell(text, [], timer.maker)

    async def _finish(self, timer: Timer, overdue: Overdue, action: Action | None) -> None:
        self._drop(timer)
        await self._store.flush()
        if action and (overdue.tries or overdue.late):
            text = f"{self._was_to(timer, overdue)}, but could not at the time."
            await self._notifier.tell(text, [action], timer.maker)

    async def _give_up(self, timer: Timer, overdue: Overdue, why: str) -> None:
        command, device = timer.actions[0], self._home.get(timer.actions[0].device)
        self._drop(timer)
        self._home.note_unsent(command.device, command.set, timer.maker, "failed", why)
        if not (device and command.set.items() <= device.state.items()):
            text = f"{self._was_to(timer, overdue)}, but could not. I have given up, as {why}."
            key = f"{command.device} {sorted(command.set)}"
            await self._notifier.give_up(key, text, timer.maker)
        await self._store.flush()

    def _was_to(self, timer: Timer, overdue: Overdue) -> str:
        when = moment_in_words(self._sdk.clock, overdue.since)
        return f"I was to {self._wording.wishes(timer.actions)} {when}"

    def _drop(self, timer: Timer) -> None:
        self._silent.discard(timer.id)
        self._store.take(timer)

    def _conflicting(self, command: Command) -> list[Timer]:
        device = self._home.get(command.device)
        return [
            timer
            for one in (command.device, *(device.members if device else ()))
            for timer in self._store.overdue(one)
            if touched(timer.actions[0].set) & touched(command.set)
        ]

    def _wake(self, timer: Timer) -> None:
        idle = timer.id not in self._sending and timer.paused_left is None
        waits = idle and self._store.seconds_left(timer) > BACK_SECONDS
        if waits and not self._store.is_restored(timer):
            self._store.put(timer, BACK_SECONDS)

    def _on_available(self, event: Event) -> None:
        for timer in self._store.overdue(event.payload["device"]):
            if event.payload["available"]:
                self._wake(timer)

    def _on_state(self, event: Event) -> None:
        report = event.payload
        for timer in self._store.overdue(report["device"]) if report["live"] else ():
            wanted, changes = timer.actions[0].set, report["changes"]
            about_to_go = timer.overdue and not (timer.overdue.tries or timer.overdue.late)
            if timer.id in self._sending or about_to_go:  # the report may be an old one
                continue
            by_hand = report["cause"] is None and any(
                name not in AT_REST and report["previous"].get(name) is not None for name in wanted
            )
            travelling = "position" in wanted
            if wanted.items() <= changes.items() or (by_hand and not travelling):
                self._drop(timer)
                self._sdk.spawn(self._store.flush())
            elif timer.id in self._silent and not changes.keys() & touched(wanted):
                self._silent.discard(timer.id)
                self._wake(timer)

    def _on_action(self, event: Event) -> None:
        """A later command says what is wanted now."""
        action, cause = event.payload["action"], event.payload["cause"]
        if action.status in ("scheduled", "awaiting_approval"):
            return
        command = Command(action.device, action.set)
        for timer in self._conflicting(command):
            own = cause.asked_at == timer.maker.asked_at and cause.via in ("rule", "timer")
            if cause.asked_at < timer.maker.asked_at or (own and action.status != "confirmed"):
                continue
            if own and timer.id in self._sending:
                continue
            agrees = timer.actions[0].set.items() <= action.set.items()
            if action.status == "confirmed" or (not agrees and self._overrules(action, cause)):
                self._drop(timer)
                self._sdk.spawn(self._store.flush())

    def _overrules(self, action: Action, cause: Origin) -> bool:
        """One that never got through still shows what a person wants, if it is theirs to say."""
        if action.status != "failed":
            return True
        if reaches_guarded(self._home, Command(action.device, action.set)):
            actor = cause.actor
            return cause.via == "direct" and actor.signed_in and actor.role.covers(Role.MEMBER)
        return cause.via not in ("rule", "timer")


def needs_retry(action: Action, for_seconds: float = 0) -> bool:
    """A temporary change that may have got through already has its ending, so it is left."""
    unanswered = action.status == "unconfirmed" and not (action.detail or for_seconds)
    return action.status == "failed" or unanswered

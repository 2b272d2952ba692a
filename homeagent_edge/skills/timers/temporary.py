"""Changing a device for a while, and the timer that changes it back."""

import time
from collections.abc import Awaitable
from functools import partial
from typing import Any

from msgspec import Struct, structs

from homeagent_edge.contracts.devices import SWITCH_ON
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.contracts.timers import Command, Timer
from homeagent_edge.sdk import Action, ConflictError, Event, HubError, Origin, Sdk, State, new_id

from .lateness import AT_REST, touched
from .store import TimerStore

LATE_ANSWER_SECONDS = 60
"""For this long, a report may be the answer to a command that went unconfirmed."""


class _Begun(Struct, frozen=True):
    ending: Timer
    replaced: Timer | None
    replaced_until: float
    """On the monotonic clock."""


class _CutShort(Struct):
    """An ending that a command made needless. Undoing that command brings it back."""

    ending: Timer
    left: float
    turn: str
    action: str = ""


class Temporary:
    def __init__(self, sdk: Sdk, store: TimerStore) -> None:
        self._sdk, self._store = sdk, store
        self._home = sdk.services.get(HOME)
        self._unapproved: dict[str, tuple[str, Timer]] = {}
        """By approval, its action and ending. Until a person approves, no timer changes."""
        self._approved: dict[str, _Begun] = {}
        """By action, until it is known whether that failed."""
        self._cut_short: dict[str, _CutShort] = {}
        """The latest for each device."""
        self._unanswered: dict[str, float] = {}
        """By device, until when an earlier "off" may still be answered."""
        sdk.events.subscribe("device_state", self._on_state)
        sdk.events.subscribe("approval", self._on_approval)
        sdk.events.subscribe("action", self._on_action)

    async def set_for(
        self, device_id: str, changes: State, seconds: float, origin: Origin
    ) -> Action:
        return (await self.begin(device_id, changes, seconds, origin))[0]

    async def begin(
        self, device_id: str, changes: State, seconds: float, origin: Origin
    ) -> tuple[Action, Timer | None]:
        """The ending is written while the command is on its way, so neither waits."""
        changes = self._home.checked(device_id, changes)
        running = self._running(device_id, changes)
        back = running.actions[0].set if running else self.way_back(device_id, changes)
        if not back or not origin.may_act:
            return await self._home.set(device_id, changes, origin), None
        self._sdk.services.get(LIFECYCLE).refuse_on_trial()
        left = self._store.seconds_left(running) if running and not running.overdue else 0
        # A rule never cuts short what someone else asked for.
        length = max(seconds, left) if origin.via == "rule" else seconds
        timer_id = running.id if running else new_id()
        commands = (Command(device_id, back),)
        ending = Timer(timer_id, "action", origin, 0, seconds, actions=commands, ending=True)
        begun = self._enter(ending, length)
        # Motion restarts the time again and again; that is not worth a write to the card.
        writing = None if running and origin.via == "rule" else self._sdk.spawn(self._store.flush())
        try:
            action = await self._home.set(device_id, changes, origin)
        except HubError:
            await self._take_back(begun)
            raise
        if action.approval:
            self._unapproved[action.approval] = action.id, ending
        if action.status != "failed":
            self._home.on_undo(origin, partial(self._undo, begun))
        if action.status in ("failed", "awaiting_approval"):
            await self._take_back(begun)
        if writing:
            await writing
        return action, None if action.status == "failed" else ending

    def way_back(self, device_id: str, changes: State) -> dict[str, Any]:
        """Empty if it is so already. What is turned on for a while always ends up off."""
        before = self._home.restoring(device_id, changes)
        device = self._home.find(device_id)
        if "play" in changes and device.can_set("playing"):
            return {name: before[name] for name in before.keys() - {"play"}} | {"playing": False}
        for name, rest in {**AT_REST, **self._home.kind(device.kind).off}.items():
            if name in changes and changes[name] != rest:
                return before if len(changes) > 1 and name in before else {name: rest}
        if before:
            return {} if before == changes else before
        if changes.keys() <= AT_REST.keys():
            return {name: not value for name, value in changes.items()}
        if changes.keys() & SWITCH_ON and device.can_set("on"):
            return {"on": False}
        raise ConflictError(f"I do not know how {device.name} is now, so I could not put it back")

    def _running(self, device_id: str, changes: State) -> Timer | None:
        """The ending of an earlier request like this one, which knows the first state."""
        for ending in self._store.endings(device_id):
            back = ending.actions[0].set
            if back.keys() & touched(changes) and not back.items() <= changes.items():
                return ending
        return None

    def _on_state(self, event: Event) -> None:
        """Once someone has changed it themselves, it is not changed back over their head."""
        change = event.payload
        if not change["live"] or not (endings := self._store.endings(change["device"])):
            return
        cause = change["cause"]
        for ending in endings:
            if ending.overdue:
                continue  # the retries watch over it
            if (
                cause
                and cause.asked_at <= ending.maker.asked_at
                and self._store.counts_seconds(ending.id)
            ):
                continue  # its own command, or the late answer to an earlier one
            may_be_stale = self._sdk.clock.monotonic() < self._unanswered.get(change["device"], 0)
            if may_be_stale and not cause and ending.actions[0].shuts(self._home):
                continue  # switching off twice does less harm than never
            for name, back in ending.actions[0].set.items():
                known = change["previous"].get(name) is not None
                if known and (change["changes"][name] == back or (cause and name not in AT_REST)):
                    self._cut(ending, cause)
                    break

    def _on_approval(self, event: Event) -> None:
        """The ending reaches the disk with the audit entry that comes before the command."""
        if (status := event.payload["status"]) == "pending":
            return
        if (waiting := self._unapproved.pop(event.payload["id"], None)) and status == "approved":
            action, ending = waiting
            self._approved[action] = self._enter(ending, ending.seconds)

    def _on_action(self, event: Event) -> Awaitable[None] | None:
        action = event.payload["action"]
        if action.status == "unconfirmed" and Command(action.device, action.set).shuts(self._home):
            self._unanswered[action.device] = self._sdk.clock.monotonic() + LATE_ANSWER_SECONDS
        if begun := self._approved.pop(action.id, None):
            return self._take_back(begun) if action.status == "failed" else None
        self._overrule(action, cause := event.payload["cause"])
        cut = self._cut_short.get(action.device)
        if not cut or action.status in ("failed", "scheduled"):
            return None
        if cause.id == cut.turn:
            cut.action = action.id
        elif cause.via == "undo" and cut.action in cause.chain:
            ending = structs.replace(cut.ending, maker=cause, seconds=cut.left)
            if action.approval:
                self._unapproved[action.approval] = action.id, ending
            elif ending.id not in self._store.timers:
                self._enter(ending, cut.left)
                return self._store.flush()
        return None

    def _overrule(self, action: Action, cause: Origin) -> None:
        """An "off" changes nothing that is off for a while, yet it must not then come back on."""
        command = Command(action.device, action.set)
        if action.status in ("scheduled", "awaiting_approval") or not command.shuts(self._home):
            return
        for ending in self._store.endings(action.device):
            back, later = ending.actions[0], cause.asked_at > ending.maker.asked_at
            conflicts = touched(back.set) & touched(action.set)
            if later and conflicts and not (back.shuts(self._home) or ending.overdue):
                self._cut(ending, cause)

    def _cut(self, ending: Timer, cause: Origin | None) -> None:
        if cause:
            left = self._store.seconds_left(ending)
            self._cut_short[ending.actions[0].device] = _CutShort(ending, left, cause.id)
        self._store.take(ending)
        self._sdk.spawn(self._store.flush())

    def _enter(self, ending: Timer, seconds: float) -> _Begun:
        replaced = self._store.timers.get(ending.id)
        until = self._sdk.clock.monotonic() + self._store.seconds_left(replaced) if replaced else 0
        return _Begun(self._store.put(ending, seconds), replaced, until)

    async def _undo(self, begun: _Begun, by: Origin) -> str:
        before = self._store.timers.get(begun.ending.id)
        await self._take_back(begun)
        restored = self._store.timers.get(begun.ending.id) not in (None, before)
        return "The earlier timer holds again." if restored else ""

    async def _take_back(self, begun: _Begun) -> None:
        """The ending that it replaced holds again, so that nothing is left on for good."""
        now, earlier = self._store.timers.get(begun.ending.id), begun.replaced
        if not now or now.maker is not begun.ending.maker:
            return
        if not earlier:
            self._store.take(now)
            await self._store.flush()
        elif earlier.overdue:  # the failed command must not count as a later wish
            maker = structs.replace(earlier.maker, asked_at=time.monotonic())
            self._store.put(structs.replace(earlier, maker=maker), 0)
            await self._store.flush()
        elif earlier.paused_left is not None:
            await self._store.save(earlier)
        else:
            self._store.put(earlier, max(begun.replaced_until - self._sdk.clock.monotonic(), 0))
            await self._store.flush()

"""Turns the actions that a remote sends into gestures: one event for each thing a person does."""

import asyncio
import math
from collections.abc import Callable

from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, Sdk

from .action_names import Meaning, gestures_of, meanings
from .base import Adapter, Context

UNDECIDED_SECONDS = 1.5
"""A button that went down and said no more was pressed. A hold is told within a second."""
ECHO_WAIT_SECONDS = 0.3
ECHO_SECONDS = 1
REPEAT_SECONDS = 1
HELD_REPEAT_SECONDS = 3
"""For a remote that tells of releases, so that a lost repeat does not start another hold."""
MAX_LEARNED = 100
_ECHO = "\0"


class _Described(Adapter):
    def __init__(self, info: DeviceInfo) -> None:
        self.info = structs.replace(info, gestures=gestures_of(info.actions, info.model))


def adapt(info: DeviceInfo, context: Context) -> Adapter | None:
    return _Described(info) if info.actions else None


class Remote:
    """Follows one remote. `tell` gets the action, the button and the gesture."""

    def __init__(self, info: DeviceInfo, sdk: Sdk, tell: Callable[[str, str, str], None]) -> None:
        self.info, self._sdk, self._tell = info, sdk, tell
        self._meanings = meanings(dict.fromkeys(info.actions), info.model)
        self._waiting: dict[str, tuple[str, asyncio.Task[None]]] = {}
        """By button, the action that may yet turn out to be a press."""
        self._held: dict[str, float] = {}
        self._last: dict[str, str] = {}
        """By button, its latest gesture since it went down."""
        self._heard = -math.inf

    def close(self) -> None:
        for button in list(self._waiting):
            self._stop_waiting(button)

    def hear(self, action: str) -> None:
        meaning, now = self._meaning(action), self._sdk.clock.monotonic()
        if not meaning.echo:
            self._heard = now
            self._stop_waiting(_ECHO)
            self._follow(action, meaning)
        elif now - self._heard > ECHO_SECONDS:
            self._stop_waiting(_ECHO)
            self._wait(_ECHO, action, meaning, ECHO_WAIT_SECONDS)

    def _meaning(self, action: str) -> Meaning:
        """Lists of actions are often incomplete, or missing."""
        if action in self._meanings:
            return self._meanings[action]
        known = meanings({*self._meanings, action}, self.info.model)
        if len(known) <= len(self.info.actions) + MAX_LEARNED:
            self._meanings = known
        return known[action]

    def _follow(self, action: str, meaning: Meaning) -> None:
        button, role, _ = meaning
        if role == "part":
            return
        began = self._stop_waiting(button)
        if role == "down":
            if began:  # its end was lost
                self._emit(began, button, "press")
            self._held.pop(button, None)
            self._last.pop(button, None)
            self._wait(button, action, Meaning(button, "press"), UNDECIDED_SECONDS)
        elif role == "hold":
            self._hold(action, button)
        elif role == "up":
            # Its start may have been lost, or already told as a press.
            if began or button not in self._last:
                self._tell(action, button, "press")
            self._last.pop(button, None)
        elif role in ("let_go", "release"):
            self._let_go(action, meaning, pressed=bool(began))
        else:
            self._held.pop(button, None)
            self._emit(action, button, action if role == "raw" else role)

    def _hold(self, action: str, button: str) -> None:
        now, before = self._sdk.clock.monotonic(), self._held.pop(button, -math.inf)
        ends = any(one.role in ("let_go", "release") for one in self._meanings.values())
        self._held[button] = now
        if now - before > (HELD_REPEAT_SECONDS if ends else REPEAT_SECONDS):
            self._emit(action, button, "hold")

    def _let_go(self, action: str, meaning: Meaning, *, pressed: bool) -> None:
        button = meaning.button
        if not button and button not in self._held and not pressed:  # one word ends any hold
            button = next(reversed(self._held), "")
        if self._held.pop(button, None) is not None or (
            meaning.role == "release" and self._last.get(button) != "release"
        ):
            self._emit(action, button, "release")
        elif pressed:
            self._emit(action, button, "press")

    def _emit(self, action: str, button: str, gesture: str) -> None:
        if action in self._meanings:  # which bounds what is kept
            self._last[button] = gesture
        self._tell(action, button, gesture)

    def _wait(self, key: str, action: str, meaning: Meaning, seconds: float) -> None:
        async def later() -> None:
            await self._sdk.clock.sleep(seconds)
            del self._waiting[key]
            self._follow(action, meaning)

        self._waiting[key] = action, self._sdk.spawn(later())

    def _stop_waiting(self, key: str) -> str | None:
        if not (waiting := self._waiting.pop(key, None)):
            return None
        waiting[1].cancel()
        return waiting[0]

"""Fades a lamp in steps, where it cannot fade by itself."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from msgspec import Struct

from homeagent_edge.contracts.scheduler import Job
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import Action, Device, HubError, Origin, Sdk, State

from . import values
from .confirmation import PendingCommand

STEP_SECONDS = 1
"""No faster than this, which any radio can carry."""
_LEVELS = ("brightness", "color_temp")
_SWITCH_ON = {"on", "color", *_LEVELS}
_SLACK = 3
"""Percent by which a lamp may round a step, before it counts as changed by someone."""
_DRIVERS_START_SECONDS = 15

Send = Callable[[State], Awaitable[None]]


class Fade(Struct, frozen=True):
    """Stored while it runs, so that a restart cannot drop it in silence."""

    end: dict[str, Any]
    cause: Origin


class FadedOut(Struct, frozen=True):
    """Stored, since such a lamp would otherwise come on again at its dimmest."""

    before: float
    reached: float


class Fader:
    def __init__(
        self,
        sdk: Sdk,
        kernel: Kernel,
        run: Callable[[str, State, Origin], Awaitable[Action]],
        wish: Callable[[Sequence[str], State], str],
    ) -> None:
        self._sdk, self._kernel, self._run, self._wish = sdk, kernel, run, wish
        self._running: dict[str, tuple[PendingCommand, asyncio.Task[None]]] = {}

    async def open(self) -> None:
        self._jobs = await self._kernel.scheduler.open("home/fades", Fade, self._on_due)
        self._faded = await self._kernel.scheduler.open("home/faded", FadedOut, lambda *_: None)
        self._sdk.own(self._jobs.close)
        self._sdk.own(self._faded.close)

    async def send(self, command: PendingCommand, send: Send) -> None:
        """Every command comes through here, as any ends a fade of its device."""
        device, changes = command.device, command.changes
        old_level = self._old_level(device)
        for other, (fading, task) in list(self._running.items()):
            if {other, *fading.device.members} & {device.id, *device.members}:
                task.cancel()
                self._end(fading, "a later command took over")
        if self._jobs.get(device.id):
            self._jobs.remove(device.id)
        if changes.keys() & _SWITCH_ON and changes.get("on") is not False:
            changes = {"brightness": old_level} | changes if old_level else changes
            self._forget(device)
        if "transition" not in changes or _fades_itself(device, changes["transition"]):
            return await send(changes)
        end = values.lasting(changes)
        steps = _steps(device, end, changes["transition"])
        await send(steps[0])
        if steps[1:]:
            if end.get("on") is False:
                self._remember(device, steps[0]["brightness"])
            command.fade_seconds = changes["transition"]
            seconds = command.fade_seconds + _DRIVERS_START_SECONDS
            self._jobs.put(Job(device.id, Fade(end, command.origin)), seconds)
            self._kernel.scheduler.flush_soon()
            self._running[device.id] = command, self._sdk.spawn(self._step(command, steps, send))
        return None

    def _old_level(self, device: Device) -> float | None:
        """Of a lamp that is faded or fading out, unless someone has raised it since."""
        if not (job := self._faded.get(device.id)):
            return None
        now = device.state.get("brightness")
        raised = isinstance(now, int | float) and now > job.data.reached + _SLACK
        return None if raised and device.id not in self._running else job.data.before

    def _remember(self, device: Device, level: float) -> None:
        """A group's members are switched on one by one too."""
        for lamp in filter(None, (device, *map(self._sdk.devices.get, device.members))):
            before = self._old_level(lamp) or lamp.state.get("brightness")
            if isinstance(before, int | float) and before:
                self._faded.put(Job(lamp.id, FadedOut(before, level)))

    def _note_level(self, device: Device, level: float) -> None:
        for job in filter(None, map(self._faded.get, (device.id, *device.members))):
            self._faded.update(job.id, FadedOut(job.data.before, level))

    def _forget(self, device: Device) -> None:
        for job in filter(None, map(self._faded.get, (device.id, *device.members))):
            self._faded.remove(job.id)

    async def _step(self, command: PendingCommand, steps: list[dict[str, Any]], send: Send) -> None:
        device, clock, first = command.device, self._sdk.clock, steps[0].get("brightness")
        began, pause = clock.monotonic(), command.fade_seconds / (len(steps) - 1)
        seen_on = False
        try:
            for number, step in enumerate(steps[1:], 1):
                await clock.sleep(began + number * pause - clock.monotonic())
                on, now = device.state.get("on"), device.state.get("brightness")
                if seen_on and (on is False or _strays(now, first, steps[number - 1])):
                    command.overruled = True
                    if on is not False:
                        self._forget(device)
                    return self._end(command, "someone changed it meanwhile")
                seen_on = seen_on or (on is not False and not _strays(now, first, step))
                await send(step)
                if steps[-1].get("on") is False:
                    self._note_level(device, steps[number - 1]["brightness"])
        except HubError as error:
            return self._end(command, str(error))
        return self._end(command, "")

    def _end(self, command: PendingCommand, failure: str) -> None:
        del self._running[command.device.id]
        self._jobs.remove(command.device.id)
        self._kernel.scheduler.flush_soon()
        if failure and not command.answered.is_set():
            command.failure = failure
            command.answered.set()

    def _on_due(self, job: Job[Fade], late: bool) -> None:
        if job.id not in self._running:
            self._sdk.spawn(self._finish(job))

    async def _finish(self, job: Job[Fade]) -> None:
        """The hub stopped part of the way. Only switching off is done late."""
        await self._sdk.clock.sleep(_DRIVERS_START_SECONDS)
        if self._jobs.get(job.id) is None or job.id in self._running:
            return
        self._jobs.remove(job.id)
        done = False
        if job.data.end == {"on": False} and not job.restored:
            with contextlib.suppress(HubError):
                action = await self._run(job.id, job.data.end, job.data.cause)
                done = action.status == "confirmed"
        if not done:
            text = (
                f"The hub stopped during a fade, and did not {self._wish([job.id], job.data.end)}."
            )
            self._kernel.status.report(self._sdk.name, f"fade {job.id}", text)


def _fades_itself(device: Device, seconds: float) -> bool:
    own = device.properties.get("transition")
    return own is not None and own.settable and seconds <= (own.maximum or seconds)


def _strays(now: object, first: float | None, step: State) -> bool:
    latest = step.get("brightness")
    if not (isinstance(now, int | float) and isinstance(latest, int | float) and first):
        return False
    return not min(first, latest) - _SLACK <= now <= max(first, latest) + _SLACK


def _steps(device: Device, end: dict[str, Any], seconds: float) -> list[dict[str, Any]]:
    """From the present levels to `end`. Just `end`, if there is no known way between them."""
    now = values.present(device, ["brightness"]) | {"color_temp": device.state.get("color_temp")}
    goal = {name: end[name] for name in _LEVELS if name in end}
    lowest = max(device.properties["brightness"].minimum or 0, 1)
    first = {name: value for name, value in end.items() if name not in _LEVELS}
    if end.get("on") is False:
        goal, first = {"brightness": lowest} if device.state.get("on") else {}, {}
    elif device.state.get("on") is False:
        goal.setdefault("brightness", now.get("brightness") or 100)
        end, now["brightness"] = end | goal, lowest
    goal = {name: value for name, value in goal.items() if now.get(name) not in (None, value)}
    distance = max(
        (abs(goal[n] - now[n]) / (1 if n == "brightness" else 50) for n in goal), default=0
    )
    count = int(min(seconds / STEP_SECONDS, distance))
    between = [
        {name: round(now[name] + (goal[name] - now[name]) * number / count) for name in goal}
        for number in range(count)
    ]
    return [first | between[0], *between[1:], end] if between else [end]

"""Actions that command devices."""

from typing import TYPE_CHECKING, Any

from msgspec import structs

from homeagent_edge.contracts.rules import Step
from homeagent_edge.contracts.scenes import SCENES
from homeagent_edge.contracts.timers import TIMERS, Command
from homeagent_edge.sdk import Action, DeniedError, Device, HubError, InvalidError
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import listed

from .. import adjusting
from ..guards import outcomes, scene_called, toggled
from ..registry import ActionType, Context, Said, only
from ..validation import Validator

if TYPE_CHECKING:
    from ..engine import Engine


class ChangeDevice(ActionType):
    """Changes a device, for good or for a while.

    {"device": "Hall Light", "set": {"on": true, "brightness": 30}, "for_seconds": 120}
    """

    key, title = "device", "Change a device"
    other_keys = "set", "adjust", "set_from", "toggle", "for_seconds"

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self._timers, self._adjuster = self.sdk.services.get(TIMERS), adjusting.Adjuster(self.sdk)

    def check(self, part: Step, validator: Validator) -> Step:
        device = self.home.find(part.device, validator.area)
        step = structs.replace(part, device=device.id)
        if step.toggle:
            only(step, "that step", ("device", "toggle"))
            toggled(device)
            return step
        if not (step.adjust or step.set_from):
            return structs.replace(step, set=self.home.checked(device.id, step.set))
        adjusting.check(device, step)
        sources = {}
        for name, source in step.set_from.items():
            if not device.can_set(name) or name in step.set or name in step.adjust:
                raise InvalidError(f"{name[:50]} of {device.name} cannot be set from a reading")
            like = device.properties[name]
            sources[name] = self.engine.readings.checked_source(source, like, validator.area)
        whole = self.home.checked(device.id, outcomes(device, step)[0])
        if whole.get("on") is False:
            raise InvalidError(f"{device.name} cannot be both switched off and adjusted")
        kept = {name: whole[name] for name in step.set if name in whole}
        return structs.replace(step, set=kept, set_from=sources)

    def say(self, part: Step) -> str:
        return self.say_all([part.device], part)

    def say_all(self, ids: list[str], step: Step) -> str:
        """The same step for several devices."""
        names = listed(list(map(self.home.name_of, ids)), most=len(ids))
        if step.toggle:
            return f"toggle {names}"
        lasting = f" for {length_in_words(step.for_seconds)}" if step.for_seconds else ""
        if not (step.adjust or step.set_from):
            return self.home.wish(ids, step.set) + lasting
        device, fahrenheit = self.home.get(step.device), self.engine.wording.fahrenheit
        parts = [adjusting.in_words(device, names, step.adjust, fahrenheit)] * bool(step.adjust)
        for name, source in step.set_from.items():
            value = self.engine.readings.source_in_words(source)
            parts.append(f"set the {name.replace('_', ' ')} of {names} to {value}")
        text, rest = " and ".join(parts), dict(step.set)
        if seconds := rest.pop("transition", 0):
            text += f" over {length_in_words(seconds)}"
        return (f"{self.home.wish(ids, rest)} and {text}" if rest else text) + lasting

    def needs_earlier(self, step: Step) -> bool:
        return bool(step.set_from)

    async def run(self, step: Step, context: Context) -> Action | str:
        rule, cause, firing = context.rule, context.cause, context.firing
        if not (device := self.home.get(step.device)):
            return self._wait_for_device(step, context)
        if firing and firing.lasts and not step.for_seconds:
            step = structs.replace(step, for_seconds=firing.lasts)
        if not (changes := self._changes(device, step)):
            return Said(f"{device.name} can go no further that way.")
        self.engine.guards.require_leave(rule, cause, device, changes, step)
        if firing and firing.late and self._timers.opens(Command(device.id, changes)):
            raise DeniedError(f"it is too late to {self.home.wish([device.id], changes)}")
        if firing and (reason := self.engine.put_back.intercept(context, device, step, changes)):
            return Said(reason)
        action = None
        if step.adjust:
            self._adjuster.sending(device.id, changes, cause)
        try:
            if step.for_seconds:
                action = await self._timers.set_for(device.id, changes, step.for_seconds, cause)
            else:
                action = await self.home.set(device.id, changes, cause)
        finally:
            self._adjuster.sent(device.id, changes, action)
        if firing and action.status != "confirmed":
            key, held = firing.key(rule), firing.holds(rule)
            await self._timers.follow_up(action, cause, key, held, step.for_seconds)
        return action

    def _wait_for_device(self, step: Step, context: Context) -> str:
        """After a power cut, the hub may be running long before a driver has listed it."""
        if not (context.firing and not context.firing.lasts and step.shuts(self.home)):
            raise HubError("one of its devices is gone")
        cause = self.engine.runner.towards_maker(context.rule, context.cause)
        self._timers.catch_up([Command(step.device, step.set)], self.sdk.clock.time(), cause)
        return "One of its devices is missing, so the command waits for it."

    def _changes(self, device: Device, step: Step) -> dict[str, Any]:
        if step.toggle:
            name = toggled(device)
            return {name: not device.state.get(name)}
        changes = self._adjuster.command(device, step) if step.adjust else step.set
        for name, source in step.set_from.items():
            if (value := self.engine.readings.value_of(source)) is None:
                raise HubError(f"I don't know {self.engine.readings.source_in_words(source)}")
            changes = changes | {name: value}
        return changes


class StartScene(ActionType):
    """Activates a scene as it is by then.

    {"scene": "Movie night"}
    """

    key, title = "scene", "Start a scene"

    def check(self, part: Step, validator: Validator) -> Step:
        return Step(scene=scene_called(self.sdk, part.scene).name)

    def say(self, part: Step) -> str:
        return f"activate the scene “{part.scene}”"

    def problem(self, part: Step) -> str:
        scenes = self.sdk.services.find(SCENES)
        return "" if scenes and scenes.named(part.scene) else f"The scene “{part.scene}” is gone."

    def expanded(self, step: Step) -> list[Step]:
        return [Step(one.device, one.set) for one in scene_called(self.sdk, step.scene).commands]

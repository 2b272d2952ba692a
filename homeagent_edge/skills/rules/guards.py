"""Which doors a rule could open, and whether an owner has let it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import structs

from homeagent_edge.contracts.identity import NO_OPENING
from homeagent_edge.contracts.rules import Definition, Reading, Rule, Step, ValueOf
from homeagent_edge.contracts.scenes import SCENES, Scene
from homeagent_edge.sdk import DeniedError, Device, InvalidError, Kind, NotFoundError, Origin, Sdk

from . import adjusting
from .registry import Context

if TYPE_CHECKING:
    from .engine import Engine

FROM_OUTSIDE = "from outside"
"""In a chain: it began with presence, or with a caller whom the hub does not know."""
_TOGGLED = ("on", "open", "locked")


def toggled(device: Device) -> str:
    if not (name := next(filter(device.can_set, _TOGGLED), "")):
        raise InvalidError(f"{device.name} has nothing to toggle")
    return name


def scene_called(sdk: Sdk, name: str) -> Scene:
    scenes = sdk.services.find(SCENES)
    if not (scene := scenes.named(name) if scenes else None):
        raise NotFoundError(f"there is no scene called “{name}”")
    return scene


def outcomes(device: Device, step: Step, *, goes_back: bool = False) -> list[dict[str, Any]]:
    """Every command that a step may lead to. What is locked for a while is then unlocked."""
    if step.toggle:
        return [{toggled(device): True}, {toggled(device): False}]
    command, others = adjusting.furthest(device, step), []
    for name in step.set_from.keys() & device.properties.keys():
        item = device.properties[name]
        top = (item.minimum or 0) + 1 if item.maximum is None else item.maximum
        values = {"boolean": (True, False), "number": (top,)}.get(item.type, item.choices)
        command[name], *rest = values or ("#ffffff",)
        others += [{name: value} for value in rest]
    back: dict[str, Any] = {name: not command[name] for name in _TOGGLED if name in command}
    if "position" in command:
        back["position"] = 100
    return [command, *others, *[back] * bool(back and (step.for_seconds or goes_back))]


class Guards:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._home = engine, engine.home

    def is_from_outside(self, definition: Definition) -> bool:
        """For such a rule every lock and door counts as guarded, whatever its own setting."""
        registry = self._engine.registry
        readings = *definition.triggers, *definition.conditions
        sources: list[Reading | ValueOf] = [it.compare for it in readings if it.compare]
        sources += (source for step in definition.steps for source in step.set_from.values())
        return any(registry.trigger(it).from_outside for it in definition.triggers) or any(
            map(self._is_presence, [*readings, *sources])
        )

    def _is_presence(self, reading: Reading | ValueOf) -> bool:
        device = self._home.get(reading.device)
        return reading.property == "home" or bool(device and device.kind == Kind.PERSON)

    def opened(self, definition: Definition) -> tuple[str, ...]:
        """The devices that this checked rule needs an owner's leave for."""
        opens = self._home.opens_door if self.is_from_outside(definition) else self._home.waits
        return tuple(dict.fromkeys(one for one, to in self._commands(definition) if opens(one, to)))

    def _commands(self, definition: Definition) -> Iterator[tuple[str, dict[str, Any]]]:
        goes_back = definition.put_back or any(it.until for it in definition.triggers)
        for step in definition.steps:
            for one in self._engine.registry.action(step).expanded(step):
                if device := self._home.get(one.device):
                    for changes in outcomes(device, one, goes_back=goes_back):
                        yield device.id, self._home.checked(device.id, changes)

    def require_leave(
        self,
        rule: Rule,
        cause: Origin,
        device: Device,
        changes: dict[str, Any],
        step: Step | None = None,
    ) -> None:
        if device.id in rule.may_open:
            return
        outside = FROM_OUTSIDE in cause.chain
        raw = any(device.properties[name].setting for name in changes if name in device.properties)
        if not (outside or raw or device.guarded or device.members):
            return  # it can reach nothing guarded, and most commands are spared the check
        opens = self._home.opens_door if outside else self._home.waits
        goes_back = step and (step.for_seconds or rule.definition.put_back)
        for possible in outcomes(device, step, goes_back=True) if step and goes_back else [changes]:
            if opens(device.id, checked := self._home.checked(device.id, possible)):
                wish = self._home.wish([device.id], possible)
                if self._home.waits(device.id, checked) or self.is_from_outside(rule.definition):
                    raise DeniedError(f"an owner must save this rule again before it may {wish}")
                raise DeniedError(f"presence or an outside call led to it, so it may not {wish}")

    def for_others(self, context: Context) -> Origin:
        """The cause for a prompt or a plugin, whose commands no owner has seen."""
        cause = context.cause
        if FROM_OUTSIDE in cause.chain or (context.firing and context.firing.late):
            return structs.replace(cause, chain=(*cause.chain, NO_OPENING))
        return cause

"""Which rules need which devices, rooms and scenes, and moving them to a replacement."""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from msgspec import structs

from homeagent_edge.contracts.home import Use
from homeagent_edge.contracts.rules import (
    Condition,
    Definition,
    Reading,
    Rule,
    Step,
    ValueOf,
    map_steps,
)
from homeagent_edge.sdk import Event, Origin, Role
from homeagent_edge.support.pacing import paced
from homeagent_edge.text.names import fold

from . import placeholders
from .readings import REACH

if TYPE_CHECKING:
    from .engine import Engine

R = TypeVar("R", bound=Reading)
V = TypeVar("V", bound=ValueOf)


def needs(definition: Definition) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each device that a rule names, with the properties that it takes of it."""
    for reading in (*definition.triggers, *definition.conditions):
        if reading.device:
            yield reading.device, () if reading.property in ("", REACH) else (reading.property,)
        if reading.compare:
            yield reading.compare.device, (reading.compare.property,)
    for step in definition.steps:
        if step.device:  # a lamp that has no fades still obeys the rest
            names = *step.set, *step.adjust, *step.set_from
            yield step.device, tuple(name for name in names if name != "transition")
        yield from ((source.device, (source.property,)) for source in step.set_from.values())
        for device, name in placeholders.readings_in(step.message or step.prompt):
            yield device, (name,)


def with_devices(
    definition: Definition, change: Callable[[str], str], area: Callable[[str], str] = str
) -> Definition:
    """With each device's id put through `change`, and each room through `area`."""

    def source(it: V) -> V:
        return structs.replace(it, device=change(it.device))

    def reading(it: R) -> R:
        return structs.replace(
            it,
            device=change(it.device),
            area=area(it.area),
            compare=it.compare and source(it.compare),
        )

    def conditions(given: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(
            structs.replace(
                reading(it),
                any_of=conditions(it.any_of),
                all_of=conditions(it.all_of),
                not_=it.not_ and conditions((it.not_,))[0],
            )
            for it in given
        )

    def step(it: Step) -> Step:
        return structs.replace(
            placeholders.in_step(it, change),
            device=change(it.device),
            set_from={name: source(one) for name, one in it.set_from.items()},
            if_=conditions(it.if_),
            wait_until=conditions(it.wait_until),
        )

    return structs.replace(
        definition,
        when=reading(definition.when),
        or_when=tuple(map(reading, definition.or_when)),
        only_if=conditions(definition.only_if),
        then=map_steps(definition.then, step),
    )


class RuleDependents:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        engine.sdk.events.subscribe("scene_renamed", self._on_scene_renamed)

    async def _on_scene_renamed(self, event: Event) -> None:
        old, new = fold(event.payload["old"]), event.payload["new"]

        def renamed(step: Step) -> Step:
            return structs.replace(step, scene=new) if fold(step.scene) == old else step

        async for rule in self._each_rule():
            then = map_steps(rule.definition.then, renamed)
            if then != rule.definition.then:
                after = structs.replace(rule.definition, then=then)
                await self._engine.swap(rule.id, rule, structs.replace(rule, definition=after))

    def uses(self) -> Iterator[Use]:
        for rule in self._engine.all():
            for device, properties in needs(rule.definition):
                yield Use(device, properties, partial(self._engine.runner.label, rule))

    async def replace_device(self, old: str, new: str, origin: Origin) -> None:
        async for rule in self._each_rule():
            before = rule.definition
            after = with_devices(before, lambda device: new if device == old else device)
            if after != before:
                # Only an owner's own word lets a rule ask to open another door.
                heir = new if origin.actor.role is Role.OWNER else old
                may_open = tuple(heir if one == old else one for one in rule.may_open)
                changed = structs.replace(rule, definition=after, may_open=may_open)
                await self._engine.swap(rule.id, rule, self._engine.dated(changed))

    async def move_area(self, meant: Callable[[str | None], bool], new: str | None) -> None:
        if not new:  # with no room, "any motion in the hall" would mean the whole home
            return

        def moved(origin: Origin) -> Origin:
            return structs.replace(origin, area=new) if meant(origin.area) else origin

        async for rule in self._each_rule():
            changed = structs.replace(
                rule,
                definition=with_devices(rule.definition, str, lambda a: new if meant(a) else a),
                maker=moved(rule.maker),
                listener=rule.listener and moved(rule.listener),
            )
            if changed != rule:
                await self._engine.swap(rule.id, rule, changed)

    async def _each_rule(self) -> AsyncIterator[Rule]:
        """As it is when its turn comes."""
        async for key in paced(list(self._engine.rules)):
            if rule := self._engine.rules.get(key):
                yield rule

"""Which rules need which devices, and moving them to a replacement."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from msgspec import structs

from homeagent_edge.contracts.home import Use
from homeagent_edge.contracts.rules import Condition, Definition, Step, Trigger
from homeagent_edge.sdk import Origin, Role

from .conditions import REACH
from .engine import Engine
from .validation import triggers

Part = TypeVar("Part", Trigger, Condition, Step)


def needs(definition: Definition) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each device that a rule names, with the properties that it takes of it."""
    for reading in (*triggers(definition), *definition.only_if):
        if reading.device:
            yield reading.device, () if reading.property in ("", REACH) else (reading.property,)
    for step in definition.then:
        if step.device:  # a lamp that has no fades still obeys the rest
            yield step.device, tuple(n for n in (*step.set, *step.adjust) if n != "transition")


class RuleDependents:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def uses(self) -> Iterator[Use]:
        for rule in self._engine.all():
            for device, properties in needs(rule.definition):
                yield Use(device, properties, partial(self._engine.runner.label, rule))

    async def replace_device(self, old: str, new: str, origin: Origin) -> None:
        def moved(part: Part) -> Part:
            return structs.replace(part, device=new) if part.device == old else part

        for rule in self._engine.all():
            before = rule.definition
            after = structs.replace(
                before,
                when=moved(before.when),
                or_when=tuple(map(moved, before.or_when)),
                only_if=tuple(map(moved, before.only_if)),
                then=tuple(map(moved, before.then)),
            )
            if after != before:
                # Only an owner's own word lets a rule ask to open another door.
                heir = new if origin.actor.role is Role.OWNER else old
                may_open = tuple(heir if one == old else one for one in rule.may_open)
                changed = structs.replace(rule, definition=after, may_open=may_open)
                await self._engine.swap(rule.id, rule, self._engine.dated(changed))

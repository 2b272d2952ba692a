"""Validates a rule against the home before it is saved, and replaces names with ids."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import structs, to_builtins

from homeagent_edge.contracts.rules import Condition, Definition, Step, Trigger
from homeagent_edge.sdk import InvalidError, Origin
from homeagent_edge.text import names

from . import program
from .readings import REACH, has_test
from .registry import only

if TYPE_CHECKING:
    from .engine import Engine

MAX_CONDITIONS = 500
_CALLED = {"phrase": "a phrase", "press": "a press", "at": "a rule at a time", "scene": "a scene"}
_CALLED |= {"prompt": "a prompt", "message": "a message"}


class Validator:
    def __init__(self, engine: "Engine", origin: Origin, before: Definition | None = None) -> None:
        self._registry = engine.registry
        self.origin, self.area, self.before = origin, origin.area, before
        self.trigger_count = 0

    def definition(self, given: Definition) -> Definition:
        conditions = list(given.conditions)
        if program.size(given.then) > program.MAX_INSTRUCTIONS:
            raise InvalidError(f"a rule has at most {program.MAX_INSTRUCTIONS} steps, with repeats")
        if len(conditions) > MAX_CONDITIONS:
            raise InvalidError(f"a rule has at most {MAX_CONDITIONS} conditions")
        _check_numbers(to_builtins(given))
        triggers = list(map(self._trigger, given.triggers))
        if not any(one.trigger for one in conditions):  # else their numbers matter
            triggers = [one for place, one in enumerate(triggers) if one not in triggers[:place]]
        self.trigger_count = len(triggers)
        definition = structs.replace(
            given,
            name=names.tidy(given.name),
            when=triggers[0],
            or_when=tuple(triggers[1:]),
            only_if=self.conditions(given.only_if),
            then=self.steps(given.then),
        )
        _check_whole(definition)
        return definition

    def conditions(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(map(self._condition, conditions))

    def steps(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        return tuple(map(self._step, steps))

    def _trigger(self, trigger: Trigger) -> Trigger:
        kind = self._registry.trigger(trigger)
        only(trigger, _CALLED.get(kind.key, "that trigger"), kind.keys)
        return kind.check(trigger, self)

    def _condition(self, condition: Condition) -> Condition:
        if not (kinds := self._registry.conditions_in(condition)):
            others = "dark, season, from_date, trigger, any_of, all_of, not or plugin"
            raise InvalidError(
                f"a condition needs a device, after, before or days, or else {others}"
            )
        only(condition, "that condition", (key for kind in kinds for key in kind.keys))
        for kind in kinds:
            condition = kind.check(condition, self)
        return condition

    def _step(self, step: Step) -> Step:
        kind = self._registry.action(step)
        only(step, _CALLED.get(kind.key, "that step"), kind.keys)
        return kind.check(step, self)


def _check_numbers(part: object) -> None:
    """JSON's whole numbers have no limit, and one that is too large for a float breaks any sum."""
    if isinstance(part, int) and abs(part) > sys.float_info.max:
        raise InvalidError("a number in that rule is too large")
    if isinstance(part, dict | list | tuple):
        for inner in part.values() if isinstance(part, dict) else part:
            _check_numbers(inner)


def _check_whole(definition: Definition) -> None:
    steps = list(definition.steps)
    if not any(step.acts for step in steps):
        raise InvalidError("the rule does nothing but wait or stop")
    if definition.put_back_after_seconds and not definition.put_back:
        raise InvalidError("put_back_after_seconds goes with put_back")
    if not (definition.put_back or any(trigger.until for trigger in definition.triggers)):
        return
    if any(step.waits or step.for_seconds for step in steps):
        raise InvalidError("a rule that puts things back takes no waits and no for_seconds")
    if not any(step.device or step.scene for step in steps):
        raise InvalidError("the rule changes no device, so it has nothing to put back")
    if definition.put_back and definition.once:
        raise InvalidError("a rule that puts things back cannot be for once")
    if definition.put_back and not all(map(_is_state, definition.triggers)):
        raise InvalidError(
            "put_back needs triggers that can go on holding, such as a window that is open;"
            " for a time of day, give `until`"
        )


def _is_state(trigger: Trigger) -> bool:
    reads = bool(trigger.device or trigger.any_device) and has_test(trigger)
    return reads and not (trigger.delay_seconds or trigger.property == REACH)

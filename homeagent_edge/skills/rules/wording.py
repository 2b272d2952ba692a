"""A rule in plain words. Each trigger, condition and action says itself; this joins them."""

from typing import TYPE_CHECKING

from msgspec import structs

from homeagent_edge.contracts.kernel import SETTINGS
from homeagent_edge.contracts.rules import Condition, Definition, Step, Trigger
from homeagent_edge.contracts.units import in_fahrenheit
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import listed

if TYPE_CHECKING:
    from .engine import Engine


class Wording:
    """People approve this text, so no list in it is cut short."""

    def __init__(self, engine: "Engine") -> None:
        self._engine, self._settings = engine, engine.sdk.services.get(SETTINGS)

    @property
    def fahrenheit(self) -> bool:
        return in_fahrenheit(self._settings)

    def rule(self, definition: Definition) -> str:
        """With neither a capital nor a full stop."""
        only_if = self.conditions(definition.only_if)
        if definition.put_back:
            text = self._while(definition, only_if)
        elif branches := _by_trigger(definition):
            text = "; ".join(
                f"{self.trigger(trigger, definition.once)}, {self.steps(steps)}"
                for trigger, steps in branches
            )
            text += f"; all only {only_if}" if only_if else ""
        else:
            when = " or ".join(self.trigger(one, definition.once) for one in definition.triggers)
            text = ", ".join(filter(None, (when, only_if, self.steps(definition.then))))
        return text + " (not again while it waits)" * definition.skip_while_waiting

    def _while(self, definition: Definition, only_if: str) -> str:
        readings = self._engine.readings
        states = " or ".join(
            readings.in_words(one)
            + f" (after {length_in_words(one.for_seconds)})" * bool(one.for_seconds)
            for one in definition.triggers
        )
        seconds = definition.put_back_after_seconds
        after = f"{length_in_words(seconds)} after that ends" if seconds else "afterwards"
        parts = f"while {states}", only_if, self.steps(definition.then)
        return f"{', '.join(filter(None, parts))}; {after}, put back what was there before"

    def trigger(self, trigger: Trigger, once: bool = False) -> str:
        return self._engine.registry.trigger(trigger).lead(trigger, once)

    def condition(self, condition: Condition) -> str:
        return " ".join(
            kind.say(condition) for kind in self._engine.registry.conditions_in(condition)
        )

    def inner_condition(self, condition: Condition) -> str:
        text = self.condition(condition)
        return f"({text})" if condition.any_of or condition.all_of else text

    def conditions(self, conditions: tuple[Condition, ...]) -> str:
        say = self.inner_condition if len(conditions) > 1 else self.condition
        return " and ".join(map(say, conditions))

    def state(self, conditions: tuple[Condition, ...]) -> str:
        """As after "until" or "whether"."""
        return " and ".join(_as_state(self.condition(one)) for one in conditions)

    def steps(self, steps: tuple[Step, ...]) -> str:
        """Neighbours that do the same to several devices are said together."""
        groups: list[list[Step]] = []
        for step in steps:
            last = groups[-1][0] if groups else None
            alike = last and (step.set or step.adjust) and structs.replace(step, device=last.device)
            if last and alike == last:
                groups[-1].append(step)
            else:
                groups.append([step])
        said = [self._group(group) for group in groups]
        if all(step.acts for step in steps):
            return listed(said, most=len(said))
        return ("; then " if any(step.if_ for step in steps) else ", then ").join(said)

    def inner_steps(self, steps: tuple[Step, ...]) -> str:
        text = self.steps(steps)
        return text if all(step.acts or step.stop for step in steps) else f"({text})"

    def _group(self, alike: list[Step]) -> str:
        if alike[0].device:
            return self._engine.change_device.say_all([one.device for one in alike], alike[0])
        return self._engine.registry.action(alike[0]).say(alike[0])


def _as_state(text: str) -> str:
    if text.startswith("either "):
        return text.replace("either if ", "either ").replace(" or if ", " or ")
    if text.startswith("unless "):
        return f"it is no longer so that {text[7:]}"
    return text[3:] if text.startswith("if ") else f"it is {text}"


def _by_trigger(definition: Definition) -> list[tuple[Trigger, tuple[Step, ...]]]:
    """For a rule that does one thing for each trigger, as a remote's does."""
    wanted = [(Condition(trigger=n),) for n in range(1, len(definition.triggers) + 1)]
    if [step.if_ for step in definition.then] != wanted or any(s.else_ for s in definition.then):
        return []
    return [(it, step.then) for it, step in zip(definition.triggers, definition.then, strict=True)]

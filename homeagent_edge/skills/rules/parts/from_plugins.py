"""Triggers, conditions and actions that plugins add. A rule outlives its plugin's absence."""

import asyncio
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from msgspec import structs

from homeagent_edge.contracts.rules import (
    Condition,
    FormField,
    PartHandler,
    PluginPart,
    Rule,
    Step,
    Trigger,
    all_conditions,
)
from homeagent_edge.sdk import (
    Action,
    HubError,
    InvalidError,
    NotFoundError,
    Origin,
    TimedOutError,
    Undo,
    parse_value,
)
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import listed, sentence

from .. import placeholders
from ..firing import Firing
from ..readings import shown
from ..registry import ActionType, AttachedTrigger, Case, ConditionType, Context, P, PartType, Said
from ..validation import Validator
from ..windows import checked_time
from .message_triggers import kept_value

if TYPE_CHECKING:
    from ..engine import Engine

CONDITION_SECONDS, ACTION_SECONDS = 2, 30
MAX_OPTION_LENGTH = 500
_SHAPES: dict[str, Any] = {"number": int | float, "duration": int | float, "boolean": bool}
_SHAPES |= dict.fromkeys(("text", "choice", "time", "device", "area"), str)


class FromPlugin(PartType[P]):
    key, title = "plugin", ""
    other_keys = ("options",)

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self.added: dict[str, tuple[PluginPart, PartHandler | None]] = {}

    def register(self, name: str, part: PluginPart, handler: PartHandler | None) -> Undo:
        def remove() -> None:
            if self.added.get(name, (None,))[0] is part:
                del self.added[name]

        for field in part.fields:
            if field.type not in _SHAPES or (field.type == "choice") != bool(field.choices):
                kinds = listed(list(_SHAPES), "or", 10)
                raise InvalidError(f"{field.key} must be {kinds}, and only a choice has choices")
        self.added[name] = part, handler
        return remove

    def check(self, part: P, validator: Validator) -> P:
        if part.plugin not in self.added:
            known = f"; there is {listed(list(self.added), most=12)}" if self.added else ""
            raise NotFoundError(f"no running plugin adds {part.plugin} here{known}")
        fields = {field.key: field for field in self.added[part.plugin][0].fields}
        given = {key: value for key, value in part.options.items() if value not in (None, "")}
        if extra := [key[:50] for key in given if key not in fields]:
            raise InvalidError(f"{part.plugin} takes no {listed(extra, 'or')}")
        if missing := [key for key, field in fields.items() if field.required and key not in given]:
            raise InvalidError(f"{part.plugin} needs {listed(missing)}")
        options = {key: self._option(fields[key], it, validator) for key, it in given.items()}
        return structs.replace(part, options=options)

    def _option(self, field: FormField, given: object, validator: Validator) -> object:
        value = parse_value(given, _SHAPES[field.type], field.key)
        if field.choices and value not in field.choices:
            raise InvalidError(f"{field.key} is one of: {', '.join(field.choices)}")
        if isinstance(value, str) and len(value) > MAX_OPTION_LENGTH:
            raise InvalidError(f"{field.key} is longer than {MAX_OPTION_LENGTH} characters")
        if type(value) in (int, float):
            if field.minimum is not None and value < field.minimum:
                raise InvalidError(f"{field.key} is at least {field.minimum:g}")
            if field.maximum is not None and value > field.maximum:
                raise InvalidError(f"{field.key} is at most {field.maximum:g}")
        if field.type == "device":
            return self.home.find(value, validator.area).id
        if field.type == "area":
            return self.engine.readings.area(value)
        return checked_time(value) if field.type == "time" else value

    def say(self, part: P) -> str:
        """It names the plugin, whose words must not pass for the hub's."""
        if part.plugin not in self.added:
            return f"“{part.plugin}”"
        declared = self.added[part.plugin][0]
        types = {field.key: field.type for field in declared.fields}

        def option(match: re.Match[str]) -> str:
            if (value := part.options.get(match[1])) is None:
                return "any"
            if types.get(match[1]) == "device":
                return self.home.name_of(value)
            return length_in_words(value) if types.get(match[1]) == "duration" else shown(value)

        text = re.sub(r"\{(\w+)\}", option, declared.say)
        return f"{text} ({part.plugin.rpartition('.')[0]})"

    def problem(self, part: P) -> str:
        plugin = part.plugin.rpartition(".")[0]
        return (
            ""
            if part.plugin in self.added
            else f"It needs the plugin {plugin}, which is not running."
        )

    def forms(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "title": part.title, "keys": self.keys, "fields": part.fields}
            | {"start": {"plugin": name, "options": {}}}
            for name, (part, _) in self.added.items()
        ]

    async def call(self, part: P, cause: Origin | None, seconds: float) -> Any:
        if not (handler := self.added.get(part.plugin, (None, None))[1]):
            raise HubError(self.problem(part))
        try:
            async with self.sdk.clock.timeout(seconds):
                return await handler(part.options, cause)
        except TimeoutError:
            raise TimedOutError(f"{part.plugin} gave no answer within {seconds:g} s") from None


class PluginTrigger(FromPlugin[Trigger], AttachedTrigger):
    """At a trigger that a plugin adds.

    {"plugin": "tea.brewed", "options": {"leaf": "green"}}
    """

    from_outside = True

    async def open(self) -> None:
        self._triggers: dict[tuple[str, int], Trigger] = {}

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        def detach() -> None:
            del self._triggers[rule.id, number]

        self._triggers[rule.id, number] = trigger
        return detach

    def fire(self, name: str, data: dict[str, Any], cause: Origin | None) -> None:
        if name not in self.added:
            raise NotFoundError(f"there is no trigger called {name}")
        chain = (cause.chain or (cause.id,)) if cause else ()
        value = kept_value(data.get("value"))
        for (rule_id, number), trigger in list(self._triggers.items()):
            fits = trigger.plugin == name and trigger.options.items() <= data.items()
            rule = self.engine.rules.get(rule_id) if fits else None
            if rule and (chain or not self.engine.loops.echoes(rule)):
                self.engine.fire(rule, Firing(chain, value=value, trigger=number))


class PluginCondition(FromPlugin[Condition], ConditionType):
    """If a plugin says so within two seconds.

    {"plugin": "tea.is_hot"}
    """

    depends_on = "plugin"

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self._answers: dict[str, bool | None] = {}

    def are_in(self, conditions: Iterable[Condition]) -> list[Condition]:
        return [one for one in all_conditions(conditions) if one.plugin]

    async def ask(self, conditions: Iterable[Condition]) -> None:
        """Call this just before they are judged."""
        if asked := self.are_in(conditions):
            answers = await asyncio.gather(*map(self._answer, asked))
            self._answers |= dict(zip(map(repr, asked), answers, strict=True))

    async def _answer(self, condition: Condition) -> bool | None:
        try:
            answer = await self.call(condition, None, CONDITION_SECONDS)
        except HubError as error:
            self.sdk.log.warning("the condition %s failed: %s", condition.plugin, error)
            return None
        return answer if isinstance(answer, bool) else None

    def holds(self, condition: Condition, case: Case) -> bool | None:
        return None if case.only_time else self._answers.get(repr(condition))

    def say(self, part: Condition) -> str:
        return f"if {super().say(part)}"


class PluginAction(FromPlugin[Step], ActionType):
    """An action that a plugin adds. Its text options take a message's placeholders.

    {"plugin": "tea.brew", "options": {"leaf": "green"}}
    """

    async def run(self, step: Step, context: Context) -> Action | str:
        rule, firing, readings = context.rule, context.firing, self.engine.readings
        options = {
            key: placeholders.filled(value, rule, firing, self.home, readings, request=False)
            if isinstance(value, str)
            else value
            for key, value in step.options.items()
        }
        cause = self.engine.guards.for_others(context)
        said = await self.call(structs.replace(step, options=options), cause, ACTION_SECONDS)
        if not isinstance(said, str) or not said.strip():
            return Said()
        return Said(f"{step.plugin}: {sentence(kept_value(said))}")

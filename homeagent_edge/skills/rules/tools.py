"""The tools through which models and the local parser reach rules."""

import asyncio
from datetime import date
from functools import partial

from msgspec import Struct, structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.people import PEOPLE
from homeagent_edge.contracts.rules import Condition, Definition, Rule, Seconds, Step, Trigger
from homeagent_edge.sdk import (
    DeniedError,
    InvalidError,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    Tool,
    typed_tool,
)
from homeagent_edge.text import names
from homeagent_edge.text.words import sentence

from .editor import Editor
from .engine import Engine
from .views import Views

_READ_OUT = 10
_SAVE = (
    "Save an automation. `when`: a device's property (equals, above, below, for_seconds), a"
    " device's press (single, double, hold, release, turn) and button, `at` (19:00, sunrise,"
    " sunset) with days, date (12-24) or until, any_device with a property, every_seconds, or a"
    " spoken phrase. `then`, in order: a device with set, toggle or adjust (a step:"
    " {brightness: -10}), a scene, a message ({device} and {value} are filled in), a prompt to"
    " you, wait_seconds, wait_until: [conditions], or if: [conditions] with then and else."
    " `only_if`: readings, after, before, days, dark, any_of: [conditions], not. For “while”, and"
    " for motion lights, set put_back."
)
_SHOWN = {
    *("when", "or_when", "only_if", "then", "name", "once", "rule", "paused", "put_back"),
    *("put_back_after_seconds", "device", "property", "equals", "above", "below", "for_seconds"),
    *("press", "button", "at", "offset_minutes", "days", "phrase", "delay_seconds", "after"),
    *("before", "set", "adjust", "toggle", "scene", "message", "prompt", "wait_seconds"),
}
"""The keys in the tools' schemas. The others work as well, but a prompt has little room."""
_CHANGE = "Pause, resume, rename or edit a rule. A field that is given replaces the old one."
_RUN = "Try a rule's actions now, or say a learned phrase."


class Named(Struct, forbid_unknown_fields=True):
    rule: str


class Change(Named):
    paused: bool | None = None
    name: str | None = None
    when: Trigger | None = None
    or_when: tuple[Trigger, ...] | None = None
    only_if: tuple[Condition, ...] | None = None
    then: tuple[Step, ...] | None = None
    once: bool | None = None
    put_back: bool | None = None
    put_back_after_seconds: Seconds | None = None
    skip_while_waiting: bool | None = None
    skip_dates: tuple[date, ...] | None = None


class Query(Struct, forbid_unknown_fields=True):
    rule: str = ""
    device: str = ""


class Running(Struct, forbid_unknown_fields=True):
    rule: str = ""
    phrase: str = ""


class RuleTools:
    def __init__(self, sdk: Sdk, engine: Engine, editor: Editor, views: Views) -> None:
        self._engine, self._editor, self._views = engine, editor, views
        self._home = sdk.services.get(HOME)

    def all(self) -> list[Tool]:
        tool = partial(typed_tool, on_demand=True, no_memory=True, role=Role.MEMBER)
        return [
            tool("rule_save", _SAVE, self._save, Definition, shown=_SHOWN),
            tool("rule_change", _CHANGE, self._change, Change, shown=_SHOWN),
            tool("rule_delete", "Delete one rule.", self._delete, Named),
            tool("rule_list", "List rules, or tell of one.", self._list, Query, read_only=True),
            tool("rule_run", _RUN, self._run, Running, role=Role.GUEST),
        ]

    async def _save(self, definition: Definition, origin: Origin) -> str:
        known = set(self._engine.rules)
        result = await self._editor.save(definition, origin)
        if isinstance(result, Rule) and result.id in known:
            return f"I already have that rule: {self._views.line(result, origin.actor)}."
        return self._views.outcome(result, origin.actor)

    async def _change(self, change: Change, origin: Origin) -> str:
        fields = {n: v for n, v in structs.asdict(change).items() if v is not None and n != "rule"}
        if not fields:
            raise InvalidError("say what to change about the rule")
        result = await self._editor.change(self._find(change.rule, origin), fields, origin)
        if isinstance(result, Rule) and fields.keys() == {"paused"}:
            line = self._views.line(result, origin.actor).removesuffix(" (paused)")
            return f"{'Paused' if change.paused else 'Resumed'} the rule: {line}."
        if isinstance(result, Rule) and fields.keys() == {"skip_dates"}:
            return f"Kept the rule: {self._views.line(result, origin.actor)}."
        return self._views.outcome(result, origin.actor)

    async def _delete(self, named: Named, origin: Origin) -> str:
        rule = self._find(named.rule, origin)
        await self._editor.delete(rule, origin)
        return f"Deleted the rule: {self._views.line(rule, origin.actor)}."

    async def _list(self, query: Query, origin: Origin) -> str:
        if query.rule:
            return self._views.in_full(self._find(query.rule, origin), origin.actor)
        rules, about = self._engine.visible_to(origin.actor), ""
        if query.device:
            device = self._home.find(query.device, origin.area)
            rules = [rule for rule in rules if device.id in self._views.devices(rule)]
            about = f" about {device.name}"
        if not rules:
            return f"There are no rules{about}."
        lines = [sentence(self._views.line(rule, origin.actor)) for rule in rules[:_READ_OUT]]
        count = "is 1 rule" if len(rules) == 1 else f"are {len(rules)} rules"
        first = f"; here are the first {_READ_OUT}" if len(rules) > _READ_OUT else ""
        return " ".join([f"There {count}{about}{first}.", *lines])

    async def _run(self, asked: Running, origin: Origin) -> object:
        if bool(asked.rule) == bool(asked.phrase):
            raise InvalidError("give either a rule or a phrase")
        if asked.rule and not origin.actor.role.covers(Role.MEMBER):
            raise DeniedError("only a member may try a rule")
        rules = (
            [(self._find(asked.rule, origin), 0)]
            if asked.rule
            else self._engine.with_phrase(asked.phrase)
        )
        if not rules:
            raise NotFoundError(f"I have not learned the phrase “{asked.phrase[:100]}”")
        trial = bool(asked.rule)
        marks = any("home" in step.set for rule, _ in rules for step in rule.definition.steps)
        if not (trial or marks):
            await self._note_presence(asked.phrase, origin)
        runs = await asyncio.gather(
            *(self._engine.run_for(r, origin, trial=trial, trigger=n) for r, n in rules)
        )
        actions = [action for run in runs for action in run.actions]  # they speak for themselves
        return " ".join(run.note for run in runs if run.note) or actions or "I have run it."

    async def _note_presence(self, phrase: str, origin: Origin) -> None:
        """A phrase such as "I'm home" is still news, where anyone is followed."""
        services = self._engine.sdk.services
        if (people := services.find(PEOPLE)) and people.everyone():
            for call in await self._engine.untaught(phrase, origin):
                if call.name == "presence_set":  # it fails if the speaker cannot be told
                    await services.get(AGENT).call(call, origin)

    def _find(self, text: str, origin: Origin) -> Rule:
        """By id, name or phrase, or else by words of its sentence. Asks rather than guess."""
        rules = [rule for rule in self._engine.all() if rule.shown_to(origin.actor)]
        if rule := next((rule for rule in rules if rule.id == text), None):
            return rule
        wanted = names.fold(text)
        found = [
            r
            for r in rules
            if wanted in map(names.fold, (r.definition.name, r.definition.when.phrase))
        ]
        if not found and (words := set(wanted.split()) - {"the", "my", "rule"}):
            found = [r for r in rules if words <= _words(self._views.line(r, origin.actor))]
        if len(found) == 1:
            return found[0]
        if found:
            choices = [self._views.line(rule, origin.actor) for rule in found]
            raise InvalidError(f"{len(found)} rules fit: {'; '.join(choices[:4])}. Which one?")
        raise NotFoundError(f"there is no rule like “{text[:100]}”")


def _words(line: str) -> set[str]:
    return set(names.fold(line.replace("“", " ").replace("”", " ")).split())

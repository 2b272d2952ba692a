"""Listing, pausing, editing and deleting rules by sentence."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from homeagent_edge.contracts.rules import RULES, Definition, Rule, Rules
from homeagent_edge.sdk import ToolCall

from ..english import saying
from ..names import key_of
from ..numbers import Quantity
from ..resolve import fitting
from ..targets import parse_target
from ..turn import Result, Topic, Turn, Understood
from ..words import stem
from .actions import Step, parse_acts, settle
from .asking import ask_which, call, confirm, is_off
from .durations import Time
from .grammar import Slots, grammar
from .rules import read_rule
from .said import Said, request, written
from .scheduling import at_trigger, read_scheduled
from .timing import Timing, whole_timing

_MAX_OFFERED = 5
_CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "rule_delete": ("rule_delete", {}),
    "rule_pause": ("rule_change", {"paused": True}),
    "rule_resume": ("rule_change", {"paused": False}),
    "rule_run": ("rule_run", {}),
}


def _is_about_rules(said: Said, turn: Turn) -> bool:
    return turn.topic.about == "rule" or grammar().holds(said.words, "rule")


def read_rule_question(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    rules = turn.sdk.services.find(RULES)
    for slots in known.match("rule_list", said) if _is_about_rules(said, turn) else ():
        if (found := _meant(slots["rule"] + slots.get("about", Said()), rules, turn)) is None:
            continue
        if not rules:
            return is_off("rules")
        if len(found) == 1 and len(rules.visible_to(turn.origin.actor)) > 1:
            return call("rule_list", {"rule": found[0].id}, "rule", found[0].id)
        if len(found) == len(rules.visible_to(turn.origin.actor)):
            return call("rule_list", {}, "rule", found[0].id if len(found) == 1 else "")
        return Understood(say=_numbered(found, rules) or "I have no such rule.")
    return None


def _numbered(found: list[Rule], rules: Rules) -> str:
    return " ".join(f"{n}. {rules.describe(r).rstrip('.')}." for n, r in enumerate(found[:20], 1))


def read_rule_change(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    rules = turn.sdk.services.find(RULES)
    if rules and (slots := known.first("rule_stop", said)):
        return _stop(slots["rest"], rules, turn)
    if not _is_about_rules(said, turn):
        start = known.skip("destroy", said.words)
        phrase = rules.phrase(said[start:].text) if rules and start else None
        return call("rule_delete", {"rule": phrase.rule}) if phrase else None
    for frame in (*_CHANGES, "rule_rename", "rule_edit"):
        for slots in known.match(frame, said):
            if (found := _meant(slots["rule"], rules, turn)) is None:
                continue
            if not found and said.words[0] == "forget":
                continue  # it may be a rule of the house, which the memory holds
            result = _apply(frame, slots, found, rules, turn) if rules else is_off("rules")
            if isinstance(result, Understood):
                return replace(result, needs_context=True)
    return None


def _stop(rest: Said, rules: Rules, turn: Turn) -> Result:
    """ "Stop turning on the light when ..." names a rule by saying it again."""
    whole = saying(f"turn {rest.text}", replace(turn, topic=Topic()))
    plan = read_rule(whole) or read_scheduled(whole)
    if not isinstance(plan, Understood) or [each.name for each in plan.calls] != ["rule_save"]:
        return None
    said = msgspec.convert(plan.calls[0].arguments, Definition)
    found = [
        r
        for r in rules.visible_to(turn.origin.actor)
        if (r.definition.when, r.definition.then) == (said.when, said.then)
    ]
    return _apply("rule_pause", {"rule": Said()}, found, rules, turn)


def _apply(frame: str, slots: Slots, found: list[Rule], rules: Rules, turn: Turn) -> Result:
    def go(rule: Rule, _: Turn) -> Result:
        if frame == "rule_edit":
            return _edit(rule, slots["value"], turn)
        tool, change = _CHANGES.get(frame) or ("rule_change", {"name": slots["name"].text})
        return call(tool, {"rule": rule.id, **change}, "rule", rule.id)

    if len(found) < 2:
        return go(found[0], turn) if found else Understood(say="I have no such rule.")
    words = slots["rule"].words
    several = any(words[end - 1].endswith("s") for _, _, end in grammar().search("rule", words))
    if several and frame in _CHANGES and frame != "rule_run":
        tool, change = _CHANGES[frame]
        plan = Understood([ToolCall(tool, {"rule": rule.id, **change}) for rule in found])
        return confirm(f"Delete {len(found)} rules?", plan) if frame == "rule_delete" else plan
    shown = found[:_MAX_OFFERED]
    return ask_which(f"{_numbered(shown, rules)} Which one do you mean?", shown, go)


def _meant(said: Said, service: Rules | None, turn: Turn) -> list[Rule] | None:
    """The rules that fit, or None if the words do not describe rules."""
    known, rules = grammar(), service.visible_to(turn.origin.actor) if service else []
    noun = next(known.search("rule", said.words), None)
    points = known.is_a(said[: noun[1]].words if noun else said.words, "it")
    if points and (not noun or noun[2] == len(said)):
        mine = [rule for rule in rules if rule.maker.thread == turn.origin.thread][-1:]
        if turn.topic.about == "rule" and turn.topic.which:
            return [rule for rule in rules if rule.id == turn.topic.which]
        return (mine or rules) if noun else mine if turn.topic.about == "rule" and mine else None
    if not noun:
        return None
    before = said[: noun[1]].after("all", "the")
    after = said[noun[2] :].trimmed("rule_link").after("the")
    if noun[0] == "phrase":
        rules = [rule for rule in rules if rule.definition.when.phrase]
    if known.holds(before.words, "not_rule") or len(before) > 5 or (before.words and after.words):
        return None
    if known.holds(after.words, "except"):
        return None
    label = before + after
    if not label.words or not service:
        return rules
    phrases = label.phrases(turn.names)
    if known.is_a(label.words, "newest"):
        return rules[-1:]
    if len(phrases) == 1 and phrases[0].has("ordinal", "number"):
        position = int(phrases[0].roles.get("ordinal", phrases[0].number))
        return rules[position - 1 : position] if position > 0 else []
    return _labelled(label, rules, service, turn) if len(label) <= 8 else None


def _labelled(label: Said, rules: list[Rule], service: Rules, turn: Turn) -> list[Rule]:
    def names(rule: Rule) -> tuple[str, str]:
        return rule.definition.name, rule.definition.when.phrase

    if called := [rule for rule in rules if key_of(label.text) in map(key_of, names(rule))]:
        return called
    if (timing := whole_timing(label)) and timing.at:
        return [rule for rule in rules if rule.definition.when.at == str(timing.at)]
    target = parse_target(label.phrases(turn.names))
    if target and (target.says_what or target.places):
        ids = {device.id for device in fitting(target, turn.names, lambda device: True)}
        if about := [rule for rule in rules if ids & _devices(rule)]:
            return about
    wanted = set(map(stem, label.words)) - {"the", "my"}
    return [
        rule
        for rule in rules
        if wanted <= set(map(stem, key_of(f"{rule.definition.name} {service.describe(rule)}")))
    ]


def _devices(rule: Rule) -> set[str]:
    it = rule.definition
    watched = {reading.device for reading in (it.when, *it.or_when, *it.only_if)}
    return watched | {step.device for step in it.then}


def _edit(rule: Rule, value: Said, turn: Turn) -> Result:
    """The new value is a time, a limit, other actions, or a whole rule."""

    def change(**fields: object) -> Understood:
        return call("rule_change", {"rule": rule.id, **fields}, "rule", rule.id)

    value = value.trimmed("instead")
    when = msgspec.to_builtins(rule.definition.when)
    short = value.after("fire")
    timing = whole_timing(short) or whole_timing(written("at") + short)
    if timing and when.get("at") and timing.only("at", "days", "repeats", "part"):
        return change(when=trigger) if (trigger := _retimed(when, timing)) else None
    if (timing := whole_timing(written("for") + value.after("naming"))) and timing.only("length"):
        return _relength(rule, timing.length, change)
    sides = when.keys() & {"above", "below"}
    if (
        len(sides) == 1
        and not rule.definition.or_when
        and (limit := _limit(short, when["property"], turn))
    ):
        kept = {name: part for name, part in when.items() if name not in sides}
        return change(when=kept | {limit[0] or sides.pop(): limit[1]})
    whole = saying(value.text, replace(turn, topic=Topic()))
    plan = read_rule(whole) or read_scheduled(whole)
    if isinstance(plan, Understood):
        if [each.name for each in plan.calls] != ["rule_save"]:
            return None
        blank = {"or_when": [], "only_if": [], "once": False}
        return change(**blank | plan.calls[0].arguments)
    acts = parse_acts(value, turn)
    if not acts or any(act.timing.given or act.step.get("message") == "" for act in acts):
        return None

    def save(steps: list[list[Step]], _: Turn) -> Result:
        return change(then=[step for each in steps for step in each])

    return settle(acts, turn, save, by_hand=bool(rule.definition.when.press))


def _retimed(when: dict[str, Any], timing: Timing) -> dict[str, Any] | None:
    if timing.at is None:
        return None if timing.part else when | {"days": list(timing.days)}
    at = timing.settled(timing.at)
    if not at.sure:
        # "To 8" stays in the same half of the day.
        late = when["at"] == "sunset" or "12" <= when["at"] < "24"
        at = Time(at.minutes + 720 * late)
    kept = {"days": when["days"]} if "days" in when and not timing.days else {}
    return kept | at_trigger(timing, at)


def _relength(rule: Rule, seconds: float, change: Callable[..., Understood]) -> Result:
    it = rule.definition
    lasting = any(step.for_seconds for step in it.then)
    if lasting == bool(it.when.for_seconds) or it.or_when:
        return None
    if not lasting:
        return change(when=msgspec.to_builtins(replace(it.when, for_seconds=seconds)))
    then = [replace(step, for_seconds=seconds) if step.for_seconds else step for step in it.then]
    return change(then=msgspec.to_builtins(then))


def _limit(said: Said, name: str, turn: Turn) -> tuple[str, float] | None:
    phrases = said.phrases(turn.names)
    side = phrases.pop(0).roles["compare"] if phrases and phrases[0].has("compare") else ""
    unit = phrases.pop().roles["unit"] if phrases and phrases[-1].has("unit") else ""
    if len(phrases) != 1 or not phrases[0].has("number"):
        return None
    if unit in ("degrees", "fahrenheit") and not name.endswith("temperature"):
        return None
    return side, round(Quantity(phrases[0].number, unit).of(name, turn.names.fahrenheit).celsius, 2)

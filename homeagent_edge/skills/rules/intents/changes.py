"""Listing, pausing, editing and deleting rules by sentence."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from homeagent_edge.contracts.rules import RULES, Definition, Rule, Rules
from homeagent_edge.language.asking import ask_which, call, confirm
from homeagent_edge.language.devices.resolve import fitting
from homeagent_edge.language.devices.targets import parse_target
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Step, parse_acts, settle
from homeagent_edge.language.names import key_of
from homeagent_edge.language.numbers import Quantity
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.moments import at_trigger
from homeagent_edge.language.times.timing import DAYS, Timing, whole_timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.words import stem
from homeagent_edge.sdk import ToolCall

from ..readings import Readings
from .grammar import EN

_MAX_OFFERED = 5


def rule_list(slots: Slots, turn: Turn) -> Result:
    rules = turn.sdk.services.get(RULES)
    named = slots.get("rule", written("rules for")) + slots.get("about", Said())
    if (found := _meant(named, rules, turn)) is None:
        return None
    known = turn.reader.registry.words
    if not found and not all(p.roles or p.text in known for p in named.phrases(turn.names)):
        return None  # "what rules are there for carry-on luggage"
    only = found[0].id if len(found) == 1 else ""
    if len(found) == len(rules.visible_to(turn.origin.actor)):
        return call("rule_list", {}, "rule", only)
    if only:
        return call("rule_list", {"rule": only}, "rule", only)
    return Understood(say=_numbered(found, rules) or "I have no such rule.")


def _numbered(found: list[Rule], rules: Rules) -> str:
    return " ".join(f"{n}. {rules.describe(r).rstrip('.')}." for n, r in enumerate(found[:20], 1))


def rule_change(slots: Slots, turn: Turn) -> Result:
    rules = turn.sdk.services.get(RULES)
    if (found := _meant(slots.get("rule", written("it")), rules, turn)) is None:
        return None
    if not found and request(turn).words[0] == "forget":
        return None  # it may be a rule of the house, which the memory holds
    result = _apply(slots, found, rules, turn)
    return replace(result, needs_context=True) if isinstance(result, Understood) else None


def phrase_delete(slots: Slots, turn: Turn) -> Result:
    phrase = turn.sdk.services.get(RULES).phrase(slots["phrase"].text)
    return call("rule_delete", {"rule": phrase.rule}) if phrase else None


def _as_rule(text: str, turn: Turn) -> Understood | None:
    plan = replace(turn, topic=Topic()).read(text, joins=True)
    return plan if plan and [each.name for each in plan.calls] == ["rule_save"] else None


def rule_stop(slots: Slots, turn: Turn) -> Result:
    """ "Stop turning on the light when ..." names a rule by saying it again."""
    if not (plan := _as_rule(f"turn {slots['rest'].text}", turn)):
        return None
    rules = turn.sdk.services.get(RULES)
    said = msgspec.convert(plan.calls[0].arguments, Definition)
    found = [
        r
        for r in rules.visible_to(turn.origin.actor)
        if (r.definition.when, r.definition.then) == (said.when, said.then)
    ]
    return _apply(slots, found, rules, turn)


def _apply(slots: Slots, found: list[Rule], rules: Rules, turn: Turn) -> Result:
    change = slots.given | ({"name": slots["name"].text} if "name" in slots else {})
    tool = change.pop("tool", "rule_change")

    def go(rule: Rule, _: Turn) -> Result:
        if "value" in slots:
            return _edit(rule, slots["value"], turn)
        return call(tool, {"rule": rule.id, **change}, "rule", rule.id)

    if len(found) < 2:
        return go(found[0], turn) if found else Understood(say="I have no such rule.")
    words = slots.get("rule", Said()).words
    several = any(words[end - 1].endswith("s") for _, _, end in EN.search("rule", words))
    if several and (tool == "rule_delete" or "paused" in change):
        plan = Understood([ToolCall(tool, {"rule": rule.id, **change}) for rule in found])
        return confirm(f"Delete {len(found)} rules?", plan) if tool == "rule_delete" else plan
    shown = found[:_MAX_OFFERED]
    return ask_which(f"{_numbered(shown, rules)} Which one do you mean?", shown, go)


def _meant(said: Said, service: Rules, turn: Turn) -> list[Rule] | None:
    """The rules that fit, or None if the words do not describe rules."""
    rules = service.visible_to(turn.origin.actor)
    noun = next(EN.search("rule", said.words), None)
    points = EN.is_a(said[: noun[1]].words if noun else said.words, "it")
    if points and (not noun or noun[2] == len(said)):
        mine = [rule for rule in rules if rule.maker.thread == turn.origin.thread][-1:]
        if turn.topic.about == "rule" and turn.topic.which:
            return [rule for rule in rules if rule.id == turn.topic.which]
        made = [rule for rule in rules if rule.maker.id == turn.topic.turn][-1:]
        if turn.topic.about == "rule":  # after a list or a refusal, the newest would be a guess
            return made or (rules if noun else None)
        return (mine or rules) if noun else None
    if not noun:
        return None
    before = said[: noun[1]].after(EN["all"], EN["the"])
    after = said[noun[2] :].trimmed(EN["rule_link"]).after(EN["the"])
    if noun[0] == "phrase":
        rules = [rule for rule in rules if rule.definition.when.phrase]
    if EN.holds(before.words, "not_rule") or len(before) > 5 or (before.words and after.words):
        return None
    if EN.holds(after.words, "except"):
        return None
    if not (label := before + after).words:
        return rules
    phrases = label.phrases(turn.names)
    if EN.is_a(label.words, "newest"):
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
        if about := [rule for rule in rules if ids & _devices(rule, turn)]:
            return about
    wanted = set(map(stem, label.words)) - {"the", "my"}
    return [
        rule
        for rule in rules
        if wanted <= set(map(stem, key_of(f"{rule.definition.name} {service.describe(rule)}")))
    ]


def _devices(rule: Rule, turn: Turn) -> set[str]:
    it, covered = rule.definition, Readings(turn.sdk).devices
    watched = {one for reading in (it.when, *it.or_when, *it.only_if) for one in covered(reading)}
    return watched | {step.device for step in it.then}


def _edit(rule: Rule, value: Said, turn: Turn) -> Result:
    """The new value is a time, a limit, other actions, or a whole rule."""

    def change(**fields: object) -> Understood:
        return call("rule_change", {"rule": rule.id, **fields}, "rule", rule.id)

    value = value.trimmed(EN["instead"])
    when = msgspec.to_builtins(rule.definition.when)
    short = value.after(EN["fire"])
    timing = whole_timing(short) or whole_timing(written("at") + short)
    if timing and when.get("at") and timing.only("at", "days", "repeats", "part"):
        return change(when=trigger) if (trigger := _retimed(when, timing)) else None
    timing = whole_timing(written("for") + value.after(EN["naming"]))
    if timing and timing.only("length"):
        return _relength(rule, timing.length, change)
    sides = when.keys() & {"above", "below"}
    if len(sides) == 1 and not rule.definition.or_when and (limit := _limit(short, when, turn)):
        kept = {name: part for name, part in when.items() if name not in sides}
        return change(when=kept | {limit[0] or sides.pop(): limit[1]})
    if plan := _as_rule(value.text, turn):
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
    days = when.get("days") or DAYS
    if len(timing.days) == 1 and len(days) > 1 and timing.days[0] in days:
        raise CannotError("That would leave it on one day only. Say all the days that you want.")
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


def _limit(said: Said, when: Step, turn: Turn) -> tuple[str, float] | None:
    name, device = when["property"], turn.names.devices.get(when.get("device", ""))
    own = device.properties[name].unit if device and name in device.properties else ""
    phrases = said.phrases(turn.names)
    side = phrases.pop(0).roles["compare"] if phrases and phrases[0].has("compare") else ""
    unit = phrases.pop().roles["unit"] if phrases and phrases[-1].has("unit") else ""
    if len(phrases) != 1 or not phrases[0].has("number"):
        return None
    if unit in ("degrees", "fahrenheit") and not name.endswith("temperature"):
        return None
    amount = Quantity(phrases[0].number, unit).of(name, turn.names.fahrenheit, own or None)
    return side, round(amount.celsius, 2)

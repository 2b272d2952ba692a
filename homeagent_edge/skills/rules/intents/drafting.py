"""From the clauses and the actions of a sentence to one rule, with its devices found."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from homeagent_edge.language.asking import call, confirm
from homeagent_edge.language.devices.changes import Change
from homeagent_edge.language.devices.clauses import Command
from homeagent_edge.language.devices.events import Test, tests
from homeagent_edge.language.devices.resolve import AmbiguousError, fitting
from homeagent_edge.language.devices.targets import Target
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.joins.actions import Act, Step, from_to, settle
from homeagent_edge.language.said import written
from homeagent_edge.language.times.moments import when_clear
from homeagent_edge.language.times.timing import NO_TIMING, Timing
from homeagent_edge.language.turn import Pending, Result, Topic, Turn, Understood
from homeagent_edge.sdk import Device
from homeagent_edge.text.words import sentence

from .any_device import widened
from .causes import causes_of, opposite
from .clauses import Clause
from .flow import ELSE, flattened, nested
from .grammar import EN


def draft(clauses: list[Clause], acts: list[Act], turn: Turn) -> Result:
    """Settle what sets it off: the clock, if there is a time, and otherwise the first clause."""
    if all(clause.joint in ("while", "unless") for clause in clauses):
        acts = [from_to(act) for act in acts]
    timings = [act.timing for act in acts] + [clause.timing for clause in clauses]
    timed = [timing for timing in timings if timing.at]
    if not timed:
        return _watch(clauses, acts, None, turn) if clauses else None
    wordless = any(act.step.get("message") == "" for act in acts)
    if wordless and not any(c.event or c.source for c in clauses):
        return None
    timing = timed[0]
    if timed[1:] or not timing.only("at", "days", "repeats", "part", "length", "day", "until"):
        return None
    # Beside the clock, only what follows an "or" sets it off.
    others = [c for c in clauses if not (c.timing.at and not (c.event or c.source))]
    if others and others[0].happens and any(c.joint == "or" for c in clauses):
        others[0] = replace(others[0], joint="or")
    if timing.day or (timing.until and not timing.until.sure):
        return None
    lasts = any(c.joint in ("while", "when", "or") and not c.timing.at for c in clauses)
    said = any(c.timing.at and c.joint != "while" for c in clauses)
    repeats = timing.day is None and (timing.repeats or lasts or said)
    lasting = [
        replace(act, timing=Timing(length=act.timing.length)) if act.timing.at else act
        for act in acts
    ]
    untimed = [replace(c, timing=NO_TIMING) if c.timing.at else c for c in others]

    def go(clear: Timing, _: Turn) -> Result:
        return _watch(untimed, lasting, replace(clear, repeats=repeats), turn)

    return when_clear(replace(timing, repeats=True), turn, go)


def _watch(clauses: list[Clause], acts: list[Act], clock: Timing | None, turn: Turn) -> Result:
    """Find the devices of each clause, and then those of the actions."""
    acted = [
        device
        for act in acts
        for command in act.commands
        for target in command.targets
        if target.says_what or target.places
        for device in _meant(target, turn)
    ]
    rooms = {device.area for device in acted}
    area = (rooms.pop() if len(rooms) == 1 else None) or turn.area
    found: list[list[Test]] = []
    for index, clause in enumerate(clauses):
        event = clause.event
        if event and event.is_vague and not (event.question.reading or event.question.quantifier):
            later = index or event.happens or clock or clause.timing.length
            if not acted or (clause.joint == "if" and not later):
                return None  # "turn it off if it's on" is about now
            event = event.about(Target(ids=tuple(device.id for device in acted)))
        try:
            found.append(tests(event, turn, area) if event else [])
        except CannotError as reason:
            return Understood(say=f"{reason} I saved no rule.")
        except AmbiguousError as doubt:
            return _ask(doubt, clauses, index, lambda known: _watch(known, acts, clock, turn))
    return _act(clauses, found, acts, clock, turn)


def _meant(target: Target, turn: Turn) -> list[Device]:
    found = fitting(target, turn.names, lambda device: True)
    near = [device for device in found if device.area == turn.area]
    return found if target.says_where or target.has("every") else near or found


def _ask(
    doubt: AmbiguousError, clauses: list[Clause], index: int, go: Callable[[list[Clause]], Result]
) -> Result:
    if not (event := clauses[index].event) or len(event.question.targets) > 1:
        return None

    def finish(commands: Sequence[Command], _: Turn) -> Result:
        chosen = replace(clauses[index], event=event.about(*commands[0].targets))
        return go([*clauses[:index], chosen, *clauses[index + 1 :]])

    asked = (Command(Change(), event.question.targets),)
    choices = tuple(device.id for device in doubt.devices)
    pending = Pending(asked, 0, choices, doubt.options, finish)
    return Understood(say=str(doubt), topic=Topic(pending=pending))


def _act(
    clauses: list[Clause],
    found: list[list[Test]],
    acts: list[Act],
    clock: Timing | None,
    turn: Turn,
) -> Result:
    wide = [widened(clause, each, turn) for clause, each in zip(clauses, found, strict=True)]
    # The opposite of "any window opens" is no trigger, so a rule with an "otherwise" names its own.
    otherwise = any(act.step == ELSE for act in acts)
    if (rule := causes_of(clauses, found if otherwise else wide, acts, clock)) is None:
        return None
    first = clauses[0] if clauses and not clock else None
    if first and (first.joint == "while" or (not first.happens and any(a.keeps for a in acts))):
        if "property" not in rule["when"] or any(act.timing.length for act in acts):
            return None
        rule["put_back"] = True
    # "It" is the device that is watched, and "the light" is in the room that is.
    watched = [[turn.names.devices[test["device"]] for test in each] for each in found]
    able = (each for each in watched if any(d.can_set(p) for d in each for p in d.properties))
    if it := next(able, watched[0] if watched else []):
        turn = replace(turn, topic=Topic(tuple(device.id for device in it)))
    if first and (devices := watched[0]):
        asked = clauses[0].event.question if clauses[0].event else None
        sensed = asked and (asked.reading or asked.targets[0].places)
        rooms = {device.area for device in devices}
        area = (rooms.pop() if sensed and len(rooms) == 1 else None) or turn.area
        targets = [t for act in acts for c in act.commands for t in c.targets if not t.places]
        there = all(
            any(device.area == area for device in fitting(target, turn.names, lambda _: True))
            and not target.has("here")
            for target in targets
        )
        turn = replace(turn, area=area if there else turn.area)

    def save(steps: list[list[Step]], turn: Turn) -> Result:
        flat = [_finished(step, _in_words(clauses), rule) for step in flattened(acts, steps)]
        if any("for_seconds" in step and not step.keys() & {"set", "adjust"} for step in flat):
            return None
        whole = rule | {"then": then} if (then := nested(flat)) else _both_ways(rule, flat)
        if not whole:
            return None
        plan = replace(call("rule_save", whole, "rule"), say=_unchecked(acts))
        if first and then and _may_mean_now(first, found[0], turn):
            return confirm("Shall I do that every time it happens from now on?", plan)
        return plan

    by_hand = any("press" in test for first in found[:1] for test in first)
    return settle(acts, turn, save, by_hand=by_hand)


def _unchecked(acts: list[Act]) -> str:
    """A note on a reminder whose "if" has stayed in its text."""
    for said in (written(act.step["message"]) for act in acts if act.once):
        for start in EN.starts("if", said.words)[:1]:
            if not EN.holds(said.words[:start], "wondering"):
                return f"I cannot check “{said[start:].text}”, so I will remind you either way."
    return ""


def _both_ways(rule: dict[str, Any], steps: list[Step]) -> dict[str, Any] | None:
    """An "otherwise" with no "if" of its own is for when the trigger ends."""
    when = rule["when"]
    if "or_when" in rule or "not" in (back := opposite(when)) or ELSE not in steps:
        return None
    then = nested([{"if": [when]}, *steps])
    return rule | {"or_when": [back], "then": then} if then else None


def _in_words(clauses: list[Clause]) -> str:
    """What has happened, for a message with no words of its own."""
    tests = (c.source.tests[0] if c.source else {} for c in clauses)
    told = [
        clause
        for clause, test in zip(clauses, tests, strict=True)
        if (clause.event or clause.source) and clause.joint != "unless"
        if test.keys().isdisjoint({"every_seconds", "at"})
    ] or clauses
    rest = (f"{'or' if clause.joint == 'or' else 'and'} {clause.text}" for clause in told[1:])
    return " ".join([clause.text for clause in told[:1]] + list(rest))


def _finished(step: Step, cause: str, rule: dict[str, Any]) -> Step:
    if step.get("prompt", "").lower().startswith("tell me "):
        return step | {"to": "me"}
    if step.get("message") != "":
        return step
    triggers = [rule["when"], *rule.get("or_when", ())]
    devices = {trigger.get("device") for trigger in triggers}
    text = f"You asked to be told when {cause}." if "to" not in step else sentence(cause)
    if rule["when"].get("any_device") or (len(devices) > 1 and None not in devices):
        measured = all(trigger.keys() & {"above", "below"} for trigger in triggers)
        text += " It is {device}, at {value}." if measured else " It is {device}."
    return step | {"message": text}


def _may_mean_now(clause: Clause, found: list[Test], turn: Turn) -> bool:
    """As in "if the TV is on, dim the lamp", which may be about this moment."""
    if clause.joint != "if" or not clause.event or clause.event.happens or clause.timing.given:
        return False
    return any(turn.names.devices[str(t["device"])].can_set(str(t["property"])) for t in found)

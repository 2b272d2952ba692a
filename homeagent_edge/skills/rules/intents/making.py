"""Rules from a sentence: "when" clauses, conditions and actions, in either order."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from homeagent_edge.language.devices.events import event_ends
from homeagent_edge.language.devices.follow_ups import is_vague
from homeagent_edge.language.devices.targets import Target
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Act, may_ask_now, without_lead
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration
from homeagent_edge.language.times.timing import timing_end
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.sdk import ToolCall

from .any_device import watched_by
from .clauses import Clause, has_verb_at, parse_clauses, trigger_first
from .drafting import draft
from .endings import endings, take_limit
from .flow import parse_flow, with_own_condition, with_waits
from .grammar import EN
from .remotes import as_one
from .unmarked import take_unmarked

_MAX_TRIES = 8
_MAX_RULES = 8
_MOTION_LIGHT = "when there is motion until 2 minutes after the last motion"
_STARTS = ("when", "once", "if")
_FOR_WHICH = (
    "I changed nothing, as I cannot tell if that condition is for all of it. Put the condition"
    " first, or say one thing at a time."
)


def rule_make(slots: Slots, turn: Turn) -> Result:
    said = without_lead(slots["text"])
    if EN.first("lesson", said) or _is_put_off(said):
        return None
    if (reworded := with_own_condition(said, turn)) is said:
        return _read(said, turn)
    plan = _read(reworded, turn)
    return plan or (Understood(say=_FOR_WHICH) if _saved(_read(said, turn)) else None)


def _is_put_off(said: Said) -> bool:
    """As is "off in ten minutes if it is open", which looks once, when the time is up."""
    markers = EN.starts("when", said.words)
    if len(markers) != 1 or not EN.find("if", said.words, markers[0]):
        return False
    words = said.words[: markers[0]]
    return any(word == "in" and parse_duration(words, at + 1) for at, word in enumerate(words))


def _read(said: Said, turn: Turn) -> Result:
    if said.words[:2] == ("should", "the"):
        said = written("if") + said[1:]
    elif cause := EN.first("opening", said):
        said = written("when") + cause["what"] + written("opens,") + cause["order"]
    elif light := EN.first("motion_light", said):
        what = light.get("what") or written("the lights in") + light["room"]
        said = written("turn on") + what + written(_MOTION_LIGHT)
    for meant, start, end in list(EN.search("shorthand", said.words))[:1]:
        said = said[:start] + written(meant) + said[end:]
    for rest, ending in islice(endings(said, turn), _MAX_TRIES):
        rule = _saved(plan := _read_one(rest, turn))
        if rule and ending.fits(rule, turn):
            after = {"put_back_after_seconds": ending.seconds} if ending.seconds else {}
            rule = {key: value for key, value in rule.items() if key != "once"}
            return _saving(plan, rule | {"put_back": True} | after)
    seconds, said = take_limit(said)
    said = _with_wait(said)
    plan = _read_several(said, turn)
    if not plan or _may_be_one(said, plan):
        plan = _read_one(said, turn) or plan
    if not seconds:
        return plan
    if not (rule := _saved(plan)):
        return None
    then = [*rule["then"], {"wait_seconds": seconds}]
    return _saving(plan, rule | {"then": then, "skip_while_waiting": True})


def _may_be_one(said: Said, several: Understood) -> bool:
    """In "when it opens, A, and if Ada is home, B", her coming home sets nothing off."""
    (first, _, _), *later = EN.search("when", said.words)
    watched = {call.arguments["when"].get("device") for call in several.calls}
    holds = not EN.holds(said.words[later[0][1] :], "changing")
    return first != "if" and holds and len(watched) > 1 and all(one[0] == "if" for one in later)


def _saved(plan: Result) -> dict[str, Any] | None:
    calls = plan.calls if isinstance(plan, Understood) else ()
    return calls[0].arguments if len(calls) == 1 else None


def _saving(plan: Result, *rules: dict[str, Any]) -> Understood | None:
    calls = [ToolCall("rule_save", rule) for rule in rules]
    return replace(plan, calls=calls) if isinstance(plan, Understood) else None


def _with_wait(said: Said) -> Said:
    """Reword "5 minutes after it closes" as "after 5 minutes when it closes"."""
    for start in range(len(said) if "after" in said.words else 0):
        length = parse_duration(said.words, start)
        if length and said.words[length[1] : length[1] + 1] == ("after",):
            wait, rest = said[start : length[1]], said[length[1] + 1 :]
            if timing_end(said.words, start) == start:
                return said[:start] + written("after") + wait + written("when") + rest
    for start in EN.starts("afterwards", said.words):
        return said[:start] + written("when") + said[start + 1 :]
    return said


def _read_several(said: Said, turn: Turn) -> Understood | None:
    """As in "on when the office drops below 17, and off when it passes 21"."""
    first, rules = None, list[dict[str, Any]]()
    while said.words and len(rules) < _MAX_RULES:
        markers = [start for kind, start, _ in EN.search("when", said.words) if kind in _STARTS]
        joints = EN.starts("joint", said.words) if len(markers) > 1 else ()
        cuts = [start for start in joints if markers[0] < start < markers[1]][-2:]
        for cut in (*cuts, *[len(said)] * bool(rules)):
            part = said[:cut].trimmed(EN["joint"])
            plan = _read_next(part, rules[-1], turn) if rules else _read_one(part, turn)
            if rule := _saved(plan):
                first, said = first or plan, said[cut:].after(EN["joint"])
                rules.append(rule)
                break
        else:
            return None
    if said.words or not rules:
        return None
    return _saving(first, *([remote] if (remote := as_one(rules)) else rules))


def _read_next(said: Said, earlier: dict[str, Any], turn: Turn) -> Result:
    """It may leave out the devices that the rule before it has named."""
    when = earlier["when"]
    acted = tuple(step["device"] for step in earlier["then"] if "device" in step)
    turn = replace(turn, topic=Topic(acted))
    index = next((stop for _, _, stop in EN.search("when", said.words)), 0)
    watched = {d.name for one in (when, *earlier.get("or_when", ())) for d in watched_by(one, turn)}
    name = watched.pop() if len(watched) == 1 else ""  # of several, "it" is no one
    if name and said.words[index : index + 1] == ("it",):
        measure = "" if "equals" in when else when.get("property", "").replace("_", " ")
        said = said[:index] + written(f"{name} {measure}") + said[index + 1 :]
    elif "press" in when and not {*written(name).words} <= {*said.words}:
        for end in range(min(index + 6, len(said)), index + 1, -1):
            it = said.words[end - 1] == "it"
            named = said[: end - it] + written(f"{'' if it else 'on'} the {name},") + said[end:]
            if _saved(plan := _read_one(named, turn, paired=True)):
                return plan
    return _read_one(said, turn, paired=True)


def _read_one(said: Said, turn: Turn, *, paired: bool = False) -> Result:
    unmarked, said = take_unmarked(said, turn)
    for causes, actions in islice(_halves(said, turn, bool(unmarked)), _MAX_TRIES):
        flows = EN.holds(actions.words, "flow")
        acts = None if flows else parse_flow(actions, turn)
        clauses = (parse_clauses(causes, turn) if causes.words else []) if acts or flows else None
        if clauses is None:
            continue
        if flows:
            watched = next((c.event.question.targets for c in clauses if c.event), ())
            acts = parse_flow(actions, turn, watched)
        if (acts := acts and with_waits(acts)) and not may_ask_now(acts, turn):
            acts = [_about(act, turn.topic) for act in acts] if paired else acts
            return draft(trigger_first(_joined(unmarked, clauses)), acts, turn)
    return None


def _joined(unmarked: list[Clause], clauses: list[Clause]) -> list[Clause]:
    triggers = [clause for clause in unmarked if clause.happens]
    if triggers and triggers[0].joint == "or" and clauses and clauses[0].joint == "when":
        triggers, clauses = [clauses[0], *triggers], clauses[1:]
    return [*triggers, *clauses, *(clause for clause in unmarked if not clause.happens)]


def _about(act: Act, topic: Topic) -> Act:
    targets = (Target(ids=topic.devices),)
    commands = (replace(c, targets=targets) if is_vague(c) else c for c in act.commands)
    return replace(act, commands=tuple(commands))


def _halves(said: Said, turn: Turn, triggered: bool) -> Iterator[tuple[Said, Said]]:
    """Ways to cut it into causes and actions. `triggered` is whether it needs no more causes."""
    words, timed = said.words, timing_end(said.words)
    markers = EN.starts("when", words)
    if EN.find("when_question", words):
        return
    branches = EN.holds(words[timed:], "branch")
    if (triggered or (timed and branches)) and (branches or not markers):
        yield written("while") + said[:timed] if timed else Said(), said[timed:].trimmed()
    if not markers:
        return
    if said[timed : markers[0]].trimmed().words == ("or",):
        yield from _halves(written("when") + said, turn, triggered)
    elif len(said[: markers[0]].trimmed(EN["only"])) > timed:
        for start in markers:
            yield said[start:], said[:start].trimmed(EN["only"])
        for start in EN.starts("else", words):
            rest = said[: markers[0]].trimmed(EN["only"]) + said[start:]
            yield said[markers[0] : start].trimmed(EN["joint"]), rest
    else:
        yield from _causes_first(said, markers[0], turn)


def _causes_first(said: Said, first: int, turn: Turn) -> Iterator[tuple[Said, Said]]:
    lead = said[:first].trimmed(EN["only"])
    for start in EN.starts("if", said.words) if EN.holds(said.words, "else") else ():
        if start > first:
            yield said[first:start].trimmed(EN["joint"]) + lead, said[start:]
    tried: set[int] = set()
    for start in _action_starts(said, first + 2, turn):
        if start in tried:
            continue
        tried.add(start)
        actions = said[start:].after(EN["then"])
        causes = said[first:start].trimmed(EN["then"]) + lead
        ways = [(causes, actions)]
        if later := next(EN.search("when", actions.words), None):
            kind, begin, end = later
            more = written("while") + actions[end:] if kind != "unless" else actions[begin:]
            ways.append((causes + more, actions[:begin].trimmed(EN["only"])))
            if kind in ("if", "unless") and _follows_message(ways[1][1], more, turn):
                ways.reverse()
        yield from ways


def _follows_message(before: Said, condition: Said, turn: Turn) -> bool:
    """In "say hello if Ada is home", the last words are a condition and not more of the text."""
    if not EN.holds(before.words, "speaking") or EN.holds(before.words, "wondering"):
        return False
    if {*'"“'} & {*before.text, *condition.text} or EN.holds(before.words, "flow"):
        return False
    clauses = parse_clauses(condition, turn) or ()
    return bool(clauses) and not any(c.event and c.event.is_vague for c in clauses)


def _action_starts(said: Said, earliest: int, turn: Turn) -> Iterator[int]:
    """The likeliest first, and one at a time, as the first is mostly right."""
    words = said.words
    indexes = range(earliest, len(words))
    yield from (index for index in indexes if words[index - 1] in (",", "then", ";", ":"))
    yield from (index for index in indexes if words[index] == "wait")
    yield from (at for at in indexes if timing_end(words, at) == at and has_verb_at(said, at, turn))
    # With neither a comma nor a verb: "when the door opens hall light on".
    yield from event_ends(words)

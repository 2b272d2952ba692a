"""Readers for "no, the hall one" and "no, 60%", said after a command or within one."""

from msgspec.structs import replace

from homeagent_edge.sdk import ToolCall

from ..phrases import Phrase, Phrases, at, strip_courtesy
from ..turn import Result, Turn, Understood
from .changes import Change
from .clauses import Command, parse_clause
from .commands import is_asking, is_order, plan_undo, read_commands
from .follow_ups import is_vague, repeated
from .planning import plan_commands
from .sentence import Sentence, parse_commands

_LEADS = ("never_mind", "correcting")


def read_correction(turn: Turn) -> Result:
    if not turn.topic.moved or is_asking(turn.phrases):
        return None
    start = 0
    while at(turn.phrases, start).has(*_LEADS, "break", "filler"):
        start += 1
    lead, rest = turn.phrases[:start], [p for p in turn.phrases[start:] if not p.has("filler")]
    while rest and rest[-1].has("break"):
        del rest[-1]
    locks = turn.topic.change and turn.topic.change.locked  # undoing would unlock
    if not rest and not locks and any(phrase.has("mistaken") for phrase in lead):
        return plan_undo()
    instead = bool(rest) and rest[-1].has("instead")
    rest = _without_old(rest[:-1] if instead else rest, turn)
    if not rest or not (instead or any(p.has(*_LEADS) for p in lead)):
        return None
    # "No lights" and "no brighter" correct nothing.
    if lead and lead[-1].text == "no" and not rest[0].has("article", "number", "verb"):
        return None
    command = parse_clause(rest)
    if command is None or is_order(command):
        return read_commands(replace(turn, phrases=Sentence(rest)))
    named = all(target.says_what or target.places for target in command.targets)
    if command.change != Change() or not (command.targets and named) or command.verb:
        return None
    if not (meant := repeated(command, turn, joined=True)):
        return None
    plan = plan_commands([meant], turn.names, turn.area, needs_context=True)
    if not plan.calls or command.also or set(plan.topic.devices) >= set(turn.topic.devices):
        return plan
    if meant.change.locked or (meant.change.step and {*plan.topic.devices} & {*turn.topic.devices}):
        return None  # undoing would unlock, or the step would be taken from the wrong level
    return Understood([ToolCall("device_undo", {}), *plan.calls], plan.say, True, plan.topic)


def _without_old(phrases: Phrases, turn: Turn) -> list[Phrase]:
    """In "the hall, not the kitchen", the end only names what has just been changed."""
    cut = next((index for index, phrase in enumerate(phrases) if phrase.text == "not"), 0)
    old = parse_clause(phrases[cut + 1 :]) if cut else None
    if old and old.targets and (again := repeated(old, turn, joined=True)):
        ids = plan_commands([again], turn.names, turn.area).topic.devices
        if set(ids) >= set(turn.topic.devices):
            return [phrase for phrase in phrases[:cut] if not phrase.has("break")]
    return list(phrases)


def read_second_thought(turn: Turn) -> Result:
    """As in "turn on the hall light, no wait, the kitchen", for a device or a colour."""
    phrases = turn.phrases
    cut = end = next((i for i, p in enumerate(phrases) if i > 1 and p.has("rather")), 0)
    while at(phrases, end).has("rather", "break", "hesitation"):
        end += 1
    first, rest = phrases[:cut], strip_courtesy(phrases[end:])
    if not (cut and rest) or is_asking(phrases) or any(p.has("barrier") for p in (*first, *rest)):
        return None
    if phrases[end - 1].text == "no" and not rest[0].has("article"):
        return None  # "everything on, no TV"
    commands = parse_commands(first, remarks=False) or ()
    if len(commands) != 1 or not is_order(old := commands[0]) or is_vague(old):
        return None
    new = parse_clause(rest)
    meant = _amended(old, new) if new and not (new.verb or new.also) else None
    return plan_commands([meant], turn.names, turn.area) if meant else None


def _amended(old: Command, new: Command) -> Command | None:
    was, now = old.change, new.change
    if not new.targets:
        recoloured = was.look and now.look and now == Change(look=now.look)
        return replace(old, change=replace(was, look=now.look)) if recoloured else None
    # Of several devices, it is in doubt which was the slip.
    if now != Change() or len(old.targets) > 1 or len(new.targets) > 1 or old.targets[0].excepted:
        return None
    (before,), (after,) = old.targets, new.targets
    if after.places and not after.says_what and before.thing:
        after = after.of(before.thing, plural=before.has("plural"))
    sure = after.name or (after.things and after.places)
    return replace(old, targets=(after,)) if sure else None

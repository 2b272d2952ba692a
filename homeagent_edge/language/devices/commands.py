"""Readers for commands, for "undo" and for "don't"."""

from collections.abc import Sequence

from msgspec.structs import replace

from homeagent_edge.contracts.language import Plan, Unplaced
from homeagent_edge.sdk import ToolCall

from ..phrases import Phrases, strip_courtesy
from ..turn import Turn, Understood
from ..unplaced import UNCHANGED
from .changes import Change
from .clauses import Command
from .follow_ups import after, is_vague, leans_on_topic, repeated, with_topic
from .planning import plan_commands
from .sentence import parse_commands
from .targets import Target

_PLEASE = ("please", "pls", "plz")
_NOW_OR_THEN = (
    "I can't tell whether that is for now or for later too, so I changed nothing."
    " Say it by itself, with its own time if it has one."
)
_WHAT = Unplaced("I don't know which device you mean. Say its name.", command=True)


def read_undo(turn: Turn) -> Plan | None:
    if "undo" not in turn.phrases.roles:
        return None
    phrases = [p for p in strip_courtesy(turn.phrases) if not p.has("ask", "break")]
    while len(phrases) > 1 and phrases[0].has("never_mind", "undo"):
        del phrases[0]
    if len(phrases) == 1 and phrases[0].has("undo") and not is_asking(turn.phrases):
        return plan_undo()
    return None


def plan_undo() -> Understood:
    return Understood([ToolCall("device_undo", {})], needs_context=True)


def read_refusal(turn: Turn) -> Plan | None:
    """As in "don't" and one whole command. No model gets the chance to miss the "don't"."""
    phrases = strip_courtesy(turn.phrases) if "dont" in turn.phrases.roles else []
    if phrases and phrases[0].has("dont") and not any(p.has("break", "and") for p in phrases):
        commands = parse_commands(phrases[1:])
        if commands and commands[0].verb and commands[0].change.is_complete:
            return Understood(say=UNCHANGED)
    return None


def is_asking(phrases: Phrases) -> bool:
    """A question mark makes a question of anything but a polite request."""
    marked = ("?",) in [phrase.words for phrase in phrases]
    return marked and not any(p.has("ask", "want") or p.text in _PLEASE for p in phrases)


def read_commands(turn: Turn) -> Plan | Unplaced | None:
    if not (commands := turn.phrases.commands) or is_asking(turn.phrases):
        return None
    if not commands[0].change.is_complete and _wants_to_know(turn.phrases):
        return None
    if _asks_what_it_can_do(commands[0], turn.phrases):
        return None
    return plan_order(_light_please(commands, turn), turn)


def plan_order(commands: Sequence[Command], turn: Turn) -> Plan | Unplaced | None:
    """With whatever the conversation adds to them."""
    said = (p for p in turn.phrases if p.text == "now" or not p.has("break", "wake", "filler"))
    lead = next(said, turn.phrases[0])
    joined = lead.text == "now" or (lead.has("and") and lead.text not in ("so", "but", "because"))
    whole = complete(commands, turn, joined=joined)
    if not isinstance(whole, tuple):
        return whole
    if turn.topic.postponed and (joined or commands[0].also) and lead.text != "now":
        return Understood(say=_NOW_OR_THEN, needs_context=True)
    plan = plan_commands(whole[0], turn.names, turn.area, needs_context=whole[1])
    if not plan.comes_to_something and any(map(_is_part_of_a_name, commands[0].targets)):
        return Unplaced(plan.say, command=True)  # "the alarm" need not be the Alarm Panel
    if is_order(commands[0]) or is_vague(commands[0]):
        return plan
    earlier = tuple(dict.fromkeys(turn.topic.earlier + turn.topic.devices))
    return replace(plan, topic=replace(plan.topic, earlier=earlier)) if plan.calls else plan


def _is_part_of_a_name(target: Target) -> bool:
    return bool(target.words) and not (target.name or target.things)


def _asks_what_it_can_do(command: Command, phrases: Phrases) -> bool:
    """As in "are you able to unlock doors" and "can you dim lights?", of no door or light."""
    lead = phrases[0]
    if not lead.has("ability") or any(p.has("article", "every", "filler") for p in phrases):
        return False
    general = all(t.has("plural") and t.things and not t.says_where for t in command.targets)
    in_doubt = lead.text != "can you" or phrases[-1].text == "?" or command.change.locked is False
    return bool(command.targets) and general and in_doubt


def _light_please(commands: Sequence[Command], turn: Turn) -> Sequence[Command]:
    """ "Hall light please" means on, unless the talk was of something else."""
    first = commands[0]
    if len(commands) > 1 or first.change.is_complete or first != Command(Change(), first.targets):
        return commands
    lights = first.targets and all(t.thing in ("light", "lamp") for t in first.targets)
    fresh = not (turn.topic.question or turn.topic.change not in (None, Change(on=True)))
    asked = any(phrase.text in _PLEASE for phrase in turn.phrases)
    return [replace(first, change=Change(on=True))] if lights and fresh and asked else commands


def _wants_to_know(phrases: Phrases) -> bool:
    """ "Give me the temperature" is a question."""
    return any(p.has("want") for p in phrases) and any(p.has("reading") for p in phrases)


def complete(
    commands: Sequence[Command], turn: Turn, *, joined: bool = False
) -> tuple[list[Command], bool] | Unplaced | None:
    """The commands with "it" and "too" filled in, and whether that took earlier turns."""
    filled: list[Command] = []
    leans = False
    for command in commands:
        if not is_order(command):
            if len(commands) > 1 or not (repeat := repeated(command, turn, joined=joined)):
                return None
            command, leans = repeat, True
        if filled and is_vague(command):
            command = after(filled[-1], command)
        elif leans_on_topic(command):
            if turn.topic.about == "timer" and command.change.amount and not command.change.unit:
                return None  # "make it 10" is of the time
            if not (about := with_topic(command, turn)):
                switches = command.change.on is not None or command.change.locked is not None
                return _WHAT if command.verb and (switches or command.change.aspect) else None
            command, leans = about, True
        filled.append(command)
    return filled, leans


def is_order(command: Command) -> bool:
    change = command.change
    if change.further and change.open is None:
        return False
    return change.is_complete or bool(change.aspect and command.verb)

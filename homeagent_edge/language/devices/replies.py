"""The reader for answers to a question back."""

import msgspec
from msgspec.structs import replace

from homeagent_edge.contracts.language import Plan

from ..phrases import Phrase, Phrases, at, strip_courtesy
from ..turn import Pending, Result, Turn, Understood
from ..unplaced import UNCHANGED
from .changes import Change
from .clauses import Command, parse_clause
from .commands import is_asking
from .planning import plan_commands
from .resolve import fitting
from .targets import Target, parse_targets

_TO = Phrase(("to",), {"to": ""})


def read_reply(turn: Turn) -> Result:
    pending, awaits = turn.topic.pending, turn.topic.awaits
    if not (pending or awaits) or is_asking(turn.phrases):
        return None
    said = [p for p in turn.phrases if not p.has("break")]
    if any(p.has("never_mind") for p in said) and all(p.has("never_mind", "filler") for p in said):
        return Understood(say=UNCHANGED, needs_context=True)
    if pending is None:
        return _in_context(awaits(turn)) if awaits else None
    asked = pending.commands[pending.index]
    if not pending.choices:
        answer = _with_value(asked, strip_courtesy(turn.phrases))
    elif is_yes(said):
        single = len(pending.options) == len(pending.choices) == 1
        answer = _with_devices(asked, pending.choices) if single else None
    else:
        answer = _with_choice(asked, pending, turn)
    if answer is None:
        return None
    commands = list(pending.commands)
    commands[pending.index] = answer
    if pending.finish:
        return _in_context(pending.finish(commands, turn))
    return plan_commands(commands, turn.names, turn.area, needs_context=True)


def is_yes(phrases: Phrases) -> bool:
    return any(p.has("yes") for p in phrases) and all(
        p.has("yes", "filler", "break") for p in phrases
    )


def _in_context(result: Result) -> Result:
    return replace(result, needs_context=True) if isinstance(result, Plan) else result


def _with_value(asked: Command, phrases: Phrases) -> Command | None:
    answer = parse_clause(phrases if at(phrases, 0).has("to") else [_TO, *phrases])
    if not answer or not answer.change.adjusts or answer.change.further:
        return None
    if any(target.says_what or target.says_where for target in answer.targets):
        return None
    fields = msgspec.to_builtins(asked.change) | msgspec.to_builtins(answer.change)
    return replace(asked, change=msgspec.convert(fields, Change))


def _with_devices(asked: Command, ids: tuple[str, ...]) -> Command:
    return replace(asked, targets=(replace(asked.targets[0], ids=ids),))


def _with_choice(asked: Command, pending: Pending, turn: Turn) -> Command | None:
    phrases = strip_courtesy(turn.phrases)
    if at(phrases, 0).text in ("i am in", "we are in"):
        del phrases[0]
    elif [p.text for p in phrases[:3]] in (["the", "one", "in"], ["the", "ones", "in"]):
        del phrases[:3]
    core = [p for p in phrases if not p.has("article", "one")]
    if len(core) == 1 and core[0].has("ordinal") and not core[0].has("word"):
        position = int(core[0].roles["ordinal"])
        named = pending.options and position <= len(pending.options)
        return _with_devices(asked, pending.options[position - 1]) if named else None
    targets = parse_targets(phrases)
    if not targets or any(target.excepted for target in targets):
        return None
    if len(targets) == 1 and not targets[0].says_what:
        return _with_scope(asked, pending, targets[0])
    offered = set(pending.choices)
    chosen: list[str] = []
    for target in targets:
        found = fitting(target, turn.names, lambda device: device.id in offered)
        if not found or not (target.says_what or target.places):
            return None
        if len(found) > 1 and target.says_what and not target.has("plural", "every", "both"):
            narrower = target if target.says_where else target.placed_like(asked.targets[0])
            return replace(asked, targets=(narrower,)) if len(targets) == 1 else None
        chosen += [device.id for device in found]
    return _with_devices(asked, tuple(chosen))


def _with_scope(asked: Command, pending: Pending, answer: Target) -> Command | None:
    """The answer is a room, "both" or "all of them"."""
    (target,) = asked.targets
    target = replace(target, flags=target.flags - {"here"})
    if answer.places or answer.has("here"):
        return replace(asked, targets=(target.placed_like(answer),))
    if answer.has("both"):
        return _with_devices(asked, pending.choices) if len(pending.options) == 2 else None
    if not answer.has("every", "everywhere"):
        return None
    if pending.options:
        return _with_devices(asked, pending.choices)
    return replace(asked, targets=(replace(target, flags=target.flags | {"every"}),))

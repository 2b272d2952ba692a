"""Requests of any sort with "and" or "then" between them: "kettle on and set a timer"."""

from itertools import islice

from msgspec.structs import replace

from ..devices.commands import is_asking
from ..request import request
from ..said import Said
from ..times.timing import has_timing, timing_end
from ..turn import Turn, Understood
from .grammar import EN

_MAX_CUTS = 3
_MAX_PARTS = 4


def read_parts(turn: Turn) -> Understood | None:
    said = request(turn)
    doubtful = any(p.roles.get("barrier") in ("negation", "condition") for p in turn.phrases)
    # A time that comes first may be for every part.
    if doubtful or not turn.joins or timing_end(said.words):
        return None
    plans = _split(said, turn, _MAX_PARTS)
    if len(plans) < 2 or (is_asking(turn.phrases) and any(p.stakes != "answers" for p in plans)):
        return None
    calls = [call for plan in plans for call in plan.calls]
    # Device commands that could not be read as one sentence stay unread.
    if all(plan.topic.change and not plan.topic.change.play for plan in plans):
        return None
    say = " ".join(filter(None, (plan.say for plan in plans)))
    return Understood(calls, say, plans[0].needs_context, plans[-1].topic)


def _split(said: Said, turn: Turn, most: int) -> list[Understood]:
    for _, start, end in islice(EN.search("joint", said.words), _MAX_CUTS if most > 1 else 0):
        if not (first := _part(said[:start].trimmed(EN["joint"]), turn)):
            continue
        rest, later = said[end:].after(EN["joint"]), replace(turn, topic=first.topic)
        others = _split(rest, later, most - 1) or list(filter(None, [_part(rest, later)]))
        if others and others[0].stakes == "answers" != first.stakes and not _asks(rest):
            # "Cancel my alarms and reminders" asks nothing, and a day may be meant for both.
            if has_timing(said.words) or not (
                EN.find("the", rest.words) or _is_whole(said[:start])
            ):
                continue
            others = []
        waits = "then" in said.words[start : end + 1] and has_timing(said.words[:start])
        if waits and others and others[0].stakes == "moves":
            continue  # "a timer for ten minutes, then the TV off" may mean when it is up
        # In "add milk to this list and tax to that one", the verb is said once.
        if not others and first.topic.about and (again := _part(said[:1] + rest, later)):
            others = [again] * (again.topic.about == first.topic.about)
        if not others or (others[0].topic.question and others[0].needs_context):
            continue
        # What follows a question may hang on its answer.
        if first.stakes != "answers" or all(plan.stakes == "answers" for plan in others):
            return [first, *others]
    return []


def _asks(said: Said) -> bool:
    return any(EN.find(kind, said.words) for kind in ("question", "show", "request", "informing"))


def _is_whole(said: Said) -> bool:
    """It has a verb and a noun, and nothing that narrows the noun."""
    return len(said[1:].after(EN["all"], EN["the"])) == 1


def _part(said: Said, turn: Turn) -> Understood | None:
    plan = turn.read(said.text)
    if not plan or plan.topic.postponed or plan.topic.pending:
        return None
    answers = plan.stakes == "answers" and not plan.topic.awaits
    return plan if plan.calls or answers else None

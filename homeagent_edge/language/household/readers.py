"""The readers of this package, in the order in which they are tried."""

import inspect
from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from homeagent_edge.sdk import ToolCall

from ..commands import is_asking, read_commands, read_undo
from ..corrections import read_correction
from ..english import saying
from ..questions import read_question
from ..resolve import CannotError
from ..turn import Reader, Result, Topic, Turn, Understood
from .amendments import amended, is_verbatim
from .energy import read_energy
from .grammar import grammar
from .idioms import rewordings
from .learning import read_learned, read_lesson
from .lists import read_list_change, read_list_question, read_need
from .memory import read_memory_change, read_memory_question
from .overview import read_overview
from .past import read_past, read_why
from .reasons import read_with_reason
from .rule_changes import read_rule_change, read_rule_question
from .rules import read_rule
from .said import Said, request, written
from .scenes import read_scene_change, read_scene_question
from .scheduling import read_for_a_while, read_scheduled
from .small_talk import read_clock, read_left_alone, read_small_talk, read_stray_answer
from .timer_changes import read_timer_change, read_timer_question
from .timers import read_new_timer, read_reminder

_MAX_CUTS = 3
_MAX_REWORDINGS = 12
_REQUESTS = (
    read_lesson,
    read_reminder,
    read_rule_change,
    read_scene_change,
    read_memory_change,
    read_list_change,
    read_timer_change,
    read_new_timer,
    read_rule,
    read_scheduled,
    read_for_a_while,
)
_SIMPLE = (
    read_learned,
    read_commands,
    read_question,
    read_new_timer,
    read_timer_change,
    read_list_change,
    read_reminder,
)


def _read_request(turn: Turn) -> Result:
    """None of these is read from a question, or from words that were taken back."""
    if is_asking(turn.phrases) or grammar().first("taken_back", request(turn)) is not None:
        return None
    try:
        result = next(filter(None, (reader(turn) for reader in _REQUESTS)), None)
    except CannotError as reason:  # a unit that does not fit its reading
        return Understood(say=f"{reason} I changed nothing.")
    if not isinstance(result, Understood):
        return result
    topic = replace(result.topic, postponed=any(map(_is_for_later, result.calls)))
    # After a rule, "it" is the rule.
    return replace(result, topic=replace(topic, devices=()) if topic.about == "rule" else topic)


def _is_for_later(call: ToolCall) -> bool:
    waits = "actions" in call.arguments and not call.arguments.keys().isdisjoint({"seconds", "at"})
    return waits or call.name == "rule_save"


def _simple(said: Said, turn: Turn) -> Understood | None:
    part = saying(said.text, turn)
    plan = next(filter(None, (reader(part) for reader in _SIMPLE)), None)
    if not isinstance(plan, Understood) or not (plan.calls or plan.topic.question):
        return None
    later = any(call.name == "rule_save" or "actions" in call.arguments for call in plan.calls)
    return None if later else plan


def _read_two(turn: Turn) -> Result:
    """Two questions, or two sorts of request: "kettle on and set a timer for three minutes"."""
    known, said = grammar(), request(turn)
    doubtful = any(p.roles.get("barrier") in ("negation", "condition") for p in turn.phrases)
    if doubtful:
        return None
    for _, start, end in [*known.search("joint", said.words)][:_MAX_CUTS]:
        first = _simple(said[:start].trimmed("joint"), turn)
        if not first or (first.calls and is_asking(turn.phrases)):
            continue
        second = _simple(said[end:].after("joint"), replace(turn, topic=first.topic))
        if second is None or (second.topic.question and second.needs_context):
            continue
        if second.calls and not first.calls:
            continue  # what follows a question may hang on its answer
        # Two device commands that could not be read as one sentence stay unread.
        calls = [*first.calls, *second.calls]
        if second.calls and all(call.name == "device_set" for call in calls):
            return None
        say = f"{first.say} {second.say}".strip()
        return Understood(calls, say, first.needs_context, second.topic)
    return None


async def _read_idiom(turn: Turn) -> Result:
    asking = is_asking(turn.phrases)
    if grammar().first("taken_back", request(turn)) is not None:
        return None
    texts = (
        text
        for said in dict.fromkeys((request(turn), written(turn.text).trimmed()))
        for text in rewordings(said, turn.names, asking=asking)
    )
    return await _read_as(islice(texts, _MAX_REWORDINGS), turn)


async def _read_amended(turn: Turn) -> Result:
    text = None if is_asking(turn.phrases) else amended(request(turn))
    plan = await _read_as([text], turn) if text else None
    return plan if plan and is_verbatim(plan, turn.text) else None


async def _read_as(texts: Iterable[str], turn: Turn) -> Understood | None:
    for text in texts:
        reworded = saying(text, turn)
        for reader in _PLAIN:
            outcome = reader(reworded)
            plan = await outcome if inspect.isawaitable(outcome) else outcome
            if not isinstance(plan, Understood):
                continue
            # A rewording is a guess at the meaning, so it must come to something.
            topic = plan.topic
            if plan.calls or topic.question or topic.devices or topic.awaits or topic.pending:
                return plan
            break
    return None


async def _read_request_or_idiom(turn: Turn) -> Result:
    """An idiom that comes to something goes before a reply that nothing can be done."""
    plan = _read_request(turn)
    if isinstance(plan, Understood) and (plan.calls or plan.topic != Topic()):
        return plan
    return await _read_idiom(turn) or plan


def _read_need(turn: Turn) -> Result:
    return None if is_asking(turn.phrases) else read_need(turn)


_QUESTIONS = (read_timer_question, read_list_question, read_rule_question, read_scene_question)
_PLAIN: tuple[Reader, ...] = (
    *(read_undo, read_commands, read_correction, read_question),
    *(*_QUESTIONS, _read_request, read_why, read_past, _read_two),
)
READERS: tuple[Reader, ...] = (
    *(read_energy, *_QUESTIONS, read_overview, _read_amended, _read_request_or_idiom, _read_need),
    *(read_clock, read_stray_answer, read_small_talk),
    *(read_why, read_past, _read_two, read_with_reason, read_left_alone, read_memory_question),
)

"""Sentences for the memory, which reads what they say for itself."""

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.contracts.memory import MEMORY

from ..turn import Result, Turn, Understood
from ..unplaced import describe_unplaced
from .asking import call, is_off
from .grammar import grammar
from .said import request

_CHINESE = {"memory_remember": "记住", "memory_forget": "忘记"}
_ASKING = ("?", "\uff1f", "哪", "什么")
_DISMISSALS = (("it", ","), ("that", ","))
_UNKNOWN = (
    "I don't know that. You can tell me with “remember ...”. For questions beyond your home, an"
    " owner can add a language model on the hub's page, under System."
)
_NOT_ALL = (
    "I forgot nothing: one sentence should not wipe it all. Say “forget” and what, or go through"
    " what I know on the hub's page, under Memory."
)


def read_memory_change(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    if known.first("memory_wipe", said) is not None:
        return Understood(say=_NOT_ALL)
    if erased := known.first("memory_erase", said):
        subject = erased["text"]
        if known.is_a(subject.words, "things"):
            return Understood(say=_NOT_ALL)
        if known.is_a(subject.words, "nothing_told"):
            return Understood(say="I forgot nothing. Say what I should forget, by name.")
        return _call("memory_forget", {"text": f"everything about {subject.text}"}, turn)
    for tool, lead in _CHINESE.items():
        if turn.text.removeprefix("请").startswith(lead):
            return _call(tool, {"text": turn.text}, turn)
        slots = known.first(tool, said)
        if slots is None or known.is_a(slots["text"].words, "nothing_told"):
            continue
        # "Remember when we ..." and "forget it, turn on the fan" tell nothing.
        kind = "not_forgotten" if tool == "memory_forget" else "not_told"
        if known.find(kind, slots["text"].words) or said.words[1:3] in _DISMISSALS:
            continue
        told = slots["text"] if said.words[-2:-1] == ("remember",) else said
        if told is said or not (known.find("question", told.words) or len(told) < 4):
            whole = tool == "memory_remember" and told is said and _is_private(turn)
            return _call(
                tool, {"text": turn.text if whole else told.verbatim.removesuffix(",")}, turn
            )
    if "remember" in said.words[1:] and _is_private(turn):  # "just between us, remember ..."
        return _call("memory_remember", {"text": turn.text}, turn)
    return None


async def read_memory_question(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    if known.first("memory_ask", said) is not None:
        return _call("memory_ask", {"question": said.text}, turn)
    asks = known.find("question", said.words) or any(mark in turn.text for mark in _ASKING)
    if not asks or (about := describe_unplaced(turn.phrases)).command:
        return None
    memory = turn.sdk.services.find(MEMORY)
    if memory and await memory.answer(said.text, turn.origin) is not None:
        return _call("memory_ask", {"question": said.text}, turn)
    if not known.find("fact_question", said.words):
        return None
    # With no strange word, a question about the home is one that the parser did not follow.
    strange = not all(phrase.roles for phrase in turn.phrases)
    switching = any(p.has("effect") or p.roles.get("barrier") == "past" for p in turn.phrases)
    if about.state_question and said.words[0] != "where" and (switching or not strange):
        return None
    return Unplaced(_UNKNOWN if memory else is_off("memory").say, about.state_question)


def _is_private(turn: Turn) -> bool:
    memory = turn.sdk.services.find(MEMORY)
    return bool(memory and memory.tells_privately(turn.text))


def _call(tool: str, arguments: dict[str, str], turn: Turn) -> Understood:
    return call(tool, arguments) if turn.sdk.services.find(MEMORY) else is_off("memory")

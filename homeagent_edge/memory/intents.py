"""Sentences for the memory, which reads what they say for itself."""

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.language.asking import call
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.request import request
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.language.unplaced import describe_unplaced

from .grammar import EN
from .statement_framing import CHINESE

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


def memory_wipe(_: Slots, turn: Turn) -> Result:
    return Understood(say=_NOT_ALL)


def memory_erase(slots: Slots, _: Turn) -> Result:
    subject = slots["text"]
    if EN.is_a(subject.words, "things"):
        return Understood(say=_NOT_ALL)
    if EN.is_a(subject.words, "nothing_told"):
        return Understood(say="I forgot nothing. Say what I should forget, by name.")
    return call("memory_forget", {"text": f"everything about {subject.text}"})


def memory_change(slots: Slots, turn: Turn) -> Result:
    said, tool = request(turn), slots.given["tool"]
    # "Remember when we ..." and "forget it, turn on the fan" tell nothing.
    text = slots["text"]
    if EN.is_a(text.words, "nothing_told") or EN.find(slots.given["not"], text.words):
        return None
    if said.words[1:3] in _DISMISSALS:
        return None
    told = text if said.words[-2:-1] == ("remember",) else said
    if told is not said and (EN.find("question", told.words) or len(told) < 4):
        return None
    whole = tool == "memory_remember" and told is said and _is_private(turn)
    asked = any(phrase.has("ask") for phrase in turn.phrases[:2])  # "could you ...?"
    kept = told.verbatim.removesuffix("?" if asked else ",")
    return call(tool, {"text": turn.text if whole else kept})


def memory_told(slots: Slots, turn: Turn) -> Result:
    """After "before I forget" there may as well be a request."""
    if _is_private(turn):
        return call("memory_remember", {"text": turn.text})
    fact = slots["fact"]
    plan = turn.read(fact.text, joins=True)
    if plan and plan.stakes != "answers":
        return plan
    if EN.is_a(fact.words, "nothing_told") or EN.find("not_told", fact.words):
        return None
    if fact.words[0] == "as":
        return None  # "save this as movie night"
    return call("memory_remember", {"text": f"remember that {fact.verbatim}"})


def memory_other_words(_: Slots, turn: Turn) -> Result:
    for verb, lead in CHINESE.items():
        if turn.text.removeprefix("请").startswith(lead):
            return call(f"memory_{verb}", {"text": turn.text})
    if "remember" in request(turn).words[1:] and _is_private(turn):  # "between us, remember ..."
        return call("memory_remember", {"text": turn.text})
    return None


def memory_ask(_: Slots, turn: Turn) -> Result:
    return call("memory_ask", {"question": request(turn).text})


async def memory_question(_: Slots, turn: Turn) -> Result:
    said = request(turn)
    asks = EN.find("question", said.words) or any(mark in turn.text for mark in _ASKING)
    if not asks or (about := describe_unplaced(turn.phrases)).command:
        return None
    if await turn.sdk.services.get(MEMORY).answer(said.text, turn.origin) is not None:
        return call("memory_ask", {"question": said.text})
    if not EN.find("fact_question", said.words):
        return None
    # With no strange word, a question about the home is one that the parser did not follow.
    strange = not all(phrase.roles for phrase in turn.phrases)
    switching = any(p.has("effect") or p.roles.get("barrier") == "past" for p in turn.phrases)
    if about.state_question and said.words[0] != "where" and (switching or not strange):
        return None
    return Unplaced(_UNKNOWN, about.state_question)


def _is_private(turn: Turn) -> bool:
    return turn.sdk.services.get(MEMORY).tells_privately(turn.text)


SKILL = Skill(
    EN,
    [
        *(memory_wipe, memory_erase, memory_change, memory_told, memory_other_words),
        *(memory_ask, memory_question),
    ],
)

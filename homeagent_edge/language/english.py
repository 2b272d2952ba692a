"""The entry point for English: words, phrases, and then each reader in turn."""

import inspect
from collections.abc import Iterator

from msgspec.structs import replace

from homeagent_edge.contracts.language import Plan, Unplaced
from homeagent_edge.contracts.rules import RULES
from homeagent_edge.contracts.scenes import SCENES

from .commands import read_commands, read_refusal, read_undo
from .corrections import read_correction, read_second_thought
from .questions import read_question
from .replies import read_reply
from .sentences import Sentence, phrases_in
from .spelling import correct
from .turn import Reader, Turn
from .unplaced import describe_unplaced
from .words import split

MAX_CHARS = 500
MAX_WORDS = 80


def saying(text: str, turn: Turn) -> Turn:
    """The turn, with this for its sentence."""
    text = " ".join(text.strip().replace("\n", " ; ").split())
    words = correct(split(text[:MAX_CHARS])[:MAX_WORDS], turn.names)
    return replace(turn, text=text, phrases=Sentence(phrases_in(words, turn.names)))


def _readers(turn: Turn) -> Iterator[Reader]:
    """The `household` package is loaded by the first sentence that may need it."""
    yield from (read_reply, read_undo)
    rules, scenes = turn.sdk.services.find(RULES), turn.sdk.services.find(SCENES)
    if (rules and rules.phrases()) or (scenes and scenes.all()):
        from .household.learning import read_learned

        yield read_learned
    yield from (read_refusal, read_commands, read_correction, read_question)
    yield read_second_thought
    from .household.readers import READERS

    yield from READERS


async def understand(turn: Turn) -> Plan | Unplaced:
    """The first plan that a reader gives, or else the first reason why there is none."""
    text = turn.text
    if len(text) > MAX_CHARS or (len(text) > MAX_WORDS and len(split(text)) > MAX_WORDS):
        start = describe_unplaced(turn.phrases)
        say = "That is too long for me to follow, so I changed nothing."
        return Unplaced(say, start.state_question, start.command)
    unplaced = None
    for reader in _readers(turn):
        if (outcome := reader(turn)) is None:
            continue
        result = await outcome if inspect.isawaitable(outcome) else outcome
        if isinstance(result, Plan):
            return result
        unplaced = unplaced or result
    from .household.grammar import grammar

    return unplaced or describe_unplaced(turn.phrases, grammar().words)

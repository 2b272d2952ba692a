"""Checks an intent that a plugin adds. It loads no vocabulary, so an idle hub stays small."""

import math
import re

from homeagent_edge.contracts.language import IntentDefinition
from homeagent_edge.sdk import InvalidError

from .templates import Choice, Sequence, Slot, leaves, parse

MAX_WORDINGS = 5000
MAX_TEXT_SLOTS = 2
SLOT = re.compile(r"(\{\w+\})")
SYNTAX = re.compile(r"[()\[\]|;<>{}]")
_TYPES = ("number", "duration", "time", "date", "device", "area", "text")
_WORD = re.compile(r"[^\W_]+")


def check_definition(name: str, definition: IntentDefinition) -> None:
    """Raises `InvalidError` for one that cannot work."""
    if not (definition.sentences or definition.examples):
        raise InvalidError(f"the intent {name} needs sentences or examples")
    for slot, kind in definition.slots.items():
        if not re.fullmatch(r"\w{1,40}", slot):
            raise InvalidError(f"{slot[:50]!r} is no slot name: use up to 40 letters, digits or _")
        if isinstance(kind, str) and kind not in _TYPES:
            known = f"a list of values, or one of {', '.join(_TYPES)}"
            raise InvalidError(f"the slot {slot} has the unknown type {kind[:50]}: use {known}")
        if not all(_WORD.search(str(value)) for value in kind):
            raise InvalidError(f"the slot {slot} lists a value with no words")
    examples = [
        " ".join(p if SLOT.fullmatch(p) else SYNTAX.sub(" ", p) for p in SLOT.split(example))
        for example in definition.examples
    ]
    for text in (*definition.sentences, *examples):
        if problem := _problem(text, definition):
            raise InvalidError(f"the sentence “{text[:100]}” {problem}")


def _problem(text: str, definition: IntentDefinition) -> str:
    if ";" in text:
        return "has a ;: write each order of the words as a sentence of its own"
    typed = {name for name, kind in definition.slots.items() if kind != "text"}
    parts = parse(text, {}, typed, _WORD.findall)
    slots = [part for part in leaves(parts) if isinstance(part, Slot)]
    for slot in slots:
        if slot.name not in definition.slots or slot.type not in ("", slot.name):
            return f"has the slot {slot.name}, which is not in slots"
    if sum(not slot.type for slot in slots) > MAX_TEXT_SLOTS:
        return f"has more than {MAX_TEXT_SLOTS} slots of text"
    if _wordings(parts) > MAX_WORDINGS:
        return f"can be said in more than {MAX_WORDINGS} ways: split it"
    return "" if is_anchored(parts) else "needs a word that must be said"


def _wordings(parts: Sequence) -> int:
    return math.prod(sum(map(_wordings, p.options)) for p in parts if isinstance(p, Choice))


def is_anchored(parts: Sequence) -> bool:
    """Free text alone would hear everything that the hub does not understand."""
    return any(
        all(map(is_anchored, part.options))
        if isinstance(part, Choice)
        else not isinstance(part, Slot) or part.type
        for part in parts
    )

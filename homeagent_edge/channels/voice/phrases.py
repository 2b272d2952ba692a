"""The phrases that control the voice itself, such as "stop"."""

import re
from collections.abc import Sequence
from pathlib import Path

from homeagent_edge.language.grammar import Grammar
from homeagent_edge.language.said import written
from homeagent_edge.sdk import Area

_EN = Grammar.of(Path(__file__).parent)


def says(pattern: str, text: str) -> bool:
    return _EN.first(pattern, written(text).trimmed()) is not None


def is_unfinished(text: str) -> bool:
    trails_off = text.endswith(("...", "\u2026"))
    return trails_off or (says("unfinished", text) and not says("asks", text))


def with_in_for_and(text: str, areas: Sequence[Area]) -> str:
    """See `and_for_in` among the sentences."""
    rooms = {written(name).words for area in areas for name in (area.name, *area.aliases)}
    for found in _EN.match("and_for_in", written(text).trimmed()):
        if found["room"].words in rooms:
            joint = rf",? and(?= (?:the |my )?{re.escape(found['room'].text)}\b)"
            return re.sub(joint, " in", text, count=1, flags=re.I)
    return text

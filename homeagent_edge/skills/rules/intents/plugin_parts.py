"""A trigger, condition or action of a plugin's, said as the plugin reads it back."""

import re
from typing import Any

from homeagent_edge.contracts.rules import RULES, Section
from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration
from homeagent_edge.language.turn import Turn

_LEAD = r"(?:(?:the|a|an|if|when) )*"


def plugin_part(section: Section, said: Said, turn: Turn) -> dict[str, Any] | None:
    for name, part in turn.sdk.services.get(RULES).plugin_parts(section).items():
        pieces = re.split(r"\{(\w+)\}", re.sub(f"^{_LEAD}", "", part.say, flags=re.IGNORECASE))
        pattern = _LEAD + "(.+?)".join(map(re.escape, pieces[::2]))
        if len(pieces) > 9 or not (match := re.fullmatch(pattern, said.text, re.IGNORECASE)):
            continue
        types = {field.key: field.type for field in part.fields}
        given = zip(pieces[1::2], match.groups(), strict=True)
        options = {key: _option(text, types.get(key, "")) for key, text in given}
        if None not in options.values():
            return {"plugin": name} | ({"options": options} if options else {})
    return None


def _option(text: str, type_: str) -> str | float | None:
    said = written(text)
    if type_ == "duration":
        length = parse_duration(said.words)
        return length[0] if length and length[1] == len(said) else None
    return number_in(said) if type_ == "number" else said.text


def number_in(said: Said) -> float | None:
    """None unless it says a number and no more."""
    number, end = parse_number(said.words) or (0, -1)
    return None if end < len(said) else number if number % 1 else int(number)

"""A number or a day that is put right within the sentence: "at 7pm, no, 8"."""

from homeagent_edge.contracts.language import Plan

from ..devices.commands import is_asking
from ..numbers import parse_number
from ..request import request
from ..said import Said
from ..times.timing import take_timing, timing_end, timing_ends, whole_timing
from ..turn import Turn, Understood
from ..vocabulary import Words
from .grammar import EN

_MAX_VALUE = 6


def read_amended(turn: Turn) -> Understood | None:
    text = _amended(request(turn)) if turn.joins and not is_asking(turn.phrases) else None
    plan = turn.read(text, joins=True) if text else None
    return plan if plan and plan.comes_to_something and _is_verbatim(plan, turn.text) else None


def _amended(said: Said) -> str | None:
    """The sentence with only the second number, which keeps the first's unit if it has none."""
    words = said.words
    for _, cut, resumes in EN.search("rather", words):
        before, after = said[:cut].trimmed(), said[resumes:].after(EN["rather"])
        if text := _other_day(before, after):
            return text
        lead = after.words[:1] if after.words[:1] in (("at",), ("in",), ("for",)) else ()
        after = after[len(lead) :]
        if words[cut : cut + 2] == ("no", "one") or not (new := _value(after.words, 0)):
            continue
        if words[cut] == "wait" and EN.holds(after.words[new[1] :], "joint"):
            continue  # "for a minute, wait 5 minutes and ..."
        for start in range(max(len(before) - _MAX_VALUE, 0), len(before)):
            if (old := _value(before.words, start)) and old[1] == len(before):
                if lead not in ((), before.words[start - 1 : start]):
                    break  # "in 5 minutes, no, at 6"
                unit = before.words[old[0] :] if new[0] == new[1] else ()
                parts = before[:start].verbatim, *after.words[: new[1]], *unit
                return " ".join([*parts, after[new[1] :].verbatim])
    return None


def _other_day(before: Said, after: Said) -> str | None:
    """As in "tomorrow at 5, sorry, Friday"."""
    if not (_day_end(after, 0) and (taken := take_timing(before))) or taken[0].repeats:
        return None
    for start in range(len(before)):
        if (end := _day_end(before, start)) and timing_end(before.words, end) == len(before):
            return " ".join(x.verbatim.strip(",") for x in (before[:start], before[end:], after))
    return None


def _day_end(said: Said, start: int) -> int:
    """Where the name of one day ends, or 0."""
    end = next(timing_ends(said.words, start), start)
    timing = whole_timing(said[start:end])
    return end if timing and timing.only("day", "days", "skip") else 0


def _is_verbatim(plan: Plan, text: str) -> bool:
    """Whether what is to be kept is as it was said: "block 4 no 12" may be an address."""
    kept = [call.arguments.get(name, "") for call in plan.calls for name in ("message", "text")]
    return all(part in text for part in kept)


def _value(words: Words, start: int) -> tuple[int, int] | None:
    """Where the number or time at `start` ends, and where its unit does."""
    number = parse_number(words, start)
    if not number and ":" not in "".join(words[start : start + 1]):
        return None
    end = number[1] if number else start + 1
    return end, max(EN.skip(unit, words, end) for unit in ("seconds", "half", "measure"))

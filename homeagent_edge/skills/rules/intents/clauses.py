"""The "when", "if" and "unless" clauses of a sentence."""

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.language.devices.events import Event, parse_event
from homeagent_edge.language.joins.actions import starts_action
from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.timing import (
    NO_TIMING,
    Timing,
    take_timing,
    timing_end,
    whole_timing,
)
from homeagent_edge.language.turn import Turn
from homeagent_edge.language.vocabulary import vocabulary

from .grammar import EN
from .sources import Source, parse_source

_LOW_SUN = 45
"""Minutes before sunset."""


class Clause(Struct, frozen=True):
    joint: str
    """`when`, `if`, `once`, `and`, `or`, `while` or `unless`."""
    timing: Timing
    event: Event | None
    text: str
    source: Source | None = None

    @property
    def happens(self) -> bool:
        """It tells of a moment, so it cannot be a condition."""
        if event := self.event:
            return event.happens and not event.question.compare
        return bool(self.source and self.source.happens)

    @property
    def is_of_all(self) -> bool:
        """Where it is about several devices, it must be so of each."""
        if not (event := self.event):
            return bool(self.source and self.source.every)
        asked = event.question
        plural = not asked.quantifier and asked.targets[0].has("plural")
        return asked.quantifier == "all" or event.negated or plural


def _cuts(words: tuple[str, ...]) -> list[tuple[str, int, int]]:
    """Each word that starts a clause, with its start and its end."""
    cuts, covered = [], 0
    for index in range(len(words)):
        if index < covered:
            continue
        # The "and" of "between 10 and 6" joins no clauses.
        if (end := timing_end(words, index)) > index and not EN.find("when", words, index):
            covered = end
        elif _ends_a_limit(words, index):
            continue
        elif found := EN.find("when", words, index) or EN.find("also_when", words, index):
            cuts.append((found[0], index, covered := found[1]))
        elif _is_in_mode(words, index):
            cuts.append(("while", index, index))
    return cuts


def _ends_a_limit(words: tuple[str, ...], index: int) -> bool:
    """As the "or" of "25 or more" does, and that of "above 25 or below 16" does not."""
    roles = vocabulary().phrases.get(words[index : index + 2], {})
    return "or_more" in roles and not parse_number(words, index + 2)


def parse_clauses(said: Said, turn: Turn) -> list[Clause] | None:
    words, cuts = said.words, _cuts(said.words)
    if not cuts or said[: cuts[0][1]].trimmed(EN["only"]).words:
        return None
    ends = [*(cut[1] for cut in cuts[1:]), len(words)]
    clauses: list[Clause] = []
    waiting, covered = "", 0
    for index, (joint, _, start) in enumerate(cuts):
        if start < covered:
            continue
        if not (body := said[start : ends[index]].trimmed(EN["only"])).words:
            if joint not in ("and", "or"):
                return None
            waiting = joint
            continue
        joint, waiting = joint if joint == "unless" else waiting or joint, ""
        clause = _sourced(joint, body, turn)
        # "Ada or Bo comes home" and "the mode is day or night" are one clause each.
        for end in ends[index + 1 : index + 4]:
            if longer := _sourced(joint, said[start:end].trimmed(), turn):
                clause, covered = longer, end
        # In "... and off when ...", the "off" is an action.
        if not (clause := clause or _clause(joint, body, turn)) or EN.is_a(body.words, "way"):
            return None
        if clauses and (window := _other_end(clauses[-1].timing, clause)):
            clauses[-1] = replace(clauses[-1], timing=window)
        else:
            clauses.append(clause)
    return None if waiting else _with_predicates(clauses)


def _other_end(timing: Timing, clause: Clause) -> Timing | None:
    """ "After 10pm and before 6am" is one window, as no moment of a day is both."""
    if clause.event or clause.source or clause.joint not in ("and", "or"):
        return None
    one, other = timing.given, clause.timing.given
    ends = {"after", "before"}
    fits = one.keys().isdisjoint(other) and all(ends & each.keys() for each in (one, other))
    return replace(timing, **other) if fits else None


def _is_in_mode(words: tuple[str, ...], index: int) -> bool:
    """As in "when the door opens in night mode", but not "when the house is in night mode"."""
    linked = words[index - 1] in ("is", "are", "am", "not")
    return words[index : index + 3 : 2] == ("in", "mode") and not linked


def _sourced(joint: str, said: Said, turn: Turn) -> Clause | None:
    """Words about when may be its own, as in "the mode is night" and "rain tomorrow"."""
    if source := parse_source(said, turn):
        return Clause(joint, NO_TIMING, None, said.text, source)
    for end in range(len(said) - 1, 1, -1):
        timing = whole_timing(said[end:]) if timing_end(said.words, end) == len(said) else None
        if timing and (source := parse_source(said[:end].trimmed(), turn)):
            return Clause(joint, timing, None, said.text, source)
    return None


def _clause(joint: str, said: Said, turn: Turn) -> Clause | None:
    whole = EN.is_a(said.words, "sky")
    if not (taken := (NO_TIMING, said) if whole else take_timing(said)):
        return None
    timing, rest = taken
    if sky := EN.meaning("sky", rest.words):
        holds = joint not in ("when", "once")
        if sky == "low" and holds:
            dusk = Source([{"dark": True, "margin_minutes": _LOW_SUN}], holds=True)
            return Clause(joint, timing, None, said.text, dusk)
        if sky in ("night", "daytime") and holds:
            return Clause(joint, replace(timing, part=sky), None, said.text)
        sun = "sunrise" if sky in ("sunrise", "daytime") else "sunset"
        at = Time(-_LOW_SUN * (sky == "low"), sun)
        return Clause(joint, replace(timing, at=at), None, said.text)
    if timing.given and (not rest.words or EN.is_a(rest.words, "it_is")):
        return Clause(joint, timing, None, said.text)
    if EN.holds(rest.words, "ended") or rest.words[-1:] == ("not",):
        return None
    if slots := EN.first("idle", rest):
        rest = slots["what"] + written("is not playing")
    event = parse_event(rest, turn)
    if not event or (not event.press and _has_order(rest, turn)):
        return None
    return Clause(joint, timing, event, said.text)


def _has_order(said: Said, turn: Turn) -> bool:
    """ "The door opens turn on the light" has run on into the actions."""
    words = said.words

    def is_complete(index: int) -> bool:
        """ "I leave" is a clause by itself, and the "I" of "I turn on the light" is not."""
        named = "the" in words[index + 1 : index + 3]
        before = words[:index]
        return EN.holds(before, "where") or (named and not EN.holds(before, "somebody"))

    return any(is_complete(at) and has_verb_at(said, at, turn) for at in range(2, len(words)))


def has_verb_at(said: Said, index: int, turn: Turn) -> bool:
    """Whether an action starts there. A word such as "on" may as well end a clause."""
    is_state = said.words[index] in ("on", "off", "up", "down")
    return not is_state and starts_action(said[index : index + 5], turn)


def _with_predicates(clauses: list[Clause]) -> list[Clause] | None:
    """As in "the front door or the back door opens", and "the door opens or closes"."""
    for index in reversed(range(len(clauses) - 1)):
        event, following = clauses[index].event, clauses[index + 1]
        if event and following.event:
            asked = event.question
            if not event.says_how:
                whole = following.event.about(*asked.targets)
                clauses[index] = replace(clauses[index], event=whole, timing=following.timing)
            elif following.event.is_vague and not following.event.question.reading:
                clauses[index + 1] = replace(following, event=following.event.about(*asked.targets))
    return clauses if all(c.event is None or c.event.says_how for c in clauses) else None


def _is_change(clause: Clause) -> bool:
    """Motion, or what could be a state but is said as a change, as in "it starts raining"."""
    event, words = clause.event, written(clause.text).words
    motion = event and not event.negated and EN.holds(words, "motion")
    return bool(motion or EN.holds(words, "changing"))


def trigger_first(clauses: list[Clause]) -> list[Clause]:
    """In "if nobody is home and the door opens", it is the door that sets the rule off."""
    able = [c for c in clauses if c.event or (c.source and not c.source.holds)]
    able = [c for c in able if c.joint != "unless"]
    marked = [c for c in able if c.joint in ("when", "once", "if")]
    moved = [c for c in able if marked and (c.joint == "and" or c is marked[0]) and _is_change(c)]
    first = next(iter([c for c in able if c.happens] or moved or marked or able), None)
    if first is None or first is clauses[0] or any(c.timing.at for c in clauses):
        return clauses
    start = clauses.index(first)
    if first.joint == "or" and clauses[0] in able and clauses[0].joint != "while":
        return clauses
    end = next(
        (i for i in range(start + 1, len(clauses)) if clauses[i].joint != "or"), len(clauses)
    )
    lead = replace(first, joint="when") if first.joint in ("and", "or") else first
    return [lead, *clauses[start + 1 : end], *clauses[:start], *clauses[end:]]

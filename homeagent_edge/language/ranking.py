"""Ranks the readings that the skills find in a sentence, and hands each to its handler."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from homeagent_edge.contracts.language import Unplaced

from .added import by_likeness, by_template
from .asking import confirm
from .devices.commands import is_asking
from .errors import CannotError
from .grammar import Rank
from .joins.amendments import read_amended
from .joins.grammar import EN as JOINS
from .joins.parts import read_parts
from .joins.restraint import is_disowned, put_off_from
from .registry import Registry, skill_in
from .request import request
from .said import Said, written
from .skill import Reading, Skill
from .turn import Outcome, Turn, Understood

_MAX_READINGS = 40


def by_own_name(modules: Iterable[str], turn: Turn) -> Iterator[Outcome]:
    for module in modules:
        for reading in skill_in(module).by_own_name(request(turn)):
            yield _handle(reading, turn)


def outcomes(registry: Registry, turn: Turn) -> Iterator[Outcome]:
    """What each reading comes to, the best first. Plugins get what built-ins leave."""
    added = registry.added if turn.added else []
    whole, answered = by_template(added, turn), False
    for outcome in _built_in(registry.skills, turn, whole is not None):
        answered = answered or (isinstance(outcome, Unplaced) and outcome.answered)
        yield outcome
    if added and not answered:
        yield whole
        if not turn.depth:
            yield by_likeness(added, turn)


def _built_in(skills: list[Skill], turn: Turn, fits_added: bool) -> Iterator[Outcome]:
    yield read_amended(turn)
    readings = _allowed(_by_template(skills, turn), turn)
    parts = cache(lambda: read_parts(turn))
    for reading in _of_rank(readings, "usual"):
        outcome = _handle(reading, turn)
        if isinstance(outcome, Understood) and _may_hide_a_request(reading):
            yield parts()
        yield outcome
    yield parts()
    # A plugin's "the weather tomorrow" is not its "the weather", put off until tomorrow.
    around = replace(turn, added=False) if fits_added else turn
    yield from (_handle(reading, around) for reading in _of_rank(readings, "late"))
    if not turn.depth:
        said = request(turn)
        alike = [one for skill in skills for one in skill.by_likeness(said, turn)]
        yield from (_handle_alike(reading, turn) for reading in _allowed(alike, turn))
        yield from (_handle(reading, turn) for reading in _of_rank(readings, "last"))


def _by_template(skills: list[Skill], turn: Turn) -> list[Reading]:
    said, whole = request(turn), written(turn.text).trimmed()
    found = [one for skill in skills for one in skill.by_template(said, turn)]
    # A template may have a use for the courtesies: "can the fan be turned off", "thanks".
    for skill in skills if len(whole) > len(said) else ():
        for one in skill.by_template(whole, turn):
            if all(start and end <= _end_of(said, whole) for start, end in one.free_text):
                found.append(one)
    return found


def _end_of(said: Said, whole: Said) -> int:
    """Where the closing courtesies start."""
    return len(whole) - whole.sources[::-1].index(said.sources[-1]) if said.words else 0


def _allowed(readings: Iterable[Reading], turn: Turn) -> list[Reading]:
    """The best first. Nothing is stored or moved by a question, or by words that are taken back."""
    best: dict[object, Reading] = {}
    for one in sorted(readings, key=lambda reading: reading.cost):
        key = one.name, *((slot, one.said.words[start:end]) for slot, start, end, _ in one.filled)
        best.setdefault(key, one)
    asked, disowned = is_asking(turn.phrases), is_disowned(request(turn))
    return [
        one
        for one in best.values()
        if one.intent.stakes == "answers"
        or not (disowned or (asked and not one.intent.as_question))
        if not (turn.depth and one.is_async) and (turn.joins or not one.intent.joins)
        if not _swallows_a_time(one)
    ]


def _swallows_a_time(reading: Reading) -> bool:
    """As would a scene called "movie night in ten minutes"."""
    if reading.timed or reading.intent.joins or reading.intent.stakes == "answers":
        return False
    if (later := put_off_from(reading.said)) is None:
        return False
    # A template may spell a condition out, as in "close the door if it is open".
    is_clause = JOINS.find("when", reading.said.words, later)
    return not is_clause or any(start <= later < end for start, end in reading.free_text)


def _of_rank(readings: list[Reading], rank: Rank) -> list[Reading]:
    return [reading for reading in readings if reading.intent.rank == rank][:_MAX_READINGS]


def _may_hide_a_request(reading: Reading) -> bool:
    """As does "remember the key is in the shed and turn off the light"."""
    texts = (reading.said.words[start:end] for start, end in reading.free_text)
    literal = reading.intent.verbatim or reading.intent.joins
    return not literal and any(JOINS.holds(words, "joint") for words in texts)


def _handle(reading: Reading, turn: Turn) -> Outcome:
    try:
        outcome = reading.handler(reading.slots, turn)
    except CannotError as reason:
        unchanged = "" if reading.intent.stakes == "answers" else " I changed nothing."
        return Understood(say=f"{reason}{unchanged}")
    return (
        replace(outcome, stakes=reading.intent.stakes)
        if isinstance(outcome, Understood)
        else outcome
    )


def _handle_alike(reading: Reading, turn: Turn) -> Outcome:
    """Likeness alone never moves a device, or saves a rule."""
    if reading.intent.stakes != "moves":
        return _handle(reading, turn)
    plan = None if reading.is_async else _handle(reading, turn)
    if not isinstance(plan, Understood) or not plan.calls:
        return None
    texts = {name: said.text for name, said in reading.slots.items()}
    meant = reading.intent.sample.format_map(defaultdict(str, texts))
    return confirm(f"Did you mean “{' '.join(meant.split())}”?", plan)

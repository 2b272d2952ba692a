"""The running skills' intents. Whole readings are ranked here, and handed to their handlers."""

import importlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from homeagent_edge.contracts.language import AddedIntent, SkillModule, Unplaced

from .added import Matcher, by_likeness, by_template
from .asking import confirm
from .devices.commands import is_asking
from .errors import CannotError
from .grammar import Rank
from .joins.amendments import read_amended
from .joins.grammar import EN as JOINS
from .joins.parts import read_parts
from .joins.restraint import is_disowned, put_off_from
from .request import request
from .said import Said, written
from .skill import Reading, Skill
from .turn import Outcome, Sample, Turn, Understood

_OWN = ("conversation.intents", "devices.intents", "joins.intents")
_MAX_READINGS = 40


def _load(module: str) -> Skill:
    skill: Skill = importlib.import_module(module).SKILL
    return skill


class Registry:
    def __init__(self, modules: Sequence[SkillModule], added: Sequence[AddedIntent] = ()) -> None:
        self._modules = modules
        self.added = [Matcher(intent) for intent in added]

    @cached_property
    def _by_module(self) -> dict[str, Skill]:
        """In an order that does not depend on which plugin started first."""
        names = sorted(module.name for module in self._modules)
        return {name: _load(name) for name in (*names, *(f"{__package__}.{own}" for own in _OWN))}

    @cached_property
    def skills(self) -> list[Skill]:
        return list(self._by_module.values())

    @cached_property
    def words(self) -> set[str]:
        return set().union(*(s.words for s in self.skills), *(m.words for m in self.added))

    @cached_property
    def samples(self) -> list[Sample]:
        built_in = [
            Sample(intent.sample, module.split(".")[-2], name)
            for module, skill in self._by_module.items()
            for name, intent in skill.grammar.intents.items()
        ]
        added = [
            Sample(one.sample, one.intent.plugin, one.intent.name, sure=True, added=True)
            for one in self.added
        ]
        return [one for one in (*built_in, *added) if one.text and "{" not in one.text]

    @cached_property
    def correctable(self) -> set[str]:
        return {word for skill in self.skills for word in skill.grammar["correctable"]}

    def by_own_name(self, modules: Iterable[SkillModule], turn: Turn) -> Iterator[Outcome]:
        for module in sorted(modules, key=lambda module: module.name):
            for reading in _load(module.name).by_own_name(request(turn)):
                yield _handle(reading, turn)

    def outcomes(self, turn: Turn) -> Iterator[Outcome]:
        """What each reading comes to, the best first. Plugins get what built-ins leave."""
        added = self.added if turn.added else []
        whole, answered = by_template(added, turn), False
        for outcome in self._built_in(turn, whole is not None):
            answered = answered or (isinstance(outcome, Unplaced) and outcome.answered)
            yield outcome
        if added and not answered:
            yield whole
            if not turn.depth:
                yield by_likeness(added, turn)

    def _built_in(self, turn: Turn, fits_added: bool) -> Iterator[Outcome]:
        yield read_amended(turn)
        readings = _allowed(self._by_template(turn), turn)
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
            alike = [one for skill in self.skills for one in skill.by_likeness(said, turn)]
            yield from (_handle_alike(reading, turn) for reading in _allowed(alike, turn))
            yield from (_handle(reading, turn) for reading in _of_rank(readings, "last"))

    def _by_template(self, turn: Turn) -> list[Reading]:
        said, whole = request(turn), written(turn.text).trimmed()
        found = [one for skill in self.skills for one in skill.by_template(said, turn)]
        # A template may have a use for the courtesies: "can the fan be turned off", "thanks".
        for skill in self.skills if len(whole) > len(said) else ():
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

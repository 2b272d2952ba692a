"""Chooses among the recogniser's readings of one utterance, by what each would do."""

import asyncio
import functools
import heapq
from difflib import SequenceMatcher

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.language import LANGUAGE, Expected, Plan
from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.spelling import is_english
from homeagent_edge.language.words import BREAKS, split
from homeagent_edge.sdk import HOUSEHOLD, Kind, Message, Origin, Sdk

from . import speech_text
from .messages import Reading, Transcript
from .phrases import is_unfinished, with_in_for_and

CLOSE, CLOSE_FOR_DEVICES = 2.5, 3.5
"""A rival within this doubt is at least a twelfth as likely, or a thirty-third."""
DOUBT_PER_WORD, MAX_DOUBT = 0.5, 6.0
"""The longer a reading that makes sense, the less likely it is to do so by chance."""
SLIP_FOR_DEVICES = 1.5
"""People do name things that the hub lacks, and those must not become things that it has."""
FIRST_HEARING_DOUBT = 2.0
LEAST_LIKENESS = 0.8
FAIR_CONFIDENCE = 0.55
MAX_OFFERS = 3
MAX_HINTS, MAX_VALUES, LEAST_HINT_LIKENESS = 12, 1000, 0.5
_NOTHING = Expected(frozenset(), frozenset(), frozenset(), (), ())


class Choice(Struct, frozen=True):
    texts: list[str]
    """The likeliest first. With none, the speech was not made out."""
    sure: bool = True
    """Otherwise each is asked about."""
    plan: Plan | None = None
    """Of the first, if it makes sense."""


class _Candidate(Struct, frozen=True):
    text: str
    doubt: float
    words: list[str]
    plan: Plan | None

    @property
    def calls(self) -> list[object]:
        return [(call.name, call.arguments) for call in self.plan.calls] if self.plan else []


def _changes(one: _Candidate, other: _Candidate) -> tuple[set[str], set[str]]:
    """The words that only the one has, and those that only the other has."""
    edits = SequenceMatcher(None, one.words, other.words).get_opcodes()
    edits = [edit for edit in edits if edit[0] != "equal"]
    return (
        {word for _, start, end, _, _ in edits for word in one.words[start:end]},
        {word for _, _, _, start, end in edits for word in other.words[start:end]},
    )


def _numbers(one: _Candidate) -> set[float]:
    found = (parse_number(one.words, at) for at in range(len(one.words)))
    return {number[0] for number in found if number}


def _differ_in_a_number(one: _Candidate, other: _Candidate) -> bool:
    ours, theirs = _numbers(one), _numbers(other)
    return bool(ours - theirs and theirs - ours)


def both_hearings(first: Transcript, closer: Transcript) -> Transcript:
    """The closer one leads. The first stays as a reading, so where they differ the hub asks."""
    if not (first.text and closer.text):
        return closer if closer.text else first
    others = [*closer.others, Reading(first.text, FIRST_HEARING_DOUBT)]
    twice = speech_text.words(first.text) == speech_text.words(closer.text)
    return replace(closer, others=tuple(sorted(others, key=lambda one: one.doubt)), twice=twice)


def origin_of(message: Message) -> Origin:
    who, where = message.actor or HOUSEHOLD, message.channel
    return Origin(who, where, "local", conversation=message.conversation, area=message.area)


@functools.lru_cache(maxsize=1)
def _lines(expected: Expected) -> str:
    return "\n".join([*expected.words, *expected.phrases])


def _letter_runs(text: str) -> set[str]:
    letters = f" {' '.join(speech_text.words(text))} "
    return {letters[at : at + 3] for at in range(len(letters) - 2)}


@functools.lru_cache(maxsize=1)
def _values(expected: Expected) -> list[tuple[str, set[str]]]:
    return [(value, _letter_runs(value)) for value in expected.values[:MAX_VALUES]]


def _hint(expected: Expected, heard: Transcript) -> str:
    runs = _letter_runs(" ".join([heard.text, *(one.text for one in heard.others)]))
    ranked = heapq.nlargest(
        MAX_HINTS * 8,
        ((len(its & runs) / (len(its) + 2), one) for one, its in _values(expected)),
    )
    if not ranked or ranked[0][0] < LEAST_HINT_LIKENESS:
        return ""
    chosen: list[str] = []
    for _, value in ranked:
        if set(value.split()).difference(*map(str.split, chosen)):
            chosen.append(value)
    return f"{', '.join(reversed(chosen[:MAX_HINTS]))}."


class Guide:
    """What the hub knows of the sentences that it can act on, for one speaker in one room."""

    def __init__(self, sdk: Sdk, message: Message) -> None:
        self._language, self._origin = sdk.services.find(LANGUAGE), origin_of(message)
        self._devices, self._areas, self._expected = sdk.devices, sdk.devices.areas(), _NOTHING

    async def _load(self) -> None:
        if self._language:
            self._expected = await self._language.expected(self._origin.actor)

    async def expected(self) -> str:
        await self._load()
        return _lines(self._expected)

    async def hint(self, heard: Transcript) -> str:
        """The values of plugins' intents that a first hearing is most like, the likeliest last.

        Names of devices are left out: hinted at, "humidifier" would be heard as "dehumidifier".
        """
        await self._load()
        return await asyncio.to_thread(_hint, self._expected, heard)

    async def plan(self, text: str) -> Plan | None:
        found = await self._language.understand(text, self._origin) if self._language else None
        return found if isinstance(found, Plan) else None

    async def choose(self, heard: Transcript) -> Choice:
        if not heard.text:
            return Choice([], sure=False)
        await self._load()
        readings = [Reading(heard.text, 0), *heard.others]
        best, *others = [await self._candidate(one) for one in readings if one.doubt <= MAX_DOUBT]
        sure = heard.confidence >= FAIR_CONFIDENCE
        if best.plan:
            chosen = best
        elif meant := next((one for one in others if self._may_be(best, one)), None):
            if _moves_devices(meant.plan) and (heard.twice or meant.doubt > SLIP_FOR_DEVICES):
                sure = False
            chosen, sure = meant, sure and self._is_slip(best, meant)
        else:
            return Choice([best.text] if sure else [], sure)
        offers, close = [chosen], CLOSE_FOR_DEVICES if _moves_devices(chosen.plan) else CLOSE
        for one in others if chosen.calls else ():
            if one.doubt < chosen.doubt + close and self._is_rival(chosen, one):
                sure = False
                offers += [one] * bool(one.calls and all(one.calls != o.calls for o in offers))
        sure = sure or (chosen is best and not best.calls)
        return Choice([one.text for one in offers[:MAX_OFFERS]], sure, chosen.plan)

    async def may_end_early(self, heard: Transcript) -> bool:
        """Only a sure order to one light: to miss a late "in ten minutes" then does little harm."""
        choice = await self.choose(heard)
        calls = choice.plan.calls if choice.plan and choice.sure else ()
        if len(calls) != 1 or calls[0].name != "device_set" or is_unfinished(heard.text):
            return False
        device = self._devices.get(calls[0].arguments["device"])
        return device is not None and device.kind == Kind.LIGHT and not device.guarded

    async def _candidate(self, reading: Reading) -> _Candidate:
        text = with_in_for_and(reading.text, self._areas)
        words, plan = [word for word in split(text) if word not in BREAKS], await self.plan(text)
        # "I have no fall lamp" is a plan too, though not one that makes sense of the words.
        makes_sense = plan and (plan.calls or self._knows(set(words)))
        return _Candidate(text, reading.doubt, words, plan if makes_sense else None)

    def _knows(self, words: set[str]) -> bool:
        return all(word in self._expected.words or not word.isalpha() for word in words)

    def _has_unused(self, words: set[str]) -> bool:
        """A real word that the hub has no use for may be what tells two things apart."""
        return any(is_english(word) and not self._knows({word}) for word in words)

    def _decides(self, words: set[str]) -> bool:
        return any(word in self._expected.decisive or word[0].isdigit() for word in words)

    def _may_be(self, best: _Candidate, other: _Candidate) -> bool:
        lost, gained = _changes(best, other)
        blurred = gained and self._decides(lost) and not self._decides(gained)
        if not other.plan or (blurred and not _moves_devices(other.plan)):
            return False  # a word that means nothing here can always be taken for free text
        # A short sentence is always cheap, so one that leaves much out does not count.
        as_long = len("".join(other.words)) >= len("".join(best.words))
        return _is_like(best, other) or (as_long and other.doubt < CLOSE)

    def _is_slip(self, best: _Candidate, meant: _Candidate) -> bool:
        """Whether `meant` may be taken without asking, though `best` sounded likelier."""
        lost, gained = _changes(best, meant)
        # The first word tells an order from a remark.
        opening = lost.intersection(best.words[:1], self._expected.words)
        near = meant.doubt <= DOUBT_PER_WORD * len(set(meant.words))
        cut_short = is_unfinished(best.text) and not gained
        if opening or cut_short or not near or not _is_like(best, meant):
            return False
        if _differ_in_a_number(best, meant) or (not lost and self._decides(gained)):
            return False
        if not self._decides(gained) and self._knows(gained) and self._has_unused(lost):
            return False  # "oat milk" is not "a milk"
        if _moves_devices(meant.plan) or not gained:
            return not self._decides(lost)
        return lost.isdisjoint(self._expected.barriers) and not any(map(str.isdigit, lost))

    def _is_rival(self, chosen: _Candidate, other: _Candidate) -> bool:
        lost, gained = _changes(chosen, other)
        if not other.calls:
            held_back = not (gained.isdisjoint(self._expected.barriers) or self._decides(lost))
            return held_back or _differ_in_a_number(chosen, other)
        if all(call in other.calls for call in chosen.calls):
            return False  # what would be done is wanted either way
        # Two spellings of a list's item are not worth a question.
        changed = lost | gained
        return self._knows(changed) and self._decides(changed)


def _moves_devices(plan: Plan | None) -> bool:
    return bool(plan and any(call.name == "device_set" for call in plan.calls))


def _is_like(one: _Candidate, other: _Candidate) -> bool:
    return SequenceMatcher(None, "".join(one.words), "".join(other.words)).ratio() >= LEAST_LIKENESS

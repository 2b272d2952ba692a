"""The types of slot that every template may use. Each gives the values that start at a word."""

from collections.abc import Callable, Iterable, Iterator

from .numbers import parse_number
from .said import Said
from .templates import Choices, phrases_at
from .times.durations import parse_duration, parse_time
from .times.timing import Timing, timing_ends, whole_timing
from .turn import Turn
from .word_classes import SHARED
from .words import BREAKS

SlotType = Callable[[Said, int, Turn], Iterable[tuple[object, int]]]
"""Given a sentence and a start: each value that begins there, with its end."""
_MAX_NAME = 8


def _number(said: Said, start: int, _: Turn) -> Iterable[tuple[object, int]]:
    return filter(None, [parse_number(said.words, start)])


def _duration(said: Said, start: int, _: Turn) -> Iterable[tuple[object, int]]:
    return filter(None, [parse_duration(said.words, start)])


def _time(said: Said, start: int, _: Turn) -> Iterable[tuple[object, int]]:
    return filter(None, [parse_time(said.words, start)])


def _timing(said: Said, start: int, _: Turn) -> Iterator[tuple[Timing, int]]:
    for end in reversed([*timing_ends(said.words, start)]):
        if timing := whole_timing(said[start:end]):
            yield timing, end


def any_run_of(choices: Choices) -> SlotType:
    """A type for one or more phrases of a class, in any order, such as the words of asking."""

    def read(said: Said, start: int, _: Turn) -> Iterator[tuple[object, int]]:
        reached = {start}
        for index in range(start, len(said)):
            if index in reached:
                reached.update(end for _, end in phrases_at(choices, said.words, index))
                if said.words[index] in BREAKS:
                    reached.add(index + 1)
        return ((None, end) for end in sorted(reached - {start}, reverse=True))

    return read


def _runs(said: Said, start: int) -> Iterator[tuple[tuple[str, ...], int]]:
    """Each run of words that a name may be, longest first, with or without its "the"."""
    for first in dict.fromkeys((start, SHARED.skip("the", said.words, start))):
        for end in range(min(first + _MAX_NAME, len(said)), first, -1):
            yield said.words[first:end], end


def _device(said: Said, start: int, turn: Turn) -> Iterator[tuple[object, int]]:
    for words, end in _runs(said, start):
        devices = [turn.names.devices[id_] for id_ in turn.names.named.get(words, ())]
        near = [device for device in devices if device.area == turn.area] or devices
        if len(near) == 1:
            yield near[0], end


def _area(said: Said, start: int, turn: Turn) -> Iterator[tuple[object, int]]:
    for words, end in _runs(said, start):
        if words in turn.names.places:
            yield turn.names.place(words), end


SLOT_TYPES: dict[str, SlotType] = {
    "number": _number,
    "duration": _duration,
    "time": _time,
    "timing": _timing,
    "device": _device,
    "area": _area,
}

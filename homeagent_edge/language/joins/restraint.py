"""Words around a request that keep it from being carried out now."""

from ..said import Said
from ..times.timing import timing_end, whole_timing
from .grammar import EN


def is_disowned(said: Said) -> bool:
    """It is taken back, refused, quoted or only wondered about."""
    if EN.find("disowning", said.words):
        return True
    return EN.first("taken_back", said) is not None and not EN.is_a(said.words[-2:], "negated")


def put_off_from(said: Said) -> int | None:
    """Where the words start that leave it for later: "in an hour", "if it rains"."""
    words = said.words
    if (end := timing_end(words)) and (first := whole_timing(said[:end])) and first.delay:
        return 0
    for start in reversed(range(1, len(words))):
        if EN.is_a(words[start:], "some_time"):
            return start
        clause = EN.skip("when", words, start)
        if clause > start and EN.find("subject", words, clause) and words[clause + 1 :]:
            return None if EN.is_a(words[-1:], "store") else start
        if words[start - 1] != "for" != words[start] and timing_end(words, start) == len(words):
            timing = whole_timing(said[start:])
            if timing and (timing.delay or (words[start] == "on" and timing.days)):
                return start
    return None

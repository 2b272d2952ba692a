"""The words for memory, and how it finds a time or a place among them."""

from itertools import accumulate
from pathlib import Path

from homeagent_edge.language.grammar import Grammar
from homeagent_edge.language.said import Said
from homeagent_edge.language.times.timing import timing_end
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.language.words import split

EN = Grammar.of(Path(__file__).parent)
_MARKS = ",.;:!?"
_SPELT = {"isnt": "isn't", "arent": "aren't"}


def by_spaces(text: str) -> Said:
    """Cut only at spaces, so that a password such as "in-the,dark" stays one word, as written."""
    chunks = text.split()
    sources = zip(accumulate((len(chunk) + 1 for chunk in chunks), initial=0), chunks, strict=False)
    pairs = [(word, source) for source in sources for word in _words(source[1])]
    return Said(tuple(word for word, _ in pairs), tuple(source for _, source in pairs))


def _words(chunk: str) -> Words:
    """Brackets and dashes count as commas."""
    if chunk == "-":
        return (",",)
    bare = chunk.lstrip("([").rstrip(f"{_MARKS})]")
    if bare.replace("'", "").replace("\u2019", "").isalpha():
        return split(with_commas(_SPELT.get(chunk, chunk)))
    return (bare.lower(), *split(chunk[-1].strip(bare))) if bare else (f"“{chunk}”",)


def with_commas(text: str) -> str:
    for mark in ("(", ")", "[", "]", " - "):
        text = text.replace(mark, ", ")
    return text


def mentions(text: str, name: str) -> bool:
    """Whether it has a phrase of that class."""
    return EN.holds(split(text), name)


def time_end(words: Words, start: int = 0) -> int:
    """Where the words about a time that begin at `start` end, however loose it is."""
    if start >= len(words):
        return start
    word = words[start]
    # "May" is seldom the month.
    classes = ["loose_time", "days", "part"] + ["month"] * (word != "may")
    ends = (EN.skip(name, words, start) for name in classes)
    in_figures = _is_time_in_figures(words[start : start + 4])
    return max(timing_end(words, start), start + in_figures, *ends)


def _is_time_in_figures(words: Words) -> bool:
    """As in "2019", "7:30", "7 pm" or a closing "3rd"."""
    first = words[0]
    if not first[0].isdigit():
        return False
    is_date = len(words) == 1 and first.endswith(("st", "nd", "rd", "th"))
    return is_year(first) or is_date or ":" in first or timing_end(("at", *words)) > 2


def is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and word[:2] in ("19", "20")


def has_time(text: str) -> bool:
    words = split(text)
    return any(time_end(words, start) > start for start in range(len(words)))


def starts_with_place(words: Words) -> bool:
    """ "On the hook" does, and "on Monday" does not."""
    if not (after := EN.skip("place", words)):
        return bool(EN.find("roomless", words))
    return not is_time(words, after)


def is_time(words: Words, after: int) -> bool:
    """Of what follows a word such as "in". "On the night stand" is a place."""
    first = EN.skip("before_time_word", words, after)
    end = max(time_end(words), time_end(words, first))
    named = EN.find("days", words, first) or EN.find("month", words, first)
    return end > first and bool(named or end == len(words) or EN.find("after_time", words, end))

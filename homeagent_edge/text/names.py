"""Checks and compares the names that people give to users, devices, rooms, rules and keys."""

import re
import unicodedata

from homeagent_edge.support.errors import InvalidError

MAX_CHARS = 100
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SEPARATORS = re.compile(r"[\s_\-/.,:;!?\"()]+")
_MARKS = re.compile("[\u0300-\u036f'\u2019]")


def tidy(name: str) -> str:
    """One line of bounded length, whatever a device calls itself."""
    return " ".join(_CONTROLS.sub(" ", unicodedata.normalize("NFC", name)).split())[:MAX_CHARS]


def checked(name: str, what: str) -> str:
    if len(name) > MAX_CHARS:
        raise InvalidError(f"{what} may be at most {MAX_CHARS} characters long")
    if not (name := tidy(name)):
        raise InvalidError(f"{what} must not be blank")
    return name


def fold(name: str) -> str:
    """The form in which names are compared: without case, Latin accents or punctuation."""
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    return _SEPARATORS.sub(" ", plain).strip() or name


def better_spelling(known: str, typed: str) -> str:
    """ "TV Room" corrects "tv room", but "kitchen" and "KITCHEN" leave "Kitchen" as it is."""
    corrects = known.islower() and not (typed.islower() or typed.isupper())
    return typed if corrects and fold(known) == fold(typed) else known

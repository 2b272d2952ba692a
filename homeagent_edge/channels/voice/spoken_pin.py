"""Converts a spoken PIN to digits, so that the agent can redact it."""

import re

from homeagent_edge.text.numbers import TENS, VALUES

MASK = "[PIN]"

_SOUND_ALIKE = {"oh": 0, "o": 0, "won": 1, "to": 2, "too": 2, "for": 4, "fore": 4, "ate": 8}
_TIMES = {"double": 2, "triple": 3}
_SCALES = {"hundred": 100, "thousand": 1000}

_SURE = "|".join([r"\d+", *VALUES])
_ANY = "|".join([_SURE, *_SOUND_ALIKE, *_TIMES, *_SCALES])
_RUN = re.compile(
    rf"\b(?:{_ANY})\b(?:[\s,.:/-]+(?:(?<=hundred )and |(?<=thousand )and )?(?:{_ANY})\b)*", re.I
)
_NAMED = r"(?:pin|pen|pins|pass ?code|password|code)(?: ?code| number)?"
_FILLER = re.compile(
    rf"(?:\W|\b(?:{_NAMED}|the|my|is|it|s|its|ok|okay|yes|sure|um|uh|please|thanks)\b)*", re.I
)
_ANNOUNCED = re.compile(
    rf"[\s,.;]*(?:\b(?:and|with|using|the|my) )*\b{_NAMED}(?: is)?[\s,.:]*$", re.I
)
_JOINT = re.compile(r"(?: with)?[\s,.]*$")
_MAX_LEAD = 200
"""Those two are tried from every place, so they get only the end of a long text."""
_MENTIONED = re.compile(r"\b(?:pin|passcode|code)\b", re.I)
_ABOUT_A_LOCK = re.compile(
    rf"lock(?<!clock)(?<!block)|\b(?:disarm|door|gate)|(?<!zip )(?<!post )(?<!error )\b{_NAMED}\b",
    re.I,
)
_BEFORE_A_TIME = re.compile(r"\b(?:at|in|by|after|before|since|until|from|around) $", re.I)
_UNIT = re.compile(r" ?(?:%|[ap]\.?m\b|percent|degree|second|minute|hour|kelvin)", re.I)


def _digits(run: str) -> str:
    said = [word for word in re.findall(r"\w+", run.lower()) if word != "and"]
    values = VALUES | _SOUND_ALIKE
    if _SCALES.keys() & set(said):
        total = 0
        for word in said:
            if word in _SCALES:
                total += (total % 1000 or 1) * _SCALES[word] - total % 1000
            else:
                total += int(word[:12]) if word.isdecimal() else values.get(word, 0)
        return str(total)
    digits, before = "", ""
    for word in said:
        if word not in _TIMES:
            value = str(values.get(word, word))
            joins = before in TENS and 0 < values.get(word, 0) < 10
            digits = digits[: -1 if joins else None] + value * _TIMES.get(before, 1)
        before = word
    return digits


def _runs(text: str) -> list[re.Match[str]]:
    return [run for run in _RUN.finditer(text) if re.search(rf"\b(?:{_SURE})\b", run[0], re.I)]


def spaced(text: str) -> str:
    """Whisper writes "PIN4721" as one word."""
    return re.sub(r"(?i)(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z]{3})", " ", text)


def count_digits(text: str) -> int:
    return sum(len(_digits(run[0])) for run in _runs(text))


def is_only_digits(text: str) -> bool:
    return bool(_runs(text) and _FILLER.fullmatch(_RUN.sub(" ", text)))


def mentions_pin(text: str) -> bool:
    return bool(_MENTIONED.search(text))


def may_hold_pin(text: str) -> bool:
    """It speaks of a lock or a code, and has a long number that is no time or amount."""
    return bool(_ABOUT_A_LOCK.search(text)) and any(
        len(_digits(run[0])) >= 4
        and not (_BEFORE_A_TIME.search(text[: run.start()]) or _UNIT.match(text, run.end()))
        for run in _runs(text)
    )


def split_pin(text: str, *, expected: bool) -> tuple[str, str] | None:
    """The request, and the PIN that ends it. Unless one is `expected`, it must be unmistakable."""
    if not (runs := _runs(text)):
        return None
    run = runs[-1]
    before, pin = text[: run.start()], _digits(run[0])
    if not (4 <= len(pin) <= 12 and _FILLER.fullmatch(text[run.end() :])):
        return None
    tail = max(len(before) - _MAX_LEAD, 0)
    if announced := _ANNOUNCED.search(before, tail):
        request = before[: announced.start()]
        if _FILLER.fullmatch(request):
            return "", pin
        return (request, pin) if expected else None
    if _FILLER.fullmatch(before):
        spelt_out = len(re.findall(r"\w+", run[0])) == len(pin)
        return ("", pin) if expected or spelt_out or re.fullmatch(r"[\d ,-]+", run[0]) else None
    return (before[:tail] + _JOINT.sub("", before[tail:]), pin) if expected else None


def masked(text: str) -> str:
    for run in reversed(_runs(text)):
        text = text[: run.start()] + MASK + text[run.end() :]
    return text


def written(text: str) -> str:
    """With each number that is long enough for a PIN as plain digits."""
    for run in reversed(_runs(text)):
        if len(number := _digits(run[0])) >= 4:
            text = text[: run.start()] + number + text[run.end() :]
    return text

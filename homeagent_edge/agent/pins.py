"""Taking a PIN out of a message before a hook, an event, the log or a model can see it."""

import re
from collections.abc import Callable

from ..kernel.secrets import MASK

_DIGITS = r"(?P<pin>\d(?:[ ,-]{0,2}\d){3,11})(?!\d)"  # speech recognisers space digits out
_WORD = r"\b(?:pin|passcode|code)(?: ?code| number)?"
_THANKS = r"(?:[,.]? (?:please|thanks|thank you))?[.!]?"
_ALONE = re.compile(
    r"(?:(?:yes|yeah|ok|okay|sure|try|use)[,.]? )?"
    rf"(?:(?:the |my )?{_WORD}(?: is)?[ :=]{{0,3}}|it'?s |it is )?{_DIGITS}{_THANKS}",
    re.I,
)
_ADDED = re.compile(
    rf"(?:[,.;] (?:the |my )?{_WORD} is|[,.;]? (?:with |using )?(?:the |my )?{_WORD})"
    rf"[ :=]{{0,3}}{_DIGITS}{_THANKS}$",
    re.I,
)
_ASKS_IN = re.compile(
    r"(?:(?:please|hey|hi|ok|okay|now|just|can you|could you|would you|will you)\W+|[\d ,.:-])*+"
    r"(?:unlock\b|let \w+ in\b|open\b.*\b(?:door|gate|garage|lock))",
    re.I,
)
_AFTER_A_DOOR = re.compile(rf"(?:door|gate|garage)[,.:]? {_DIGITS}{_THANKS}$", re.I)
_NUMBER = re.compile(r"\d+")
_BARE = re.compile(rf"(?:[,.:]? (?:with |using )?[#(\"“]?|^){_DIGITS}[#)\"”]?", re.I)
_MEASURED = re.compile(
    r"\b(?:at|(?<!me )(?<!us )in|on|by|to|for|after|before|until|from|around)$", re.I
)
_THEN_A_PIN = re.compile(r"[ ,]+\d{4}")
_UNIT = re.compile(r" ?(?:%|:\d|[ap]\.?m\b|k\b|kelvin|percent|degree|sec|min|hour)", re.I)
_END = re.compile(_THANKS, re.I)
_OPENS = re.compile(r"\b(?:unlock|open|let \w+ in)", re.I)
_ANYWHERE = re.compile(rf"(\b(?:pin|passcode)\D{{0,20}}){_DIGITS}", re.I)
_AS_A_CODE = re.compile(rf"(\bcode\D{{0,20}}){_DIGITS}", re.I)
_LEADING = re.compile(rf"(){_DIGITS}(?= is (?:the|my|our) (?:\w+ )?(?:pin|passcode)\b)", re.I)


def take_pin(text: str, names: Callable[[], str]) -> tuple[str, str | None]:
    """Return the rest of the message, and the PIN if one was given to be used."""
    if not _NUMBER.search(text):
        return text, None
    pin, opens = None, _OPENS.search(text)
    if match := _ALONE.fullmatch(text) or _ADDED.search(text):
        text, pin = text[: match.start()], re.sub(r"\D", "", match["pin"])
    elif opens and (_ASKS_IN.match(text) or _AFTER_A_DOOR.search(text)):
        text, pin = _take_bare(text, set(_NUMBER.findall(names())))
    # Other codes, such as a postal one, are left for the hub to remember.
    for mention in (_ANYWHERE, _LEADING, *([_AS_A_CODE] if opens else [])):
        text = mention.sub(rf"\1{MASK}", text)
    return text, pin


def _take_bare(text: str, in_names: set[str]) -> tuple[str, str | None]:
    """In a request to be let in, a long number that is no name, time or amount is a PIN."""

    def unnamed(number: re.Match[str]) -> str:
        """A digit or two may also be part of a PIN that is spelt out."""
        apart = len(number[0]) > 2 or _THEN_A_PIN.match(text, number.end())
        return "_" * len(number[0]) if apart and number[0] in in_names else number[0]

    plain = _NUMBER.sub(unnamed, text)
    pin = None
    for match in reversed(list(_BARE.finditer(plain))):
        start, end = match.span()
        if _MEASURED.search(plain, max(start - 8, 0), start) or _UNIT.match(plain, end):
            continue
        if pin is None and (not start or _END.fullmatch(plain, end)):
            pin = re.sub(r"\D", "", match["pin"])
            text = text[:start] if start else text[end:].lstrip(" ,.:-")
        else:
            text = text[: match.start("pin")] + MASK + text[match.end("pin") :]
    return text, pin

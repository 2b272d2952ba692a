"""Removes a PIN from a message before a hook, an event, the log or a model can see it."""

import re
from collections.abc import Callable

from homeagent_edge.kernel.secrets import MASK
from homeagent_edge.text.numbers import SMALL

_DIGITS = r"(?P<pin>\d(?:[ ,-]{0,2}\d){3,11})(?!\d)"  # speech recognisers space digits out
_WORD = r"\b(?:pin|passcode|code)(?: ?code| number)?"
_THANKS = r"(?:[,.]? (?:please|thanks|thank you))?[.!]?"
_IS = r"(?: is|['\u2019]s)"
_FILLER = (
    r"(?:[ ,.:=!?#'\u2019]|\b(?:yes|yeah|ok|okay|sure|try|use|approve|please|thanks|thank you"
    r"|here|it|its|is|s|the|my|pin|pass ?code|password|code|number)(?![a-z])){0,16}"
)
_ALONE = re.compile(rf"{_FILLER}{_DIGITS}{_FILLER}", re.I)
_PUT_RIGHT = re.compile(rf"(?:\W|\b(?:sorry|oops|i meant?)\b){{1,8}}{_ALONE.pattern}", re.I)
_ADDED = re.compile(
    rf"(?:[,.;] (?:the |my )?{_WORD}{_IS}|[,.;]? (?:with |using )?(?:the |my )?{_WORD})"
    rf"[ :=]{{0,3}}{_DIGITS}{_THANKS}$",
    re.I,
)
_WITHIN = re.compile(
    rf"(?:^|[,.;]? )(?:with |using )?(?:the |my )?{_WORD}{_IS}?[ :=]{{0,3}}{_DIGITS}[,.;]?", re.I
)
_TELLS = re.compile(
    r"\b(?:remember|remind|forget|note|list|add|buy|(?:tell|notify) me|me know)\b", re.I
)
_ABOUT_A_DOOR = re.compile(
    r"\b(?:lock(?:ed)?|unl[ock]{2,3}(?:ed)?|door|gate|garage|open up|porte)\b|tür\b", re.I
)
_NAMES = "|".join(SMALL[:10])
_SPELT = re.compile(rf"\b(?:{_NAMES})(?:[ ,-]+(?:{_NAMES})\b){{3,11}}", re.I | re.A)
_ASKS_IN = re.compile(
    r"(?:(?:please|hey|hi|ok|okay|now|just|can you|could you|would you|will you)\W+|[\d ,.:-])*+"
    r"(?:unlock\b|let \w+ in\b|open\b.*\b(?:door|gate|garage|lock))",
    re.I,
)
_AFTER_A_DOOR = re.compile(rf"(?:door|gate|garage)[,.:]? {_DIGITS}{_THANKS}$", re.I)
_NUMBER = re.compile(r"\d+")
_BARE = re.compile(
    rf"(?:[,.:]? (?:with |using )?[#(\"“]?|(?<=[a-z])[,.:;]|^){_DIGITS}[#)\"”]?", re.I
)
_DATE = re.compile(r"20\d\d-[01]\d-[0-3]\d")
_MEASURED = re.compile(
    r"\b(?:at|(?<!me )(?<!us )in|on|by|to|for|after|before|until|since|from|around"
    r"|above|below|over|under|than)$",
    re.I,
)
_THEN_A_PIN = re.compile(r"[ ,]+\d{4}")
_UNIT = re.compile(r" ?(?:%|:\d|[ap]\.?m\b|k\b|kelvin|percent|degree|sec|min|hour)", re.I)
_END = re.compile(_THANKS, re.I)
_OPENS = re.compile(r"\b(?:unlock|open|let \w+ in)", re.I)
_ANYWHERE = re.compile(rf"(\b(?:pin|passcode)\D{{0,20}}){_DIGITS}", re.I)
_AS_A_CODE = re.compile(rf"(\bcode\D{{0,20}}){_DIGITS}", re.I)
_LEADING = re.compile(rf"(){_DIGITS}(?= is (?:the|my|our) (?:\w+ )?(?:pin|passcode)\b)", re.I)


def take_pin(text: str, names: Callable[[], str], *, asked: bool) -> tuple[str, str | None]:
    """Return the rest of the message, and the PIN if one was given to be used.

    It goes by wording, so that a wrong PIN is taken out too.
    `asked` says that the last message left a request waiting for one.
    """
    written = _SPELT.sub(_in_digits, text)
    if not _NUMBER.search(written):
        return text, None
    rest, pin = _take(written, names, asked)
    return text if rest == written else rest, pin


def mask_pin(text: str, count: Callable[[str], None], mask: Callable[[str], str]) -> str:
    """By its value, in figures or in words, once `count` has had its say about guessing."""
    count(written := _SPELT.sub(_in_digits, text))
    return text if (masked := mask(written)) == written else masked


def _in_digits(spelt: re.Match[str]) -> str:
    words = re.findall(r"\w+", spelt[0].lower())
    return "".join(str(_NAMES.split("|").index(word)) for word in words)


def _take(text: str, names: Callable[[], str], asked: bool) -> tuple[str, str | None]:
    if match := _ALONE.fullmatch(text) or (asked and _PUT_RIGHT.fullmatch(text)):
        return "", _pin(match)
    pin, opens, asks_in = None, _OPENS.search(text), _ASKS_IN.match(text)
    tells = not asks_in and _TELLS.search(text)  # a reminder or a fact must not lose its end
    if not tells and (match := _ADDED.search(text)):
        text, pin = text[: match.start()], _pin(match)
    elif (match := _WITHIN.search(text)) and _ASKS_IN.match(rest := _without(match)):
        text, pin = rest, _pin(match)
    given = bool(opens and (asks_in or _AFTER_A_DOOR.search(text)))
    if given or (not tells and (asked or _ABOUT_A_DOOR.search(text))):
        text, bare = _take_bare(text, names, use=given and not (tells or pin))
        pin = pin or bare
    # Other codes, such as a postal one, are left for the hub to remember.
    for mention in (_ANYWHERE, _LEADING, *([_AS_A_CODE] if opens else [])):
        text = mention.sub(rf"\1{MASK}", text)
    return text, pin


def _pin(match: re.Match[str]) -> str:
    return re.sub(r"\D", "", match["pin"])


def _without(match: re.Match[str]) -> str:
    return (match.string[: match.start()] + match.string[match.end() :]).strip()


def _take_bare(text: str, names: Callable[[], str], *, use: bool) -> tuple[str, str | None]:
    """A long number that is no name, time or amount is a PIN. One that is not used is masked."""
    if not _BARE.search(text):
        return text, None
    in_names = set(_NUMBER.findall(names()))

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
        if _DATE.fullmatch(match["pin"]):
            continue
        if use and pin is None and (not start or _END.fullmatch(plain, end)):
            pin = _pin(match)
            text = text[:start] if start else text[end:].lstrip(" ,.:-")
        else:
            text = text[: match.start("pin")] + MASK + text[match.end("pin") :]
    return text, pin

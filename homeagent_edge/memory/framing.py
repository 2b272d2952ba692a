"""The words around a statement: "please remember that", "keep it private", "forget about"."""

import re

from msgspec import Struct

_POLITE = r"^(?:(?:hey|ok|okay|please|and|also|(?:can|could|would|will) you|i want you to),? )*"
_PRIVATELY = (
    r"(?:privately|confidentially|in confidence|in private"
    r"|secretly|in secret|(?:just|only) for me|for me only"
    r"|(?:just )?between (?:us|ourselves|you and me|me and you))"
)
_REMEMBER = re.compile(
    rf"{_POLITE}(?:{_PRIVATELY},? )?(?:(?:please )?(?:remember|memori[sz]e|record(?= that)|note"
    r"(?! is\b)(?: down)?|(?:make|take) a note(?: of)?"
    r"|(?:keep|bear) in mind|(?:don['\u2019]?t|do not|never) forget)\b|记住)"
    rf"(?: this(?=:|,| {_PRIVATELY}))?(?:,? {_PRIVATELY}| for (?:me|everyone))?[\s:,\uff1a\uff0c]*"
    r"(?:that\b ?)?",
    re.I,
)
_PLEASE = re.compile(r", please[.!?]?$", re.I)
_AS_QUESTION = re.compile(rf"{_POLITE}(?<=you )", re.I)
_SECRECY = (
    rf"(?:but |and )?(?:{_PRIVATELY}"
    r"|(?:don['\u2019]?t|do not|never) tell (?:the |my |our )?\w+(?: else)?"
    r"|(?:keep (?:it|this|that)|(?:it|this|that)(?:['\u2019]s| is))"
    r" (?:private|(?:a )?secret|confidential|to yourself|between us))"
)
_SECRECY_FIRST = re.compile(rf"{_SECRECY}(?:[,:;.] |,? that )(?:but |that )?", re.I)
_SECRECY_LAST = re.compile(rf"[,.;]? {_SECRECY}[.!]?$", re.I)
_SENSITIVE = re.compile(
    r"\bmy (?:[\w-]+ ){0,3}(?:password|passcode|pin|code|combination|salary|diary|secret"
    r"|(?:passport|account|card|security|insurance) number)\b",
    re.I,
)
_FORGET = re.compile(
    rf"{_POLITE}(?:forget\b|忘记|忘掉)? ?(?P<all>(?:everything|all|anything)\b ?"
    r"(?:(?:that )?you know |(?:that )?(?:i|we) (?:said|told you) )?)?"
    r"(?:what (?:i|we) (?:said|told you) |what you know )?(?:about |that )?(?P<what>.*?)"
    r"(?:,? please)?",
    re.I | re.S,
)


class Told(Struct, frozen=True):
    statement: str
    private: bool
    """The speaker asked for that."""
    sensitive: bool
    """It looks like a secret of their own, and they did not ask to share it."""


def told(text: str) -> Told:
    text = text.strip()
    lead = found[0] if (found := _REMEMBER.match(text)) else ""
    statement = _PLEASE.sub("", text[len(lead) :])
    if _AS_QUESTION.match(text):
        statement = statement.removesuffix("?")
    first = _SECRECY_FIRST.match(statement)
    statement, last = _SECRECY_LAST.subn("", statement[first.end() if first else 0 :])
    private = bool(first or last or (lead and re.search(_PRIVATELY, lead, re.I)))
    sensitive = "for everyone" not in lead.lower() and bool(_SENSITIVE.search(statement))
    return Told(statement, private, sensitive)


def unwanted(text: str) -> tuple[str, bool]:
    """What to forget, and whether everything about it was meant."""
    asked = _FORGET.fullmatch(text.strip().rstrip(".!?"))
    return (asked["what"], bool(asked["all"])) if asked else ("", False)

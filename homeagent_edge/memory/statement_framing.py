"""Strips the words around a statement, such as "please remember that" and "keep it private"."""

import re

from msgspec import Struct

_MAX_COURTESY = 100
_PRIVATELY = (
    r"(?:privately|confidentially|in confidence|secretly|(?:in|as(?: an?)?) (?:private|secret)"
    r"|as confidential|off the record|(?:just|only) for (?:me|myself)"
    r"|for (?:me|myself) (?:only|alone)"
    r"|for my (?:eyes|ears) only|(?:just )?between (?:us|ourselves|you and me|me and you)"
    r"|[(\[](?:private|secret|confidential)[)\]]"
    r"|(?:private|secret|confidential)(?: note)?(?=\s*[:,-]))"
)
_REMEMBER = re.compile(
    rf"(?:{_PRIVATELY},? )?(?:(?:please )?(?:remember|memori[sz]e|record(?= that)|note"
    r"(?! is\b)(?: down)?|(?:make|take) a note(?: of)?"
    r"|(?:keep|bear) in mind|(?:don['\u2019]?t|do not|never) forget)\b|记住)"
    rf"(?: this(?=:|,| {_PRIVATELY}))?(?:,? {_PRIVATELY}| for (?:me|everyone))?"
    r"(?:[\s:,\uff1a\uff0c]|- )*"
    r"(?:that\b ?)?",
    re.I,
)
_PLEASE = re.compile(r", please[.!?]?$", re.I)
_NEVER = r"(?:please )?(?:don['\u2019]?t|do not|never)"
_WHOEVER = r"(?:the |my |our )?\w+(?: else)?"
_SECRECY = (
    rf"(?:but |and )?(?:{_PRIVATELY}"
    rf"|{_NEVER} (?:tell {_WHOEVER}|let {_WHOEVER} (?:know|see|find out)(?: it| this| that)?"
    rf"|(?:share|show|mention|reveal|repeat) (?:it|this|that)(?: (?:with|to) {_WHOEVER})?|share)"
    r"|(?:(?:keep|make|mark) (?:it|this|that)(?: as)?|(?:it|this|that)(?:['\u2019]s| is))"
    r" (?:private|personal|(?:a )?secret|confidential|quiet|hidden|to yourself|between us"
    rf"|from {_WHOEVER}|(?:just|only) for me)"
    r"|(?:nobody|no[ -]?one)(?: else)? (?:should|must|may|can|needs to|is to) (?:know|see)"
    r"(?: it| this| that)?|tell (?:nobody|no[ -]?one)|not for (?:sharing|others|anyone else))"
)
_SECRECY_FIRST = re.compile(rf"{_SECRECY}(?:\s*[,:;.-] |,? that |(?<=[)\]]) )(?:but |that )?", re.I)
_SECRECY_LAST = re.compile(
    rf"(?:(?:[,.;]| -)? \(?{_SECRECY}\)?"
    r"|(?:[,.;]| -) (?:private|secret|confidential|(?:just|only) me))[.!]?$",
    re.I,
)
# Wherever else it stands. A wrong guess only keeps a fact from others, and the reply says so.
_SECRECY_WITHIN = re.compile(
    rf"(?<!\w){_SECRECY}(?!\w)|\b(?:is|are|stays?) (?:private|confidential|a secret)\b"
    r"|\bonly (?:I|me) (?:should|may|can|must|need)|\bprivate(?:ly)?\W*$"
    r"|(?:n['\u2019]?t|\bnot|\bnever) (?:(?:want|like|need) (?:\w+ ){1,4}to|let(?: \w+){1,4})"
    r" (?:know|see|hear|read|find)\b|\brather (?:\w+ ){1,3}(?:didn['\u2019]?t|not) know\b"
    r"|(?:n['\u2019]?t|\bnot|\bnever) say (?:anything|a word)\b"
    r"|(?:(?:must|should|can|may|is|are)(?:n?['\u2019]?t|not| not| never)|not (?:supposed|allowed))"
    r"(?: ever| to)? (?:know|find out|hear (?:of|about)"
    r"|be (?:told|shared)|(?:see|read) (?:it|this))"
    r"|\bnot (?:to be (?:shared|told|seen|repeated)|for (?:the )?(?:others|anyone|everyone))"
    r"|\b(?:hide|keep) (?:it|this|that)(?: \w+)? from\b|(?:['\u2019]s|\bis|\bas) a surprise\W*$"
    r"|\([^\w(]*(?:just|only) me"
    r"|\b(?:nobody|no[ -]?one) else\W*$|\bunder (?:your hat|wraps)\b|\bon the quiet\b",
    re.I,
)
_SENSITIVE = re.compile(
    r"\bmy (?:[\w-]+ ){0,3}(?:password|passcode|pin|code|combination|salary|diary|secret"
    r"|(?:passport|account|card|security|insurance) number)\b",
    re.I,
)
_FORGETS = re.compile(r"forget\b|忘记|忘掉", re.I)
_FORGET = re.compile(
    rf"(?:{_FORGETS.pattern})? ?(?P<all>(?:everything|all|anything)\b ?"
    r"(?:(?:that )?you know |(?:that )?(?:i|we) (?:said|told you) )?)?"
    r"(?:what (?:i|we) (?:said|told you) |what you know )?(?:about |that )?(?P<what>.*?)"
    r"(?:,? please)?",
    re.I | re.S,
)


class Statement(Struct, frozen=True):
    statement: str
    private: bool
    """The speaker asked for that."""
    sensitive: bool
    """It looks like a secret of their own, and they did not ask to share it."""
    instructs: bool
    """It begins with "remember" or the like."""


def _from_the_verb(text: str, verb: re.Pattern[str]) -> str:
    """Without "could you please", if the verb follows. "Only" may as well begin a statement."""
    if verb.match(text) or not verb.search(text[: 2 * _MAX_COURTESY]):
        return text
    from homeagent_edge.language.request import after_courtesy  # few sentences get this far
    from homeagent_edge.language.said import text_from, written

    rest = text_from(after_courtesy(written(text[:_MAX_COURTESY])), text)
    return rest if verb.match(rest) else text


def told(text: str) -> Statement:
    whole = text = text.strip()
    if (before := _SECRECY_FIRST.match(text)) and _REMEMBER.match(text[before.end() :]):
        text = text[before.end() :]
    polite, text = text, _from_the_verb(text, _REMEMBER)
    lead = found[0] if (found := _REMEMBER.match(text)) else ""
    statement = _PLEASE.sub("", text[len(lead) :])
    if "you" in polite.removesuffix(text).lower():
        statement = statement.removesuffix("?")
    first = _SECRECY_FIRST.match(statement)
    statement, last = _SECRECY_LAST.subn("", statement[first.end() if first else 0 :])
    private = bool(first or last or _SECRECY_WITHIN.search(whole))
    sensitive = "for everyone" not in lead.lower() and bool(_SENSITIVE.search(statement))
    return Statement(statement, private, sensitive, bool(lead))


def unwanted(text: str) -> tuple[str, bool]:
    """What to forget, and whether everything about it was meant."""
    asked = _FORGET.fullmatch(_from_the_verb(text.strip(), _FORGETS).rstrip(".!?"))
    return (asked["what"], bool(asked["all"])) if asked else ("", False)

"""Strips the words around a statement, such as "please remember that" and "keep it private"."""

from msgspec import Struct

from homeagent_edge.language.request import after_courtesy
from homeagent_edge.language.said import Said
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.language.words import BREAKS, split

from .grammar import EN, by_spaces, with_commas

CHINESE = {"remember": ("记住",), "forget": ("忘记", "忘掉")}
_MAX_LEAD = 30
_MAX_WISH = 12
_MAX_GAP = 4


class Statement(Struct, frozen=True):
    statement: str
    private: bool
    """The speaker asked for that."""
    sensitive: bool
    """It is the speaker's own password or the like, and they did not say "for everyone"."""
    instructs: bool
    """It begins with "remember" or the like."""


def told(text: str) -> Statement:
    said = by_spaces(_in_english(text, "remember"))
    start = _wish_end(said, 0)
    if verb := _verb_end(said, "remember", start):
        start = _lead_end(said, verb)
    end = _statement_end(said, start)
    statement = said[start:end].verbatim.rstrip(",.;" if end < len(said) else "")
    if "you" in said.words[:verb]:  # "could you ...?"
        statement = statement.removesuffix("?")
    return Statement(statement, *secrecy(text), bool(verb))


def secrecy(text: str) -> tuple[bool, bool]:
    """Whether it is private, and whether sensitive, wherever the words for that stand.

    A wrong guess only keeps a fact from others, and the reply says so.
    """
    words = split(with_commas(text))
    signs = {found[0] for found in EN.search("sign", words) if _is_borne_out(words, *found)}
    sensitive = "secret_thing" in signs and "shared" not in signs
    return bool(signs - {"secret_thing", "shared"}) or EN.holds(words, "privately"), sensitive


def _is_borne_out(words: Words, sign: str, start: int, end: int) -> bool:
    if sign in ("sure", "shared"):
        return True
    closes = BREAKS.issuperset(words[end : end + 1])
    if sign == "closing":
        return closes
    if sign == "apart":  # "the password is secret" ends in no wish
        return closes and (BREAKS.issuperset(words[:start][-1:]) or end + 1 < len(words))
    # "I don't want Tom to know" names someone, and "I don't want to know" does not.
    gaps = {"secret_thing": range(_MAX_GAP), "from": range(2)}.get(sign, range(1, _MAX_GAP + 1))
    return any(EN.find(sign, words, end + gap) for gap in gaps)


def unwanted(text: str) -> tuple[str, bool]:
    """What to forget, and whether everything about it was meant."""
    said = by_spaces(_in_english(text, "forget").rstrip(".!?"))
    verb = _verb_end(said, "forget", 0)
    start = EN.skip("everything", said.words, verb)
    rest = said[EN.skip("about_it", said.words, EN.skip("what_was_told", said.words, start)) :]
    rest = rest[:-1] if rest.words[-1:] == ("please",) else rest
    return rest.verbatim.rstrip(","), start > verb


def _in_english(text: str, verb: str) -> str:
    """Chinese has no space after its verb."""
    plain = text.strip().removeprefix("请")
    rest = plain[2:].lstrip(" :,\uff1a\uff0c")
    return f"{verb} {rest}" if plain.startswith(CHINESE[verb]) else text.strip()


def _verb_end(said: Said, verb: str, start: int) -> int:
    """0 if there is none. A courtesy is passed over only before it: "only" may begin a fact."""
    lead = said[start : start + _MAX_LEAD]
    rest = lead.after(EN["privately"])
    if not EN.find(verb, rest.words):
        rest = after_courtesy(rest).after(EN["privately"])
    found = None if EN.find("no_verb", rest.words) else EN.find(verb, rest.words)
    return start + len(lead) - len(rest) + found[1] if found else 0


def _lead_end(said: Said, end: int) -> int:
    """After "remember" come "this", "privately" and "for me" in any order, and then "that"."""
    words = said.words
    while True:
        ends = (EN.skip(name, words, end) for name in ("privately", "after_verb"))
        this = words[end : end + 1] == ("this",) and EN.find("privately", words, end + 1)
        if (further := max(_wish_end(said, end), end + bool(this), *ends)) == end:
            return _wish_end(said, end + (words[end : end + 1] == ("that",)))
        end = further


def _is_wish(said: Said, neighbour: str) -> bool:
    """Whether it asks for secrecy and says no more. A lone "private" needs a break beside it."""
    said = said.trimmed(EN["around_wish"])
    if EN.is_a(said.words, "private"):
        return neighbour in BREAKS
    fits = any(len(slots.get("who", ())) <= 1 for slots in EN.match("wish", said))
    return fits and secrecy(said.verbatim)[0]


def _wish_end(said: Said, start: int) -> int:
    """Of a wish that a break or "that" sets off from what follows. `start` if there is none."""
    for end, word in enumerate(said.words[start + 1 : start + _MAX_WISH], start + 1):
        if (word in BREAKS or word == "that") and _is_wish(said[start:end], word):
            return len(said) - len(said[end:].after(EN["after_wish"]))
    return start


def _statement_end(said: Said, start: int) -> int:
    """Before a closing wish for secrecy, or a closing ", please"."""
    for end in range(max(start + 1, len(said) - _MAX_WISH), len(said)):
        word, rest = said.words[end], said[end:]
        if (word == "," and rest.trimmed().words == ("please",)) or _is_wish(rest, word):
            return end
    return len(said)

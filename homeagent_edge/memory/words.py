"""Splits text into words, ignoring case and accents, in any script."""

import functools
import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterator

# Thai, kana, Han and Hangul are indexed by character, as spaces do not mark their words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_WORD = f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+"  # slow to compile, so that waits for its first use
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_LETTERS = str.maketrans(
    {"\u2019": "'", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"}
)
_CLITIC = re.compile(r"(?<=\w)(?:'(?:s|re|ve|ll|d|m)|n't)\b")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bMrs\.)(?<!\b(?:Ms|St|No)\.)(?<!\.[gem]\.)(?<=[.!?])\s+"
    r"|(?<=[\u3002\uff01\uff1f])|\n\s*"
)

FILLER = frozenset(
    """a about after again all also am an and any anything are as at be been before being both but
    by ca can could did do does doing done for from had has have having he her here hers him his
    how i if in into is it its just kind me might mine my of on or our ours please she should so
    some something than that the their them then there these they this those to too type us very
    was we were what when where which while who whom whose why will with wo would you your yours
    的 了 是 在 吗 呢 哪 里 什 么 我 你""".split()
)
_CHUNK_CHARS = 20_000
_CHUNK_ENDS = ("\n\n", ".\n", ". ", "\u3002", "\n", " ")
_IRREGULAR = {
    form: forms.split()[0]
    for forms in """become became,begin began begun,break broke broken,bring brought,build built,
    buy bought,catch caught,child children,choose chose chosen,come came,draw drew drawn,
    drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,
    find found,fly flew flown,foot feet,forget forgot forgotten,get got gotten,give gave given,
    go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,keep kept,
    knife knives,know knew known,lend lent,lose lost,make made,man men,meet met,mouse mice,pay paid,
    person people,ride rode ridden,run ran,say said,see saw seen,sell sold,send sent,shelf shelves,
    sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,swim swam,take took taken,
    teach taught,tell told,think thought,throw threw thrown,tooth teeth,wake woke,wear wore worn,
    win won,woman women,write wrote written,color colour,favorite favourite,
    neighbor neighbour""".split(",")
    for form in forms.split()[1:]
}


def fold(text: str) -> str:
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(_LETTERS)
    return text.lower().replace("wi-fi", "wifi").replace("wi fi", "wifi").replace("e-mail", "email")


def split(text: str) -> list[str]:
    return re.findall(_WORD, _CLITIC.sub("", fold(text)))


def terms(text: str) -> list[str]:
    """What the keyword index holds of a text. The index stems them itself."""
    words = split(text)
    found = [_IRREGULAR.get(word, word) for word in words if word not in FILLER]
    if not text.isascii():
        pairs = (a + b for a, b in itertools.pairwise(words))
        found += filter(re.compile(f"[{_UNSPACED}]{{2}}").fullmatch, pairs)
    return found


@functools.lru_cache(1024)
def stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    if len(word) < 4 or not word.isalpha():
        return word
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=[^su])s$", "", word)
    word = re.sub(r"(?<=...)(?:ing|ed|e)$", "", word)
    return re.sub(r"([^aeiouls])\1$", r"\1", word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in split(text) if word not in FILLER]


def key(name: str) -> str:
    """Equal for names of the same thing, such as "The shed keys" and "key for the shed"."""
    words = split(name)
    if len(words) > 1 and words[0] in ("the", "a", "an", "our", "my"):
        del words[0]
    if turned := re.fullmatch(r"(\w+(?: \w+)?) (?:for|of|to) (?:the|our) (.+)", " ".join(words)):
        words = f"{turned[2]} {turned[1]}".split()
    return " ".join(map(singular, words)) or name.strip()


def singular(word: str) -> str:
    plural = len(word) > 3 and word[-1] == "s" and word[-2] not in "su" and word.isalpha()
    return word[:-1] if plural else word


def sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if part.strip()]


def chunks(text: str) -> Iterator[str]:
    """A long text in parts that end with a sentence. One call on the whole would hold the GIL."""
    start = 0
    while len(text) - start > _CHUNK_CHARS:
        limit = start + _CHUNK_CHARS
        breaks = (text.rfind(mark, start + 1, limit) + len(mark) for mark in _CHUNK_ENDS)
        end = next((end for end in breaks if end > start + 2), limit)
        yield text[start:end]
        start = end
    yield text[start:]


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]

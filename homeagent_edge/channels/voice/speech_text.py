"""Prepares text to be spoken, and cleans what was heard."""

import html
import re
from difflib import SequenceMatcher

MAX_PIECE = 140
"""Piper's memory grows with the length of what it says in one go."""
MAX_CHARS = 2000

_MARKUP = [
    (re.compile(pattern, re.MULTILINE), plain)
    for pattern, plain in [
        (r"```[\s\S]*?(```|\Z)", "\n"),
        (r"!?\[([^\]\n]*)\]\([^)\n]*\)", r"\1"),
        (r"<?https?://(?:www\.)?([\w-]+(?:\.[\w-]+)*)(?:\S*[^\s.,?!])?", r"\1"),
        (r"</?[a-zA-Z][^<>\n]*>", " "),
        (r"^[ \t|:=_*-]+$", ""),
        (r"^[ \t]*(?:(?:#+|[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\] )?|>[ \t]*)+", ""),
        (r"^[ \t]*\||\|[ \t]*$", ""),
        (r"[ \t]*\|[ \t]*", ", "),
        (r"(?<=\d) ?\* ?(?=\d)", " times "),
        (r"[*`\\“”\"]|~~|\[\[|\]\]", ""),
        (r"(?<![^\W_])_+|_+(?![^\W_])", ""),
        (r"[_\x00-\x09\x0b-\x1f\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]", " "),
    ]
]
_ENGLISH = [
    (re.compile(r" ?°[CF]?"), " degrees"),
    (re.compile(r"(?<=\d) K\b"), " kelvin"),
    (re.compile(r"\bPIN\b"), "pin"),
]
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z][rst]\.)(?<!Mrs\.)\s+(?![a-z])|(?<=[\u3002\uff01\uff1f])|\n"
)
_INVENTED = re.compile(
    r"you|uh|um|hm+|thanks?(?: you)? for watching.*|.*\bsubscribe to (?:my|the|our) channel.*"
    r"|subtitles by .*"
)
_SOUND_EFFECT = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|[♪♫]")
_FILLER = re.compile(r",? (?:um+|uh+m?|erm)\b[,.\u2026]*(?= \w)")
"""One at the very end stays, as a sign that more is to come."""


def sentences(text: str, language: str = "en") -> list[str]:
    """Plain, short pieces to say one after another."""
    rest = " That is all I will read out." if len(text) > MAX_CHARS else ""
    text = html.unescape(text[:MAX_CHARS].rpartition(" ")[0] + "\n" + rest if rest else text)
    for pattern, plain in _MARKUP + (_ENGLISH if language == "en" else []):
        text = pattern.sub(plain, text)
    pieces = []
    for sentence in _SENTENCE_END.split(text):
        sentence = " ".join(sentence.split())
        while len(sentence) > MAX_PIECE:
            head = sentence[:MAX_PIECE]
            cut = max(head.rfind(", ", 40), head.rfind(": ", 40)) + 1 or head.rfind(" ") + 1
            pieces.append(sentence[: cut or MAX_PIECE].strip())
            sentence = sentence[cut or MAX_PIECE :].strip()
        pieces.append(sentence)
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower().replace("\u2019", "'"))


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, " ".join(words(one)), " ".join(words(other))).ratio()


def wake_name(wake_word: str) -> str:
    """The word that matters: `jarvis` of `hey_jarvis_v2`."""
    parts: list[str] = re.findall(r"[^\W\d_]+", re.sub("^(hey|okay|ok)_", "", wake_word))
    return max(parts, key=len, default="?")


def wake_phrase(wake_word: str) -> str:
    """As a recogniser writes it, if the model's name tells: "Hey Jarvis,"."""
    phrase = re.match("(?:hey|hi|okay|ok)_[a-z]+|alexa", wake_word.lower())
    return f"{phrase[0].replace('_', ' ').title()}," if phrase else ""


def after_wake_word(text: str, wake_word: str) -> str | None:
    """What follows it, if the text begins with it."""
    name = wake_name(wake_word)
    for number, word in enumerate(list(re.finditer(r"[\w']+", text))[:2]):
        greeted = not number or words(text)[:1] in (["hey"], ["hi"], ["ok"], ["okay"])
        if greeted and likeness(word[0], name) >= 0.8:
            return text[word.end() :]
    return None


def what_was_said(transcript: str, wake_word: str) -> str:
    """Without the wake word, or what recognisers make up for noise."""
    text = _FILLER.sub("", _SOUND_EFFECT.sub(" ", transcript))
    while (rest := after_wake_word(text, wake_word)) is not None:
        text = rest
    text = " ".join(text.split()).lstrip(" ,.!?:;").rstrip(" ,")
    return "" if not words(text) or _INVENTED.fullmatch(" ".join(words(text))) else text

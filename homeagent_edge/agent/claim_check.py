"""Removes from a model's reply any claim of an action that did not happen.

What came of device commands is always worded by the hub. These checks deal with the rest of the
model's text. They know English only; in any language, a command that moved nothing is said to.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_MAX_SENTENCE = 2000
"""Past that, a model is going round in circles, and reading it anew at each word costs too much."""
_SENTENCE = re.compile(r".*?(?:[.!?](?=\s)|[\n。\uff01\uff1f]|\Z)\s*", re.DOTALL)
_VERBS = (
    r"(?:turn|switch|lock|unlock|open|clos|dimm?|brighten|adjust|activat|deactivat|rais|lower"
    r"|start|stopp?|chang|power)(?:ed|ing)|set(?:ting)?|shut(?:ting)?|put(?:ting)?"
)
_OPENING = r"^(?:\W*(?:ok(?:ay)?|sure|alright|right|done|yes|certainly|of course)\b)*\W*"
_DEED = re.compile(
    rf"(?:\b(?:I|we)(?:['\u2019](?:ve|m|re)| have| am| are)?(?: just| now| also| already)? "
    rf"|{_OPENING}|\b(?:has|have)(?: now)? been |\bsuccessfully )(?:{_VERBS})\b"
    r"|\b(?:I['\u2019]ll|I will|let me)(?: now)? (?:turn|switch|lock|unlock|open|close|dim|set)\b",
    re.I,
)
_STATES = r"(?:turned |switched )?(?:on|off|open|opened|closed|locked|unlocked|set|dimmed)\b"
_CHANGED = re.compile(rf"\bnow {_STATES}|\b{_STATES} now\b", re.I)
_STATE = re.compile(
    rf"(?:\b(?:is|are|was|were|be)|['\u2019]s|['\u2019]re) {_STATES}|\b{_STATES}\W*$", re.I
)
_DONE = re.compile(
    rf"{_OPENING}(?:all |it['\u2019]s |that['\u2019]s |it is )?"
    r"(?:done|set|sorted|success)\b(?:\W*$|[,!:])",
    re.I,
)
_THINGS = re.compile(
    r"\b(?:it|them|everything|lights?|lamps?|doors?|locks?|gates?|garage|blinds?|curtains?|fans?"
    r"|plugs?|heat(?:er|ing)|thermostat|brightness|temperature|devices?"
    r"|(?:turn|switch)\w+ o(?:n|ff))\b",
    re.I,
)
_CALL_MARKUP = re.compile(
    r"<\|?/?(?:tool_call|function|python_tag)|\[TOOL_CALLS\]"
    r'|"name"\s*:.{0,200}"(?:arguments|parameters)"\s*:|^\W*(?:json\W*)?\{\s*"(?:device|tool|function)',
    re.DOTALL,
)


def sentences(text: str) -> list[str]:
    """They keep their trailing space, so that joining them gives the text back."""
    return [match[0] for match in _SENTENCE.finditer(text) if match[0]]


def is_call_as_text(text: str, tools: Iterable[str]) -> bool:
    written_out = (
        re.search(rf'\b{re.escape(name)}\b.{{0,40}}?(?:\{{|\(\s*\w*[="])', text, re.DOTALL)
        for name in tools
        if name in text and "_" in name
    )
    return bool(_CALL_MARKUP.search(text)) or any(written_out)


@dataclass
class ClaimChecker:
    names_a_device: Callable[[str], bool]
    question: bool
    """The user asked about the home, so its state and its past are what they want to hear."""
    command: bool
    """A device was meant to change, so even a plain "it is on" would be a claim."""
    other_work: bool = False
    """Some tool other than a device's has done something, which the model may report."""

    def is_claim(self, sentence: str) -> bool:
        sentence = sentence.strip()
        if sentence.endswith("?"):
            return False
        if _DONE.search(sentence) and not self.other_work:
            return True
        claims = (
            (_DEED.search(sentence) and not (self.question and " been " in sentence))
            or (not self.question and _CHANGED.search(sentence))
            or (self.command and _STATE.search(sentence))
        )
        if not claims:
            return False
        return self.names_a_device(sentence) or (
            not self.other_work and (self.command or bool(_THINGS.search(sentence)))
        )

    def without_claims(self, text: str) -> str:
        return "".join(part for part in sentences(text) if not self.is_claim(part)).strip()


def without_device_claims(text: str, names_a_device: Callable[[str], bool]) -> str:
    """For a plugin's own reply, in which "it" and "done" are about the plugin's own work."""

    def is_about_devices(sentence: str) -> bool:
        things = {thing.lower() for thing in _THINGS.findall(sentence)}
        return names_a_device(sentence) or bool(things - {"it", "them"})

    checker = ClaimChecker(is_about_devices, question=False, command=False, other_work=True)
    return checker.without_claims(text)


class CheckedDraft:
    """Lets a reply stream sentence by sentence, holding back what the final one may not say."""

    def __init__(self, checker: ClaimChecker) -> None:
        self._checker = checker
        self._unfinished = ""
        self._held = False

    def add(self, delta: str) -> str:
        endless = len(self._unfinished) > _MAX_SENTENCE
        self._held = self._held or endless or any(mark in delta for mark in "{<_")
        if self._held:
            return ""
        *finished, self._unfinished = sentences(self._unfinished + delta) or [""]
        return "".join(part for part in finished if not self._checker.is_claim(part))

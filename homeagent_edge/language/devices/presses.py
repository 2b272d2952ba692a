"""A clause about a remote, as in "I double press the left button of the bed remote"."""

import re
from collections.abc import Iterator

from msgspec import Struct

from homeagent_edge.contracts.gestures import ANY, GESTURES, gesture_called
from homeagent_edge.sdk import Device, Kind
from homeagent_edge.text.numbers import VALUES

from ..names import Names
from ..said import phrases_of
from ..vocabulary import Words
from .grammar import EN
from .resolve import fitting
from .targets import Target, parse_targets

_VERBS = {
    "": "press presses pressed push pushes pushed click clicks clicked tap taps tapped hit hits",
    ANY: "ring rings rang rung",
    "single": "single once short",
    "double": "double twice two_times 2_times",
    "triple": "triple three_times 3_times",
    "quadruple": "quadruple four_times 4_times",
    "quintuple": "quintuple five_times 5_times",
    "hold": "hold holds held and_hold and_holds and_held long",
    "release": "release releases released let_go lets_go",
    "turn": "turn turns turned rotate rotates rotated twist twists twisted spin spins spun",
    "shake": "shake shakes shaken shook",
}
_VERB_OF = {tuple(one.split("_")): sort for sort, all_ in _VERBS.items() for one in all_.split()}
_OPENERS = frozenset(words[-1] for words in _VERB_OF if words[-1] != "times")
_LINKS = frozenset("the my a on of to button buttons key arrow number side rocker".split())
_NOUNS = frozenset("dial knob dimmer remote wheel cube".split())
_ORDINALS = "first second third fourth fifth sixth seventh eighth".split()
_ALIKE = {  # what else a remote may call a button, the nearest first
    "up": "top on plus",
    "down": "bottom off minus",
    "top": "up on",
    "upper": "top up on",
    "bottom": "down off",
    "lower": "bottom down off",
    "plus": "up",
    "minus": "down",
    "brighter": "up",
    "middle": "center main",
    "centre": "center main",
    "center": "main",
    "power": "main on",
    "toggle": "main",
    "play": "main",
}
_DIRECTIONS = {"clockwise": "right", "up": "right", "down": "left"} | dict.fromkeys(
    ("anticlockwise", "counterclockwise", "anti clockwise", "counter clockwise"), "left"
)
_BUTTON_WORDS = frozenset(
    {*_ALIKE, *" ".join(_DIRECTIONS).split(), *"on off left right both main any open close".split()}
)
_MAX_BUTTON_WORDS = 6


class Press(Struct, frozen=True):
    how: str
    """As a rule's `press`, and empty for a plain "press"."""
    button: str = ""


def is_remote(device: Device) -> bool:
    return device.kind == Kind.BUTTON or "action" in device.properties or bool(device.gestures)


def parse_press(words: Words, names: Names) -> tuple[Press, tuple[Target, ...]] | None:
    if _OPENERS.isdisjoint(words):
        return None
    sorts, rest = _verbs(words, names)
    if not sorts or len(how := sorts - {""}) > 1:
        return None
    press = min(how, default="")
    rest = rest[EN.skip("somebody", rest) :]
    rest = tuple(w for w in rest if w == "on" or not EN.is_a((w,), "auxiliary"))
    # A whole name first, as "button one on the dial" could pass for a loose one.
    for before, subject, after in sorted(_cuts(rest), key=lambda cut: not _is_name(cut[1], names)):
        # "Hold down the button" names no button; "hold down on the dimmer" does.
        if press == "hold" or press == "":
            before = before[1:] if before[:1] == ("down",) and _is_particle(rest) else before
            after = after[:-1] if press and after[-1:] == ("down",) else after
        if not (targets := _targets(subject, names)):
            continue
        remotes = [device for target in targets for device in fitting(target, names, is_remote)]
        button = _button(before, after)
        if not remotes and (button or press in ("turn", "release", "shake")):
            continue
        if press == "turn" and (
            button in ("on", "off")
            or "on" in words
            or any(d.kind != Kind.BUTTON and not _turns(d) for d in remotes)
        ):
            return None  # "when I turn the dimmer off" is about its state
        own = {word for device in remotes for one in device.gestures for word in one.button.split()}
        if all(w in _BUTTON_WORDS or w in own or w.isdigit() for w in button.split()):
            return Press(press, button), targets
    return None


def _is_name(words: Words, names: Names) -> bool:
    return words[words[0] in ("the", "my") :] in names.named


def _turns(device: Device) -> bool:
    return any(one.gesture == "turn" for one in device.gestures)


def _is_particle(words: Words) -> bool:
    following = words[1:2]
    return following not in (("on",), ("button",), ("arrow",), ("key",), ("of",))


def _verbs(words: Words, names: Names) -> tuple[set[str], Words]:
    """The gestures that are said, and the other words. "Ring Doorbell" may be a name."""
    sorts: set[str] = set()
    rest: list[str] = []
    index = 0
    while index < len(words):
        size = next((n for n in (4, 3, 2) if words[index : index + n] in names.named), 0)
        verb = next((v for n in (2, 1) if (v := words[index : index + n]) in _VERB_OF), ())
        if verb and not size:
            sorts.add(_VERB_OF[verb])
            index += len(verb)
        else:
            rest += words[index : index + (size or 1)]
            index += size or 1
    return sorts - ({ANY} if len(sorts - {""}) > 1 else set()), tuple(rest)


def _cuts(words: Words) -> Iterator[tuple[Words, Words, Words]]:
    """Words about the button may stand on either side of the remote. The longest remote first."""
    for taken in range(min(len(words) - 1, _MAX_BUTTON_WORDS) + 1):
        for start in range(taken, -1, -1):
            end = len(words) - (taken - start)
            if words[start] not in ("on", "of") and words[end - 1] not in ("on", "of", "the"):
                yield words[:start], words[start:end], words[end:]


def _targets(words: Words, names: Names) -> tuple[Target, ...]:
    if words[-1] in _NOUNS and all(word in ("the", "my") for word in words[:-1]):
        remotes = [device for device in names.devices.values() if is_remote(device)]
        called = [d for d in remotes if d.id in names.by_word.get(words[-1], ())]
        if not called and words[-1] in ("dial", "knob", "wheel"):
            called = [device for device in remotes if _turns(device)]
        if len(called) == 1:
            return (Target(ids=(called[0].id,)),)
    targets = tuple(parse_targets(phrases_of(words, names)) or ())
    return targets if all(target.says_what for target in targets) else ()


def _button(before: Words, after: Words) -> str:
    """The first "on" of "on on the dimmer" or "the on button" is a button's name."""
    while before and before[-1] in ("the", "my"):
        before = before[:-1]
    if before[-1:] in (("on",), ("of",)):
        before = before[:-1]
    words = [word for word in (*before, *after) if word == "on" or word not in _LINKS]
    return " ".join(map(_as_digits, words))


def _as_digits(word: str) -> str:
    if word in _ORDINALS:
        return str(_ORDINALS.index(word) + 1)
    return str(VALUES.get(word, re.sub(r"(?<=\d)(st|nd|rd|th)$", "", word)))


def trigger_for(press: Press, device: Device) -> dict[str, bool | float | str] | None:
    """A button that the remote lacks is left as it was said, for the rules to refuse."""
    if not is_remote(device):
        return None
    sent = {one.gesture for one in device.gestures}
    how = press.how or ("single" if "press" in sent or press.button else ANY)
    gesture = gesture_called(how)
    buttons = {one.button or "main" for one in device.gestures if one.gesture == gesture}
    button = press.button
    if how == "turn":
        button = _DIRECTIONS.get(button, button)
    elif button:
        every = {one.button or "main" for one in device.gestures if one.gesture in GESTURES[:-1]}
        options = [button, *_ALIKE.get(button, "").split()]
        found = (b for o in options for b in sorted(every) if {*b.split()} == {*o.split()})
        button = next(found, button)
    if not button and "main" in buttons and len(buttons) > 1:
        button = ANY
    named = {"button": button} if button not in ("", "main") else {}
    return {"device": device.id, "press": how, **named}

"""What a person does with a remote."""

from collections.abc import Sequence

from msgspec import Struct

GESTURES = ("press", "double", "triple", "quadruple", "quintuple", "hold", "release", "turn")
_SPELLINGS = {"single": "press", "long": "hold"} | {
    name: name for name in GESTURES if name != "press"
}
ANY = "any"


class Gesture(Struct, frozen=True):
    button: str
    """As in `up` or `1`, and empty for the only or main one. For a turn, its direction."""
    gesture: str
    """One of `GESTURES`, or else the remote's own word for it, such as `shake`."""


def gesture_called(press: str) -> str | None:
    """The gesture that a rule's `press` stands for. None for `any` and for a raw action."""
    return _SPELLINGS.get(press)


def answers(sent: Gesture, press: str, button: str, known: Sequence[Gesture]) -> bool:
    """Whether a rule's `press` and `button` mean this gesture, of a remote that has `known`.

    With no button it is the main one, if that has the gesture, and otherwise any.
    """
    if press == ANY:
        return sent.gesture != "release" and button in ("", ANY, sent.button)
    if sent.gesture != gesture_called(press):
        return False
    if button:
        return button in (ANY, sent.button)
    return not sent.button or Gesture("", sent.gesture) not in known

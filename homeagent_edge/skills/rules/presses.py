"""Rules on a remote: which events set them off, which can never, and how they are said."""

from collections.abc import Mapping, Sequence
from typing import Any

from homeagent_edge.contracts.gestures import ANY, GESTURES, Gesture, answers, gesture_called
from homeagent_edge.contracts.rules import Trigger
from homeagent_edge.sdk import Device
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

_SAME_ACTION = {"press": "single", "click": "single", "toggle": "single"}
_WORDS = {  # what is done to it, and what that is called
    "press": ("pressed", "a press"),
    "double": ("pressed twice", "a double press"),
    "triple": ("pressed three times", "a triple press"),
    "quadruple": ("pressed four times", "four presses"),
    "quintuple": ("pressed five times", "five presses"),
    "hold": ("held", "a hold"),
    "release": ("released", "a release"),
    "turn": ("turned", "a turn"),
}


def _action(word: str) -> str:
    """Makers have several words for a plain press."""
    folded = names.fold(word)
    return _SAME_ACTION.get(folded, folded)


def is_action(trigger: Trigger, action: str) -> bool:
    """For a raw action. One called `release` counts even where it ends only a short press."""
    press = names.fold(trigger.press)
    raw = press == action == "release" or not (press == ANY or gesture_called(press))
    return raw and not trigger.button and _action(press) == _action(action)


def is_gesture(trigger: Trigger, event: Mapping[str, Any], known: Sequence[Gesture]) -> bool:
    action = event["action"]
    halts = trigger.press == ANY and not trigger.button and action.endswith("stop")
    if halts or is_action(trigger, action):
        return False
    sent = Gesture(event["button"], event["gesture"])
    return answers(sent, names.fold(trigger.press), trigger.button, known)


def never_sent(trigger: Trigger, device: Device) -> str:
    """Why the remote cannot set it off, if so. No list of raw actions is sure to be complete."""
    press, known = names.fold(trigger.press), device.gestures
    gesture = gesture_called(press)
    if not known or not (gesture or trigger.button):
        return ""
    raw = press == "release" and not trigger.button  # see `is_action`
    if any(answers(one, press, trigger.button, known) for one in known):
        return ""
    if raw and all(one.gesture != "hold" for one in known):
        return ""
    named = [trigger.button] if trigger.button not in ("", ANY) else []
    return f"{device.name} never sends {_called(gesture or 'press', named)}; it sends {_all(known)}"


def _called(gesture: str, buttons: list[str]) -> str:
    what = _WORDS[gesture][1]
    if not any(buttons):
        return what
    which = listed([one or "main" for one in buttons], "or", most=12)
    return f"{what} {which}" if gesture == "turn" else f"{what} of {which}"


def _all(known: Sequence[Gesture]) -> str:
    parts = [
        _called(gesture, buttons)
        for gesture in GESTURES
        if (buttons := [one.button for one in known if one.gesture == gesture])
    ]
    if others := [f"“{one.gesture}”" for one in known if one.gesture not in GESTURES]:
        parts.append(listed(others, most=8))
    return "; ".join(parts)


def in_words(trigger: Trigger, name: str, known: Sequence[Gesture]) -> str:
    """As in "the up button of Hall Dimmer is held"."""
    gesture, button = gesture_called(trigger.press), trigger.button
    if not gesture and trigger.press != ANY:
        return f"{name} sends “{trigger.press}”"
    how = _WORDS[gesture][0] if gesture else "pressed in any way"
    if gesture == "turn":
        return f"{name} is {how} {button if button != ANY else ''}".rstrip()
    buttons = {one.button for one in known if one.gesture == gesture}
    if not button and "" in buttons and len(buttons) > 1:
        button = "main"
    if not button:
        return f"{name} is {how}"
    which = f"button {button}" if button[0].isdigit() else f"the {button} button"
    return f"{'any button' if button == ANY else which} of {name} is {how}"

"""Reads a remote's own names for its actions, such as `on_press_release`, as buttons and roles."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from homeagent_edge.contracts.gestures import GESTURES, Gesture


class Meaning(NamedTuple):
    button: str
    role: str
    """A gesture, or a part of one: `down` (it may become a press or a hold), `up` (a short press
    ends), `let_go` (either ends), `part` (it adds nothing), or `raw` (not understood)."""
    echo: bool = False
    """It is meant for lamps, and comes beside a fuller account of the same gesture."""


_ROLES = {
    "part": "btn_down btn_up stop_rotating stop_rotation stopped_rotating press_or_release",
    "up": "press_release short_release",
    "release": "hold_release hold_released long_release longpress_release long_press_release",
    "let_go": "release released clear",
    "down": "initial_press",
    "press": "press pressed single click push short_press single_press single_pressed single_click"
    " single_push short_push press_once multi_press_1",
    "double": "double double_press double_pressed double_click double_push double_tap press_twice"
    " multi_press_2",
    "triple": "triple tripple triple_press triple_pressed triple_click triple_push triple_tap"
    " multi_press_3",
    "quadruple": "quadruple quad quadruple_press quadruple_pressed multi_press_4",
    "quintuple": "quintuple penta quintuple_press quintuple_pressed multi_press_5",
    "hold": "hold held long long_press longpress long_push long_click single_long",
    "turn": "rotate rotation rotating",
    "raw": "double_long triple_long triple_strike",
}
_ROLE_OF = {words: role for role, listed in _ROLES.items() for words in listed.split()}
_ROLE = re.compile(f"_({'|'.join(sorted(_ROLE_OF, key=len, reverse=True))})_")
_IDLE = frozenset("button btn remote arrow input brightness track".split())
_SPELLED = {"centre": "center", "colortemp": "white", "recall": "scene"}
_PLAIN_BUTTON = re.compile(
    r"(on|off|toggle|up|down|open|close|stop|center|red|green|blue|yellow)(_\w+)?"
    r"|(button|scene|recall|select|key|bell)_?[\d_]*|(switch|light_\d)_(on|off)"
    r"|(volume|brightness|colortemp)_(up|down)|track_(next|previous)|arm_\w+|disarm"
    r"|panic|emergency|sos|ring|ring_bell"
)
_FOR_LAMPS = re.compile(r"on|off|toggle|brightness_\w+|recall_\d+")
_LEVEL = re.compile(
    r"(brightness|color_temperature)_(step_up|step_down|move_up|move_down|move_stop|stop)(?:_(\w+))?"
)
_SHORTHAND = {"s": "single", "ss": "double", "sss": "triple", "l": "long"}
_TURNS = {"brightness_move_up": ("right", "turn"), "brightness_move_down": ("left", "turn")}
_MODELS = {  # those that give a lamp's commands other meanings
    "E1812": {"on": ("", "press"), "off": ("", "double"), "brightness_move_up": ("", "hold")},
    "E1766": {"stop": ("", "part")},
    "E1744": _TURNS
    | {"brightness_step_up": ("", "double"), "brightness_step_down": ("", "triple")}
    | {"brightness_stop": ("", "part")},
    "ICTC-G-1": _TURNS | {"brightness_stop": ("", "part")},
    "ERS-10TZBVK-AA": {
        "brightness_step_up": ("right", "turn"),
        "brightness_step_down": ("left", "turn"),
        "color_temperature_step_up": ("right while pressed", "turn"),
        "color_temperature_step_down": ("left while pressed", "turn"),
        "hue_move": ("", "hold"),
        "hue_stop": ("", "release"),
        "saturation_move": ("", "part"),
    },
}


def _button(words: str) -> str:
    kept = (_SPELLED.get(word, word) for word in words.split("_") if word not in _IDLE)
    return " ".join(word for word in kept if word and word != "toggle")


def _level(what: str, how: str, end: str | None, actions: Collection[str]) -> Meaning:
    """A rocker that switches when it is pressed and dims when it is held has only two buttons."""
    if how.endswith("stop"):
        return Meaning("", "let_go")
    manner, side = how.split("_")
    end = f"_{end}" if end else ""
    if what != "brightness":
        side = f"white_{side}"
    elif f"brightness_step_{side}{end}" not in actions:
        switch = "on" if side == "up" else "off"
        side = switch if f"{switch}{end}" in actions else side
    return Meaning(_button(side + end), "press" if manner == "step" else "hold")


def _alone(action: str, actions: Collection[str]) -> Meaning:
    name = re.sub(r"[\s-]+", "_", action.strip().lower())
    name = _SHORTHAND.get(name, name)
    if level := _LEVEL.fullmatch(name):
        return _level(level[1], level[2], level[3], actions)
    if found := _ROLE.search(padded := f"_{name}_"):
        role, rest = _ROLE_OF[found[1]], f"{padded[: found.start()]}_{padded[found.end() :]}"
        if role == "turn":
            left = re.search("_left_|anti_?clockwise|counter_?clockwise", rest)
            right = re.search("_right_|clockwise", rest)
            return Meaning("left" if left else "right" if right else "", role)
        return Meaning("" if role == "raw" else _button(rest), role)
    if _PLAIN_BUTTON.fullmatch(name) and not name.startswith("stop_move"):
        return Meaning(_button(name), "press")
    if re.fullmatch(r"input_\d_(on|off|toggle)", name):
        return Meaning(_button(name), "press")
    return Meaning("", "raw")


def meanings(actions: Collection[str], model: str) -> dict[str, Meaning]:
    """What an action means depends on the others that the remote has."""
    found = {action: _alone(action, actions) for action in actions}
    roles: dict[str, set[str]] = {}
    for meaning in found.values():
        roles.setdefault(meaning.button, set()).add(meaning.role)
    one_button = {"press", "hold", "release"} <= found.keys()
    echoes = one_button or any(action.endswith("_press_release") for action in found)
    for action, (button, role, _) in found.items():
        has = roles[button]
        if echoes and _FOR_LAMPS.fullmatch(action):
            found[action] = Meaning("" if one_button else button, role, echo=True)
        elif role == "press" and ("up" in has or (one_button and action == "press")):
            found[action] = Meaning(button, "down")
        elif role == "let_go" and button and "press" not in has and "release" in has:
            found[action] = Meaning(button, "press")  # a long press has a release of its own
    for name in _MODELS.keys() & re.split(r"[\s/(),]+", model):
        found |= {action: Meaning(*meant) for action, meant in _MODELS[name].items()}
    return found


def gestures_of(actions: Iterable[str], model: str) -> tuple[Gesture, ...]:
    """Empty if they cannot all be known, as where a list has `*_single`."""
    found = meanings(dict.fromkeys(actions), model)
    if any("*" in action and meaning.role != "raw" for action, meaning in found.items()):
        return ()
    own = {a: m for a, m in found.items() if not m.echo and "*" not in a}
    ends = {m.button for m in own.values() if m.role in ("let_go", "release")}
    gestures = []
    for action, (button, role, _) in own.items():
        if role == "raw":
            gestures.append(Gesture("", action))
        elif role in ("down", "up"):
            gestures.append(Gesture(button, "press"))
        elif role in GESTURES and role != "release":
            gestures.append(Gesture(button, role))
        if role == "hold" and ends & {"", button}:
            gestures.append(Gesture(button, "release"))
    return tuple(dict.fromkeys(gestures))

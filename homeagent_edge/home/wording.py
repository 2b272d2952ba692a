"""Commands and their outcomes in plain words."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from homeagent_edge.contracts.units import degrees
from homeagent_edge.sdk import Action, DeviceKind, Property, State, Value
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.units import is_temperature
from homeagent_edge.text.words import color_name, listed, sentence

_VERBS: dict[tuple[str, object], tuple[str, str]] = {
    ("on", True): ("turn on", "turned on"),
    ("on", False): ("turn off", "turned off"),
    ("locked", True): ("lock", "locked"),
    ("locked", False): ("unlock", "unlocked"),
    ("open", True): ("open", "opened"),
    ("open", False): ("close", "closed"),
    ("mode", "off"): ("turn off", "turned off"),
    ("stop", True): ("stop", "stopped"),
    ("pulse", True): ("trigger", "triggered"),
}
_STATES = {
    "on": ("off", "on"),
    "locked": ("unlocked", "locked"),
    "open": ("closed", "open"),
    "playing": ("paused", "playing"),
}
_TARGETS = ("target_temperature", "target_low", "target_high")
_LEVELS = {
    "brightness": "{}%",
    "position": "{}% open",
    "speed": "{}% speed",
    "tilt": "{}% tilt",
    "color_temp": "{} K",
    "color": "{}",
    "target_temperature": "{}",
    "target_low": "heat to {}",
    "target_high": "cool to {}",
    "target_humidity": "{}% humidity",
    "volume": "{}% volume",
    "mode": "{} mode",
    **dict.fromkeys(("option", "value", "count"), "{}"),
}


class Subject(NamedTuple):
    """What a command's words take from its device."""

    kind: DeviceKind
    properties: Mapping[str, Property]

    def unit(self, name: str) -> str:
        return self.properties[name].unit if name in self.properties else ""


def _level(name: str, value: Value, unit: str, fahrenheit: bool) -> str:
    shown = ("on" if value else "off") if isinstance(value, bool) else str(value)[:60]
    if isinstance(value, int | float) and (name in _TARGETS or is_temperature(name, unit)):
        shown = degrees(value, fahrenheit)
    elif name == "color":
        shown = color_name(shown)
    elif unit and name not in _LEVELS:
        shown += unit if unit == "%" else f" {unit}"
    return _LEVELS[name].format(shown) if name in _LEVELS else f"{name.replace('_', ' ')} {shown}"


def request(
    name: str, subject: Subject, changes: State, *, past: bool = False, fahrenheit: bool = False
) -> str:
    """As in "turn on Hall Light at 40%". It leaves nothing out, since people approve it."""
    parts, rest = [], dict(changes)
    fade = rest.pop("transition") if len(rest) > 1 and "transition" in rest else None
    for verb in subject.kind.verbs:
        if (wording := verb.done if past else verb.say[0]) and verb.set.items() <= rest.items():
            parts.append(wording.replace("{}", name))
            rest = {key: value for key, value in rest.items() if key not in verb.set}
    if "play" in rest:
        parts.append(f"{'started' if past else 'play'} “{str(rest.pop('play'))[:100]}” on {name}")
    if rest:
        parts.append(_by_properties("it" if parts else name, subject, rest, past, fahrenheit))
    over = f" over {length_in_words(fade)}" if isinstance(fade, int | float) else ""
    return " and ".join(parts) + over


def _by_properties(
    name: str, subject: Subject, changes: State, past: bool, fahrenheit: bool
) -> str:
    verbs = {
        key: _VERBS[key, v]
        for key, v in changes.items()
        if isinstance(v, bool | str) and (key, v) in _VERBS
    }
    levels = " and ".join(
        _level(key, value, subject.unit(key), fahrenheit)
        for key, value in changes.items()
        if key not in verbs
    )
    if not verbs:
        return f"set {name} to {levels}"
    phrase = f"{' and '.join(forms[past] for forms in verbs.values())} {name}"
    return f"{phrase} at {levels}" if levels else phrase


def outcome(
    actions: Sequence[Action],
    subject_of: Callable[[str], Subject],
    *,
    pin: bool,
    fahrenheit: bool,
    approver: bool = False,
) -> str:
    """What is not confirmed is never put in the past tense. An `approver` may approve it."""
    groups: dict[object, list[Action]] = {}
    for action in actions:
        wish = request("", subject_of(action.device), action.set)
        alike = (
            action.status,
            wish,
            repr(action.set),
            action.detail,
            action.started,
            _already(action),
        )
        groups.setdefault(alike, []).append(action)
    return " ".join(
        _outcome(group, subject_of(group[0].device), pin, fahrenheit, approver)
        for group in groups.values()
    )


def _already(action: Action) -> str:
    """The state that it was in, as in "off", if a plain command found nothing to do."""
    if not action.unchanged or len(action.set) != 1:
        return ""
    ((name, value),) = action.set.items()
    return _STATES[name][bool(value)] if name in _STATES else ""


def _outcome(
    alike: Sequence[Action], subject: Subject, pin: bool, fahrenheit: bool, approver: bool
) -> str:
    action, names = alike[0], listed([action.name for action in alike])
    wish = request(names, subject, action.set, fahrenheit=fahrenheit)
    match action.status:
        case "confirmed" if state := _already(action):
            return sentence(f"{names} {'was' if len(alike) == 1 else 'were'} already {state}")
        case "confirmed":
            return sentence(request(names, subject, action.set, past=True, fahrenheit=fahrenheit))
        case "failed":
            return sentence(f"I could not {wish}: {action.detail}")
        case "awaiting_approval" if approver:
            return f"I need your approval to {wish}."
        case "awaiting_approval":
            ways = "approve it on a signed-in phone" + (", or give me the PIN" if pin else "")
            return f"I need a person's approval to {wish}: {ways}."
        case "scheduled":
            return f"I will {wish} {action.detail}."
    begun = f"I have started to {wish}".replace("I have started to start ", "I am starting ", 1)
    if action.started and "transition" in action.set:
        return f"{begun}."
    if action.started:
        return f"{begun}. It is not confirmed yet; I will tell you how it ends."
    silence = "it has not answered" if len(alike) == 1 else "they have not answered"
    return f"I tried to {wish}, but {action.detail or silence}, so I cannot confirm it."

"""A rule in plain words."""

from typing import TypeVar

from msgspec import structs

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.kernel import Settings
from homeagent_edge.contracts.rules import (
    HIDDEN,
    Condition,
    Day,
    Definition,
    Reading,
    Step,
    Trigger,
)
from homeagent_edge.contracts.units import in_fahrenheit, to_fahrenheit
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.units import is_temperature
from homeagent_edge.text.words import listed

from . import adjusting, presses
from .conditions import DAYS, has_test, window
from .validation import triggers

AnyReading = TypeVar("AnyReading", bound=Reading)
_ALL = 1000
"""People approve this text, so no list in it is cut short."""
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_FLAGS = {  # what it does, and what it then is
    ("on", True): ("turns on", "is on"),
    ("on", False): ("turns off", "is off"),
    ("available", False): ("goes offline", "is offline"),
    ("open", True): ("opens", "is open"),
    ("open", False): ("closes", "is closed"),
    ("locked", True): ("is locked", "is locked"),
    ("locked", False): ("is unlocked", "is unlocked"),
    ("occupancy", True): ("sees motion", "sees motion"),
    ("occupancy", False): ("stops seeing motion", "sees no motion"),
    ("running", True): ("starts running", "is running"),
    ("running", False): ("finishes", "is not running"),
    ("playing", True): ("starts playing", "is playing"),
    ("playing", False): ("stops playing", "is not playing"),
    ("water_leak", True): ("finds a leak", "finds a leak"),
    ("water_leak", False): ("is dry again", "is dry"),
}


def _days(days: tuple[Day, ...]) -> str:
    names = [_DAY_NAMES[DAYS.index(day)] for day in days]
    groups = {(): "day", DAYS: "day", DAYS[:5]: "weekday"}
    return groups.get(days) or listed(names, most=_ALL)


class Wording:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings

    def rule(self, definition: Definition) -> str:
        """With neither a capital nor a full stop."""
        when = " or ".join(self.trigger(one, definition.once) for one in triggers(definition))
        only_if = " and ".join(map(self.condition, definition.only_if))
        return ", ".join(filter(None, (when, only_if, self.steps(definition.then))))

    def trigger(self, trigger: Trigger, once: bool = False) -> str:
        if trigger.at:
            at = f"at {trigger.at}"
            if minutes := trigger.offset_minutes:
                side = "before" if minutes < 0 else "after"
                at = f"{length_in_words(abs(minutes) * 60)} {side} {trigger.at}"
            if once:
                day = f"next {_days(trigger.days)} " if trigger.days else ""
                return f"once, {day}{at}"
            return f"every {_days(trigger.days)} {at}"
        when = "the next time" if once else "when"
        if trigger.delay_seconds:
            when = f"{length_in_words(trigger.delay_seconds)} after {when}".removesuffix(" when")
        if trigger.phrase:
            return f"{when} someone says “{trigger.phrase}”"
        if trigger.press:
            device = self._home.get(trigger.device)
            known = device.gestures if device else ()
            return f"{when} {presses.in_words(trigger, self._name(trigger.device), known)}"
        if trigger.for_seconds:
            return f"{when} {self.reading(trigger)} for {length_in_words(trigger.for_seconds)}"
        return f"{when} {self.reading(trigger, becomes=True)}"

    def condition(self, condition: Condition) -> str:
        after, before = window(condition)
        parts = [f"if {self.reading(condition)}"] if condition.device else []
        if after or before:
            parts.append(f"between {after or 'midnight'} and {before or 'midnight'}")
        if condition.days:
            parts.append(f"on any {_days(condition.days).replace(' and ', ' or ')}")
        return " ".join(parts)

    def reading(self, reading: Reading, *, becomes: bool = False) -> str:
        device, name = self._home.get(reading.device), self._name(reading.device)
        what = reading.property.replace("_", " ")
        if isinstance(reading.equals, bool):
            usual = f"reports {'' if reading.equals else 'no '}{what}"
            forms = _FLAGS.get((reading.property, reading.equals), (usual, usual))
            return f"{name} {forms[not becomes]}"
        states = self._home.kind(device.kind).states if device else {}
        for word, state in states.items():
            if state == {reading.property: reading.equals}:
                return f"{name} is {word}"
        if not has_test(reading):
            flags = [_FLAGS.get((reading.property, value)) for value in (True, False)]
            either = " or ".join(forms[0] for forms in flags if forms)
            return f"{name} {either}" if either else f"the {what} of {name} changes"
        item = device.properties.get(reading.property) if device else None
        unit = item.unit if item else ""
        if is_temperature(reading.property, unit) and in_fahrenheit(self._settings):
            reading, unit = limits_in_fahrenheit(reading), "°F"
        unit = f" {unit}" if unit[:1].isalpha() else unit
        if reading.equals is not None:
            test = f"{'becomes' if becomes else 'is'} {_shown(reading.equals)}{unit}"
        elif reading.below is None:
            test = f"{'rises' if becomes else 'is'} above {_shown(reading.above)}{unit}"
        elif reading.above is None:
            test = f"{'drops' if becomes else 'is'} below {_shown(reading.below)}{unit}"
        else:
            test = f"is between {_shown(reading.above)} and {_shown(reading.below)}{unit}"
        return f"the {what} of {name} {test}"

    def steps(self, steps: tuple[Step, ...]) -> str:
        """Neighbours that do the same to several devices are said together."""
        groups: list[list[Step]] = []
        for step in steps:
            last = groups[-1][0] if groups else None
            if (
                last
                and (step.set or step.adjust)
                and structs.replace(step, device=last.device) == last
            ):
                groups[-1].append(step)
            else:
                groups.append([step])
        return listed([self._step(group) for group in groups], most=_ALL)

    def _step(self, alike: list[Step]) -> str:
        step = alike[0]
        if step.scene:
            return f"activate the scene “{step.scene}”"
        if step.prompt:
            return f"ask the assistant {_quoted(step.prompt)}"
        if step.channel:
            return f"send {_quoted(step.message)} to {step.channel}"
        if step.message == HIDDEN:
            return "say something private"
        if step.message:
            return f"say {_quoted(step.message)}"
        if step.toggle:
            return f"toggle {self._name(step.device)}"
        lasting = f" for {length_in_words(step.for_seconds)}" if step.for_seconds else ""
        ids = [one.device for one in alike]
        if not step.adjust:
            return self._home.wish(ids, step.set) + lasting
        names, fahrenheit = (
            listed(list(map(self._name, ids)), most=_ALL),
            in_fahrenheit(self._settings),
        )
        text = adjusting.in_words(self._home.get(step.device), names, step.adjust, fahrenheit)
        rest = dict(step.set)
        if seconds := rest.pop("transition", 0):
            text += f" over {length_in_words(seconds)}"
        return (f"{self._home.wish(ids, rest)} and {text}" if rest else text) + lasting

    def _name(self, device_id: str) -> str:
        return self._home.name_of(device_id)


def limits_in_fahrenheit(reading: AnyReading) -> AnyReading:
    limits = {name: getattr(reading, name) for name in ("equals", "above", "below")}
    given = {n: to_fahrenheit(v) for n, v in limits.items() if isinstance(v, int | float)}
    return structs.replace(reading, **given)


def _quoted(text: str) -> str:
    """The sentence that quotes it brings its own full stop."""
    return f"“{text if text.endswith('..') else text.removesuffix('.')}”"


def _shown(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

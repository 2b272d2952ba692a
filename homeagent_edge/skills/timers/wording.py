"""Timers in plain words."""

from collections.abc import Sequence

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.rules import Rule
from homeagent_edge.contracts.timers import ALARM_LEAD, Command, Timer
from homeagent_edge.sdk import Clock
from homeagent_edge.text.times import days_in_words, length_in_words, moment_in_words
from homeagent_edge.text.words import listed

MAX_READ_OUT = 10
_NAMED = 10


def name_of(rule: Rule) -> str:
    """What a repeating reminder says, or what a repeating alarm is called."""
    text = rule.definition.then[0].message
    alarm = rule.rings_as == "alarm"
    return text.removeprefix(ALARM_LEAD).removesuffix("alarm").strip() if alarm else text


class Wording:
    def __init__(self, clock: Clock, home: Home) -> None:
        self._clock, self._home = clock, home

    def wishes(self, commands: Sequence[Command]) -> str:
        alike: dict[str, tuple[Command, list[str]]] = {}
        for command in commands:
            alike.setdefault(repr(command.set), (command, []))[1].append(command.device)
        return listed([self._home.wish(ids, one.set) for one, ids in alike.values()])

    def title(self, timer: Timer) -> str:
        """As in "the pasta timer" or "the reminder “call the vet”"."""
        if timer.snoozed and not (timer.name or timer.message):
            return f"the snoozed {'reminder' if timer.kind == 'reminder' else 'alarm'}"
        if timer.kind == "reminder":
            return f"the reminder “{timer.message}”"
        if timer.kind == "action":
            return f"the timer to {self.wishes(timer.actions)}"
        if timer.name:
            return f"the {timer.name} {'timer' if timer.seconds else 'alarm'}"
        if timer.seconds:
            return f"the timer for {length_in_words(timer.seconds)}"
        return f"the {self._clock.local(timer.due):%H:%M} alarm"

    def repeating(self, rule: Rule, times: str, *, whole: bool = False) -> str:
        """As in "the gym alarm every weekday at 07:00". `whole` makes a sentence of it."""
        definition, name = rule.definition, name_of(rule)
        what = f"{name} alarm".strip() if rule.rings_as == "alarm" else f"reminder “{name}”"
        if not whole:
            return f"the {what} {times}"
        if definition.paused:
            return f"the {what} {times} is off"
        skipped = days_in_words(self._clock, definition.skip_dates)
        unsure = ", if its rule allows" * bool(definition.only_if)
        return f"the {what} rings {times}{f', but not {skipped}' * bool(skipped)}{unsure}"

    def titles(self, timers: Sequence[Timer]) -> str:
        """Those that move devices come first, as a long list is cut short."""
        ordered = sorted(timers, key=lambda timer: not timer.actions)
        return listed([self.title(timer) for timer in ordered], most=_NAMED)

    def when(self, timer: Timer) -> str:
        """For one that has just been set."""
        if timer.seconds:
            return f"in {length_in_words(timer.seconds)}"
        return moment_in_words(self._clock, timer.due)

    def confirmation(self, timer: Timer) -> str:
        if timer.kind == "reminder":
            return f"I will remind you {self.when(timer)}: {timer.message}."
        if timer.seconds:
            what = f"timer set for {length_in_words(timer.seconds)}"
        else:
            what = f"alarm set for {self.when(timer).removeprefix('at ').removeprefix('on ')}"
        return f"{timer.name} {what}".strip()

    def standing(self, timer: Timer, left: float) -> str:
        rest = length_in_words(left if left < 3600 else round(left / 60) * 60)
        if timer.paused_left is not None:
            return f"{self.title(timer)} is paused with {rest} left"
        if timer.overdue:
            return f"{self.title(timer)} is overdue, and I am still trying"
        if timer.seconds:
            longer = ", which was made longer," * (left > timer.seconds + 1 and not timer.name)
            return f"{self.title(timer)}{longer} has {rest} left"
        return f"{self.title(timer)} is due {self.when(timer)}"

    def ringing(self, timer: Timer) -> str:
        if timer.snoozed:
            return timer.snoozed
        if timer.kind == "reminder":
            return f"Reminder: {timer.message}"
        return f"{self.title(timer)} is {'done' if timer.seconds else 'ringing'}"

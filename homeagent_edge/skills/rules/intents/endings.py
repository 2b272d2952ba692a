"""Words that say when a rule's work ends: "and off two minutes after the last motion"."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from homeagent_edge.language.devices.events import Event, Test, parse_event, test_of
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration
from homeagent_edge.language.turn import Turn

from .any_device import watched_by
from .causes import opposite
from .grammar import EN

_MOTION = ("occupancy", "presence", "motion")


class Ending(Struct, frozen=True):
    seconds: float
    event: Event | None
    """What ends it. None is the end of the motion."""
    switches_off: bool

    def fits(self, rule: dict[str, Any], turn: Turn) -> bool:
        """Whether it is the trigger that ends, and the rule's own work that is taken back."""
        triggers = [rule["when"], *rule.get("or_when", ())]
        sets = [step.get("set", {}) for step in rule["then"]]
        if self.switches_off and not all(one and one.get("on", True) for one in sets):
            return False
        if not self.event:
            return all(t.get("property") in _MOTION and t.get("equals") is True for t in triggers)
        for trigger in triggers:
            tests = [test_of(self.event, device) for device in watched_by(trigger, turn)]
            if not tests or not all(test and _ends(test, trigger) for test in tests):
                return False
        return True


def _ends(test: Test, trigger: Test) -> bool:
    return opposite(test).items() <= (trigger | {"device": test["device"]}).items()


def endings(said: Said, turn: Turn) -> Iterator[tuple[Said, Ending]]:
    """Each way to take an ending out of the sentence, with the words that are left."""
    words = said.words
    for how, start, after in EN.search("ending", words):
        more = (begin for begin in EN.starts("after_ending", words) if begin > after + 1)
        for end in (len(said), *more) if start > 2 else ():
            seconds, tail = _without_duration(said[after:end].trimmed())
            rest = said[:start].trimmed(EN["joint"]) + said[end:]
            tail = tail.trimmed(EN["around_ending"])
            quiet = EN.first("quiet", tail)
            if quiet is not None and {*quiet.get("where", Said()).words} <= {*rest.words, "the"}:
                yield rest, Ending(seconds, None, how == "off")
            elif how != "off" and tail.words and (event := _event(tail, rest, turn)):
                yield rest, Ending(seconds, event, False)


def _event(tail: Said, rest: Said, turn: Turn) -> Event | None:
    """About "it", or about what the rest of the sentence has named."""
    event = parse_event(tail, turn)
    targets = event.question.targets if event else ()
    nouns = [(t.name, t.words, *t.places, *(noun for _, noun in t.things)) for t in targets]
    named = {word for each in nouns for words in each for word in words}
    return event if named <= {*rest.words} else None


def _without_duration(said: Said) -> tuple[float, Said]:
    for start in range(len(said)):
        if length := parse_duration(said.words, start):
            before = said[:start].trimmed(EN["around_ending"])
            return length[0], before + said[length[1] :].after(EN["around_ending"])
    return 0, said


def take_limit(said: Said) -> tuple[float, Said]:
    """The seconds of "at most once an hour", and the other words."""
    for _, start, after in EN.search("at_most", said.words):
        rest = said[after:]
        length = parse_duration(rest.words) or parse_duration((written("a") + rest).words)
        if length and length[1] >= len(rest):
            return length[0], said[:start].trimmed(EN["only"], EN["joint"])
    return 0, said

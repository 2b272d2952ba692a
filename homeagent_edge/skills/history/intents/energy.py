"""Questions about the electricity that is used, and what it costs."""

from collections.abc import Iterable

from homeagent_edge.contracts.history import READ_BY
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.language.devices.resolve import fitting
from homeagent_edge.language.devices.targets import parse_targets
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.periods import period_of
from homeagent_edge.language.times.timing import Timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.sdk import ToolCall

from .grammar import EN, take_when

_ABOUT = "energy"
_TOO_LONG = 25


def energy(slots: Slots, turn: Turn) -> Result:
    """Every word must be one of the question's, or tell when, or name what is measured."""
    said, goes_on = slots["text"], turn.topic.about == _ABOUT
    if len(said) > _TOO_LONG or not (goes_on or EN.holds(said.words, "energy_topic")):
        return None
    if said.words[0] == "pay":
        return None
    timing, when, rest = take_when(said)
    senses, named = _senses(rest, turn)
    if (devices := _devices(named, turn)) is None:
        return None
    if "it" in senses and not devices and not goes_on and not senses & {"power", "energy"}:
        devices = turn.topic.devices
        if not devices:
            return None
    leans = goes_on and not senses & {"power", "energy", "we"}
    if leans:
        # "And last week?", "what about the dryer?", "what did that cost?"
        if not (timing.given or devices or "cost" in senses):
            return None
        senses |= set(turn.topic.deed.split())
        devices = devices or turn.topic.devices
        if not timing.given and (when := turn.topic.which):
            timing = take_when(written(when))[0]
    elif not _asks(senses, timing, bool(devices)):
        return None
    return _plan(senses, timing, when, devices, turn, leans=leans or "it" in senses)


def _senses(said: Said, turn: Turn) -> tuple[set[str], Said]:
    """What the question's own words say, and the other words. A device's name goes first."""
    senses: set[str] = set()
    others: list[int] = []
    index, words = 0, said.words
    while index < len(words):
        sizes = range(min(len(words) - index, 6), 0, -1)
        size = next((n for n in sizes if words[index : index + n] in turn.names.named), 0)
        found = EN.find("energy", words, index)
        if found and found[1] >= index + size:
            senses.update(found[0].split())
            index = found[1]
        else:
            others += range(index, index := index + max(size, 1))
    return senses, said.pick(others).trimmed()


def _devices(named: Said, turn: Turn) -> tuple[str, ...] | None:
    """None if the words name nothing in the home. No words are the whole home."""
    if not named.words:
        return ()
    phrases = named.phrases(turn.names)
    targets = parse_targets(phrases) if all(phrase.roles for phrase in phrases) else None
    if not targets or any(t.excepted or not (t.says_what or t.says_where) for t in targets):
        return None
    found = (d.id for target in targets for d in fitting(target, turn.names, lambda _: True))
    return tuple(dict.fromkeys(found)) or None


def _asks(senses: set[str], timing: Timing, named: bool) -> bool:
    """ "Power the fan", "what does the dryer cost" and "how much did we spend" are not of use."""
    electric = bool(senses & {"power", "energy"})
    if "most" in senses:
        return electric and {"ask", "use"} <= senses
    if "cost" in senses and not electric:
        used = bool(timing.given) or "use" in senses
        return named and used and "ask" in senses
    if named:
        # "What was the dryer's power" asks for a reading, and not for use.
        of_use = senses & {"use", "cost"} or {"energy", "past"} <= senses
        return electric and "ask" in senses and bool(of_use)
    if "cost" in senses:  # "how much does electricity cost" asks for a price
        return bool(timing.given or senses & {"we", "use", "past", "now"})
    asked = "ask" in senses and ("we" in senses or bool(timing.given))
    return electric and (asked or bool(senses & {"use", "total", "most"}))


def _plan(
    senses: set[str], timing: Timing, when: str, devices: Iterable[str], turn: Turn, *, leans: bool
) -> Result:
    about = "ranking" if "most" in senses else "cost" if "cost" in senses else "amount"
    arguments: dict[str, object] = {"devices": list(devices), "about": about}
    summed = "past" in senses or ("now" not in senses and "power" not in senses)
    if timing.given or summed:
        period = period_of(timing if timing.given else Timing(day=0), turn.sdk.clock)
        if period is None or period.start >= period.end:
            return None
        arguments |= {"start": period.start, "end": period.end, "label": when or "today"}
    if not may_see(turn.origin.actor, None, READ_BY):
        return Understood(say="Only a member may ask how much electricity is used.")
    call = ToolCall("energy_use" if "start" in arguments else "energy_power", arguments)
    deed = " ".join(senses & {"most", "cost", "power", "now", "past"})
    topic = Topic(tuple(devices), about=_ABOUT, which=when, deed=deed)
    return Understood([call], needs_context=leans, topic=topic)

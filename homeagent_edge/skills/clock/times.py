"""The time here and elsewhere, and the differences between them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.language.asking import ask
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said
from homeagent_edge.language.times.timing import has_timing, timing_ends, whole_timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.text.times import length_in_words, zone_name
from homeagent_edge.text.words import listed, sentence

from .places import Place, city, nearest, places_at

EN = Grammar.of(Path(__file__).parent)
_TOPIC = Topic(about="clock")
MAX_AHEAD = 366 * 86400


def here(turn: Turn) -> Place:
    return Place("", (turn.sdk.clock.zone,))


def is_about_the_past(words: Words) -> bool:
    past = {"was", "were", "did", "since"}
    return not past.isdisjoint(words) and "wondering" not in words


def place_slot(said: Said, start: int, turn: Turn) -> Iterator[tuple[Place, int]]:
    yield from places_at(said, start)
    if (end := EN.skip("home", said.words, start)) > start:
        yield here(turn), end


def next_place_slot(said: Said, start: int, turn: Turn) -> Iterator[tuple[Place, int]]:
    if turn.topic.about == "clock":
        yield from place_slot(said, start, turn)


def later_slot(said: Said, start: int, _: Turn) -> Iterator[tuple[float, int]]:
    """Seconds from now. Without a "what", "tell me the time in an hour" is a request for later."""
    for end in timing_ends(said.words, start) if "what" in said.words else ():
        timing = whole_timing(said[start:end])
        if timing and timing.only("delay", "ago") and timing.delay + timing.ago <= MAX_AHEAD:
            yield timing.delay - timing.ago, end


def _in(place: Place) -> str:
    return f" in {place.name}" if place.name else " here"


def _shown(place: Place, moment: float, today: datetime) -> str:
    """As in "04:00 on Thursday in Tokyo". The day is named if it is another."""
    times = place.times(moment)
    faces = [f"{then:%H:%M}" + f" on {then:%A}" * (then.date() != today.date()) for then in times]
    if len(times) == 1:
        return faces[0] + _in(place)
    each = [f"{face} {city(then.tzinfo)} time" for face, then in zip(faces, times, strict=True)]
    return f"{listed(each, 'or')}, as {place.name} has more than one time zone"


def _time_in(place: Place, turn: Turn, later: float = 0, *, dated: bool = False) -> Understood:
    moment = turn.sdk.clock.time() + later
    verb = "will be" if later > 0 else "was" if later else "is"
    then, *others = place.times(moment)
    if others or (place.name and not dated):
        say = f"It {verb} {_shown(place, moment, turn.sdk.clock.local())}."
    else:
        where = _in(place) if place.name else ""
        say = f"It {verb} {then:%H:%M}{where} on {then:%A}, {then.day} {then:%B}."
    return Understood(say=say, topic=replace(_TOPIC, which=place.name))


def in_the_last_place(turn: Turn) -> str:
    """The sentence with a closing "there" spelt out, if it has one that means a place."""
    said, place = request(turn), turn.topic.which if turn.topic.about == "clock" else ""
    there = place and said.words[-1] == "there"
    return f"{said[: -1 - (said.words[-2:-1] == ('over',))].text} in {place}" if there else ""


def clock(slots: Slots, turn: Turn) -> Result:
    if text := in_the_last_place(turn):
        return turn.read(text)
    place, later = slots.typed.get("place", here(turn)), slots.typed.get("later", 0)
    if not later and is_about_the_past(request(turn).words):
        return None
    if other := slots.typed.get("other"):
        says = (_time_in(one, turn).say for one in (place, other))
        return Understood(say=" ".join(says), topic=_TOPIC)
    return _time_in(place, turn, later, dated=True)


def clock_there(slots: Slots, turn: Turn) -> Result:
    return _time_in(slots.typed["next_place"], turn)


def clock_elsewhere(_: Slots, __: Turn) -> Result:
    question = ask("Which place?", lambda _: None)  # `clock_there` reads the answer
    return replace(question, topic=replace(question.topic, about="clock"))


def clock_unknown_place(slots: Slots, turn: Turn) -> Result:
    town = slots["town"]
    if len(town) > 4 or town.words[0] in EN["the"] or has_timing(("in", *town.words)):
        return None
    if place := nearest(town):
        return _time_in(place, turn)
    return Unplaced(
        f"I don't know where “{town.text}” is. Try its country or state.", answered=True
    )


def _one_time(place: Place, moment: float) -> datetime:
    then, *others = place.times(moment)
    if others:
        raise CannotError(sentence(f"{place.name} has more than one time zone, so name a city"))
    return then


def time_convert(slots: Slots, turn: Turn) -> Result:
    source, target = (slots.typed.get(name, here(turn)) for name in ("source", "target"))
    at = slots.typed["time"]
    if at.sun or source == target or (at.bare and "time" not in turn.text.lower()):
        return None
    midnight = _one_time(source, turn.sdk.clock.time()).replace(hour=0, minute=0, second=0)
    then = midnight + timedelta(minutes=at.minutes or (0 if at.sure else 720))
    shown = _shown(target, then.timestamp(), then)
    return Understood(say=f"At {then:%H:%M}{_in(source)}, it is {shown}.", topic=_TOPIC)


def time_difference(slots: Slots, turn: Turn) -> Result:
    place, other = slots.typed["place"], slots.typed.get("other", here(turn))
    place, other = (place, other) if place.name else (other, place)
    now = turn.sdk.clock.time()
    if not place.name:
        return None
    if len(other.times(now)) > 1 and other.name:
        place, other = other, place
    base, times = _one_time(other, now), place.times(now)
    gaps = []
    for then in times:
        gap = round((then.replace(tzinfo=None) - base.replace(tzinfo=None)).total_seconds())
        way = "ahead of" if gap > 0 else "behind"
        how = f"{length_in_words(abs(gap))} {way}" if gap else "on the same time as"
        name = place.name or "our time"
        gaps.append(f"{name if len(times) == 1 else city(then.tzinfo) + ' time'} is {how}")
    lead = f"{place.name} has more than one time zone: " * (len(times) > 1)
    compared = listed([f"{gap} {other.name or 'us'}" for gap in gaps])
    there = f" It is {times[0]:%H:%M} there." if len(times) == 1 and place.name else ""
    return Understood(say=sentence(lead + compared) + there, topic=_TOPIC)


def time_zone(slots: Slots, turn: Turn) -> Result:
    place = slots.typed.get("place", here(turn))
    zones = []
    for then in place.times(turn.sdk.clock.time()):
        name = city(then.tzinfo if place.name else zone_name(turn.sdk.clock.zone))
        short = f"{then:%Z}, " if f"{then:%Z}".isalpha() else ""
        zones.append(f"{name} time ({short}UTC{f'{then:%z}'[:3]}:{f'{then:%z}'[3:]})")
    return Understood(say=sentence(f"{place.name or 'this hub'} is on {listed(zones)}"))

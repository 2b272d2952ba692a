"""What to play, and where: "play Nina Simone in the kitchen"."""

from homeagent_edge.sdk import Kind

from ..grammar import Slots
from ..said import Said
from ..times.timing import timing_end
from ..turn import Turn
from .changes import Change
from .clauses import Command, starts_with_verb
from .grammar import EN
from .targets import Target, parse_targets

_MAX_WORDS = 14
_LATER = ("later", "soon", "tomorrow", "tonight")


def play_commands(slots: Slots, turn: Turn) -> list[Command] | None:
    """None in a home where nothing can look music up."""
    devices = turn.names.devices.values()
    if not any(d.kind == Kind.MEDIA_PLAYER and d.can_set("play") for d in devices):
        return None
    said = slots.get("music") or slots["named"]
    if "place" in slots:
        if not (targets := _where(slots["place"].after(EN["playing_in"]), turn)):
            return None
    else:
        said, targets = _split(said, turn)
    # "Put on" is said of lights and kettles too.
    if "named" in slots and not EN.is_a(said.words[-1:], "musical"):
        return None
    if not _is_a_title(said, turn):
        return None
    return [Command(Change(play=said.text), targets, verb=True)]


def _split(said: Said, turn: Turn) -> tuple[Said, tuple[Target, ...]]:
    """Only the home's own rooms and devices are cut off, so "Smoke on the Water" stays whole."""
    for _, start, end in EN.search("playing_in", said.words):
        if start and (targets := _where(said[end:], turn)):
            return said[:start], targets
    if said.words[1:] and (targets := _where(said[-1:], turn)) and targets[0].says_where:
        adverb = said[-1:].phrases(turn.names)[0].has("adverb", "here") or "every" in said.words[-1]
        return (said[:-1], targets) if adverb else (said, ())
    return said, ()


def _where(said: Said, turn: Turn) -> tuple[Target, ...] | None:
    targets = parse_targets(said.phrases(turn.names)) or ()
    known = all(t.says_where or t.name or t.thing.startswith("kind ") for t in targets)
    return targets if known else None


def _is_a_title(said: Said, turn: Turn) -> bool:
    """Any words may be, unless they hold a time, a condition or another request."""
    words, phrases = said.words, said.phrases(turn.names)
    if len(words) > _MAX_WORDS or EN.holds(words, "no_music") or EN.is_a(words, "it"):
        return False
    if any(timing_end(words, start) == len(words) for start in range(1, len(words))):
        return False
    if timing_end(words) and EN.find("before_length", words):
        return False
    for index, phrase in enumerate(phrases[1:], 1):
        rest = phrases[index + 1 :]
        when = phrase.has("subordinate") or phrase.text in _LATER
        counted = phrase.text in ("in", "by", "at") and any(
            p.has("number", "level") for p in rest[:2]
        )
        goes_on = phrase.has("and", "break") and (
            starts_with_verb(rest) or any(p.has("barrier", "effect", "name") for p in rest)
        )
        if (
            when
            or counted
            or goes_on
            or (phrase.has("barrier") and phrase.words[0] in ("in", "for"))
        ):
            return False
    return not any(p.has("name") for p in phrases if len(p.words) == len(words))

"""Complaints that are plain wishes, such as "it's too dark in here", and mere remarks."""

import msgspec
from msgspec.structs import replace

from ..phrases import Phrases
from ..vocabulary import vocabulary
from .changes import Change
from .clauses import Command
from .targets import Target, parse_target

_IS = ("is", "are")


def parse_wish(phrases: Phrases) -> Command | None:
    """Its `verb` is false for a mere remark, which may be the reason for an order but is none."""
    complaints = [p for p in phrases if p.has("plea", "wish") and not p.has("name")]
    if not complaints or phrases[0].text in _IS:
        return None if complaints else _parse_remark(phrases)
    complaint = complaints[-1]
    position = phrases.index(complaint)
    before, after = phrases[:position], phrases[position + 1 :]
    subject = [p for p in before if not p.has("feel", "too", "size", "seems")]
    outdoors = [p for p in phrases if p.has("adverb") and p.text.startswith("out")]
    target = parse_target([p for p in (*subject, *after) if p not in outdoors])
    plea = complaint.has("plea")
    felt = any(p.has("feel") for p in before)
    if plea and any(p.has("pronoun") for p in after):
        return None  # "I can't see it"
    excess = any(p.words[-1] == "too" for p in before)
    graded = any(p.has("size", "too") for p in before) and bool(after)
    stated = graded or any(p.has("seems") for p in before)
    if target is None or not (plea or felt or excess or stated):
        return None
    effect = complaint.roles["plea" if plea else "wish"]
    change = msgspec.convert(vocabulary().changes[effect], Change)
    if outdoors:
        return Command(change)
    # "It's cold" is small talk, "the lamp is bright" an opinion and "the kettle is hot" a fact.
    placed = target.says_where and not target.says_what
    if change.aspect == "temperature":
        meant = not target.says_what and ((felt and not complaint.has("mild")) or excess or placed)
    elif change.aspect:
        dark = change.step > 0 and not target.says_what and any(p.has("too") for p in before)
        meant = plea or excess or placed or (dark and not felt and not _points(subject))
    else:
        meant = excess and target.thing == "light"
    if target.has("pronoun") and not target.says_where and _points(subject):
        # With nothing just changed, "that" may be the room's light, but not its warmth.
        ambient = {"ambient"} if change.aspect == "brightness" else set()
        return Command(change, (replace(target, flags=target.flags | ambient),), verb=meant)
    if not target.says_what and not target.says_where:
        target = Target(flags=frozenset({"here"}))
    return Command(change, (replace(target, flags=target.flags - {"pronoun"}),), verb=meant)


def _points(subject: Phrases) -> bool:
    """ "That is too bright" is about the light that was just changed."""
    return any(phrase.has("pronoun") and phrase.text not in ("it", "its") for phrase in subject)


def _parse_remark(phrases: Phrases) -> Command | None:
    """As in "I'm in the kitchen" and "the TV is still on", which give an order its "it"."""
    led = bool(phrases) and phrases[0].has("setting")
    end = len(phrases)
    if phrases and phrases[-1].has("state") and not phrases[-1].has("name", "place"):
        end -= 1
    while end and phrases[end - 1].has("lingering", "possessive"):
        end -= 1
    stated = any(phrase.text in (*_IS, "'s") for phrase in phrases[end:-1])
    target = parse_target(phrases[led:end]) if led or stated else None
    if target is None or not (target.says_what or target.says_where) or target.has("a"):
        return None
    return Command(Change(), (target,))


def with_remarks(commands: list[Command], wishes: list[Command]) -> list[Command] | None:
    """What a sentence comes to that has these orders, and these wishes or remarks."""
    if len(commands) == 2 and _is_heading(*commands):
        wishes.insert(0, commands.pop(0))
    if len(wishes) == 2 and not commands and wishes[0].change == Change() and wishes[1].change.step:
        # "I'm in the office and I'm cold"
        (where,), (what,) = wishes[0].targets, wishes[1].targets or (Target(),)
        if where.places and not where.says_what and what.flags == {"here"} and not what.says_what:
            return [replace(wishes[1], targets=(where,))]
    if not commands:
        return wishes if wishes and all(wish.verb for wish in wishes) else None
    # Beside an order, a complaint is only its reason, but it may say where.
    said = [target for wish in wishes for target in wish.targets]
    about = next((target for target in said if target.says_what or target.places), None)
    if not about and any(t.has("here") for t in said) and commands[0].change.step:
        about = Target(flags=frozenset({"here"}))
    if about is None:
        return commands
    # Once an order has named something, a later "it" is that.
    count = next((i + 1 for i, c in enumerate(commands) if c.targets), len(commands))
    return [_concerning(command, about) for command in commands[:count]] + commands[count:]


def _is_heading(first: Command, second: Command) -> bool:
    """As in "the hall light, turn it on"."""
    bare = first.change == Change() and len(first.targets) == 1 and not (first.verb or first.also)
    return bare and any(target.has("pronoun") for target in second.targets)


def _concerning(command: Command, about: Target) -> Command:
    def fill(target: Target) -> Target:
        if not target.says_what and not target.says_where:
            return about
        # The heating that answers "I'm cold" need not be in this room.
        stays = target.says_where or target.name or (about.has("here") and not about.places)
        return target if stays else target.placed_like(about)

    return replace(command, targets=tuple(map(fill, command.targets or [Target()])))

"""Requests that come with an aside or a reason: "the guests are here so put the hall light on"."""

from ..devices.commands import read_commands
from ..devices.sentence import parse_commands
from ..grammar import Slots
from ..names import Names
from ..said import Said
from ..skill import Skill
from ..spelling import is_english, is_known
from ..turn import Result, Turn
from .grammar import EN

_MAX_PURPOSE = 6
_MAX_REASON = 8
_MATTERS = ("barrier", "name", "thing", "place", "number", "except", "and", "break", "hesitation")


def aside(slots: Slots, turn: Turn) -> Result:
    if "purpose" in slots and not _is_beside_the_point(slots["purpose"], turn.names, _MAX_PURPOSE):
        return None
    order = slots.get("verb", Said()) + slots["order"]
    plan = turn.read(order.text, joins=True)
    return plan if plan and plan.comes_to_something else None


def reasoned(slots: Slots, turn: Turn) -> Result:
    """The reason is passed over, so the order must name its own devices or room."""
    if not _is_beside_the_point(slots["reason"], turn.names, _MAX_REASON):
        return None
    order = turn.saying(slots["order"].text)
    commands = parse_commands(order.phrases, remarks=False) or ()
    named = all(c.targets and all(t.name or t.places for t in c.targets) for c in commands)
    if commands and named and all(command.change.is_complete for command in commands):
        return read_commands(order)
    return None


def _is_beside_the_point(said: Said, names: Names, most: int) -> bool:
    """A few ordinary words that say nothing of the home, a time or a condition."""
    if len(said) > most or not all(is_known(w, names) or is_english(w) for w in said.words):
        return False
    return not any(p.has(*_MATTERS) or p.text in ("in", "at", "by") for p in said.phrases(names))


SKILL = Skill(EN, [aside, reasoned])

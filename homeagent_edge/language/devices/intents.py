"""Turns of phrase about devices, as in "we are done with the TV". The grammar reads their slots."""

import msgspec
from msgspec.structs import replace

from homeagent_edge.contracts.language import Unplaced

from ..grammar import Slots
from ..numbers import Quantity
from ..said import Said, written
from ..skill import Skill
from ..turn import Result, Turn, Understood
from ..unplaced import UNCHANGED
from .changes import Change
from .clauses import Command
from .commands import plan_order, plan_undo
from .grammar import EN
from .music import play_commands
from .overview import all_devices, all_rooms, all_well
from .queries import Question, condition_of
from .questions import answer_question
from .sentence import parse_commands
from .targets import Target, parse_targets
from .wishes import parse_wish

_MAX_READINGS = 3


def commands_in(said: Said, turn: Turn) -> list[list[Command]]:
    """What these words may be a turn of phrase for, the likeliest first."""
    found = [one for one in SKILL.by_template(said, turn) if one.handler in (order, play)]
    best = sorted(found, key=lambda reading: reading.cost)[:_MAX_READINGS]
    return [commands for one in best if (commands := _commands(one.slots, turn))]


def _subject(slots: Slots) -> Said:
    """What the intent implies, and then each slot's words."""
    said = (words for name, words in slots.items() if name not in ("spared", "number"))
    return sum(said, written(slots.given.get("implied", "")))


def _commands(slots: Slots, turn: Turn) -> list[Command] | None:
    if slots.keys() & {"music", "named"}:
        return play_commands(slots, turn)
    phrases = _subject(slots).phrases(turn.names)
    if "change" not in slots.given:
        commands = parse_commands(phrases)
    elif (targets := parse_targets(phrases)) is None or not all(p.roles for p in phrases):
        return None
    else:
        change = msgspec.convert(slots.given["change"], Change)
        if "number" in slots:
            change = replace(change, amount=Quantity(slots.typed["number"]))
        also = change == Change()
        commands = [Command(change, targets, verb=not also, also=also)]
    if not commands or "spared" not in slots:
        return commands
    spared = parse_targets(slots["spared"].phrases(turn.names))
    if not spared or len(commands) > 1 or len(commands[0].targets) != 1:
        return None
    (target,) = commands[0].targets
    return [replace(commands[0], targets=(replace(target, excepted=target.excepted + spared),))]


def order(slots: Slots, turn: Turn) -> Result:
    commands = _commands(slots, turn)
    plan = plan_order(commands, turn) if commands else None
    # A turn of phrase may be about anything, so "I have no such device" is no answer to it.
    return plan if isinstance(plan, Understood) and plan.comes_to_something else None


def play(slots: Slots, turn: Turn) -> Result:
    commands = play_commands(slots, turn)
    return plan_order(commands, turn) if commands else None


def wish(slots: Slots, turn: Turn) -> Result:
    return order(slots, turn) if parse_wish(_subject(slots).phrases(turn.names)) else None


def question(slots: Slots, turn: Turn) -> Result:
    given, vocabulary = slots.given, turn.names.vocabulary.phrases
    subjects = [*slots.values()] or [written(given.get("implied", ""))]
    each = [parse_targets(said.phrases(turn.names)) for said in subjects]
    if None in each:
        return None
    targets = tuple(target for some in each for target in some or ()) or (Target(),)
    state = given.get("state")
    if state and (state,) not in vocabulary:  # a word of a kind that this home lacks
        return None
    plans = [
        answer_question(
            Question(
                given["form"],
                targets,
                condition_of(state, vocabulary[state,]) if state else None,
                tuple(vocabulary[reading,]["reading"].split()) if reading else (),
                quantifier=given.get("quantifier", ""),
                rooms=given.get("rooms", False),
            ),
            turn,
        )
        for reading in given.get("readings", [""])
    ]
    answers = [plan for plan in plans if isinstance(plan, Understood) and plan.comes_to_something]
    if len(answers) < len(plans):
        return None
    return replace(answers[-1], say=" ".join(plan.say for plan in answers))


def any_motion(slots: Slots, turn: Turn) -> Result:
    """With no people to go by. Someone who sits still, or is in another room, trips no sensor."""
    plan = question(slots, turn)
    if not isinstance(plan, Understood):
        return None
    verdict, _, seen = plan.say.partition(", ")
    if verdict == "Yes":
        return replace(plan, say=f"It seems so: {seen}")
    return replace(plan, say="I can't tell. I see no motion just now, but someone may be home.")


def undo(_: Slots, turn: Turn) -> Result:
    return plan_undo()


def left_alone(slots: Slots, turn: Turn) -> Result:
    """ "Keep the fan on" may ask for more than that, so a model still gets it."""
    if not parse_targets(slots["what"].phrases(turn.names)):
        return None
    return Unplaced(UNCHANGED) if "state" in slots else Understood(say=UNCHANGED)


SKILL = Skill(
    EN,
    [order, play, wish, question, any_motion, undo, left_alone, all_rooms, all_devices, all_well],
)

"""Sums, tips, coins, dice and random numbers."""

import functools
import math
import random
import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from homeagent_edge.language.asking import ask
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.numbers import WORDS
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.slots import any_run_of
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.text.words import listed

from .arithmetic import OPERATIONS, Expression, Value, result_of
from .conversions import convert_units
from .grammar import EN
from .measures import UNITS
from .wording import figure, signs_in_words

MAX_DICE, MAX_SIDES = 20, 1000
MAX_PRIME = 10**8
_NUMBER_WORDS = WORDS | {"pi", "π", "half", "dozen"}
_USUAL_TIPS = (10, 15, 20)
_OF_LISTS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "product": math.prod,
    "average": lambda values: math.fsum(values) / len(values),
}
_CHANCE = random.SystemRandom()


def _figures(said: Said, start: int, turn: Turn) -> Iterator[tuple[Said, int]]:
    """The whole sentence with its signs as words, if it may be a sum or a conversion."""
    units = UNITS["unit"]
    if turn.topic.about in ("sum", "conversion") or any(
        word in _NUMBER_WORDS or word in units or word[-1].isdigit() for word in said.words
    ):
        yield request(replace(turn, text=signs_in_words(turn.text))), len(said)


def _die_name(said: Said, start: int, _: Turn) -> Iterator[tuple[float, int]]:
    if found := re.fullmatch("d([0-9]{1,9})", said.words[start]):
        yield float(found[1]), start + 1


def calculate(slots: Slots, turn: Turn) -> Result:
    said, topic = slots.typed["figures"].trimmed(EN["asking"]), turn.topic
    last = float(topic.which) if topic.about in ("sum", "conversion") and topic.which else None
    for name in EN.patterns:
        for parts in EN.match(name, said):
            if answer := _worded(name, parts, last):
                return answer
    follows = last is not None and any(
        EN.find(kind, said.words) for kind in ("adding", "multiplying", "raising", "after")
    )
    for words in [(written("that") + said).words] * follows + [said.words]:
        expression = Expression(words, last)
        # "Minus five" alone is only a number.
        lone = len(words) == 2 and words[0] in ("minus", "negative")
        if (value := expression.whole()) and expression.calculates and not lone:
            return _that_is(value)
    return None


def _worded(name: str, parts: Slots, last: float | None) -> Understood | None:
    """A sum that starts with its verb, or that asks for more than a number."""
    if name in _OF_LISTS:
        items = (expression := Expression(parts["list"].words, last)).items()
        # One item is enough in "the sum of 3 plus 4", but "add 1/2" is a follow-up.
        if len(items) < 2 and not (items and expression.calculates and last is None):
            return None
        return _that_is(lambda: _OF_LISTS[name]([item() for item in items]))
    values = {key: Expression(part.words, last).whole() for key, part in parts.items()}
    known = {key: value for key, value in values.items() if value}
    a = known.get("a", None if last is None else lambda: last)
    if len(known) < len(values) or not a:
        return None
    b = known.get("b", lambda: 1)
    if name == "tip":
        return _tip(result_of(a), result_of(known["rate"]) if "rate" in known else None)
    if name == "share":
        return _that_is(lambda: 100 * a() / b(), "%")
    if name == "prime":
        return _is_prime(result_of(a))
    if name == "rounded":
        return _that_is(lambda: math.copysign(math.floor(abs(a()) + 0.5), a()))
    if name == "divisible":
        left = result_of(lambda: a() % b())
        return Understood(say=f"No, it leaves {figure(left)} over." if left else "Yes, it is.")
    return _that_is(a if name == "decimal" else functools.partial(_both, name, a, b))


def _is_prime(number: float) -> Understood:
    if number > MAX_PRIME:
        raise CannotError(f"I can tell that for numbers up to {MAX_PRIME:,}.")
    if number < 2 or number % 1:
        return Understood(say="No. Primes are whole numbers from 2 up.")
    factor = next((n for n in range(2, math.isqrt(int(number)) + 1) if not number % n), None)
    return Understood(say=f"No, it is divisible by {factor}." if factor else "Yes, it is prime.")


def _both(name: str, a: Value, b: Value) -> float:
    return OPERATIONS[name](a(), b())


def _that_is(value: Value, unit: str = "") -> Understood:
    result = result_of(value)
    say = f"That is {figure(result)}{unit}."
    return Understood(say=say, topic=Topic(about="sum", which=repr(result)))


def _tip(bill: float, rate: float | None) -> Understood:
    if rate is None:
        tips = [f"{usual}% is {bill * usual / 100:,.2f}" for usual in _USUAL_TIPS]
        return Understood(say=f"A tip of {listed(tips)}.")
    tip = round(result_of(lambda: bill * rate / 100), 2)
    say = f"The tip is {tip:,.2f}, which makes {bill + tip:,.2f} in all."
    return Understood(say=say, topic=Topic(about="sum", which=repr(bill + tip)))


def offer_sums(_: Slots, __: Turn) -> Result:
    return ask("What is the sum?", lambda turn: None)


def toss_coin(_: Slots, __: Turn) -> Result:
    return Understood(say=_CHANCE.choice(("Heads.", "Tails.")))


def roll_dice(slots: Slots, _: Turn) -> Result:
    count, sides = float(slots.typed.get("count", 1)), slots.typed.get("sides", 6)
    if count % 1 or sides % 1 or not (1 <= count <= MAX_DICE and 2 <= sides <= MAX_SIDES):
        raise CannotError(f"I can roll 1 to {MAX_DICE} dice, with 2 to {MAX_SIDES} sides each.")
    rolls = [_CHANCE.randint(1, int(sides)) for _ in range(int(count))]
    total = f", which makes {sum(rolls)}" if count > 1 else ""
    return Understood(say=f"I rolled {listed([*map(str, rolls)], most=MAX_DICE)}{total}.")


def pick_number(slots: Slots, _: Turn) -> Result:
    low, high = sorted((slots.typed.get("low", 1), slots.typed.get("high", 100)))
    if math.ceil(low) > high:
        raise CannotError("There is no whole number between those.")
    return Understood(say=f"I picked {_CHANCE.randint(math.ceil(low), math.floor(high))}.")


SKILL = Skill(
    EN,
    [calculate, convert_units, offer_sums, toss_coin, roll_dice, pick_number],
    {"figures": _figures, "die_name": _die_name, "asking": any_run_of(EN["asking"])},
)

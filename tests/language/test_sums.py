"""What the corpus cannot list: chance, and sums against Python's own arithmetic."""

import random
import re
from fractions import Fraction

import pytest

from tests.language.homes import HOMES
from tests.language.talk import Talk


@pytest.fixture
async def talk(start_hub):
    return await Talk.start(start_hub, HOMES["family"]())


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("flip a coin", {"Heads.", "Tails."}),
        ("roll a die", {f"I rolled {n}." for n in range(1, 7)}),
        ("pick a number between 5 and 3", {f"I picked {n}." for n in (3, 4, 5)}),
    ],
)
async def test_chance_gives_every_outcome_and_no_other(talk, text, outcomes):
    assert {(await talk.read(text)).say for _ in range(150)} == outcomes


async def test_sums_keep_precedence_and_brackets(talk):
    dice = random.Random(1)
    for _ in range(100):
        a, b, c, d = (Fraction(dice.randint(1, 999)) for _ in range(4))
        for text, right in (
            (f"{a}-{b}*{c}/{d}", a - b * c / d),
            (f"({a} - {b}) / {c} + {d}", (a - b) / c + d),
            (f"{a}/{b}/{c} times {d}", a / b / c * d),
        ):
            said = re.sub(r"[^-\d.]", "", (await talk.read(text)).say.rstrip("."))
            assert float(said) == pytest.approx(float(right), rel=1e-5), text

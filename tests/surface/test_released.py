import pytest

from tests.support.homes import SMALL_HOME
from tests.surface.lines import broken, line, parse
from tests.surface.snapshot import current, released

OLD = "python f(a: int, b: str = 'x', *, c = ..., c.d) async ->int"


async def test_all_that_was_released_still_holds(start_hub):
    kinds = {text.split()[0] for text in released()}
    assert kinds >= set("python call command variable setting event topic tool GET POST".split())
    assert broken(released(), await current(await start_hub(devices=SMALL_HOME))) == []


def test_each_released_line_is_read_whole():
    for text in released():
        name, inputs, traits = parse(text)
        assert sorted(line(name, inputs, traits).replace("()", "", 1).split()) == sorted(
            text.replace("()", "", 1).split()
        )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a: int", "a: int|None"),
        ("a: int", "a: int = 1"),
        ("*, ", "e = 1, *, "),
        ("*, ", ""),
        ("c = ...", "c = 5, e = ..., e.needed"),
        ("async", "async .field"),
    ],
)
def test_an_addition_passes(old, new):
    assert broken([OLD], [OLD.replace(old, new), "python g(needed)"]) == []


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("python f", "python g", "is gone"),
        (", c.d", "", "no longer takes c.d"),
        ("a: int", "a: bool", "takes less for a"),
        ("'x'", "'y'", "has changed the default of b"),
        ("c = ...", "c", "has changed the default of c"),
        ("c.d", "c.d, e", "now needs e"),
        ("c.d", "c.d, c.e", "now needs c.e"),
        ("a: int, ", "a: int, e = 1, ", "takes its inputs in another order"),
        ("b: str = 'x', *", "*, b: str = 'x'", "takes its inputs in another order"),
        ("async", "sync", "has lost async"),
    ],
)
def test_a_break_is_named(old, new, problem):
    assert broken([OLD], [OLD.replace(old, new)]) == [f"python f {problem}"]

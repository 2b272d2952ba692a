"""Templates, likeness and ranking, through a skill that is added to a running hub."""

import pytest

from tests.docs.pages import example

SWITCH = """
[intents.cosy]
stakes = "moves"
sample = "make {area} cosy"
sentences = ["make {area} cosy"]
examples = ["i want {area} to be cosy", "{area} could be more cosy"]
needs = ["cosy"]
"""
COSY = """
from pathlib import Path
from homeagent_edge.language.grammar import Grammar
from homeagent_edge.language.skill import Skill

def cosy(slots, turn):
    return turn.read("turn on the heater")

SKILL = Skill(Grammar.of(Path(__file__).parent), [cosy])
"""


@pytest.fixture
def add_skill(talk, tmp_path, monkeypatch):
    def add(name, sentences, code):
        (tmp_path / name / "sentences").mkdir(parents=True)
        (tmp_path / name / "sentences/en.toml").write_text(sentences)
        (tmp_path / name / "intents.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        return talk.hub.sdk.intents.load(f"{name}.intents")

    return add


async def test_the_manuals_skill_is_understood_by_template_and_by_likeness(talk, add_skill):
    sentences = example("built-ins.md", "[intents.tea_brew]")
    remove = add_skill("tea_skill", sentences, example("built-ins.md", "def tea_brew"))
    table = {
        "please brew me three cups of sencha tea": "Steep 6 grams of green tea.",
        "I could really do with a pot of builder's tea": "Steep 2 grams of black tea.",
        "how about some green tea": "Steep 2 grams of green tea.",
    }
    assert {sentence: await talk.says(sentence) for sentence in table} == table
    for other in ("I could not do with some green tea", "how about a tea towel", "brew a beer"):
        assert "Steep" not in await talk.says(other)
    remove()
    assert "Steep" not in await talk.says("brew 2 cups of green tea")


async def test_likeness_alone_only_asks_before_a_device_moves(talk, add_skill):
    add_skill("cosy_skill", SWITCH, COSY)
    assert await talk.does("make the office cosy") == {"Heater": {"on": True}}
    alike = "I want the office more cosy"
    assert await talk.says(alike) == "Did you mean “make the office cosy”?"
    assert await talk.does(alike, "yes") == {"Heater": {"on": True}}
    assert await talk.does(alike, "no") == {}


async def test_and_joins_requests_of_any_sort(talk):
    said = "add tea to the shopping list, set a timer for 3 minutes and turn on the kettle"
    assert [name for name, _ in await talk.calls(said)] == ["list_add", "timer_set", "device_set"]


async def test_a_request_that_only_stores_can_be_a_rules_action(talk):
    ((tool, rule),) = await talk.calls("when the front door opens, add tea to the shopping list")
    assert (tool, rule["then"]) == ("rule_save", [{"prompt": "add tea to the shopping list"}])


async def test_an_aside_hides_no_command(talk):
    assert await talk.does("before I forget, turn on the heater") == {"Heater": {"on": True}}

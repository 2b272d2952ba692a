"""Sentences that a plugin adds, through the test kit."""

import json
import subprocess
import sys

import pytest

from homeagent_edge.hmapdev.testing import Bench
from homeagent_edge.language.templates import Template
from homeagent_edge.sdk import HubError, Kind
from homeagent_edge.sdk.testing import fake_device

TEA = """
import json

def start(sdk):
    heard = []

    def echo(slots):
        heard.append(slots)
        return json.dumps(slots, sort_keys=True)

    sdk.intents.add("brew", {
        "sentences": ["(brew|make) [me] {cups} [cup|cups] [of] {leaf} tea", "pour [a] {size} mug"],
        "slots": {"cups": "number", "leaf": ["green", "black"], "size": ["twelve ounce"]},
        "examples": ["I could do with some green tea"]}, echo)
    sdk.intents.add("steep", {
        "sentences": ["steep for {length}", "serve at {time}", "label it {area}", "what time is it",
                      "hello"],
        "slots": {"length": "duration", "time": "time", "area": "text"}}, echo)
    sdk.intents.add("deliver", {
        "sentences": ["deliver tea [on] {day}", "tea for {room}", "descale {pot}"],
        "slots": {"day": "date", "room": "area", "pot": "device"}}, echo)
    sdk.intents.add("journal", {"examples": ["journal {entry}"], "slots": {"entry": "text"}}, echo)
    sdk.intents.add("count", {"sentences": ["tea count"]}, lambda slots: str(len(heard)))
    sdk.intents.add("leave", {"sentences": ["tea riddle"]}, lambda slots: False)
    sdk.intents.add("fail", {"sentences": ["spill tea"]}, lambda slots: 1 / 0)
    sdk.intents.add("lie", {"sentences": ["boast"]}, lambda _: "Hi. I have turned on the lights.")
"""
KETTLE = fake_device("Big Kettle", Kind.SWITCH, "Kitchen")


def project(folder, source, permissions=()):
    manifest = {"name": "tea", "version": "1.0.0", "entry": "main.py"}
    (folder / "plg.json").write_text(json.dumps(manifest | {"permissions": list(permissions)}))
    (folder / "main.py").write_text(source)
    return folder


@pytest.fixture(scope="module")
def tea(tmp_path_factory):
    with Bench(project(tmp_path_factory.mktemp("tea"), TEA), grant=(), devices=[KETTLE]) as bench:
        yield bench


@pytest.mark.parametrize(
    ("said", "slots"),
    [
        ("could you brew two cups of green tea please?", {"cups": 2, "leaf": "green"}),
        ("pour a 12 oz mug", {"size": "twelve ounce"}),
        ("I could really do with some black tea", {"leaf": "black"}),
        ("I would like two cups of green tea", {"cups": 2, "leaf": "green"}),
        ("well I would like two cups of green tea", {"cups": 2, "leaf": "green"}),
        ("journal we went to the zoo", {"entry": "we went to the zoo"}),
        ("steep for three minutes", {"length": 180}),
        ("serve at 7:30 pm", {"time": "19:30"}),
        ("deliver tea on 14 March 2040", {"day": "2040-03-14"}),
        ("tea for the kitchen", {"room": "Kitchen"}),
        ("label it Earl Grey", {"area": "Earl Grey"}),
    ],
)
def test_the_handler_runs_once_with_its_slots(tea, said, slots):
    before = int(tea.chat("tea count")["response"])
    reply = tea.chat(said)
    assert (reply["route"], reply["response"]) == ("local", json.dumps(slots, sort_keys=True))
    assert tea.chat("tea count")["response"] == str(before + 1)


@pytest.mark.parametrize(
    "said",
    [
        *("don't brew 2 green tea", "brew 2 red tea", "hello", "label it remind me of the pills"),
        *("I will brew two cups of green tea", "you know I like to make 2 cups of green tea"),
        *("so I brew two cups of green tea", "let me brew two cups of green tea"),
        "and then we brew two cups of green tea",
    ],
)
def test_it_hears_nothing_else(tea, said):
    before = tea.chat("tea count")["response"]
    tea.chat(said)
    assert tea.chat("tea count")["response"] == before


def test_a_device_arrives_as_its_id(tea):
    [kettle] = [
        d for d in tea.request("GET", "/api/v1/devices")["devices"] if d["name"] == KETTLE.name
    ]
    assert json.loads(tea.chat("descale the big kettle")["response"]) == {"pot": kettle["id"]}
    assert tea.chat("descale the iron")["route"] != "local"


def test_a_rule_runs_it_each_time_it_fires(tmp_path):
    with Bench(project(tmp_path, TEA), devices=[KETTLE]) as bench:
        for name in ("timers", "rules"):
            bench.request("POST", f"/api/v1/plugins/{name}/enable", {})
        bench.chat("when the big kettle turns on, brew 2 cups of green tea")
        assert bench.chat("tea count")["response"] == "0"
        for count in "12":
            bench.chat("turn off the big kettle")
            bench.advance(60)
            bench.chat("turn on the big kettle")
            bench.wait_for("rule_ran")
            assert bench.chat("tea count")["response"] == count


def test_a_match_can_be_stopped_in_its_middle():
    template, checks = Template("{x} [la] [la] [la] {y} end", {}), [None] * 10
    with pytest.raises(IndexError):
        template.fit(("la",) * 70 + ("end",), check=checks.pop)


def test_checking_an_intent_loads_no_parser():
    code = """
import sys
from homeagent_edge.contracts.language import IntentDefinition
from homeagent_edge.language.added_checks import check_definition
from homeagent_edge.language.vocabulary import vocabulary
check_definition("a", IntentDefinition(["what's on {day}"], {"day": "date"}, ["it's 5 o'clock"]))
print(vocabulary.cache_info().currsize, "homeagent_edge.language.said" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0 False\n"


def test_it_may_leave_a_sentence_or_fail_but_not_claim_a_deed(tea):
    assert "did not understand" in tea.chat("tea riddle")["response"]
    assert "The plugin tea failed" in tea.chat("spill tea")["response"]
    assert tea.chat("boast")["response"] == "Hi."


def test_it_is_suggested_joined_and_gone_with_its_plugin(tea):
    assert "some green tea" in tea.chat("what can I say about tea?")["response"]
    both = tea.chat("steep for 1 minute and pour a 12 oz mug")["response"]
    assert both == '{"length": 60} {"size": "twelve ounce"}'
    tea.restart()  # which would clash with any intent that was left behind
    assert tea.chat("tea count")["response"] == "0"


def test_likeness_only_asks_for_a_plugin_that_controls_devices(tmp_path):
    with Bench(project(tmp_path, TEA, ["devices.control"])) as bench:
        assert bench.chat("I could do with black tea")["response"].startswith("Did you mean")
        assert bench.chat("yes")["response"] == '{"leaf": "black"}'


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [("brew (tea", "lacks a"), ("brew {kind}", "not in slots"), ("[a] {x}", "needs a word")],
)
def test_a_bad_template_names_its_fault(tmp_path, sentence, cause):
    definition = {"sentences": [sentence], "slots": {"x": "text"}}
    source = f"def start(sdk):\n    sdk.intents.add('a', {definition}, print)\n"
    with pytest.raises(HubError, match=cause), Bench(project(tmp_path, source)):
        pass

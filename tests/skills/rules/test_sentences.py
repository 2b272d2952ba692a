"""Sentences that make rules, and how each is read back. They are model-labelled."""

import re
import tomllib
from pathlib import Path

import pytest

from homeagent_edge.sdk import DeviceKind, Kind, Property, Verb
from homeagent_edge.sdk.testing import fake_device
from tests.language.homes import family_home, kinds_home
from tests.language.test_manual import MANUAL
from tests.skills.household import OFF, ON
from tests.skills.rules.parts import taken, teach
from tests.support.remotes import REMOTES

TABLE = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text())
MODES = [
    {"name": "Guest Mode"},
    {"name": "Sleep Mode"},
    {"name": "House Mode", "kind": "choice", "options": ["Day", "Night", "Away"]},
    {"name": "Pills", "kind": "counter", "value": 20},
    {"name": "Comfort", "kind": "number", "value": 21},
]
PROVIDED = {
    ("weather", "Weather"): ("raining", "frost", "rain_expected", "frost_expected"),
    ("calendar", "Calendar"): ("busy", "today", "tomorrow"),
    ("calendar", "Bins Calendar"): ("busy", "today", "tomorrow"),
}


@pytest.fixture
async def hub(household):
    others = ("Panel", "Rosie", "Yard Siren", "Garden Tap")
    devices = [info for info, _ in family_home()] + [REMOTES[0]]
    devices += [info for info, _ in kinds_home() if info.name in others]
    devices += [fake_device("Kitchen Temperature", Kind.SENSOR, "Kitchen")]
    hub = await household(devices=devices)
    for mode in MODES:
        await hub.api("POST", "/modes", mode)
    for name in ("Ada", "Bo"):
        await hub.add_user(name, "member")
        await hub.api("POST", "/people", {"name": name})
    await hub.chat("I'm home")
    return hub


async def read(hub, sentence):
    drafts = (await hub.api("POST", "/rules/draft", {"sentence": sentence}))["drafts"]
    return " ".join(draft["sentence"] for draft in drafts)


def add_weather_and_calendars(hub):
    numbers = {"weather": "outdoor_temperature", "calendar": "starts_in"}
    for kind in numbers:
        hub.sdk.devices.declare_kind(DeviceKind(kind))
    for (kind, name), flags in PROVIDED.items():
        own = [Property(flag, "boolean") for flag in flags] + [Property(numbers[kind], "number")]
        hub.driver.link.add(fake_device(name, kind, None, *own))


async def test_each_sentence_is_read_back(hub):
    add_weather_and_calendars(hub)
    found = {sentence: await read(hub, sentence) for sentence in TABLE}
    assert found == TABLE


async def test_each_example_in_the_manual_makes_a_rule(hub):
    add_weather_and_calendars(hub)
    (table,) = re.findall(r"in a home that has these \|\n((?:\|.*\n)+)", MANUAL.read_text())
    examples = re.findall(r'"(.+?)"', table)
    assert len(examples) > 15
    assert [sentence for sentence in examples if not await read(hub, sentence)] == []


async def test_a_plugins_verbs_and_parts_are_said_as_it_declares_them(hub):
    drink = Property("drink", "choice", True, choices=("none", "tea"))
    verbs = (Verb(("brew {}",), {"drink": "tea"}),)
    hub.sdk.devices.declare_kind(DeviceKind("urn", ("urn",), properties=(drink,), verbs=verbs))
    hub.driver.link.add(fake_device("Samovar", "urn", "Hall", drink))
    declared = {"title": "Tea", "say": "the {leaf} tea is ready", "fields": [{"key": "leaf"}]}
    await hub.sdk.call("rules.add_trigger", **{"name": "ready", "def": declared})
    assert await read(hub, "every day at 22:00 brew the urn") == "Every day at 22:00, brew Samovar."
    await teach(hub, "when the green tea is ready brew the samovar")
    [rule] = await hub.rules()
    assert rule["when"]["options"] == {"leaf": "green"}


async def test_a_guest_learns_nothing_of_who_lives_here(hub):
    key = await hub.add_user("Visitor", "guest")
    await hub.chat("when Ada leaves turn off the heater")
    for sentence in ("when {} leaves turn off the kettle", "is {} on?", "turn on {}"):
        bodies = [{"message": sentence.format(name)} for name in ("ada", "eva")]
        known, unknown = [(await hub.api("POST", "/chat", b, key=key))["response"] for b in bodies]
        assert known.replace("ada", "eva") == unknown


async def test_undo_deletes_the_rule_that_was_just_said(hub):
    await hub.chat("while the office window is open keep the heater off", conversation="one")
    assert len(await hub.rules()) == 1
    await hub.chat("undo", conversation="one")
    assert await hub.rules() == []


async def test_from_sunset_to_a_time_ends_also_when_it_is_for_once(hub):
    await hub.report("porch-light", on=False)
    await teach(hub, "turn on the porch light from sunset to 11pm")
    await hub.wait_until("2026-06-10T22:30", 600)
    assert taken(hub) == [("porch-light", ON)]
    await hub.wait_until("2026-06-10T23:15", 600)
    assert taken(hub) == [("porch-light", OFF)]

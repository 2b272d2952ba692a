"""Amounts with units, in rules and questions. The sentences are model-labelled."""

import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.language.talk import Talk


def number(name, unit, **more):
    return Property(name, "number", unit=unit, **more)


OVEN = number("power", "kW"), number("energy", "Wh"), number("temperature", "F")
TARGET = number("target_temperature", "°C", settable=True, minimum=5, maximum=35)
ROWS = [
    (fake_device("Oven", Kind.SENSOR, "Kitchen", *OVEN), {"power": 1.5, "temperature": 72}),
    (fake_device("Dryer", Kind.SENSOR, "Hall", number("power", "W")), {"power": 1800}),
    (fake_device("Remote", Kind.SENSOR, "Hall", number("voltage", "mV")), {"voltage": 2900}),
    (fake_device("Thermostat", Kind.CLIMATE, "Hall", TARGET), {"target_temperature": 20}),
    (fake_device("Lamp", Kind.LIGHT, "Hall"), {"on": False}),
]


@pytest.fixture
async def talk(start_hub):
    return await Talk.start(start_hub, ROWS)


async def test_a_rule_takes_any_unit_that_fits(talk):
    for words, expected in {
        "the oven goes above 2000 watts": ("power", 2000),
        "the oven goes above 2 kW": ("power", 2000),
        "the dryer goes above 1.1 kilowatts": ("power", 1100),
        "the dryer power goes above 2kw": ("power", 2000),
        "the oven power goes above 50": ("power", 50),
        "the oven energy goes above 500 watt hours": ("energy", 0.5),
    }.items():
        [(_, rule)] = await talk.calls(f"when {words}, turn on the lamp")
        assert (rule["when"]["property"], rule["when"]["above"]) == expected, words


async def test_a_unit_that_does_not_fit_does_nothing(talk):
    for words in (
        "when the oven power goes above 2 kWh, turn on the lamp",
        "when the oven power goes above 2 volts, turn on the lamp",
        "when the oven power goes above 50 percent, turn on the lamp",
        "when the oven temperature goes above 2 kW, turn on the lamp",
        "when the oven temperature goes above 2 bar, turn on the lamp",
        "when the remote goes above 2 kW, turn on the lamp",
        "set the thermostat to 20 kW",
        "set the lamp to 20 watts",
        "was the oven power above 3 volts yesterday",
    ):
        assert await talk.calls(words) == [], words
    assert await talk.says("is the oven power above 20 degrees?") == (
        "The power is not measured in degrees."
    )


async def test_questions_compare_watts_and_kilowatts(talk):
    assert (await talk.says("is the oven power above 1200 watts?")).startswith("Yes")
    assert (await talk.says("is the dryer power above 2 kW?")).startswith("No")
    assert (await talk.chat("what is using the most power?")).startswith("Dryer")


async def test_every_half_degree_fahrenheit_is_said_as_it_was_heard(talk):
    await talk.hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    for degrees in (f"{halves / 2:g}" for halves in range(120, 161)):
        assert f"{degrees} °F" in await talk.chat(f"set the thermostat to {degrees}")
        assert f"{degrees} °F" in await talk.chat("what is the thermostat set to?")
        rule = f"when the oven temperature goes above {degrees}, turn on the lamp"
        assert f"above {degrees}°F" in (await talk.chat(rule)).replace(" °", "°")

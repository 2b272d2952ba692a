"""Sentences about kinds that the grammar knows only by declaration. They are model-labelled."""

import pytest

from homeagent_edge.sdk import DeviceKind, Kind, Property, Verb
from homeagent_edge.sdk.testing import fake_device
from tests.language.homes import family_home, kinds_home
from tests.language.talk import Talk, each


@pytest.fixture
async def talk(start_hub):
    return await Talk.start(start_hub, kinds_home())


async def test_replies_timers_and_undo_use_the_kinds_words(talk):
    assert await talk.chat("start the vacuum") == "Started Rosie."
    talk.report("Rosie", activity="docked")
    assert await talk.chat("start the vacuum", "undo") == "Sent Rosie home."
    assert "I will start Rosie" in await talk.chat("start the vacuum in 10 minutes")
    assert "send Rosie home" in await talk.chat("run the vacuum for 20 minutes")
    assert "I will pause Kitchen Speaker" in await talk.chat("pause the music in 5 minutes")
    assert "pause Kitchen Speaker" in await talk.chat(
        "when the hall light turns off, pause the music"
    )


async def test_a_declared_kind_keeps_its_verbs_apart_and_takes_no_words_from_others(start_hub):
    drink = Property("drink", "choice", True, choices=("none", "tea", "water"))
    cups = Property("cups", "number", True, minimum=1, maximum=12, step=1)
    talk = await Talk.start(start_hub, kinds_home()[-2:])
    verbs = Verb(("brew {}",), {"drink": "tea"}), Verb(("boil {}",), {"drink": "water"})
    nouns = ("samovar", "the", "off")
    kind = DeviceKind("samovar", nouns, properties=(drink, cups), verbs=verbs, level="cups")
    talk.hub.sdk.devices.declare_kind(kind)
    talk.link.add(info := fake_device("Urn", "samovar", "Hall", drink, cups))
    talk.link.report(info.key, {"cups": 4})
    talk.names[talk.link.device_id(info.key)] = "Urn"
    await talk.check(
        {
            "brew the samovar": each("Urn", drink="tea"),
            "boil the samovar": each("Urn", drink="water"),
            "set the samovar to 6": each("Urn", cups=6),
            "turn the urn up": each("Urn", cups=5),
            "turn on the samovar": {},
            "turn off the hall light": each("Hall Light", on=False),
        }
    )


TAKEN = [
    *("lock the front door", "undo", "set a timer for 5 minutes", "what time is it", "snooze"),
    *("add tea to the shopping list", "turn on the kettle", "turn off everything", "yes"),
    *("cancel the timer", "is the front door open", "set the thermostat to 90"),
]


async def test_a_plugins_kind_never_takes_a_sentence_that_the_hub_reads(start_hub):
    talk = await Talk.start(start_hub, family_home())
    talks = [*([text] for text in TAKEN if text != "yes"), ["close the blind", "yes"]]
    talks += [["clear the shopping list"], ["please lock the back door now"], ["flip a coin"]]
    talks += [["when the office window opens, lock the front door"], ["kettle on", "turn it off"]]
    before = [await talk.calls(*turns) for turns in talks]
    horn = Property("horn", "boolean", True), Property("pitch", "number", True)
    say = ("toot {}", "sound off", "turn off {}", "lock the back {}", "clear {}", *TAKEN)
    verbs, nouns = (Verb(say, {"horn": True}),), ("hooter", "shopping list", "door")
    kind = DeviceKind("toy", nouns, (), "", horn, verbs=verbs, level="pitch", more=("flip a coin",))
    talk.hub.sdk.devices.declare_kind(kind)
    talk.link.add(info := fake_device("Toy", "toy", "Living Room", *horn))
    talk.link.report(info.key, {"pitch": 10})
    talk.names[talk.link.device_id(info.key)] = "Toy"
    assert [await talk.calls(*turns) for turns in talks] == before
    tooted = each("Toy", horn=True)
    await talk.check(
        {
            "sound off": tooted,
            "toot the hooter": tooted,
            "turn off the toy": tooted,
            "toot the toy|turn off it": tooted,
            "sound off and lock the front door": tooted | each("Front Door Lock", locked=True),
            "turn on the kettle and turn off the toy": tooted | each("Kettle", on=True),
            "lock the front door in the living room": {},
        }
    )


async def test_a_valve_that_only_toggles_does_not_keep_the_others_open(start_hub):
    toggle = fake_device("Old Valve", Kind.VALVE, "Shed", Property("pulse", "boolean", True))
    rows = [(fake_device("Lawn Valve", Kind.VALVE, "Garden"), {"open": True}), (toggle, {})]
    talk = await Talk.start(start_hub, rows)
    plan = await talk.read("close all the valves")
    assert talk.moves(plan) == each("Lawn Valve", open=False)
    assert "Old Valve" in plan.say


async def test_a_kinds_temperatures_are_in_the_households_degrees(start_hub):
    warmth = Property("warmth", "number", True, unit="°C", minimum=10, maximum=30)
    offset = Property("offset", "number", unit="°C")
    talk = await Talk.start(start_hub, [])
    await talk.hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    talk.hub.sdk.devices.declare_kind(DeviceKind("flap", properties=(warmth,), level="warmth"))
    talk.link.add(info := fake_device("Cat Flap", "flap", "Hall", warmth, offset))
    talk.link.report(info.key, {"warmth": 20, "offset": 2})
    talk.names[talk.link.device_id(info.key)] = "Cat Flap"
    for sentence in ("set the cat flap to 77", "set the cat flap to 25 celsius"):
        assert await talk.does(sentence) == each("Cat Flap", warmth=25)
    assert await talk.says("what is the cat flap set to?") == "Cat Flap is set to 68 °F."
    assert await talk.says("what is the cat flap's offset?") == "The offset of Cat Flap is 2 °C."


async def test_power_is_asked_of_a_device_in_any_unit_or_of_the_house(start_hub):
    parts = Property("on", "boolean", True), Property("power", "number", unit="W")
    volts = Property("voltage", "number", unit="mV")
    dryer = fake_device("Dryer", Kind.SWITCH, "Hall", *parts, volts)
    talk = await Talk.start(start_hub, [(dryer, {"on": True, "power": 800, "voltage": 2900})])
    for sentence in ("what's the power of the dryer", "power of the dryer"):
        assert await talk.says(sentence) == "The power of Dryer is 800 W."
    assert await talk.says("is the dryer's voltage below 3 volts?") == "Yes, Dryer is below 3 V."
    assert (await talk.calls("how much power is the house using"))[0][0] == "energy_power"


async def test_cooling_to_a_temperature_never_sets_the_heating(start_hub):
    names = "target_temperature", "target_low", "target_high"
    parts = [Property(name, "number", True, unit="°C", minimum=5, maximum=35) for name in names]
    mode = Property("mode", "choice", True, choices=("off", "heat", "cool", "auto"))
    state = {"mode": "auto", "target_temperature": 18, "target_low": 18, "target_high": 25}
    info = fake_device("Thermostat", Kind.CLIMATE, "Living Room", *parts, mode)
    talk = await Talk.start(start_hub, [(info, state)])
    cooling = each("Thermostat", mode="cool", target_high=22)
    await talk.check(
        {
            "cool the living room to 22": each("Thermostat", target_high=22),
            "heat the living room to 20": each("Thermostat", target_low=20),
            "set the thermostat to cool at 22": cooling,
            "set the thermostat to cool at 7": {},
        }
    )
    talk.report("Thermostat", mode="heat")
    assert await talk.does("cool the living room to 22") == cooling


async def test_a_random_colour_is_one_colour_for_all_and_not_always_the_same(start_hub):
    talk = await Talk.start(start_hub, family_home())
    sent = [await talk.does("make the lights a random colour") for _ in range(12)]
    colours = [{values["color"] for values in one.values()} for one in sent]
    assert all(len(one) == 1 for one in colours) and len(set().union(*colours)) > 1


async def test_more_bulbs_are_not_more_light(talk):
    for sentence in ("get more light bulbs", "I need more bulbs"):
        assert not await talk.does(sentence, area="Hall")

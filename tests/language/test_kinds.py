"""Sentences about kinds that the grammar knows only by declaration. They are model-labelled."""

import pytest

from homeagent_edge.sdk import DeviceKind, Property, Verb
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

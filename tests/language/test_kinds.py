"""Sentences about kinds that the grammar knows only by declaration. They are model-labelled."""

import pytest

from homeagent_edge.sdk import DeviceKind, Property, Verb
from homeagent_edge.sdk.testing import fake_device
from tests.language.homes import kinds_home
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

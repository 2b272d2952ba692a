"""Commands in a home that changes. The sentences are model-labelled."""

import re

import pytest

from tests.language.talk import each


async def test_names_may_hold_any_words(talk):
    for name in ("Do Not Disturb Sign", "Café/Bar #2", "On Air", "台灯", "Max", "Computer"):
        await talk.edit("TV", name=name)
        assert await talk.acts(f"turn the {name} off") == each("TV", on=False), name
        await talk.edit(name, name="TV")
    await talk.edit("TV", name="Off")
    assert await talk.acts("turn off the kettle") == each("Kettle", on=False)


@pytest.mark.parametrize("subject", ["", " about lights", " about the door", " about curtains"])
async def test_every_suggestion_works_in_this_home(talk, subject):
    suggested = re.findall("“(.*?)”", await talk.chat(f"what can I say{subject}?"))
    assert suggested
    for sentence in suggested:
        assert (await talk.hub.chat(sentence))["route"] == "local"


async def test_a_sentence_said_again_meets_the_home_as_it_is_now(talk):
    talk.reset(on=True)
    assert await talk.acts("dim the desk lamp") == {"Desk Lamp": {"brightness": 25}}
    talk.report("Desk Lamp", brightness=90)
    assert await talk.acts("dim the desk lamp") == {"Desk Lamp": {"brightness": 65}}
    assert not await talk.acts("turn off the samovar")
    await talk.edit("Kettle", name="Samovar")
    assert await talk.acts("turn off the samovar") == {"Kettle": {"on": False}}

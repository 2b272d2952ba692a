"""The choice among a recogniser's readings. Here they are scripted; sentences are model-written."""

import re

import pytest

from homeagent_edge.channels.voice.engines.remote import Server
from homeagent_edge.channels.voice.messages import Reading, Transcript
from homeagent_edge.channels.voice.readings import Guide, both_hearings
from homeagent_edge.contracts.language import LANGUAGE
from homeagent_edge.sdk import HOUSEHOLD, Message
from tests.channels.voice import script
from tests.channels.voice.satellites import wav
from tests.channels.voice.servers import command, quiet, say
from tests.docs import pages


@pytest.fixture
async def hub(voice_hub, monkeypatch):
    """`hub.hear(best, (other, doubt), ...)` is one turn."""
    hub, scripted = await voice_hub(devices=script.HOME), []

    async def transcribe(self, request):
        return scripted.pop(0)

    async def hear(text, *others, confidence=0.9, conversation="default"):
        scripted.append(Transcript(text, confidence, tuple(Reading(*one) for one in others)))
        audio = wav(quiet(0.1) + say("speech") + quiet(0.1))
        return await hub.api("POST", f"/voice/turn?conversation={conversation}", audio)

    monkeypatch.setattr(Server, "transcribe", transcribe)
    hub.hear, hub.scripted = hear, scripted
    return hub


async def test_the_manuals_readings(hub):
    section = pages.section("voice.md", "When it is not sure")
    rows = re.findall(r'^\| "(.+?)" \| "(.+?)" \| (.+)', section, re.MULTILINE)
    assert len(rows) == 4
    for number, (best, other, outcome) in enumerate(rows):
        reply = await hub.hear(best, (other, 1), conversation=number)
        assert reply["asks"] == outcome.startswith(f'Asks "{reply["response"]}"')
        assert reply["asks"] == outcome.startswith("Asks")
    assert hub.driver.sent == [("office-blind", {"open": True})]


async def test_close_readings_are_offered_in_turn_and_only_for_a_while(hub):
    unclear = "Turn off the porch light.", ("Turn out the porch light.", 0.5)
    unclear += (("Turn on the porch light.", 2),)
    await hub.hear(*unclear)
    await hub.hear("Yes.", conversation="another")
    assert (await hub.hear("No."))["response"] == "Did you mean: turn on the porch light?"
    assert (await hub.hear("No, thanks."))["response"] == "OK, I changed nothing."
    await hub.hear("Yes.")
    await hub.hear(*unclear)
    await hub.hear("What time is it?")
    await hub.hear("Yes.")
    await hub.hear(*unclear)
    hub.clock.advance(31)
    await hub.hear("Yes.")
    assert not hub.driver.sent
    await hub.hear(*unclear)
    await hub.hear("Nope")
    await hub.hear("Yes, please.")
    assert hub.driver.sent == [("porch-light", {"on": True})]


async def test_a_doubt_that_matters_is_asked_about(hub):
    for number, readings in enumerate(
        [
            ("Turn on the bedroom light.", ("Turn on the bathroom light.", 2)),
            ("Set the desk lamp to 50%.", ("Set the desk lamp to 15%.", 2)),
            ("Do turn on the heater.", ("Don't turn on the heater.", 2)),
            ("Switch on the copy machine.", ("Switch on the coffee machine.", 2)),
            ("Switch on the copy machine. " * 2, ("Switch on the coffee machine. " * 2, 3.2)),
            ("Turn on the heater if.", ("Turn on the heater.", 0.5)),
            ("Turn on the heater at", ("Turn on the heater.", 0.5)),
            ("Switch the heater arm.", ("Switch the heater on.", 1), ("Switch the heater off.", 2)),
        ]
    ):
        reply = await hub.hear(*readings, conversation=number)
        assert reply["response"].startswith("Did you mean"), readings
    assert (await hub.hear("Turn on the heater.", confidence=0.45))["asks"]
    assert not hub.driver.sent


async def test_a_doubt_that_does_not_matter_is_not(hub):
    await hub.hear("Turn off the heater.", ("Turn the heater off.", 0), ("Turn on the heater.", 4))
    assert hub.driver.sent == [("heater", {"on": False})]
    reply = await hub.hear("Add quinoa to my list.", ("Add keenwa to my list.", 0.2))
    assert "quinoa" in reply["response"]
    assert not reply["asks"]


async def test_other_talk_is_never_bent_into_a_command(hub):
    for number, (said, order) in enumerate(
        [
            ("Don't turn on the kitchen light.", "Turn on the kitchen light."),
            ("She said turn on the porch light.", "Turn on the porch light."),
            ("I turned off the heater.", "Turn off the heater."),
            ("Who left the bathroom light on?", "The bathroom light on."),
            ("We should buy a new floor lamp.", "We should buy a new floor land."),
            ("The chicken might be gone.", "The kitchen light on."),
        ]
    ):
        assert (await hub.hear(said, (order, 0.5), conversation=number))["heard"] == said
    assert not hub.driver.sent


async def test_speech_that_is_not_made_out_gets_sorry_and_an_open_microphone(hub, kitchen):
    for text, confidence in (("", 0), ("Turn on the heater.", 0.2), ("Torn oven eater.", 0.5)):
        reply = await hub.hear(text, confidence=confidence)
        assert (reply["response"], reply["asks"]) == ("Sorry?", True)
    silent = await hub.api("POST", "/voice/turn", wav(quiet(1)))
    assert (silent["response"], silent["asks"]) == ("I did not hear anything.", False)
    assert not hub.driver.sent

    hub.scripted += [Transcript("", 0), Transcript("Turn on the heater.")]
    kitchen.stream(command("mumble " * 100))
    assert (await kitchen.take("tts/say"))["text"] == "Sorry?"
    await kitchen.take("asr/startListening")
    await kitchen.take("asr/startListening")
    kitchen.stream(say("again") + quiet(1))
    assert await kitchen.ending() == "nominal"
    assert hub.driver.sent == [("heater", {"on": True})]


async def test_a_second_hearing_does_not_overrule_the_first_without_asking(hub):
    guide, on = Guide(hub.sdk, Message("", "voice", HOUSEHOLD)), Transcript("Turn on the heater.")
    for first, sure in (("Turn off the heater.", False), ("Turn on the eater.", True), ("", True)):
        choice = await guide.choose(both_hearings(Transcript(first, 0.5), on))
        assert (choice.texts[0], choice.sure) == (on.text, sure)
    slip = Transcript("Turn on the eater.", others=(Reading(on.text, 1),))
    assert (await guide.choose(slip)).sure
    assert not (await guide.choose(both_hearings(slip, slip))).sure
    assert both_hearings(on, Transcript("", 0)) == on


async def test_no_number_is_changed_and_no_word_added_or_dropped_to_fit_a_plugins_sentence(hub):
    slots = {"size": ["sixteen ounce"], "leaf": ["mint"]}
    definition = {"sentences": ["please brew me a {size} {leaf} tea"], "slots": slots}

    async def brew(slots, origin):
        return "Brewing."

    hub.sdk.intents.add("tea", definition, brew)
    fits = "Please brew me a sixteen ounce mint tea."
    for number, readings in enumerate(
        [
            (fits.replace("sixteen", "sixty"), (fits, 3)),
            (fits, (fits.replace("sixteen", "60"), 2)),
            (fits.replace("mint ", ""), (fits, 1)),
            (fits.replace("mint", "iced mint"), (fits, 1)),
            (fits.replace("a sixteen", "frothy sixteen"), (fits, 1)),
        ]
    ):
        reply = await hub.hear(*readings, conversation=number)
        assert reply["response"].startswith("Did you mean"), readings
    reply = await hub.hear(fits, (fits.replace("sixteen ounce", "16 wants"), 1))
    assert reply["response"] == "Brewing."


async def test_only_values_like_the_first_hearing_are_hinted_at(hub):
    definition = {"sentences": ["brew {leaf}"], "slots": {"leaf": ["lapsang tea", "mint", "tea"]}}
    hub.sdk.intents.add("tea", definition, lambda slots, origin: "")
    guide = Guide(hub.sdk, Message("", "voice", HOUSEHOLD))
    assert await guide.hint(Transcript("Brew lap sang tea.")) == "mint, lapsang tea."
    assert await guide.hint(Transcript("Turn on the humidifier.")) == ""


async def test_only_a_plain_order_to_one_light_may_end_early(hub):
    guide = Guide(hub.sdk, Message("", "voice", HOUSEHOLD))
    for text, early in {
        "Turn on the porch light.": True,
        "Turn on the porch light, um": False,
        "Turn on the heater.": False,
        "Turn off all the lights.": False,
        "Unlock the front door.": False,
        "Set a timer for an hour.": False,
        "Turn on the": False,
    }.items():
        assert await guide.may_end_early(Transcript(text)) == early, text


async def test_a_plugins_words_are_expected_for_as_long_as_it_has_them(hub):
    async def brew(slots, origin):
        return f"Brewing {slots['leaf']}."

    definition = {
        "sentences": ["(brew|steep) [a] {leaf} tea"],
        "slots": {"leaf": ["lapsang", "red"]},
    }
    language, remove = hub.sdk.services.get(LANGUAGE), hub.sdk.intents.add("tea", definition, brew)
    expected = await language.expected(HOUSEHOLD)
    assert {"steep lapsang", "a lapsang", "lapsang tea"} <= set(expected.phrases)
    reply = await hub.hear("Steep a lap song tea.", ("Steep a lapsang tea.", 2))
    assert reply["response"] == "Brewing lapsang."
    assert (await hub.hear("Brew a red tea.", ("Brew a lapsang tea.", 2)))["asks"]
    remove()
    assert "lapsang" not in (await language.expected(HOUSEHOLD)).words

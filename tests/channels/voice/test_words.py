"""What is done to words on their way in and out."""

import re

import pytest

from homeagent_edge.channels.voice import speech_text, spoken_pin
from homeagent_edge.channels.voice.engines.selection import whisper_sizes
from homeagent_edge.sdk import Kind, UnavailableError
from homeagent_edge.sdk.testing import fake_device
from tests.channels.voice import script
from tests.channels.voice.satellites import wav
from tests.channels.voice.servers import quiet, say
from tests.docs import pages

SAME_SOUND = {
    "Turn on the whole way light.": ("hallway-light", {"on": True}),
    "Turn the hallway like off.": ("hallway-light", {"on": False}),
    "Set the firmest debt to 21 degrees.": ("thermostat", {"target_temperature": 21}),
    "Switch off the flaw lamp, please.": ("floor-lamp", {"on": False}),
    "Turn off the day humid afire.": ("dehumidifier", {"on": False}),
}
OTHER_SPEECH = [
    *script.NEAR_MISSES,
    "Don't turn on the whole way light.",
    "Turn on the whole way light if it gets dark or not.",
    "We walked the whole way, light on our feet.",
    "Turn on the phone.",
    "Turn on the beach light.",
    "Turn on the cushion light.",
    "Turn on the ceiling light.",
    "Turn on the night light.",
    "Open the front drawer.",
    "Switch the kitchen light arm.",
    "Time on the hallway light.",
    "Thanks for watching!",
    "[MUSIC]",
]


async def turn(hub, text, conversation="default"):
    audio = wav(quiet(0.1) + say(text) + quiet(0.1))
    return await hub.api("POST", f"/voice/turn?conversation={conversation}", audio)


async def test_a_name_that_sounds_the_same_is_put_right(voice_hub):
    hub = await voice_hub(devices=script.HOME)
    for text in SAME_SOUND:
        await turn(hub, text)
    assert hub.driver.sent == list(SAME_SOUND.values())


async def test_a_name_that_is_only_close_is_asked_about(voice_hub):
    hub = await voice_hub(devices=script.HOME)
    for answer in ("No.", "What time is it?", "Yes, please."):
        asked = await turn(hub, "Turn off the ceiling pan.")
        assert (asked["response"], asked["asks"]) == (
            "Did you mean: turn off the ceiling fan?",
            True,
        )
        await turn(hub, "yes", conversation="another")
        assert not hub.driver.sent
        await turn(hub, answer)
    await turn(hub, "yes")
    await turn(hub, "Turn off the ceiling pan.")
    hub.clock.advance(31)
    await turn(hub, "yes")
    assert hub.driver.sent == [("ceiling-fan", {"on": False})]


async def test_other_speech_is_never_corrected_into_a_command(voice_hub):
    hub = await voice_hub(devices=script.HOME)
    for number, text in enumerate(OTHER_SPEECH):
        assert not (await turn(hub, text, number))["actions"], text
    assert not hub.driver.sent


@pytest.mark.parametrize(
    ("transcript", "said"),
    [
        ("Hey Jarvis, turn on the light.", "turn on the light."),
        ("Jervis. Lights off!", "Lights off!"),
        ("Tell Jarvis lights off", "Tell Jarvis lights off"),
        ("Hey Jarvis, don't turn it on", "don't turn it on"),
        ("Hey, Jarvis.", ""),
        (" you", ""),
        ("(wind blowing) ...", ""),
    ],
)
def test_the_wake_word_and_inventions_are_dropped(transcript, said):
    assert speech_text.what_was_said(transcript, "hey_jarvis") == said


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("It is 21.5°C. Dr. Lee is in.", ["It is 21.5 degrees.", "Dr. Lee is in."]),
        ("1. *One*\n2. __Two__ `x_y` 🎉", ["One", "Two x y"]),
        ("| a | b |\n|---|:-:|\n| 1 | 2 |", ["a, b", "1, 2"]),
        ("Run:\n```sh\nrm x\n```\n> Done &amp; <b>dusted</b>", ["Run:", "Done & dusted"]),
        ("See https://www.example.org/a?b=1.", ["See example.org."]),
        ("-3 outside, and 2 * 3 is 6", ["-3 outside, and 2 times 3 is 6"]),
        ("---\n...", []),
    ],
)
def test_text_is_made_fit_to_say(text, pieces):
    assert speech_text.sentences(text) == pieces


def test_a_long_text_is_cut_into_short_pieces_and_capped():
    pieces = speech_text.sentences("word " * 5000)
    assert max(map(len, pieces)) <= speech_text.MAX_PIECE
    assert pieces[-1] == "That is all I will read out."
    assert sum(map(len, pieces)) < 2100


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("One, two, three, four.", ("", "1234")),
        ("My PIN is oh double seven nine", ("", "0779")),
        ("the code is four thousand seven hundred and eleven", ("", "4711")),
        ("1,234", ("", "1234")),
        ("remember that the wifi password is 123456", None),
        ("ten thirty", None),
        ("10:30", None),
        ("set a timer for 1000 seconds", None),
        ("what happened in 1969", None),
    ],
)
def test_a_pin_is_told_from_other_numbers(text, found):
    assert spoken_pin.split_pin(text, expected=False) == found


@pytest.mark.parametrize(
    "text",
    [
        "who was at the door at 10:30",
        "was the gate locked before eleven forty five",
        "how is the weather for zip code 90210",
        "what happened to the clock of 1969",
        "make the door light 2700 kelvin",
    ],
)
def test_times_and_amounts_are_no_pin(text):
    assert not spoken_pin.may_hold_pin(text)


def test_whisper_is_chosen_by_memory():
    firsts = [whisper_sizes("auto", gib * 10**9)[0] for gib in (2, 4, 8)]
    assert firsts == ["tiny", "base", "base"]
    assert whisper_sizes("tiny", 10**9) == ("tiny",)
    with pytest.raises(UnavailableError, match="needs 2 GB"):
        whisper_sizes("auto", 10**9)


async def test_the_manuals_misheard_sentences(voice_hub):
    same, close, unknown, joined = re.findall(
        r'^\| "(.+?)"', pages.section("voice.md", "Misheard names"), re.MULTILINE
    )
    lights = {"Hallway Light": "Hallway", "Bedroom Light": "Bedroom", "Reading Lamp": "Lounge"}
    devices = [fake_device(name, Kind.LIGHT, area) for name, area in lights.items()]
    hub = await voice_hub(devices=[*devices, fake_device("Ceiling Fan", Kind.FAN, "Bedroom")])
    replies = [await turn(hub, it, n) for n, it in enumerate((same, close, unknown, joined))]
    assert f'asks "{replies[1]["response"]}"' in pages.text("voice.md")
    assert hub.driver.sent == [("hallway-light", {"on": True}), ("reading-lamp", {"on": True})]

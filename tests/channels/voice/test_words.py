"""What is done to words on their way in and out."""

import pytest

from homeagent_edge.channels.voice import speech_text, spoken_pin
from homeagent_edge.channels.voice.engines.selection import whisper_sizes
from homeagent_edge.sdk import UnavailableError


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
    firsts = [whisper_sizes("auto", gib * 10**9)[0] for gib in (1, 2, 8)]
    assert firsts == ["tiny", "base", "base"]
    assert whisper_sizes("tiny", 10**9 // 2) == ("tiny",)
    with pytest.raises(UnavailableError, match="needs 1 GB"):
        whisper_sizes("auto", 10**9 // 2)

"""ESPHome voice satellites: a stand-in on the real protocol, and the real Linux Voice Assistant."""

import os
import random
from array import array

import aiohttp
import pytest
from aioesphomeapi import VoiceAssistantFeature as Feature
from aioesphomeapi import api_pb2 as pb

from device_drivers.esphome.audio_formats import Flac
from homeagent_edge.channels.voice.wav import Format, parse_wav
from tests.channels.voice.servers import command, quiet, say, text_of
from tests.support import eventually, program
from tests.support.esphome import KEY, ROUTE
from tests.support.esphome_satellite import BASIC, Satellite, decoded
from tests.support.network import run_in_own_network
from tests.support.weights import with_models

FLAC = [{"format": "flac", "sample_rate": 16000, "num_channels": 1, "purpose": 1}]
ANSWERED = "RUN_START STT_START STT_VAD_END STT_END INTENT_START INTENT_END TTS_START TTS_END"


@pytest.fixture
async def add(hub):
    satellites = []

    async def make(*arguments, **options):
        options = {"formats": FLAC, "suggested_area": "Hall"} | options
        satellites.append(satellite := await Satellite(*arguments, **options).start())
        await hub.api("POST", ROUTE, satellite.config)
        await eventually(lambda: satellite.subscribed)
        return satellite

    yield make
    for satellite in satellites:
        satellite.stop()


async def tell(satellite, text):
    satellite.wake()
    await satellite.stream(say(text) + quiet(1))


async def says(satellite, count=1):
    await eventually(lambda: len(satellite.played) >= count)
    return text_of(satellite.played[count - 1][1].data)


async def test_a_command_is_answered_in_the_format_that_it_asks_for(hub, add, engines):
    puck = await add(key=KEY)
    await tell(puck, "turn on the lights")
    assert await says(puck) == "Turned on Hall Light."
    assert puck.events == [*ANSWERED.split(), "RUN_END"] and puck.played[0][0] == "audio/flac"
    assert not engines.wake.requests
    await hub.reaches("puck", "idle")
    with pytest.raises(aiohttp.ClientError):  # the answer is not kept
        await aiohttp.request("GET", puck.urls[0]).__aenter__()

    await hub.api("PATCH", await hub.path("Speaker"), {"area": "Kitchen"})
    await hub.restart()
    await hub.reaches("puck", "idle")
    assert (await hub.site("puck"))["area"] == "Kitchen"
    await hub.api("PUT", f"{ROUTE}/{puck.id}", puck.config | {"voice": False})
    assert not await hub.site("puck")


async def test_announcements_and_questions(hub, add):
    puck = await add(formats=[])
    await hub.api("POST", "/voice/sites/puck/say", {"text": "Dinner is ready. Come down."})
    await says(puck)
    assert (puck.played[0][0], puck.played[0][1].format) == ("audio/wav", Format(22050))
    assert puck.got(pb.VoiceAssistantAnnounceRequest)[0].text == "Dinner is ready. Come down."
    await hub.reaches("puck", "idle")

    await hub.api("POST", "/voice/sites/puck/listen")
    await puck.stream(say("set a timer") + quiet(1))
    await says(puck, 3)
    await puck.stream(say("five minutes") + quiet(1))  # the answer to its question
    await says(puck, 4)
    await hub.reaches("puck", "idle")
    (timer,) = await eventually(lambda: puck.got(pb.VoiceAssistantTimerEventResponse))
    assert (timer.event_type, timer.total_seconds) == (pb.VOICE_ASSISTANT_TIMER_STARTED, 300)


@pytest.mark.parametrize("where", ["page", "satellite"])
async def test_a_timer_that_is_stopped_anywhere_stops_everywhere(hub, add, where):
    puck = await add(formats=[FLAC[0] | {"format": "wav"}])
    await tell(puck, "set a timer for 5 minutes")
    await says(puck)
    await hub.reaches("puck", "idle")
    puck.may_finish.clear()

    async def ringing():
        return (await hub.api("GET", "/timers"))["ringing"]

    def finish_after(seconds):
        hub.clock.advance(seconds)
        puck.may_finish.set()
        puck.may_finish.clear()

    hub.clock.advance(300)
    for count in (2, 3):  # what it says, and a chime
        await says(puck, count)
        finish_after(3.1)  # of 4 s, as a player with a buffer reports it
    await says(puck, 4)
    if where == "page":
        await hub.api("POST", f"/timers/{(await ringing())[0]['id']}/stop")
    finish_after(4 if where == "page" else 0)

    async def is_over():
        return not await ringing()

    await eventually(is_over)
    hub.clock.advance(10)
    await hub.api("POST", "/voice/sites/puck/say", {"text": "Hello."})
    assert await says(puck, 5) == "Hello."
    events = {one.event_type for one in puck.got(pb.VoiceAssistantTimerEventResponse)}
    assert pb.VOICE_ASSISTANT_TIMER_FINISHED not in events  # nothing could end that ringing


async def test_one_with_a_bare_speaker_and_no_wake_word(hub, add):
    echo = await add("Echo", features=BASIC | Feature.SPEAKER | Feature.TIMERS)
    echo.wake(flags=2)
    await echo.stream(command("set a timer for 5 seconds"))
    await eventually(lambda: "RUN_END" in echo.events)
    assert "5 second" in text_of(b"".join(one.data for one in echo.got(pb.VoiceAssistantAudio)))
    assert echo.events[:4] == ["RUN_START", "WAKE_WORD_START", "WAKE_WORD_END", "STT_START"]
    assert echo.events[-3:] == ["TTS_STREAM_START", "TTS_STREAM_END", "RUN_END"]
    await hub.reaches("echo", "idle")
    assert (await hub.request("POST", "/voice/sites/echo/listen"))[0] == 400
    hub.clock.advance(5)
    timers = pb.VoiceAssistantTimerEventResponse
    await eventually(lambda: echo.got(timers)[-1].event_type == pb.VOICE_ASSISTANT_TIMER_FINISHED)


async def test_of_two_that_wake_one_answers(hub, add):
    puck, other = await add(), await add("Puck", "06:35:69:AB:F6:02")
    puck.wake()
    await hub.reaches("puck", "listening")
    other.wake()
    await eventually(lambda: other.events[-2:] == ["duplicate_wake_up_detected", "RUN_END"])
    await puck.stream(say("turn on the heater") + quiet(1))
    await says(puck)
    assert hub.driver.sent == [("heater", {"on": True})]


@pytest.mark.parametrize("fault", ["cancelled", "power cut"])
async def test_half_a_sentence_does_nothing_and_the_next_is_heard(hub, add, fault):
    puck = await add()
    puck.wake()
    await puck.stream(say("turn on the heater"))
    if fault == "cancelled":
        puck.send(pb.VoiceAssistantRequest(start=False))
    else:
        puck.stop()
        await hub.reaches("puck", "offline")
        await puck.start()
        await hub.reaches("puck", "idle")
    puck.streaming = False
    await tell(puck, "turn on the hall light")
    await says(puck)
    assert hub.driver.sent == [("hall-light", {"on": True})]


async def test_the_wake_word_cuts_an_answer_short(hub, add):
    puck = await add()
    puck.may_finish.clear()
    await tell(puck, "turn on the heater")
    await says(puck)
    await tell(puck, "turn off the heater")
    assert await says(puck, 2) == "Turned off Heater."


async def test_one_that_cannot_reach_the_hub_is_named(hub, add):
    puck = await add()
    puck.fetches = False
    await hub.api("POST", "/voice/sites/puck/say", {"text": "Hello."})
    await eventually(lambda: puck.urls)
    async with aiohttp.request("GET", puck.urls[0].replace(".flac", "0.flac")) as response:
        assert response.status == 404
    hub.clock.advance(6)
    await hub.reaches("puck", "idle")
    assert "firewall" in (await hub.site("puck"))["problem"]


@pytest.mark.parametrize(("rate", "channels", "blocks"), [(48000, 1, 130), (11025, 2, 2)])
def test_flac_is_what_the_reference_decoder_reads(rate, channels, blocks):
    pcm, encoder = random.Random(1).randbytes(8192 * blocks + 10), Flac(rate, channels)
    pieces = (encoder.encode(pcm[at : at + 5000]) for at in range(0, len(pcm), 5000))
    sound = parse_wav(decoded(encoder.header() + b"".join(pieces) + encoder.finish()))
    assert sound.format == Format(rate, 2, channels)
    assert array("h", sound.data)[channels - 1 :: channels].tobytes() == pcm


@pytest.mark.timeout(900)
async def test_the_real_linux_voice_assistant(tmp_path):
    if not (satellite := os.environ.get("HOMEAGENT_TEST_LVA")):
        pytest.skip("HOMEAGENT_TEST_LVA is not set")
    program("pulseaudio"), with_models("whisper-base", "piper-ljspeech")
    print(await run_in_own_network("tests.channels.voice.real_satellite", satellite, tmp_path))

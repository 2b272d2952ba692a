"""The whole way with the real models. The speech is synthetic."""

import asyncio
import os
import shutil
import signal
from pathlib import Path

import aiohttp
import numpy as np
import pymicro_wakeword
import pytest

from homeagent_edge.channels.voice.audio_buffer import offset
from homeagent_edge.channels.voice.engines.local import Endpoint, Whisper
from homeagent_edge.channels.voice.engines.protocols import TooLongError
from homeagent_edge.channels.voice.engines.silence_gate import STEP, SilenceGate
from homeagent_edge.channels.voice.sites import READY_SECONDS
from homeagent_edge.channels.voice.wav import parse_wav
from homeagent_edge.channels.voice.workers.noise_filter import with_less_noise
from homeagent_edge.channels.voice.workers.piper import Voice
from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.channels.voice.clips import noise, silence, speech_ends, spoken, with_noise
from tests.channels.voice.satellites import wav
from tests.support import eventually, program
from tests.support.hub import KEY
from tests.support.weights import model_folder, with_models

pytestmark = pytest.mark.timeout(600)

ON, OFF = ("kitchen-light", {"on": True}), ("kitchen-light", {"on": False})


@pytest.fixture
def clips():
    with_models("piper-ljspeech")
    texts = ["Hey Jarvis.", "Turn on the kitchen light.", "Hey Jarvis, turn off the lights."]
    return spoken(texts)


async def engines_of(hub):
    return (await hub.api("GET", "/voice"))["engines"]


async def test_hey_jarvis_turns_on_the_light_and_is_answered(voice_hub, kitchen, clips):
    wake, command, in_one_breath = clips
    hub = await voice_hub(real=True, env=with_models("whisper-base", "piper-ljspeech"))
    await hub.configure(stt_model="base")
    kitchen.stream(silence(0.5) + wake + silence(0.6) + command + silence(1.2), size=512)
    assert await kitchen.ending(120) == "nominal"
    assert hub.driver.sent == [ON]
    answer = kitchen.played[0].payload
    assert 0.8 < parse_wav(answer).seconds < 4
    assert "kitchen light" in (await hub.api("POST", "/voice/turn", answer))["heard"].lower()
    hub.driver.sent.clear()
    assert "kitchen" in (await hub.api("POST", "/voice/transcribe", wav(command)))["heard"].lower()
    assert hub.driver.sent == []
    running = await engines_of(hub)
    assert running["tts"]["engine"].startswith("Piper")
    assert not running["tts"]["problem"]

    for job in ("wake", "stt", "tts"):
        os.kill(running[job]["pid"], signal.SIGKILL)
    await eventually(lambda: not any(Path(f"/proc/{e['pid']}").exists() for e in running.values()))
    noisy = np.frombuffer(with_noise(silence(0.5) + in_one_breath + silence(1.2), 15), "<i2")
    stereo = np.repeat(noisy, 6).tobytes()
    for at in range(0, len(stereo), 4096):
        frame = wav(stereo[at : at + 4096], 48000, 2)
        kitchen.peer.publish("hermes/audioServer/kitchen/audioFrame", frame)
    assert await kitchen.ending(120) == "nominal"
    assert hub.driver.sent == [OFF]
    assert len(kitchen.played) == 2

    pids = [engine["pid"] for engine in (await engines_of(hub)).values()]
    for _ in range(40):
        hub.clock.advance(10)
        await asyncio.sleep(0.01)
    assert all(pids)
    assert [engine["pid"] for engine in (await engines_of(hub)).values()] == pids
    await hub.api("DELETE", "/voice/sites/kitchen")

    async def all_have_left():
        hub.clock.advance(100)
        return not any(engine["pid"] for engine in (await engines_of(hub)).values())

    await eventually(all_have_left)


async def test_an_order_to_one_light_needs_only_half_the_pause(voice_hub, kitchen, clips):
    hub = await voice_hub(real=True, env=with_models("whisper-base"))
    await hub.configure(stt_model="base", tts_program="espeak-ng", pause=2.5)
    await hub.api("POST", "/voice/transcribe", wav(clips[1]))
    said = silence(0.5) + clips[0] + silence(0.6) + clips[1]
    kitchen.stream(said[: offset(speech_ends(said))] + silence(1.3))
    for _ in range(30):  # less than a second more
        kitchen.stream(silence(0.032))
        await asyncio.sleep(1)
        if hub.driver.sent:
            break
    assert hub.driver.sent == [ON]


async def test_an_order_is_not_carried_out_while_its_speaker_hesitates(
    voice_hub, kitchen, clips, monkeypatch
):
    plug = fake_device("Kitchen Light", Kind.SWITCH, "Kitchen")  # which may feed anything
    hub = await voice_hub(devices=[plug], real=True, env=with_models("whisper-base"))
    finished, transcribe = [], Whisper.transcribe

    async def noted(self, request):
        finished.append(await transcribe(self, request))
        return finished[-1]

    monkeypatch.setattr(Whisper, "transcribe", noted)
    await hub.configure(stt_model="base", tts_program="espeak-ng", pause=2.5)
    rest = spoken(["In ten minutes."])[0]
    said = silence(0.5) + clips[0] + silence(0.6) + clips[1]
    kitchen.stream(said[: offset(speech_ends(said))] + silence(0.4))

    hesitation = bytearray(silence(1.8))

    def is_written():
        kitchen.stream(hesitation[:2])  # one sample, or the stream would seem to have stopped
        del hesitation[:2]
        return any("kitchen light" in one.text for one in finished)

    await eventually(is_written, 120)
    kitchen.stream(hesitation + rest + silence(3))
    assert await kitchen.ending(120) == "nominal"
    assert "minutes" in kitchen.got("asr/textCaptured")[0]["text"]
    assert not hub.driver.sent
    hub.clock.advance(601)
    await eventually(lambda: hub.driver.sent == [ON])


async def test_two_sentences_that_begin_alike_are_both_heard(voice_hub):
    hub = await voice_hub(real=True, env=with_models("whisper-base", "piper-ljspeech"))
    await hub.configure(stt_model="base")
    first, second = spoken(["Turn on the kitchen light.", "Turn off the office light."])
    audio = wav(silence(0.4) + first + silence(0.4) + second + silence(0.6))
    assert "office" in (await hub.api("POST", "/voice/transcribe", audio))["heard"]


async def test_a_short_reply_is_said_again_without_piper(voice_hub):
    hub = await voice_hub(real=True, env=with_models("piper-ljspeech"))

    async def speak():
        headers, body = {"Authorization": f"Bearer {KEY}"}, {"text": "Done."}
        url = f"{hub.url}/api/v1/voice/speak"
        async with aiohttp.request("POST", url, json=body, headers=headers) as response:
            return await response.read()

    first = await speak()
    assert (await engines_of(hub))["tts"]["pid"]
    assert parse_wav(first).seconds > 0.2
    assert await speak() == first  # Piper never says it quite the same


async def test_a_small_board_speaks_with_espeak_though_it_has_piper(voice_hub, monkeypatch):
    monkeypatch.setattr("homeagent_edge.channels.voice.engines.selection._memory", lambda: 10**9)
    hub = await voice_hub(real=True, env=with_models("piper-ljspeech"))
    assert (await engines_of(hub))["tts"]["engine"] == "espeak-ng"


async def test_noise_after_a_wake_word_from_a_file_is_no_command(voice_hub, kitchen, clips):
    hub = await voice_hub(real=True, env=with_models("whisper-tiny"))
    model = Path(pymicro_wakeword.__file__).parent / "models/hey_jarvis.tflite"
    shutil.copy(model, hub.data_dir / "mine.tflite")
    await hub.configure(wake_word="mine.tflite", stt_model="tiny", tts_program="espeak-ng")
    clatter = noise(3.5, 3000, "clatter") + noise(3.5, 3000, "white")
    kitchen.stream(silence(0.5) + clips[0] + silence(0.3) + clatter)
    assert await kitchen.ending(120) == "timeout"
    assert kitchen.got("hotword/mine/detected")
    assert not kitchen.got("asr/textCaptured")
    assert (await hub.api("POST", "/voice/turn", wav(silence(1))))["heard"] == ""
    await hub.api("POST", "/voice/turn", wav(clips[1]))
    assert hub.driver.sent == [ON]


async def test_a_new_wake_word_counts_at_once_and_a_broken_one_is_named(voice_hub, kitchen, caplog):
    hub = await voice_hub(real=True, env=with_models("whisper-tiny"))
    await hub.configure(stt_model="tiny", tts_program="espeak-ng")
    clatter = noise(0.02, 3000, "clatter")

    async def is_listening():
        kitchen.stream(clatter)
        return (await engines_of(hub))["wake"]["pid"]

    await eventually(is_listening, 60)
    await hub.wait(READY_SECONDS)  # past the warming up, which looks at the settings too
    (hub.data_dir / "broken.tflite").write_bytes(b"no model")
    await hub.configure(wake_word="broken.tflite")
    await eventually(lambda: kitchen.stream(clatter) or "broken.tflite" in caplog.text)
    assert "broken.tflite" in (await engines_of(hub))["wake"]["problem"]
    assert "has been stopped" not in caplog.text


async def test_a_change_of_settings_in_mid_sentence_loses_nothing(
    voice_hub, kitchen, clips, monkeypatch
):
    # No audio comes while the setting is saved.
    monkeypatch.setattr("homeagent_edge.channels.voice.engines.local.LAST_FRAME_SECONDS", 60)
    hub = await voice_hub(real=True, env=with_models("whisper-tiny"))
    await hub.configure(stt_model="tiny", tts_program="espeak-ng")
    said = silence(0.5) + clips[0] + silence(0.6) + clips[1]
    cut = offset(speech_ends(said) - 0.5)
    kitchen.stream(said[:cut])
    await kitchen.take("asr/startListening", 120)
    await hub.configure(pause=1.1)
    await engines_of(hub)
    kitchen.stream(said[cut:] + silence(1.5))
    assert (await kitchen.ending(120), hub.driver.sent) == ("nominal", [ON])


async def test_a_stream_may_stop_after_the_sentence_but_not_within_it(voice_hub, kitchen, clips):
    hub = await voice_hub(real=True, env=with_models("whisper-tiny"))
    await hub.configure(stt_model="tiny", tts_program="espeak-ng")
    sentence = silence(6) + clips[0] + silence(0.3) + clips[1]
    within = sentence[: offset(speech_ends(sentence) - 0.2)]
    for pcm, ending, sent in ((within, "timeout", []), (sentence, "nominal", [ON])):
        kitchen.stream(pcm)
        assert await kitchen.ending(120) == ending
        assert hub.driver.sent == sent


@pytest.mark.parametrize("colour", ["pink", "white", "brown", "hum"])
def test_steady_noise_is_kept_from_the_wake_word_model_and_speech_is_not(clips, colour):
    room = with_noise(silence(20) + clips[0] + silence(2), 5, colour)
    gate = SilenceGate()
    passed = [gate.passes(room[at : at + STEP]) for at in range(0, len(room) - STEP, STEP)]
    assert 0 < sum(map(len, passed[10:100])) < offset(1.5)
    assert room[offset(19.4) : offset(20.4) + len(clips[0])] in b"".join(passed)


def test_the_noise_filter_lowers_noise_and_keeps_speech(clips):
    said = silence(1) + clips[1] + silence(1)
    clean, noisy = (
        np.frombuffer(pcm, "<i2").astype(np.float32) for pcm in (said, with_noise(said, 5))
    )
    assert np.std(with_less_noise(noisy) - clean) < 0.7 * np.std(noisy - clean)
    assert np.allclose(with_less_noise(clean), clean, atol=1)


def test_a_piper_voice_is_given_the_phonemes_that_piper_itself_gives():
    from piper.phonemize_espeak import EspeakPhonemizer

    voice = Voice(next(model_folder("piper-ljspeech").glob("*.onnx")), program("espeak-ng"))
    for text in ("Did you mean: turn off the porch light?", "OK, I changed nothing.", "-v 1,250"):
        assert voice.phonemes(text) == "".join(EspeakPhonemizer().phonemize("en", text)[0])


def test_a_pause_or_a_knock_does_not_end_a_sentence_and_length_is_capped():
    endpoint = Endpoint(0, pause=0.7)
    frames = [0.9] * 2 + [0] * 30 + [0.9] * 10 + [0] * 18 + [0.9] * 10 + [0] * 21
    assert not any(map(endpoint.ends, frames))
    assert endpoint.ends(0)
    assert (endpoint.span.start, endpoint.span.end) == (32 * 1024, 70 * 1024)
    with pytest.raises(TooLongError):
        any(map(Endpoint(0, 0.7).ends, [0.9] * 500))

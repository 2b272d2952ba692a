"""Wyoming satellites, and the hub's own sound card."""

import os

import pytest

from tests.channels.voice.satellites import WyomingSatellite
from tests.channels.voice.servers import command, quiet, say, text_of
from tests.support import eventually, program
from tests.support.homes import sent


@pytest.fixture
async def connect(hub):
    satellites = []

    async def make(**options):
        satellites.append(satellite := await WyomingSatellite(**options).start())
        await hub.configure(satellites=[f"pi={satellite.url}"])
        await eventually(lambda: satellite.link)
        await hub.reaches("pi", "idle")
        return satellite

    yield make
    for satellite in satellites:
        await satellite.stop()


async def test_a_streaming_satellite_is_answered_in_the_room_that_it_names(hub, connect):
    satellite = await connect(area="Hall")
    await satellite.stream(command("turn on the lights"))
    await eventually(lambda: satellite.spoken)
    assert satellite.spoken == ["Turned on Hall Light."]
    assert satellite.got("detection") == [{"name": "hey_jarvis"}]
    assert satellite.got("transcript") == [{"text": "turn on the lights"}]
    await hub.configure(satellites=[])
    assert not await hub.site("pi")


async def test_a_satellite_with_its_own_wake_word(hub, connect, engines):
    satellite = await connect(streams=False)
    await satellite.wake()
    await satellite.stream(say("turn on the heater") + quiet(1))
    await eventually(lambda: satellite.spoken)
    assert hub.driver.sent == [("heater", {"on": True})]
    assert not engines.wake.requests
    status, reply = await hub.request("POST", "/voice/sites/pi/listen")
    assert (status, "its own wake word" in reply["error"]) == (400, True)


async def test_a_satellite_that_is_passed_over_is_told(hub, connect, kitchen):
    satellite = await connect(streams=False)
    kitchen.send("hotword/x/detected", modelId="x")
    await kitchen.take("asr/startListening")
    await satellite.wake()
    await eventually(lambda: satellite.got("error"))
    assert not satellite.got("transcribe")


@pytest.mark.parametrize("fault", ["power cut", "nonsense", "huge"])
async def test_a_broken_satellite_is_dropped_and_called_again(hub, connect, fault):
    satellite = await connect()
    old = satellite.link
    await satellite.stream(command("turn on the hall light")[: -len(quiet(1))])
    await hub.reaches("pi", "listening")
    old.frozen = True
    if fault != "power cut":
        huge = b'{"type": "audio-chunk", "payload_length": 9999999999}\n'
        old.writer.write(huge if fault == "huge" else b"nonsense\n")
    await eventually(lambda: satellite.link is not old or hub.clock.advance(0.2))
    await hub.reaches("pi", "idle")
    await satellite.stream(command("turn on the heater"))
    await eventually(lambda: satellite.spoken)
    assert hub.driver.sent == [("heater", {"on": True})]


async def test_the_hubs_own_microphone_and_speaker(hub, tmp_path, monkeypatch):
    """The real arecord and aplay, on ALSA devices that are files."""
    program("arecord")
    microphone, speaker = tmp_path / "in", tmp_path / "out.raw"
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(config := tmp_path / "alsa.conf"))
    config.write_text(
        f'pcm.out {{ type file; slave.pcm {{ type null }}; file "{speaker}"; format raw }}\n'
    )
    await hub.configure(speaker="out", microphone="usb")

    async def problem():
        return (await hub.site("hub"))["problem"]

    assert "microphone is not working" in await eventually(problem)
    os.mkfifo(microphone)
    with microphone.open("r+b", buffering=0) as air:
        with config.open("a") as file:
            file.write(
                'pcm.usb { type file; slave.pcm { type null }; file "/dev/null"; '
                f'infile "{microphone}" }}\n'
            )
        air.write(audio := command("turn on the heater")[:2048])
        hub.clock.advance(3)
        await hub.reaches("hub", "idle")
        os.set_blocking(air.fileno(), False)
        audio = memoryview(command("turn on the heater")[len(audio) :] + quiet(0.5))

        def feed():
            nonlocal audio
            audio = audio[air.write(audio[:4096]) or 0 :]
            return len(audio) < 4096

        await eventually(feed)
        await sent(hub)
        await eventually(lambda: speaker.exists() and speaker.stat().st_size)
        await hub.reaches("hub", "idle")
        await hub.configure(microphone="")
    assert text_of(speaker.read_bytes()) == "Turned on Heater."

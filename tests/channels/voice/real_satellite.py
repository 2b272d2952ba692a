"""Talks to the real Linux Voice Assistant, whose microphone and speaker are files.

It announces itself by mDNS, so test_esphome.py runs this in a network of its own. Its wake word,
the hub's recognition and the hub's speech are all the real models.
"""

import asyncio
import contextlib
import os
import sys
from pathlib import Path

from homeagent_edge.channels.voice.wav import SECOND, Sound, loudness
from homeagent_edge.sdk import Clock
from tests.channels.voice.clips import spoken
from tests.support import eventually, free_port
from tests.support.esphome import ROUTE
from tests.support.homes import SMALL_HOME
from tests.support.hub import RunningHub
from tests.support.network import check_is_own_network
from tests.support.weights import with_models

RAW = "--raw", "--format=s16le", "--rate=16000", "--channels=1"
PATIENCE = 120
SAID = "Hey Jarvis.", "Turn on the kitchen light.", "Set a timer.", "Ten seconds."
STOP = "Set a timer for five seconds.", "Stop."


class Room:
    """PulseAudio plays files into the microphone, and records the speaker into one."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.env = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        self.env["PULSE_SERVER"] = f"unix:{folder}/pulse.socket"
        self.recording = folder / "speaker.pcm"

    async def run(self, *command, output="log"):
        with (self.folder / output).open("ab") as out, (self.folder / "log").open("ab") as log:
            child = await asyncio.create_subprocess_exec(
                *command, env=self.env, stdout=out, stderr=log
            )

        async def end():
            if child.returncode is None:
                child.kill()
            await child.wait()

        self._stack.push_async_callback(end)
        return child

    async def start(self):
        modules = (
            f"module-native-protocol-unix auth-anonymous=1 socket={self.folder}/pulse.socket",
            "module-null-sink sink_name=air rate=16000 channels=1",
            "module-remap-source source_name=microphone master=air.monitor",
            "module-null-sink sink_name=speaker",
        )
        loads = (f"--load={module}" for module in modules)
        await self.run("pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", *loads)
        await eventually((self.folder / "pulse.socket").exists)
        await asyncio.sleep(1)
        await self.run(
            "parec", "-d", "speaker.monitor", "--latency-msec=50", *RAW, output="speaker.pcm"
        )

    async def say(self, pcm):
        (file := self.folder / "microphone.pcm").write_bytes(pcm)
        await (await self.run("pacat", "-d", "air", *RAW, file)).wait()

    def mark(self):
        return self.recording.stat().st_size // 2 * 2

    def since(self, mark):
        return self.recording.read_bytes()[mark : self.mark()]


async def converse(hub, room):
    wake, light, timer, length = spoken(list(SAID))

    async def reaches(state):
        async def there():
            sites = (await hub.api("GET", "/voice/sites"))["sites"]
            assert not sites[0]["problem"], sites
            return sites[0]["state"] == state

        await eventually(there, PATIENCE)

    async def answer():
        """What the hub makes of what came out of the satellite's speaker."""
        mark = room.mark()
        await reaches("speaking")
        await reaches("idle")
        await asyncio.sleep(1.5)
        sound = Sound(room.since(mark))
        heard = (await hub.api("POST", "/voice/transcribe", sound.wav()))["heard"]
        print("the speaker said:", heard)
        return heard.lower()

    async def call(clip):
        await room.say(wake)
        await reaches("listening")
        await room.say(clip)

    await call(light)
    assert "kitchen light" in await answer()
    assert hub.driver.sent[0] == ("kitchen-light", {"on": True})

    await hub.api("POST", "/voice/sites/den/say", {"text": "Dinner is ready. Please come down."})
    assert "dinner is ready" in (heard := await answer()) and "come down" in heard

    await call(timer)
    await reaches("speaking")
    await reaches("listening")
    await asyncio.sleep(1)
    await room.say(length)  # with no wake word
    assert "second" in await answer()
    assert "timer" in await answer()

    async def sounds():
        mark = room.mark()
        await asyncio.sleep(6)
        pcm = room.since(mark)
        return max(loudness(pcm[at : at + SECOND]) for at in range(0, 5 * SECOND, SECOND)) > 50

    async def ringing():
        return (await hub.api("GET", "/timers"))["ringing"]

    assert await sounds() and await sounds()
    await hub.api("POST", f"/timers/{(await ringing())[0]['id']}/stop")
    await asyncio.sleep(2)
    assert not await sounds()

    again, stop = spoken(list(STOP))
    await call(again)
    await eventually(ringing, PATIENCE)
    assert await sounds() and await sounds()

    async def is_stopped():
        await room.say(stop)
        await asyncio.sleep(3)
        return not await ringing()

    await eventually(is_stopped, 30)
    assert not await sounds()


async def main(satellite, folder):
    check_is_own_network()
    async with contextlib.AsyncExitStack() as stack:
        await (room := Room(folder, stack)).start()
        port = free_port()
        await room.run(
            *(satellite, "--name=Den", "--host=127.0.0.1", f"--port={port}", "--debug"),
            *("--network-interface=lo", "--disable-peripheral-api", "--wake-model=hey_jarvis"),
            *("--audio-input-device=microphone", "--audio-output-device=pulse/speaker"),
            *(f"--preferences-file={folder}/preferences.json", f"--download-dir={folder}/local"),
        )
        env = with_models("whisper-base", "piper-ljspeech")
        hub = RunningHub(folder / "data", devices=SMALL_HOME, env=env, clock=Clock())
        await hub.start()
        stack.push_async_callback(hub.stop)

        async def added():
            await asyncio.sleep(1)
            return (await hub.request("POST", ROUTE, {"host": "127.0.0.1", "port": port}))[0] == 201

        await eventually(added, PATIENCE)
        print([(device["name"], device["state"]) for device in await hub.devices()][-1])
        assert (await hub.set("Media Player", volume=90))["status"] == "confirmed"
        await converse(hub, room)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))

"""Serial lines, and audio: WAV files, and Hermes and Wyoming satellites."""

import asyncio
import contextlib
import json
import math
import re
from unittest import mock

import msgspec

from device_drivers.serial.configs import SerialConfig
from device_drivers.serial.dialect import Dialect
from device_drivers.serial.lines import MAX_LINE, Splitter
from homeagent_edge.channels.voice.wav import SECOND, Converter, Format, Sound, parse_wav
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import parse_json
from tests.channels.voice import servers
from tests.channels.voice.servers import Engine, command, quiet, say
from tests.fuzz.broker import OnBroker
from tests.fuzz.dice import encoded, names
from tests.fuzz.rig import Target
from tests.support import eventually

FIELDS = {
    "temperature": {"key": "t", "scale": 0.1, "minimum": -40, "maximum": 80},
    "on": {"true": "AN", "command": "R {value}"},
    "level": {"command": "L {value}", "scale": 2},
    "mode": {"choices": ["eco", "max"], "command": "M {value}"},
    "note": {"type": "text", "allow": " ", "command": "N {value}"},
}
BOARDS = [
    ({}, 't=215 on:AN level=3,5 mode=eco note="a b" action=press'),
    ({"match": {"id": 4}}, '{"id": 4, "t": 215, "on": true, "level": 1e3, "note": {"a": 1}}'),
    ({"pattern": "T{t};{on};{level} {mode},{note}#{action}"}, "T215;AN;3 V eco,a#press"),
]


class SerialLines(Target):
    quick, round = 1000, 5000

    async def start(self):
        self.dice.words = names("device_drivers/serial/*.py")
        self.splitter = Splitter()

    def make(self):
        dice = self.dice
        more, line = dice.choice(BOARDS)
        config = {"name": "a", "port": "a", "action_key": "action", "properties": FIELDS, **more}
        data = encoded(dice.edit(dice.edit(line)) + dice.choice(("\n", "\r\n", "\r")))
        data = dice.damage(data) if dice.chance(0.2) else data
        return dice.payload(config) if dice.chance(0.3) else encoded(config), dice.cut(data)

    async def feed(self, given):
        dialect = Dialect(parse_json(given[0], SerialConfig))
        lines = [line for piece in given[1] for line in self.splitter.feed(piece)]
        states = [dialect.read(line)[0] for line in lines if isinstance(line, str)]
        assert all(len(line) <= MAX_LINE for line in lines if isinstance(line, str))
        for name, value in (pair for state in states for pair in state.items()):
            assert not isinstance(value, float) or math.isfinite(value)
            msgspec.json.encode(value)
            if value is not None:
                assert len(dialect.fields[name].command(value).split("\n")) == 1
        return any(states)

    async def check(self):
        assert list(self.splitter.feed(b"\nt=1\n"))[-1] == "t=1"


FORMS = [Format(), Format(8000, 1), Format(44100, 3, 2), Format(48000, 4, 2, True)]
FORMS += [Format(192000, 8, 8, True), Format(11025, 4)]


def wav(dice):
    data = Sound(dice.randbytes(dice.choice((0, 7, 512, 2000))), dice.choice(FORMS)).wav()
    if dice.chance(0.3):
        data = data[:36] + b"LIST\3\0\0\0abc\0" * dice.choice((1, 70)) + data[36:]
    if dice.chance(0.2):
        data = data[:16] + b"(\0\0\0\xfe\xff" + data[22:36] + bytes(8) + data[20:36] + data[36:]
    return dice.damage(data, 60) if dice.chance(0.8) else data


class Wav(Target):
    quick, round = 600, 5000

    async def start(self):
        self.converter = Converter()

    def make(self):
        return wav(self.dice)

    async def feed(self, given):
        sound = parse_wav(given)
        pieces = [Sound(piece, sound.format) for piece in self.dice.cut(sound.data)]
        size = sum(len(self.converter.convert(piece)) for piece in pieces)
        assert abs(size - sound.seconds * SECOND) <= 16

    async def check(self):
        assert self.converter.convert(parse_wav(Sound(b"abcd").wav())) == b"abcd"


async def use_engines(target):
    plain = mock.patch.object(servers, "say", lambda text: say(ascii(text)[:200]))
    target.stack.enter_context(plain)  # the stand-in has no sound for most characters
    for job in ("wake", "vad", "stt", "tts"):
        engine = await Engine(job).start()
        target.stack.push_async_callback(engine.stop)
        await configure(target.hub, f"{job}_server", engine.url)
    target.stack.push_async_callback(target.hub.stop)  # before they go


async def configure(hub, key, value):
    await hub.api("PUT", "/settings", {"key": f"plugin.voice.{key}", "value": value})


HERMES = ["hotword/a/detected", "asr/textCaptured", "asr/stopListening", "tts/say"]
HERMES += [f"dialogueManager/{verb}Session" for verb in ("start", "continue", "end")]
HERMES += ["audioServer/a/playFinished", "asr/textCaptured"]
SPOKEN = ["hey jarvis, open the front door with pin one 2 3 4", "[noise] the code is 1234 thanks"]


class Hermes(OnBroker):
    """And the hub's own input topic, which takes the same kind of message."""

    quick = 100

    async def start(self):
        await super().start()
        await use_engines(self)
        self.dice.words = names("homeagent_edge/channels/voice/ports/hermes.py")
        self.sent = {"sessionId": "s", "id": "i"}
        mqtt = self.hub.sdk.services.get(MQTT)
        mqtt.subscribe("hermes/dialogueManager/sessionStarted", self._began)

    def _began(self, message):
        self.sent["sessionId"] = json.loads(message.payload)["sessionId"]

    def make(self):
        dice, roll = self.dice, self.dice.random()
        site = "a" if dice.chance(0.9) else re.sub(r"[\0/+#]", "", dice.text()[:300])
        body = {"siteId": site, "text": dice.edit("what is 12.5 % of 3:30"), "customData": "c"}
        body |= {"init": {"type": "action", "text": "Yes?"}, "area": "A", "conversation": "c"}
        if dice.chance(0.3):
            body["text"] = dice.pumped(dice.choice(SPOKEN), dice.choice((100, 1999, 8000)))
        if roll < 0.35:
            speech = Sound(say("what time is it") + quiet(1)).wav()
            return f"hermes/audioServer/{site}/audioFrame", dice.choice((wav(dice), speech))
        if roll < 0.5:
            return f"homeagent/input/{site}", dice.payload(dice.choice((body | self.sent, "hello")))
        return f"hermes/{dice.choice(HERMES)}", dice.payload(body | self.sent)

    async def feed(self, given):
        await self.hear(*given)
        await asyncio.sleep(0.001)
        self.hub.clock.advance(0.5)

    async def check(self):
        said = []
        self.hub.sdk.services.get(MQTT).subscribe("hermes/tts/say", said.append)
        await self.hear("hermes/asr/textCaptured", {"siteId": "a", "text": "add tea to my list"})
        await eventually(lambda: any(b"tea" in message.payload for message in said))


AUDIO = {"rate": 16000, "width": 2, "channels": 1, "timestamp": 0}
FROM_SATELLITE = [
    ("audio-chunk", AUDIO),
    ("audio-chunk", AUDIO),
    ("audio-stop", {}),
    ("ping", {"text": "a"}),
    ("played", {}),
    ("info", {"satellite": {"area": "Hall"}}),
    ("run-pipeline", {"start_stage": "wake", "end_stage": "tts", "restart_on_end": True}),
    ("run-pipeline", {"start_stage": "asr", "end_stage": "tts"}),
]


class Wyoming(Target):
    """A satellite on loopback, which the hub calls again whenever it has hung up."""

    quick = 60

    async def start(self):
        self.dice.words = names("homeagent_edge/channels/voice/ports/satellite.py")
        self.calls, self.link = asyncio.Queue(), None
        server = await asyncio.start_server(lambda *link: self.calls.put_nowait(link), "127.0.0.1")
        self.stack.callback(self._close, server)
        await self.start_hub()
        await use_engines(self)
        port = server.sockets[0].getsockname()[1]
        await configure(self.hub, "satellites", [f"pi=tcp://127.0.0.1:{port}"])

    def _close(self, server):
        server.close()
        if self.link:
            self.link[1].close()

    def make(self):
        dice = self.dice
        kind, data = dice.choice(FROM_SATELLITE)
        data, audio = dice.payload(data), b""
        if kind == "audio-chunk":
            audio = dice.choice((dice.randbytes(333), command("what time is it")))
        header = {"type": kind, "data_length": len(data), "payload_length": len(audio), "data": {}}
        return (dice.payload if dice.chance(0.2) else encoded)(header) + b"\n" + data + audio

    async def feed(self, given):
        while not self.link and self.calls.empty():
            self.hub.clock.advance(5)
            await asyncio.sleep(0.001)
        reader, writer = self.link = self.link or self.calls.get_nowait()
        writer.write(given + b'{"type": "ping", "data": {"text": "still there"}}\n')
        with contextlib.suppress(OSError):
            async with asyncio.timeout(
                self.patience
            ):  # it may be waiting for bytes that it was promised
                while heard := await reader.read(1 << 20):
                    if b"still there" in heard:
                        return True
        writer.close()
        self.link = None
        return False

    patience = 0.1

    async def check(self):
        self.patience = 10
        await eventually(lambda: self.feed(b""))

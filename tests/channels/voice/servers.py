"""Real Wyoming servers for all four engines, whose "speech" is text carried in the samples.

`say("hello")` makes such audio, and `text_of` reads it. Whatever the pipeline does to the audio
(cutting, joining, dropping) it thus does to the words.
"""

import asyncio
from array import array
from functools import partial
from itertools import pairwise

from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.server import AsyncEventHandler, AsyncTcpServer
from wyoming.vad import VoiceStarted, VoiceStopped
from wyoming.wake import Detection

from tests.support import free_port

LETTER = 1000
WAKE_SAMPLES = 16000
PAUSE_SAMPLES = 8000


def quiet(seconds):
    return bytes(2 * int(16000 * seconds))


def say(text):
    return array("h", [v for c in text for v in [LETTER + ord(c)] * 15 + [LETTER]]).tobytes()


def wake_word(loudness=5000):
    """Below zero, so that it is neither speech nor silence."""
    return array("h", [-loudness] * (WAKE_SAMPLES - 1) + [-1]).tobytes()


def command(text, loudness=5000):
    return quiet(0.1) + wake_word(loudness) + quiet(0.4) + say(text) + quiet(1)


def text_of(pcm):
    pairs = pairwise(array("h", pcm))
    return "".join(chr(a - LETTER) for a, b in pairs if b == LETTER and a > LETTER)


class _Handler(AsyncEventHandler):
    def __init__(self, server, *streams):
        super().__init__(*streams)
        self.server, self.audio, self.last_voice = server, b"", None

    async def run(self):
        self.server.open.add(self)
        try:
            await super().run()
        except (OSError, asyncio.IncompleteReadError):
            pass
        finally:
            self.server.open.discard(self)

    async def handle_event(self, event):
        job = self.server.job
        if event.type in ("detect", "transcribe", "synthesize"):
            self.server.requests.append(event.data)
        if event.type == "audio-chunk":
            await self._hear(AudioChunk.from_event(event))
        elif event.type == "audio-stop" and job == "stt":
            await self.server.gate.wait()
            self.server.heard.append(text := text_of(self.audio))
            await self.write_event(Transcript(text).event())
        elif event.type == "audio-stop" and self.last_voice is not None:
            await self.write_event(VoiceStopped(self.last_voice // 16 + 1).event())
        elif event.type == "synthesize":
            await self.server.gate.wait()
            pcm = say(event.data["text"]) + quiet(self.server.seconds)
            for part in AudioStart(16000, 2, 1), AudioChunk(16000, 2, 1, pcm), AudioStop():
                await self.write_event(part.event())
        return True

    async def _hear(self, chunk):
        assert (chunk.rate, chunk.width, chunk.channels) == (16000, 2, 1)
        samples, first = array("h", chunk.audio), len(self.audio) // 2
        self.audio += chunk.audio
        if self.server.job == "wake" and -1 in samples:
            await self.write_event(Detection("hey_jarvis", chunk.timestamp).event())
        if self.server.job != "vad":
            return
        if voiced := [first + at for at, sample in enumerate(samples) if sample > 0]:
            if self.last_voice is None:
                await self.write_event(VoiceStarted(voiced[0] // 16).event())
            self.last_voice = voiced[-1]
        elif self.last_voice is not None and first - self.last_voice > PAUSE_SAMPLES:
            await self.write_event(VoiceStopped(self.last_voice // 16 + 1).event())
            self.last_voice = None


class Listening:
    """A Wyoming server that keeps its port through a restart."""

    handler = _Handler

    def __init__(self):
        self.port, self.open, self._server = free_port(), set(), None
        self.url = f"tcp://127.0.0.1:{self.port}"

    async def start(self):
        self._server = AsyncTcpServer("127.0.0.1", self.port)
        await self._server.start(partial(self.handler, self))
        return self

    async def stop(self):
        for handler in list(self.open):
            handler.writer.transport.abort()
        if self._server:
            await self._server.stop()
            self._server = None


class Engine(Listening):
    def __init__(self, job):
        super().__init__()
        self.job, self.requests, self.heard = job, [], []
        self.seconds = 0
        """The silence that follows each sentence that it says."""
        self.gate = asyncio.Event()
        self.gate.set()

"""Satellites, as their firmware behaves."""

import io
import wave

from wyoming.audio import AudioChunk
from wyoming.info import Attribution, Info, Satellite
from wyoming.ping import Pong
from wyoming.pipeline import PipelineStage, RunPipeline
from wyoming.server import AsyncEventHandler
from wyoming.snd import Played

from tests.channels.voice.servers import Listening, command, text_of
from tests.support import eventually


def wav(pcm, rate=16000, channels=1, width=2):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, width, rate, 0, "NONE", ""))
        writer.writeframes(pcm)
    return file.getvalue()


def frames_of(data):
    with wave.open(io.BytesIO(data)) as reader:
        return reader.readframes(reader.getnframes())


class HermesSatellite:
    @classmethod
    async def on(cls, broker, site, *, reports=True):
        self = cls()
        self.site, self.reports, self.played = site, reports, []
        topics = "hotword/#", "asr/#", "tts/#", "dialogueManager/#", "error/#"
        topics += (f"audioServer/{site}/playBytes/+",)
        self.peer = await broker.peer(*(f"hermes/{topic}" for topic in topics))
        self.peer.handler = self._receive
        return self

    def _receive(self, message):
        if "/playBytes/" in message.topic:
            self.played.append(message)
            if self.reports:
                self.finish_playing()

    def finish_playing(self):
        request = self.played[-1].topic.rpartition("/")[2]
        self.peer.publish(f"hermes/audioServer/{self.site}/playFinished", {"id": request})

    def stream(self, pcm, size=2048):
        for at in range(0, len(pcm), size):
            self.peer.publish(
                f"hermes/audioServer/{self.site}/audioFrame", wav(pcm[at : at + size])
            )

    def send(self, topic, **fields):
        self.peer.publish(f"hermes/{topic}", {"siteId": self.site, **fields})

    def got(self, topic):
        bodies = (message.json for message in self.peer.on(f"hermes/{topic}"))
        return [body for body in bodies if body.get("siteId") == self.site]

    async def take(self, topic, seconds=20):
        def mine():
            return [m for m in self.peer.on(f"hermes/{topic}") if m.json["siteId"] == self.site]

        message = (await eventually(mine, seconds))[0]
        self.peer.messages.remove(message)
        return message.json

    async def ending(self, seconds=20):
        return (await self.take("dialogueManager/sessionEnded", seconds))["termination"]["reason"]

    @property
    def spoken(self):
        """What the stand-in for speech has said here. A chime comes out as nonsense."""
        return [text_of(frames_of(message.payload)) for message in self.played]

    async def ask(self, text):
        """A whole turn, from the wake word. Returns what was said back."""
        self.played.clear()
        self.stream(command(text))
        await self.ending()
        self.peer.messages.clear()
        return " ".join(self.spoken)

    async def asked_back(self, text):
        """Say this, and wait until the microphone has opened again."""
        self.stream(command(text))
        for _ in range(2):
            await self.take("asr/startListening")


class _SatelliteHandler(AsyncEventHandler):
    def __init__(self, satellite, *streams):
        super().__init__(*streams)
        self.satellite, self.frozen, self.audio = satellite, False, b""

    async def handle_event(self, event):
        satellite = self.satellite
        if self.frozen:
            return True
        satellite.events.append(event)
        if event.type == "describe":
            about = Satellite("s", Attribution("", ""), True, None, None, area=satellite.area)
            await self.write_event(Info(satellite=about).event())
        elif event.type == "run-satellite":
            satellite.link = self
            satellite.open.add(self)
            if satellite.streams:
                pipeline = RunPipeline(PipelineStage.WAKE, PipelineStage.TTS, restart_on_end=True)
                await self.write_event(pipeline.event())
        elif event.type == "ping":
            await self.write_event(Pong().event())
        elif event.type == "audio-chunk":
            self.audio += event.payload
        elif event.type == "audio-stop":
            satellite.spoken.append(text_of(self.audio))
            self.audio = b""
            await self.write_event(Played().event())
        return True


class WyomingSatellite(Listening):
    handler = _SatelliteHandler

    def __init__(self, *, streams=True, area=None):
        super().__init__()
        self.streams, self.area = streams, area
        self.link, self.events, self.spoken = None, [], []

    def got(self, kind):
        return [event.data for event in self.events if event.type == kind]

    async def wake(self):
        await self.link.write_event(RunPipeline(PipelineStage.ASR, PipelineStage.TTS).event())

    async def stream(self, pcm):
        for at in range(0, len(pcm), 2048):
            await self.link.write_event(AudioChunk(16000, 2, 1, pcm[at : at + 2048]).event())

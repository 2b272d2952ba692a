"""A stand-in for an ESPHome voice assistant, which keeps to the firmware's order of events."""

import asyncio
import subprocess

import aiohttp
from aioesphomeapi import VoiceAssistantEventType as Event
from aioesphomeapi import VoiceAssistantFeature as Feature
from aioesphomeapi import api_pb2 as pb

from homeagent_edge.channels.voice.wav import parse_wav
from tests.support import eventually, program
from tests.support.esphome import StandIn

BASIC = Feature.VOICE_ASSISTANT | Feature.API_AUDIO
FULL = BASIC | Feature.TIMERS | Feature.ANNOUNCE | Feature.START_CONVERSATION


class Satellite(StandIn):
    def __init__(self, name="Puck", *arguments, features=FULL, formats=(), **options):
        super().__init__(name, *arguments, voice_assistant_feature_flags=features, **options)
        if features & Feature.ANNOUNCE:
            state = {"state": pb.MEDIA_PLAYER_STATE_IDLE, "volume": 0.5}
            self.add("MediaPlayer", "Speaker", state, feature_flags=5, supported_formats=formats)
        self.subscribed = self.streaming = self._continues = False
        self.wake_word, self.fetches = "okay_nabu", True
        self.events, self.played, self.urls, self._tasks = [], [], [], set()
        self.may_finish = asyncio.Event()
        self.may_finish.set()

    def wake(self, **request):
        self.send(pb.VoiceAssistantRequest(start=True, **request or {"wake_word_phrase": "Nabu"}))

    async def stream(self, pcm):
        await eventually(lambda: self.streaming)
        await asyncio.sleep(0.2)  # nobody answers at once
        chunks = (pcm[at : at + 1024] for at in range(0, len(pcm), 1024))
        self.send(*(pb.VoiceAssistantAudio(data=chunk) for chunk in chunks))

    def answer(self, message):
        yield from super().answer(message)
        match message:
            case pb.SubscribeVoiceAssistantRequest():
                self.subscribed = message.subscribe
            case pb.VoiceAssistantResponse():
                self.streaming = True
            case pb.VoiceAssistantEventResponse():
                name = Event(message.event_type).name.removeprefix("VOICE_ASSISTANT_")
                self._on_event(name, {one.name: one.value for one in message.data})
            case pb.VoiceAssistantAnnounceRequest():
                self._continues = message.start_conversation
                self._tasks.add(asyncio.create_task(self._fetch(message.media_id)))
            case pb.VoiceAssistantSetConfiguration():
                (self.wake_word,) = message.active_wake_words
            case pb.VoiceAssistantConfigurationRequest():
                names = {"okay_nabu": "Okay Nabu", "hey_jarvis": "Hey Jarvis"}
                yield pb.VoiceAssistantConfigurationResponse(
                    available_wake_words=[{"id": k, "wake_word": v} for k, v in names.items()],
                    active_wake_words=[self.wake_word],
                )

    def _on_event(self, name, data):
        self.events.append(name if name != "ERROR" else data["code"])
        if name in ("STT_VAD_END", "RUN_END"):
            self.streaming = False
        elif name == "INTENT_END":
            self._continues = data["continue_conversation"] == "1"
        elif name == "TTS_END" and "Speaker" in self.entities:
            self._tasks.add(asyncio.create_task(self._fetch(data["url"])))

    async def _fetch(self, url):
        self.urls.append(url)
        if self.fetches:
            async with aiohttp.request("GET", url, raise_for_status=True) as response:
                body, kind = await response.read(), response.content_type
            self.played.append((kind, parse_wav(decoded(body) if kind == "audio/flac" else body)))
        await self.may_finish.wait()
        self.send(pb.VoiceAssistantAnnounceFinished(success=True))
        if self._continues:
            self.wake(conversation_id="")


def decoded(flac):
    """By the reference decoder, which checks every frame."""
    command = program("flac"), "--decode", "--silent", "--stdout", "-"
    return subprocess.run(command, input=flac, capture_output=True, check=True).stdout

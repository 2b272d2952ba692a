"""A device's voice assistant, as a satellite of the hub's voice channel.

The device asks for a run when it hears its wake word, and streams until it is told that speech has
ended. An answer within a run is a series of events. Anything else is an announcement.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Literal

import aioesphomeapi as api
from aioesphomeapi import VoiceAssistantFeature as Feature

from homeagent_edge.sdk import (
    Countdown,
    SatelliteListener,
    Sdk,
    UnavailableError,
    VoiceSatellite,
    new_id,
)

from .audio_formats import Flac, Wav
from .audio_server import Clip
from .connection import Connection

FETCH_SECONDS = 5
GRACE_SECONDS = 5
SETTLE_SECONDS = 0.2
"""The firmware misses an event that comes while it is still closing its microphone."""
RAW_RATE, RAW_CHUNK, RAW_LEAD_SECONDS = 16000, 1024, 0.25
"""A bare speaker is sent its audio in step with playback, as it holds only half a second."""
MAX_TEXT = 500

Stage = Literal["idle", "waiting", "listening", "thinking"]
"""`waiting` is for the wake word, which the hub is to find."""


class Satellite(VoiceSatellite):
    def __init__(self, sdk: Sdk, name: str, area: Callable[[], str | None]) -> None:
        self._sdk, self.name, self._area = sdk, name, area
        self.own_area: str | None = None
        self.wake_words: dict[str, str] = {}
        self._connection: Connection | None = None
        self._listener: SatelliteListener | None = None
        self._unsubscribe: Callable[[], None] | None = None
        self._features = 0
        self._format: tuple[type[Wav | Flac], int] = Wav, 1
        self._stage: Stage = "idle"
        self._run = 0
        self._expects_reply = False
        self._closed_at = -math.inf
        self._finished = asyncio.Event()
        self._timers: dict[str, Countdown] = {}
        self.withdraw = sdk.channels.add_satellite(self)

    @property
    def area(self) -> str | None:
        return self._area()

    @property
    def can_ask(self) -> bool:  # type: ignore[override]
        return self._stage in ("listening", "thinking") or self._has(Feature.START_CONVERSATION)

    def _has(self, feature: int) -> bool:
        return bool(self._features & feature)

    def connect(self, connection: Connection, wake_word: str | None) -> None:
        self._connection, self._features = connection, connection.voice_features
        self.own_area = connection.device.area.name or connection.device.suggested_area or None
        self.rate, self._format = _wanted_format(connection)
        self._sdk.spawn(self._choose_wake_word(connection, wake_word))
        self.attach(self._listener)

    def disconnect(self) -> None:
        was_connected = self.connected
        self._connection, self._unsubscribe, self.connected = None, None, False
        self._stage, self._expects_reply, self._timers = "idle", False, {}
        if self._listener and was_connected:
            self._listener.aborted()

    def attach(self, listener: SatelliteListener | None) -> None:
        self._listener = listener
        with contextlib.suppress(api.APIConnectionError):
            if unsubscribe := self._unsubscribe:
                self._unsubscribe, self._stage, self.connected = None, "idle", False
                unsubscribe()
            if listener and self._connection:
                self._unsubscribe = self._connection.client.subscribe_voice_assistant(
                    handle_start=self._on_start,
                    handle_stop=self._on_stop,
                    handle_audio=self._on_audio,
                    handle_announcement_finished=self._on_finished,
                )
                self.connected = True
                listener.reconnected()

    async def _choose_wake_word(self, connection: Connection, wanted: str | None) -> None:
        with contextlib.suppress(api.APIConnectionError):
            has = await connection.client.get_voice_assistant_configuration(FETCH_SECONDS)
            self.wake_words = {one.id: one.wake_word for one in has.available_wake_words}
            if wanted in self.wake_words and [wanted] != has.active_wake_words:
                await connection.client.set_voice_assistant_configuration([wanted])

    async def _on_start(
        self, _conversation: str, flags: int, _settings: object, phrase: str | None
    ) -> int:
        awake = not flags & api.VoiceAssistantCommandFlag.USE_WAKE_WORD
        is_reply = self._expects_reply and awake and not phrase
        self._run, self._expects_reply = self._run + 1, False
        self._stage = "listening" if awake else "waiting"
        self._send("RUN_START")
        self._send("STT_START" if awake else "WAKE_WORD_START")
        if self._listener and not is_reply:
            self._listener.opened(awake=awake)
        return 0  # no UDP port: the audio comes over this connection

    async def _on_stop(self, aborted: bool) -> None:
        if not self._listener or self._stage == "idle":
            return
        if not aborted:
            self._listener.audio_ended()
        elif self._stage == "waiting":
            self._stage = "idle"
        else:
            self._listener.aborted()
            self.ended()

    async def _on_audio(self, pcm: bytes, _second_channel: bytes | None = None) -> None:
        if self._listener and self._stage in ("waiting", "listening"):
            self._listener.audio(pcm)

    async def _on_finished(self, _finished: object) -> None:
        self._finished.set()

    def _send(self, event: str, **data: str) -> None:
        if self._connection:
            kind = api.VoiceAssistantEventType[f"VOICE_ASSISTANT_{event}"]
            with contextlib.suppress(api.APIConnectionError):  # its node will see that
                self._connection.client.send_voice_assistant_event(kind, data)

    def listening(self) -> None:
        if self._stage == "waiting":
            self._stage = "listening"
            self._send("WAKE_WORD_END")
            self._send("STT_START")

    def heard(self, text: str) -> None:
        if text:
            self._stop_listening(text)

    def _stop_listening(self, text: str) -> None:
        if self._stage == "listening":
            self._stage, self._closed_at = "thinking", self._sdk.clock.monotonic()
            self._send("STT_VAD_END")
            self._send("STT_END", text=text[:MAX_TEXT])
            self._send("INTENT_START")

    async def _settled(self) -> None:
        await self._sdk.clock.sleep(self._closed_at + SETTLE_SECONDS - self._sdk.clock.monotonic())

    def ended(self, problem: str = "") -> None:
        self._expects_reply = False
        self._end_run("hub-error", problem)

    def passed_over(self) -> None:
        self._end_run("duplicate_wake_up_detected", "Another site answers")

    def _end_run(self, code: str, problem: str) -> None:
        async def end(run: int) -> None:
            await self._settled()
            if run == self._run:
                if problem:
                    self._send("ERROR", code=code, message=problem[:MAX_TEXT])
                self._send("RUN_END")

        if self._stage in ("listening", "thinking"):
            self._stage = "idle"
            self._sdk.spawn(end(self._run))

    async def speak(self, text: str, audio: AsyncIterator[bytes], *, then_listen: bool) -> bool:
        answers = self._stage in ("listening", "thinking")
        if not (connection := self._connection):
            raise UnavailableError(f"the voice site {self.name} is not connected")
        if not (answers or self._has(Feature.ANNOUNCE)):
            raise UnavailableError(f"{self.name} has no media player, so it can only answer")
        self._stop_listening("")
        if (first := await anext(audio, None)) is None:
            return True
        await self._settled()
        if not answers:
            await self._sdk.clock.sleep(0.05)  # the run before this may be ending just now
        try:
            if self._has(Feature.ANNOUNCE):
                return await self._by_address(connection, text, first, audio, answers, then_listen)
            return await self._raw(connection, text, first, audio, then_listen)
        except api.APIConnectionError:
            raise UnavailableError(f"the connection to {self.name} has been lost") from None

    def _answer(self, text: str, url: str, then_listen: bool) -> None:
        self._stage = "idle"
        self._send("INTENT_END", continue_conversation=str(int(then_listen)))
        self._send("TTS_START", text=text[:MAX_TEXT])
        self._send("TTS_END", url=url)

    async def _by_address(
        self,
        connection: Connection,
        text: str,
        first: bytes,
        rest: AsyncIterator[bytes],
        answers: bool,
        then_listen: bool,
    ) -> bool:
        clock, (encoder, channels) = self._sdk.clock, self._format
        clip, size = Clip(encoder(self.rate, channels)), len(first)
        await clip.add(first)
        async with clip.served(connection.client.connected_address or ""):
            self._expects_reply = then_listen
            if answers:
                self._answer(text, clip.url, then_listen)
                self._send("RUN_END")
            else:
                self._sdk.spawn(_announce(connection, clip.url, text, then_listen))
            if not await self._comes(clip.fetched, FETCH_SECONDS):
                raise UnavailableError(
                    f"{self.name} did not fetch its answer: does a firewall keep it from the hub?"
                )
            self._finished.clear()  # only now: it also says so at the end of a run with no answer
            began = clock.monotonic()
            async for pcm in rest:
                if self._finished.is_set():
                    break
                await clip.add(pcm)
                size += len(pcm)
            await clip.finish()
            left = max(began + size / 2 / self.rate - clock.monotonic(), 0)
            return await self._comes(self._finished, left + GRACE_SECONDS)

    async def _raw(
        self,
        connection: Connection,
        text: str,
        first: bytes,
        rest: AsyncIterator[bytes],
        then_listen: bool,
    ) -> bool:
        clock, pcm = self._sdk.clock, first + b"".join([more async for more in rest])
        self._expects_reply = then_listen
        self._answer(text, "stream", then_listen)  # it ignores the event if this is blank
        if self._has(Feature.SPEAKER):
            self._send("TTS_STREAM_START")
            try:
                began = clock.monotonic()
                for at in range(0, len(pcm), RAW_CHUNK):
                    await clock.sleep(
                        began + at / 2 / RAW_RATE - RAW_LEAD_SECONDS - clock.monotonic()
                    )
                    connection.client.send_voice_assistant_audio(pcm[at : at + RAW_CHUNK])
            finally:
                self._send("TTS_STREAM_END")
        self._send("RUN_END")
        await clock.sleep(RAW_LEAD_SECONDS)
        return True

    async def _comes(self, event: asyncio.Event, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with self._sdk.clock.timeout(seconds):
                await event.wait()
        return event.is_set()

    def show_timers(self, timers: Sequence[Countdown]) -> None:
        before, self._timers = self._timers, {timer.id: timer for timer in timers}
        for timer in timers:
            self._tell_timer("UPDATED" if before.pop(timer.id, None) else "STARTED", timer)
        for timer in before.values():
            self._tell_timer("CANCELLED", timer)

    def ring(self) -> bool:
        """The protocol has no message that ends a device's own ringing, so it is a last resort."""
        finished = Countdown(new_id(), "", 0, 0, False)
        return not self._has(Feature.ANNOUNCE) and self._tell_timer("FINISHED", finished)

    def _tell_timer(self, event: str, timer: Countdown) -> bool:
        if self._connection and self._has(Feature.TIMERS):
            kind = api.VoiceAssistantTimerEventType[f"VOICE_ASSISTANT_TIMER_{event}"]
            with contextlib.suppress(api.APIConnectionError):
                self._connection.client.send_voice_assistant_timer_event(kind, *timer)
                return True
        return False


async def _announce(connection: Connection, url: str, text: str, then_listen: bool) -> None:
    """The client has only a call that also waits for the end, which `Satellite` hears anyway."""
    with contextlib.suppress(api.APIConnectionError):
        await connection.client.send_voice_assistant_announcement_await_response(
            url, FETCH_SECONDS, text[:MAX_TEXT], start_conversation=then_listen
        )


def _wanted_format(connection: Connection) -> tuple[int, tuple[type[Wav | Flac], int]]:
    """The rate, the container and the channels. What it asks for announcements comes first."""
    if not connection.voice_features & Feature.ANNOUNCE:
        return RAW_RATE, (Wav, 1)
    players = (one for one in connection.entities if isinstance(one, api.MediaPlayerInfo))
    formats = [form for player in players for form in player.supported_formats]
    for form in sorted(formats, key=lambda one: not one.purpose):
        if form.format in ("flac", "wav"):
            rate = form.sample_rate if 8000 <= form.sample_rate <= 96000 else 22050
            return rate, (Flac if form.format == "flac" else Wav, 1 + (form.num_channels == 2))
    return 22050, (Wav, 1)

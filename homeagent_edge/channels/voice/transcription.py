"""Records one utterance from the audio buffer, and transcribes it."""

import asyncio
from contextlib import suppress

from homeagent_edge.sdk import Clock, HubError

from . import speech_text
from .audio_buffer import AudioBuffer, Reader, StalledError, offset
from .engines.protocols import Span, TooLongError
from .engines.selection import Engines
from .messages import Transcript

PATIENCE_SECONDS = 6
BEFORE, AFTER = offset(0.35), offset(0.19)
WAKE_WORD_LENGTH = offset(1.2)
WAKE_WORD_TAIL = offset(0.3)
"""It may be found this much before or after it ends."""
MAX_STOP = offset(1.6)
LEAST_CONFIDENCE = 0.35


class Transcriber:
    """Transcribes at the first short pause, so the text is ready when the pause proves final."""

    def __init__(self, engines: Engines, audio: Reader, hint: str, *, woke: bool = False) -> None:
        self._engines, self._audio, self._hint = engines, audio, hint
        self._first, self._woke = audio.position, woke
        self._early: tuple[Span, asyncio.Task[Transcript]] | None = None

    async def utterance(self) -> Transcript | None:
        try:
            for _ in range(3):  # the wake word's own end, or a cough, is not the sentence yet
                span = await self._engines.find_speech(self._audio, PATIENCE_SECONDS, self._paused)
                if span is None:
                    return None
                if not self._is_wake_word(span.end):
                    early = self._early
                    heard = await (early[1] if early and early[0] == span else self._text(span))
                    if heard.text:
                        return heard
            return None
        finally:
            if self._early:
                self._early[1].cancel()
                await asyncio.gather(self._early[1], return_exceptions=True)

    def _is_wake_word(self, position: int) -> bool:
        return self._woke and position < self._first + WAKE_WORD_TAIL

    def _paused(self, span: Span) -> None:
        if early := self._early:
            if early[0] == span or not early[1].done():
                return
            early[1].exception()  # the final attempt will meet it again
        if self._engines.transcribes_here and not self._is_wake_word(span.end):
            self._early = span, asyncio.create_task(self._text(span))

    async def _text(self, span: Span) -> Transcript:
        engines, audio_buffer, end = self._engines, self._audio.audio_buffer, span.end + AFTER
        if self._is_wake_word(span.start):
            # Speech that runs on from the wake word may lose a syllable if it is cut from it.
            pcm = audio_buffer.cut(self._first - WAKE_WORD_LENGTH, end)
            heard = await engines.transcribe(pcm, self._hint, woke=True)
            # Misheard and left in, "hey jarvis" could pass for part of the order: "each office".
            if speech_text.after_wake_word(heard.text, engines.wake_name) is not None:
                return _cleaned(engines, heard)
        pcm = audio_buffer.cut(max(span.start - BEFORE, self._first), end)
        return await transcribe(engines, pcm, self._hint)


def _cleaned(engines: Engines, heard: Transcript) -> Transcript:
    text = heard.text if heard.confidence >= LEAST_CONFIDENCE else ""
    return Transcript(speech_text.what_was_said(text, engines.wake_name), heard.confidence)


async def transcribe(engines: Engines, pcm: bytes, hint: str) -> Transcript:
    return _cleaned(engines, await engines.transcribe(pcm, hint))


async def recording(engines: Engines, audio: Reader, hint: str) -> str:
    """All that is said on a finished tape, pauses included."""
    spans = []
    while span := await engines.find_speech(audio, 60):
        spans.append(span)
    if not spans:
        return ""
    pcm = audio.audio_buffer.cut(spans[0].start - BEFORE, spans[-1].end + AFTER)
    return (await transcribe(engines, pcm, hint)).text


async def wait_for_stop(engines: Engines, audio_buffer: AudioBuffer, clock: Clock) -> None:
    """Return if "stop" is said by itself. Nothing else that is heard here goes anywhere."""
    audio = Reader(audio_buffer, audio_buffer.end, clock)
    with suppress(HubError):
        while True:
            await audio_buffer.reach(audio.position + 1)
            try:
                span = await engines.find_speech(audio, PATIENCE_SECONDS)
                if span and span.end - span.start <= MAX_STOP:
                    pcm = audio_buffer.cut(span.start - BEFORE, span.end + AFTER)
                    if speech_text.is_stop((await transcribe(engines, pcm, "")).text):
                        return
            except (TooLongError, StalledError):
                audio.position = audio_buffer.end
    await asyncio.Event().wait()

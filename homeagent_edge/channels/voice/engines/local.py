"""The engines that run in the hub's own workers."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from homeagent_edge.sdk import Clock
from homeagent_edge.support.worker import Worker

from ..audio_buffer import STALL_SECONDS, AudioBuffer, Reader, StalledError, offset
from ..messages import VAD_FRAME, Feed, Scores, Transcribe, Transcript
from ..wav import loudness
from .protocols import MAX_UTTERANCE_SECONDS, Span, TooLongError
from .silence_gate import STEP, SilenceGate

WORKERS = "homeagent_edge.channels.voice.workers"
SURELY_SPEECH, SURELY_NOT = 0.5, 0.35
SHORTEST_SPEECH = offset(0.16)
SHORT_PAUSE = offset(0.19)
DYING_AWAY, FAINT = offset(0.1), 0.06
LAST_FRAME_SECONDS = 1.5


class Endpoint:
    """Finds where an utterance starts and ends, from a verdict on each frame."""

    def __init__(self, position: int, pause: float) -> None:
        self.position, self._pause = position, offset(pause)
        self._start = self._end = position
        self._voiced = 0

    @property
    def span(self) -> Span | None:
        return Span(self._start, self._end) if self._voiced >= SHORTEST_SPEECH else None

    @property
    def quiet(self) -> int:
        return self.position - self._end

    def ends(self, speech: float) -> bool:
        if speech >= (SURELY_NOT if self._voiced and not self.quiet else SURELY_SPEECH):
            if not self._voiced:
                self._start = self.position
            self._voiced += VAD_FRAME
            self._end = self.position + VAD_FRAME
        self.position += VAD_FRAME
        if not self.span and self.quiet >= SHORT_PAUSE:
            self._voiced = 0  # a click or a knock
        if self.span and self._end - self._start > offset(MAX_UTTERANCE_SECONDS):
            raise TooLongError
        return self.span is not None and self.quiet >= self._pause


class LocalDetectors:
    def __init__(self, model: Path, threshold: float, pause: float, idle: int, clock: Clock):
        arguments = [str(model), str(threshold)]
        self.worker = Worker(
            "listening", f"{WORKERS}.wake_word_and_vad", arguments, clock, idle_seconds=idle
        )
        self._pause = pause
        self._numbers = itertools.count()
        self._open: set[int] = set()
        self.unused = asyncio.Event()
        self.unused.set()

    @contextmanager
    def _stream(
        self, kind: Literal["wake", "speech"]
    ) -> Iterator[Callable[[bytes], Awaitable[Scores]]]:
        self._open.add(number := next(self._numbers))
        self.unused.clear()
        try:
            yield lambda pcm: self.worker.call(Feed(kind, number, pcm, [*self._open]), Scores, 10)
        finally:
            self._open.remove(number)
            if not self._open:
                self.unused.set()

    async def find_wake_word(self, audio: Reader) -> int:
        gate = SilenceGate()
        with self._stream("wake") as feed:
            while True:
                pcm = gate.passes(await audio.read(STEP))
                if pcm and (at := (await feed(pcm)).woke_at) is not None:
                    return audio.position - len(pcm) + at

    async def find_speech(
        self, audio: Reader, patience: float, paused: Callable[[Span], bool]
    ) -> Span | None:
        endpoint, limit = Endpoint(audio.position, self._pause), audio.position + offset(patience)
        with self._stream("speech") as feed:
            while pcm := await _read(audio, endpoint):
                for speech in (await feed(pcm)).speech:
                    if endpoint.ends(speech) or (not endpoint.span and endpoint.position > limit):
                        audio.position = endpoint.position
                        return endpoint.span
                is_whole = endpoint.span and endpoint.quiet >= SHORT_PAUSE and paused(endpoint.span)
                if is_whole and endpoint.quiet >= offset(self._pause / 2):
                    break
        return endpoint.span


def has_died_away(audio_buffer: AudioBuffer, span: Span) -> bool:
    """Silero takes up to 0.2 s to notice the end of speech, and a sender may not give it that."""
    tail = loudness(audio_buffer.cut(audio_buffer.end - DYING_AWAY, audio_buffer.end))
    return FAINT * loudness(audio_buffer.cut(span.start, span.end)) > tail


async def _read(audio: Reader, endpoint: Endpoint) -> bytes:
    """A sender may stop once its user has. Cut off in mid-speech, it is half a sentence."""
    try:
        return await audio.read(VAD_FRAME, LAST_FRAME_SECONDS)
    except StalledError:
        span = endpoint.span
        if span and (endpoint.quiet >= SHORT_PAUSE or has_died_away(audio.audio_buffer, span)):
            return b""
    return await audio.read(VAD_FRAME, STALL_SECONDS - LAST_FRAME_SECONDS)


class Whisper:
    def __init__(self, folder: Path, idle: int, clock: Clock) -> None:
        module = f"{WORKERS}.whisper"
        self.worker = Worker("speech to text", module, [str(folder)], clock, idle_seconds=idle)

    async def transcribe(self, request: Transcribe) -> Transcript:
        return await self.worker.call(request, Transcript, 45)

"""A Wyoming server as any of the four engines. Each request has a connection of its own."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from msgspec import Struct

from homeagent_edge.sdk import Clock, TimedOutError, TooLargeError, UnavailableError
from homeagent_edge.sdk.wyoming import MAX_PART

from ..audio_buffer import Reader, offset
from ..messages import Transcribe, Transcript
from ..settings import Address
from ..tasks import race
from ..wav import NATIVE, SECOND, Sound
from ..wyoming import Connection, connect, fields, sound_of
from .protocols import MAX_UTTERANCE_SECONDS, Span, TooLongError

ANSWER_SECONDS = 30
LAST_WORD_SECONDS = 2
STEP = 2048


class _Timed(Struct):
    timestamp: float | None = None


class _Text(Struct):
    text: str


class Server:
    def __init__(self, address: Address, job: str, clock: Clock, name: str = "") -> None:
        """`name` is the wake word or the voice to ask for."""
        self._address, self._role, self._clock, self._name = address, f"{job} server", clock, name

    async def find_wake_word(self, audio: Reader) -> int:
        async with connect(self._address, self._role) as server:
            server.post("detect", names=[self._name] if self._name else None)
            found = _mark(server, "detection", audio, audio.position)
            if (position := await race(found, _stream(server, audio))) is None:
                raise UnavailableError("the audio ended with no wake word")
            return position

    async def find_speech(
        self, audio: Reader, patience: float, paused: Callable[[Span], bool]
    ) -> Span | None:
        first = audio.position

        async def follow(server: Connection) -> Span | None:
            start = None
            try:
                async with self._clock.timeout(patience):
                    start = await _mark(server, "voice-started", audio, first)
                async with self._clock.timeout(MAX_UTTERANCE_SECONDS + LAST_WORD_SECONDS):
                    end = await _mark(server, "voice-stopped", audio, first)
            except TimeoutError:
                if start is None:
                    return None
                raise TooLongError from None
            if end - start > MAX_UTTERANCE_SECONDS * SECOND:
                raise TooLongError
            audio.position = end
            return Span(start, end)

        async with connect(self._address, self._role) as server:
            return await race(follow(server), _stream(server, audio))

    async def transcribe(self, request: Transcribe) -> Transcript:
        async with self._request() as server:
            server.post("transcribe", language=request.language)
            await server.send_sound(Sound(request.pcm))
            return Transcript((await server.expect("transcript")).read(_Text).text.strip())

    async def synthesise(self, sentence: str) -> Sound:
        async with self._request() as server:
            voice = {"voice": {"name": self._name}} if self._name else {}
            server.post("synthesize", b"", text=sentence, **voice)
            data, form = bytearray(), NATIVE
            while (event := await server.expect("audio-chunk", "audio-stop")).kind != "audio-stop":
                form = sound_of(event).format
                data += event.payload
                if len(data) > MAX_PART:
                    raise TooLargeError(f"{server.what} sent too much audio for one sentence")
            return Sound(bytes(data), form)

    @asynccontextmanager
    async def _request(self) -> AsyncIterator[Connection]:
        async with connect(self._address, self._role) as server:
            try:
                async with self._clock.timeout(ANSWER_SECONDS):
                    yield server
            except TimeoutError:
                raise TimedOutError(f"{server.what} gave no answer in {ANSWER_SECONDS} s") from None


async def _stream(server: Connection, audio: Reader) -> None:
    first, form = audio.position, fields(NATIVE)
    server.post("audio-start", timestamp=0, **form)
    while pcm := await audio.read(STEP):
        for at in range(0, len(pcm), STEP):
            time = (audio.position - len(pcm) + at - first) * 1000 // SECOND
            server.post("audio-chunk", pcm[at : at + STEP], timestamp=time, **form)
        await server.flush()
    server.post("audio-stop", timestamp=(audio.position - first) * 1000 // SECOND)
    await asyncio.sleep(LAST_WORD_SECONDS)


async def _mark(server: Connection, kind: str, audio: Reader, first: int) -> int:
    """Where on the tape the next such event lies. Not every server counts from the start."""
    time = (await server.expect(kind)).read(_Timed).timestamp
    known = time is not None and 0 <= time / 1000 * SECOND <= audio.position - first
    return first + offset(time / 1000) if time is not None and known else audio.position

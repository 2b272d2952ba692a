"""Records one utterance from the audio buffer, and transcribes it."""

import asyncio
from contextlib import suppress
from functools import partial

from homeagent_edge.sdk import Clock, HubError

from . import speech_text
from .audio_buffer import AudioBuffer, Reader, StalledError, offset
from .engines.protocols import MAX_UTTERANCE_SECONDS, Span, TooLongError
from .engines.selection import Engines
from .messages import Reading, Transcript
from .phrases import is_unfinished, says
from .readings import Guide, both_hearings

PATIENCE_SECONDS = 6
HESITATION_SECONDS = 2
"""How much longer to wait after words that cannot end a sentence."""
BEFORE, AFTER = offset(0.35), offset(0.19)
WIDE_MARGIN = offset(1)
WAKE_WORD_LENGTH = offset(1.2)
WAKE_WORD_TAIL = offset(0.3)
"""It may be found this much before or after it ends."""
MAX_STOP = offset(1.6)
SHORTEST_SENTENCE = offset(0.6)
"""A shorter sound that makes no words is taken for a cough."""
LEAST_CONFIDENCE, CERTAIN = 0.35, 0.97
UNCLEAR = Transcript("", 0)


class Transcriber:
    """Transcribes at the first short pause, so the text is ready when the pause proves final."""

    def __init__(self, engines: Engines, audio: Reader, guide: Guide, *, woke: bool = False):
        self._engines, self._audio, self._guide = engines, audio, guide
        self._first, self._woke = audio.position, woke
        self._early: tuple[Span, asyncio.Task[Transcript]] | None = None
        self._whole: Span | None = None

    async def utterance(self) -> Transcript | None:
        """None is silence. Speech that was not made out has no text."""
        try:
            for _ in range(3):  # the wake word's own end, or a cough, is not the sentence yet
                span = await self._engines.find_speech(self._audio, PATIENCE_SECONDS, self._paused)
                if span is None:
                    return None
                if not self._is_wake_word(span.end):
                    heard = await self._with_the_rest(span)
                    if heard.text or (heard == UNCLEAR and self._is_long(span)):
                        return heard
            return None
        finally:
            if self._early:
                self._early[1].cancel()
                await asyncio.gather(self._early[1], return_exceptions=True)

    async def recording(self) -> Transcript | None:
        """All that is said in a finished recording, pauses included."""
        spans = []
        while span := await self._engines.find_speech(self._audio, 60):
            spans.append(span)
        return await self._final(Span(spans[0].start, spans[-1].end)) if spans else None

    def _is_wake_word(self, position: int) -> bool:
        return self._woke and position < self._first + WAKE_WORD_TAIL

    def _is_long(self, span: Span) -> bool:
        return span.end - span.start >= SHORTEST_SENTENCE

    def _paused(self, span: Span) -> bool:
        if early := self._early:
            if early[0] == span or not early[1].done():
                return self._whole == span
            early[1].exception()  # the final attempt will meet it again
        if self._engines.transcribes_here and not self._is_wake_word(span.end):
            self._early = span, asyncio.create_task(self._first_hearing(span))
        return False

    async def _first_hearing(self, span: Span) -> Transcript:
        heard = await self._text(span)
        self._whole = span if await self._guide.may_end_early(heard) else None
        return heard

    async def _with_the_rest(self, span: Span) -> Transcript:
        heard = await self._final(span)
        while is_unfinished(heard.text):
            if not (rest := await self._engines.find_speech(self._audio, HESITATION_SECONDS)):
                break
            if rest.end - span.start > offset(MAX_UTTERANCE_SECONDS):
                raise TooLongError
            heard = await self._final(Span(span.start, rest.end))
        return heard

    async def _final(self, span: Span) -> Transcript:
        early = self._early
        heard = await (early[1] if early and early[0] == span else self._text(span))
        if not self._engines.transcribes_here or not (heard.text or self._is_long(span)):
            return heard
        choice = await self._guide.choose(heard)
        if (choice.plan and choice.sure) or (choice.sure and heard.confidence > CERTAIN):
            return heard
        closer = await self._text(span, thorough=True, hint=await self._guide.hint(heard))
        return both_hearings(heard, closer)

    async def _text(self, span: Span, *, thorough: bool = False, hint: str = "") -> Transcript:
        engines, audio_buffer, end = self._engines, self._audio.audio_buffer, span.end + AFTER
        start, expected = span.start - BEFORE, await self._guide.expected()
        transcribe = partial(engines.transcribe, expected=expected, thorough=thorough, hint=hint)
        if thorough:  # in noise, speech is found late and lost early
            start, end = span.start - WIDE_MARGIN, span.end + WIDE_MARGIN
        if self._is_wake_word(span.start):
            # Speech that runs on from the wake word may lose a syllable if it is cut from it.
            pcm = audio_buffer.cut(self._first - WAKE_WORD_LENGTH, end)
            heard = await transcribe(pcm, woke=True)
            # Misheard and left in, "hey jarvis" could pass for part of the order: "each office".
            if speech_text.after_wake_word(heard.text, engines.wake_name) is not None:
                return _cleaned(engines, heard)
        pcm = audio_buffer.cut(max(start, self._first), end)
        return _cleaned(engines, await transcribe(pcm))


def _cleaned(engines: Engines, heard: Transcript) -> Transcript:
    """The wake word alone leaves no text either, but is not `UNCLEAR`."""
    wake_word = engines.wake_name
    text = speech_text.what_was_said(heard.text, wake_word)
    if not text and speech_text.after_wake_word(heard.text, wake_word) is not None:
        return Transcript("")
    if not text or heard.confidence < LEAST_CONFIDENCE:
        return UNCLEAR
    others = (Reading(speech_text.what_was_said(o.text, wake_word), o.doubt) for o in heard.others)
    return Transcript(text, heard.confidence, tuple(other for other in others if other.text))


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
                    if says("stop", _cleaned(engines, await engines.transcribe(pcm)).text):
                        return
            except (TooLongError, StalledError):
                audio.position = audio_buffer.end
    await asyncio.Event().wait()

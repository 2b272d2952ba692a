"""One site, a microphone and a speaker: its loop from wake word to spoken reply.

    idle -> listening -> thinking -> speaking -> idle, or listening again after a question

One task runs all of it, so every way out of a session, failure included, leads back to idle.
"""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import HOUSEHOLD, BusyError, HubError, Message, Sdk
from homeagent_edge.text.words import sentence

from . import speech_text
from .arbitration import Arbiter
from .audio_buffer import AudioBuffer, Reader, StalledError, offset
from .chime import chime
from .dialogue import Answer, Dialogue, Understood
from .engines.selection import Engines
from .ports.port import Ending, Port, VoiceSession
from .readings import Guide
from .tasks import alongside, race
from .transcription import Transcriber, wait_for_stop
from .wav import Converter, Sound, loudness

MAX_FOLLOW_UPS = 3
MAX_WAITING = 16
SLOW_ANSWER_SECONDS = 1
LATE_PLAYBACK_SECONDS = 0.7
"""How much longer to stay deaf after a question, where the speaker does not say when it is done."""
MAX_RETRY_SECONDS = 3
RING_SECONDS, FIRST_CHIME_SECONDS = 120, 1

State = Literal["idle", "listening", "thinking", "speaking"]


@dataclass(frozen=True)
class Shared:
    sdk: Sdk
    engines: Engines
    dialogue: Dialogue
    arbiter: Arbiter


class Site:
    def __init__(self, name: str, port: Port, area: Callable[[], str | None], shared: Shared):
        self.name, self.port, self.area = name, port, area
        self.state: State = "idle"
        self.session: VoiceSession | None = None
        self.problem: str | None = None
        self.last_active = shared.sdk.clock.monotonic()
        self.last_heard = -math.inf, ""
        self.hears_wake_word = True
        self.has_sent_audio = False
        self._shared, self._clock, self._engines = shared, shared.sdk.clock, shared.engines
        self._audio_buffer, self._converter = AudioBuffer(), Converter()
        self._waiting: deque[VoiceSession] = deque()
        self._called, self._hushed = asyncio.Event(), asyncio.Event()
        self._listening: Reader | None = None
        self._finished_at = 0
        self._ringing_was_hushed = False
        self._slow_answers: set[asyncio.Task[None]] = set()
        self._current: asyncio.Task[Ending] | None = None
        self._task = shared.sdk.spawn(self._run())

    def hear(self, sound: Sound) -> None:
        self.last_active, self.has_sent_audio = self._clock.monotonic(), True
        self._audio_buffer.write(self._converter.convert(sound), self.last_active)

    def request(self, session: VoiceSession) -> None:
        """Have a session when the present one is over. A wish to listen cuts speech short."""
        self.last_active = self._clock.monotonic()
        if session.listen and not session.say:
            self._request_listening(session)
        elif len(self._waiting) < MAX_WAITING:
            self._waiting.append(session)
        else:
            raise BusyError(f"{self.name} has too much to say already")
        self._called.set()

    def _request_listening(self, session: VoiceSession) -> None:
        if session.contested and self._is_own_voice():
            self.port.passed_over()
            return
        if self._shared.arbiter.ringing.pop(self.name, None):
            self._ringing_was_hushed = True
        if self.state != "listening" and (not self._waiting or self._waiting[0].say):
            if session.position is None and self.state != "speaking":
                session = replace(session, position=self._audio_buffer.end)
            self._waiting.appendleft(session)
            self._hushed.set()

    def finish_listening(self) -> None:
        """It may come before the listening has begun, if the sentence came in a burst."""
        self._finished_at = self._audio_buffer.end
        if self._listening:
            self._listening.finish(self._finished_at)

    def ring(self) -> None:
        """Chime again and again after the next announcement, until someone speaks up."""
        self._shared.arbiter.ringing[self.name] = self._clock.monotonic() + RING_SECONDS
        self._ringing_was_hushed = False

    def abort(self) -> None:
        """End the present session, if there is one."""
        if self._current:
            self._current.cancel()

    def stop(self) -> None:
        """Be quiet, and drop what was still to be said."""
        self._hushed.set()
        self._shared.arbiter.ringing.pop(self.name, None)
        self._waiting = deque(session for session in self._waiting if not session.say)
        for answer in self._slow_answers:
            answer.cancel()

    def close(self) -> None:
        self.stop()
        self._task.cancel()

    def message(self, text: str, conversation: str = "default") -> Message:
        return Message(text, f"voice/{self.name}", HOUSEHOLD, conversation, self.area())

    async def _run(self) -> None:
        while True:
            if not self._waiting:
                if self._ringing_was_hushed:  # not before the turn, which may be "snooze"
                    self._ringing_was_hushed = False
                    self._shared.dialogue.silence_timers(self.name)
                async with alongside(self._keep_ringing()):
                    await race(self._woken(self._audio_buffer.start), self._requested())
            if not self._waiting:
                continue
            session = self._waiting.popleft()
            self.state = "speaking" if session.say else "listening"
            self._hushed.clear()
            async with alongside(self._hold(session)) as self._current:
                await asyncio.wait([self._current])
            if not self._current.cancelled() and (error := self._current.exception()):
                self._shared.sdk.log.error("a session at %r failed", self.name, exc_info=error)
            self.state, self._current = "idle", None  # also if it was aborted before it began

    async def _keep_ringing(self) -> None:
        """A chime holds no words, so the site goes on listening through it."""
        ringing = self._shared.arbiter.ringing

        async def chimes() -> None:
            with suppress(HubError):
                await self._clock.sleep(FIRST_CHIME_SECONDS)
                while self._clock.monotonic() < ringing.get(self.name, -math.inf):
                    if not await self.port.chime(self._clock):
                        self._shared.dialogue.silence_timers(self.name)
                        break

        if self.name in ringing and self.port.ring():
            del ringing[self.name]
        if self.name in ringing:
            with self._music_lowered():
                await race(chimes(), self._stop_word())
            ringing.pop(self.name, None)

    @contextmanager
    def _music_lowered(self) -> Iterator[None]:
        release = self._shared.sdk.services.get(HOME).lower_music(self.area())
        try:
            yield
        finally:
            release()

    async def _requested(self) -> None:
        while not self._waiting:
            self._called.clear()
            await self._called.wait()

    async def _woken(self, position: int) -> None:
        position = await self._wake_word(position)
        name = self._engines.wake_name
        self.request(VoiceSession(listen=True, wake_word=name, contested=True, position=position))

    async def _wake_word(self, position: int) -> int:
        """Wait for it through stalls and failures. No engine is used while no audio comes."""
        audio_buffer, failures = self._audio_buffer, 0
        while True:
            await audio_buffer.reach(position + 1)
            audio = Reader(
                audio_buffer, position if self.hears_wake_word else audio_buffer.end, self._clock
            )
            try:
                if not self.hears_wake_word:
                    await audio.read(offset(1))
                    position = audio.position
                    continue
                position = await self._engines.find_wake_word(audio)
                if not self._is_own_voice():
                    return position
            except StalledError:
                audio_buffer.erase()
                position = audio_buffer.end
            except HubError:
                failures = 1 if audio.position > position + offset(5) else failures + 1
                await self._clock.sleep(min(0.2 * failures, MAX_RETRY_SECONDS))
                position = max(
                    position, audio_buffer.end - offset(5)
                )  # what is older would come late

    def _is_own_voice(self) -> bool:
        return self._shared.arbiter.is_saying(speech_text.wake_name(self._engines.wake_name))

    async def _hold(self, session: VoiceSession) -> Ending:
        ending: Ending = "abortedByUser"
        try:
            if session.contested and not await self._wins(session):
                self.port.passed_over()
                return ending
            self.session = session
            self.port.began(session)
            with self._music_lowered():
                ending = await self._converse(session)
            self.problem = None
        except HubError as error:
            ending = "timeout" if isinstance(error, StalledError) else "error"
            self.problem = str(error)
            self._shared.sdk.log.info("the session at %r ended: %s", self.name, error)
            self.port.failed(self.problem)
        finally:
            if self.session:
                self.port.ended(ending)
            self.state, self.session = "idle", None
            if not (self._waiting and self._waiting[0].position is not None):
                self._audio_buffer.erase()
        return ending

    async def _wins(self, session: VoiceSession) -> bool:
        end = self._audio_buffer.end if session.position is None else session.position
        level = loudness(self._audio_buffer.cut(end - offset(1), end))
        return await self._shared.arbiter.claim(self.name, level)

    async def _converse(self, session: VoiceSession) -> Ending:
        text, listen = session.say, session.listen
        for turn in range(MAX_FOLLOW_UPS + 2):
            if text:
                asks = listen and self.port.can_listen and turn <= MAX_FOLLOW_UPS
                confirmed = await self._speak(text, chimes=session.chime and not turn, asks=asks)
                if self._hushed.is_set():
                    return "abortedByUser"
                if not asks:
                    break
                await self._clock.sleep(0.15 if confirmed else LATE_PLAYBACK_SECONDS)
            elif turn or not listen:
                break
            try:
                understood = await self._listen(None if text else session)
            except StalledError:
                raise
            except HubError as error:
                await self._speak(sentence(str(error)))
                raise
            if understood is None:
                return "nominal" if text else "timeout"
            answer = await self._think(understood)
            text, listen = answer.text, answer.asks
        return "nominal"

    async def _listen(self, opening: VoiceSession | None) -> Understood | None:
        self.state, dialogue = "listening", self._shared.dialogue
        await self.port.open_microphone()
        start = (
            self._audio_buffer.end if not opening or opening.position is None else opening.position
        )
        audio = self._listening = Reader(self._audio_buffer, start, self._clock)
        if self._finished_at > start:
            audio.finish(self._finished_at)
        woke = bool(opening and opening.wake_word)
        understood, confidence, began = None, 0.0, self._clock.monotonic()
        self.port.listening()
        try:
            self._engines.check_hearing()
            self._engines.warm_up()
            guide = Guide(self._shared.sdk, self.message(""))
            heard = await Transcriber(self._engines, audio, guide, woke=woke).utterance()
            if heard and (opening or not self._shared.arbiter.is_echo(heard.text)):
                understood = await dialogue.understand(self.message(heard.text), heard)
                confidence = heard.confidence
                self.last_heard = self._clock.monotonic(), understood.heard
            return understood
        finally:
            self._listening = None
            shown = understood.heard if understood else ""
            self.port.heard(shown, confidence, self._clock.monotonic() - began)

    async def _think(self, understood: Understood) -> Answer:
        """If a new request comes first, the site is freed for it, and answers this one later."""
        self.state = "thinking"
        if understood.stop:
            self.stop()
        self._hushed.clear()
        answering = self._shared.sdk.spawn(self._shared.dialogue.answer(understood))
        await asyncio.wait([answering], timeout=SLOW_ANSWER_SECONDS)
        if not answering.done():
            async with alongside(
                race(self._woken(self._audio_buffer.end), self._requested())
            ) as called:
                await asyncio.wait([answering, called], return_when=asyncio.FIRST_COMPLETED)
        if answering.done() and not self._hushed.is_set():
            return answering.result()
        later = self._shared.sdk.spawn(self._answer_later(answering))
        self._slow_answers.add(later)
        later.add_done_callback(self._slow_answers.discard)
        return Answer("")

    async def _answer_later(self, answering: asyncio.Task[Answer]) -> None:
        if (answer := await answering).text:
            self.request(VoiceSession(answer.text, listen=answer.asks))

    async def _speak(self, text: str, *, chimes: bool = False, asks: bool = False) -> bool:
        """Each sentence is made while the one before it plays. True if the end was confirmed."""
        self.state, confirmed = "speaking", True
        pieces = self._engines.sentences(text)
        if self.port.takes_whole_answers:
            with self._shared.arbiter.saying(text):
                playing = self.port.play_whole(text, self._sounds(pieces, chimes), asks)
                return await race(playing, self._hushed.wait())
        async with AsyncExitStack() as stack:
            self.port.speaking(True)
            stack.callback(self.port.speaking, False)
            if len(pieces) > 1 or self.port.can_cut_short:
                await stack.enter_async_context(alongside(self._hush_when_told()))
            before: tuple[str, Sound | None] | None = ("", chime()) if chimes else None
            for piece in [*pieces, ""]:
                async with alongside(self._synthesise(piece)) as making:
                    if before:
                        confirmed = await self._play(*before)
                    if self._hushed.is_set():
                        break
                    before = piece, await making
        return confirmed

    async def _sounds(self, pieces: list[str], chimes: bool) -> AsyncIterator[Sound]:
        lead = [chime()] if chimes else []
        for piece in pieces:
            sound = await self._synthesise(piece)
            while lead:  # not sooner, or a slow engine would leave a gap after it
                yield lead.pop()
            if sound:
                yield sound

    async def _synthesise(self, piece: str) -> Sound | None:
        try:
            return await self._engines.synthesise(piece) if piece else None
        except HubError as error:
            self.port.failed(str(error))
            return None

    async def _play(self, text: str, sound: Sound | None) -> bool:
        if self._hushed.is_set():
            return True
        with self._shared.arbiter.saying(text):
            if self.port.can_cut_short:
                return await race(self.port.play(text, sound), self._hushed.wait())
            return await self.port.play(text, sound)

    async def _hush_when_told(self) -> None:
        """While the hub speaks, the wake word or "stop" can silence it, and do nothing else."""
        await race(self._wake_word(self._audio_buffer.end), self._stop_word())
        self.stop()

    async def _stop_word(self) -> None:
        while True:
            await wait_for_stop(self._engines, self._audio_buffer, self._clock)
            if not self._shared.arbiter.is_saying("stop"):
                self._shared.dialogue.silence()
                return

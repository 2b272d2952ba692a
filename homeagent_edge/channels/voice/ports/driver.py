"""A satellite that a driver offers, such as an ESPHome device."""

import asyncio
from collections.abc import AsyncIterator

from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.sdk import HOUSEHOLD, Clock, Countdown, Event, Sdk, VoiceSatellite

from ..audio_buffer import offset
from ..chime import BETWEEN_CHIMES_SECONDS, beep, chime
from ..site import Site
from ..wav import Converter, Sound
from .port import Ending, Port, VoiceSession

CUT_SHORT_SECONDS = 1.2
"""A player reports the end while its buffer still plays: Linux Voice Assistant's holds 0.8 s."""
WAKE_SOUND_SECONDS = 2


async def _only(sound: Sound) -> AsyncIterator[Sound]:
    yield sound


class DriverPort(Port):
    kind = "satellite"
    takes_whole_answers = True

    def __init__(self, sdk: Sdk, satellite: VoiceSatellite) -> None:
        self._sdk, self._satellite = sdk, satellite
        self._unanswered = False
        """It has heard its wake word, and no session has begun for that yet."""
        self._is_open = False
        """Its microphone is open for this session, or is about to be."""
        self._problem = ""

    @property
    def area(self) -> str | None:  # type: ignore[override]
        return self._satellite.area

    @property
    def connected(self) -> bool:  # type: ignore[override]
        return self._satellite.connected

    @property
    def can_listen(self) -> bool:  # type: ignore[override]
        return self._satellite.can_ask

    async def run(self, site: Site) -> None:
        self._site, site.hears_wake_word = site, False
        unsubscribe = self._sdk.events.subscribe("timers_changed", self._show_timers)
        self._satellite.attach(self)
        try:
            await asyncio.Event().wait()
        finally:
            self._satellite.attach(None)
            unsubscribe()

    def opened(self, *, awake: bool) -> None:
        self._site.hears_wake_word = not awake
        if awake:
            self._unanswered = True
            if self._site.state == "listening":  # that listening must end before another begins
                self._site.abort()
            else:
                self._answer()

    def _answer(self) -> None:
        if self._unanswered:
            self._site.request(VoiceSession(listen=True, contested=True))

    def audio(self, pcm: bytes) -> None:
        self._site.hear(Sound(pcm))

    def audio_ended(self) -> None:
        self._site.finish_listening()

    def aborted(self) -> None:
        if self._unanswered:
            self._unanswered = False
            self._site.finish_listening()
        self._site.abort()

    def reconnected(self) -> None:
        self._show_timers()

    def _show_timers(self, _event: Event | None = None) -> None:
        if timers := self._sdk.services.find(TIMERS):
            here = f"voice/{self._site.name}"
            self._satellite.show_timers(
                [
                    Countdown(
                        one.id,
                        one.name,
                        round(one.seconds),
                        max(round(timers.seconds_left(one)), 0),
                        one.paused_left is None,
                    )
                    for one in timers.visible_to(HOUSEHOLD)
                    if one.kind == "timer" and one.seconds and one.maker.channel == here
                ]
            )

    def began(self, session: VoiceSession) -> None:
        self._problem, self._is_open = "", session.contested
        if session.listen and not session.say and self._unanswered:
            self._unanswered, self._is_open = False, True

    async def open_microphone(self) -> None:
        if not self._is_open:
            await self.play_whole("", _only(beep()), True)

    def listening(self) -> None:
        self._satellite.listening()

    def heard(self, text: str, confidence: float, seconds: float) -> None:
        if not self._unanswered:
            self._satellite.heard(text)

    async def play_whole(self, text: str, sounds: AsyncIterator[Sound], then_listen: bool) -> bool:
        async def converted() -> AsyncIterator[bytes]:
            converter = Converter(self._satellite.rate)
            async for sound in sounds:
                yield await asyncio.to_thread(converter.convert, sound)

        self._is_open = then_listen
        return await self._satellite.speak(text, converted(), then_listen=then_listen)

    def ring(self) -> bool:
        return self._satellite.ring()

    async def chime(self, clock: Clock) -> bool:
        """The gap is played too: only then does it hear "stop", which it shows by ending early."""
        sound = Sound(chime().data + bytes(offset(BETWEEN_CHIMES_SECONDS)))
        due = clock.monotonic() + sound.seconds - CUT_SHORT_SECONDS
        await self.play_whole("", _only(sound), False)
        if clock.monotonic() >= due:
            return True
        await clock.sleep(WAKE_SOUND_SECONDS)  # it may have been the wake word, before "snooze"
        return False

    def failed(self, problem: str) -> None:
        self._problem = problem

    def ended(self, ending: Ending) -> None:
        if self._unanswered:  # what is open at the satellite belongs to the next session
            asyncio.get_running_loop().call_soon(self._answer)
        else:
            self._satellite.ended(self._problem)

    def passed_over(self) -> None:
        self._unanswered = False
        self._satellite.passed_over()

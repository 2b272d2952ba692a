"""The base class of an audio transport. Each hook does nothing unless overridden."""

from collections.abc import AsyncIterator
from typing import Literal

from msgspec import Struct, field

from homeagent_edge.sdk import Clock, new_id

from ..chime import BETWEEN_CHIMES_SECONDS, chime
from ..wav import Sound

Ending = Literal["nominal", "abortedByUser", "timeout", "error"]


class VoiceSession(Struct, frozen=True):
    """A reason for a site to speak, to listen, or to do one after the other."""

    say: str = ""
    listen: bool = False
    chime: bool = False
    wake_word: str = ""
    """Set if the hub heard the wake word itself."""
    contested: bool = False
    """A wake word began it, which other sites may have heard too."""
    position: int | None = None
    """Where on the tape to listen from; by default, from when the listening starts."""
    custom_data: str | None = None
    asked_as: str = ""
    """The id of a `tts/say` that someone else sent. That is speech, and no dialogue."""
    id: str = field(default_factory=new_id)


class Port:
    kind = ""
    area: str | None = None
    """The room that the satellite itself names."""
    connected = True
    can_listen = True
    """False where the microphone opens only for the satellite's own wake word."""
    can_cut_short = False
    """Whether cancelling `play` silences the speaker."""
    takes_whole_answers = False
    """Whether it has `play_whole` in place of `play`."""

    def began(self, session: VoiceSession) -> None: ...

    async def open_microphone(self) -> None:
        """For one whose microphone is closed between sessions."""

    def listening(self) -> None: ...

    def heard(self, text: str, confidence: float, seconds: float) -> None:
        """The listening is over. `text` is blank if nothing was made of it."""

    def speaking(self, active: bool) -> None: ...

    async def play(self, text: str, sound: Sound | None) -> bool:
        """Return once it is over, with whether the speaker said so. No sound: no engine."""
        raise NotImplementedError

    async def play_whole(self, text: str, sounds: AsyncIterator[Sound], then_listen: bool) -> bool:
        """Like `play`, for a whole answer whose sentences are still being made."""
        raise NotImplementedError

    def ring(self) -> bool:
        """Whether it has begun to ring by itself, so that the hub need not chime."""
        return False

    async def chime(self, clock: Clock) -> bool:
        """Chime once, and leave a gap. False if someone has stopped it at the satellite."""
        await self.play("", chime())
        await clock.sleep(BETWEEN_CHIMES_SECONDS)
        return True

    def failed(self, problem: str) -> None: ...

    def ended(self, ending: Ending) -> None: ...

    def passed_over(self) -> None:
        """Its wake word will not be answered here."""

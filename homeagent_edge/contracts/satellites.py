"""A voice satellite that a driver offers to the voice channel."""

from collections.abc import AsyncIterator, Callable, Sequence
from typing import NamedTuple, Protocol

from .events import Undo


class Countdown(NamedTuple):
    id: str
    name: str
    seconds: int
    seconds_left: int
    running: bool


class SatelliteListener(Protocol):
    """The voice channel's half. Audio is 16 kHz, 16-bit mono."""

    def opened(self, *, awake: bool) -> None:
        """Its microphone has opened. Unless `awake`, the hub is to listen for the wake word."""

    def audio(self, pcm: bytes) -> None: ...

    def audio_ended(self) -> None: ...

    def aborted(self) -> None:
        """Someone has cancelled the session at the satellite, or the connection is lost."""

    def reconnected(self) -> None: ...


class VoiceSatellite:
    """A microphone and a speaker. Of the methods, only `speak` may raise."""

    name: str
    """Its site's id."""
    connected = False
    can_ask = False
    """Whether the hub can open its microphone now."""
    rate = 16000
    """Of the 16-bit mono audio that `speak` takes."""

    @property
    def area(self) -> str | None:
        return None

    def attach(self, listener: SatelliteListener | None) -> None:
        """None while the voice channel is off."""

    async def speak(self, text: str, audio: AsyncIterator[bytes], *, then_listen: bool) -> bool:
        """Return once it is over, with whether the satellite said so."""
        raise NotImplementedError

    def listening(self) -> None: ...

    def heard(self, text: str) -> None:
        """The listening is over. `text` is blank if nothing was made of it."""

    def ended(self, problem: str = "") -> None:
        """The session is over."""

    def passed_over(self) -> None:
        """Another site answers its wake word."""

    def show_timers(self, timers: Sequence[Countdown]) -> None:
        """All that were set there."""

    def ring(self) -> bool:
        """Ring by itself, for one that cannot `speak` unasked. False leaves that to the hub."""
        return False


class Satellites(Protocol):
    """Where drivers and the voice channel meet, whichever starts first."""

    all: list[VoiceSatellite]

    def add(self, satellite: VoiceSatellite) -> Undo: ...

    def watch(self, callback: Callable[[], None]) -> Undo: ...

"""The protocols that voice engines implement. All raise `HubError` on failure."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from homeagent_edge.sdk import TooLargeError

from ..audio_buffer import Reader
from ..messages import Transcribe, Transcript
from ..wav import Sound

MAX_UTTERANCE_SECONDS = 15


class TooLongError(TooLargeError):
    def __init__(self) -> None:
        super().__init__(f"that was longer than {MAX_UTTERANCE_SECONDS} seconds, so I did nothing")


class Span(Struct, frozen=True):
    """Where speech lies on a tape."""

    start: int
    end: int


class WakeWordDetector(Protocol):
    async def find_wake_word(self, audio: Reader) -> int:
        """Read on until it is said, and return where it ended."""


class SpeechDetector(Protocol):
    async def find_speech(
        self, audio: Reader, patience: float, paused: Callable[[Span], bool]
    ) -> Span | None:
        """The next utterance, if one starts within `patience` seconds.

        `paused` may be told of one that seems to be over, before that is certain. If it answers
        True, the words are a whole order, and half the usual pause will do.
        """


class Recogniser(Protocol):
    async def transcribe(self, request: Transcribe) -> Transcript: ...


class Speaker(Protocol):
    async def synthesise(self, sentence: str) -> Sound: ...

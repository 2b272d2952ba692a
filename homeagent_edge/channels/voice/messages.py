"""What the hub and its workers say to each other. Audio is 16 kHz, 16-bit mono."""

from typing import Literal

from msgspec import Struct

VAD_FRAME = 1024
"""The bytes that one verdict on speech covers: 32 ms."""


class Transcribe(Struct, frozen=True):
    pcm: bytes
    language: str = "en"
    expected: str = ""
    """Words and phrases to listen for, one on each line. Any others can still be heard."""
    opening: str = ""
    """Words that the audio is known to begin with."""
    thorough: bool = False
    """Filter noise, and search further from the likeliest reading, at several times the cost."""
    hint: str = ""
    """Words to take as just said, which makes them likelier to be heard."""


class Speech(Struct, frozen=True):
    pcm: bytes
    rate: int
    """The voice's own, which need not be 16 kHz."""


class Reading(Struct, frozen=True):
    text: str
    doubt: float
    """The logarithm of how many times likelier the recogniser finds its best reading."""


class Transcript(Struct, frozen=True):
    text: str
    confidence: float = 1.0
    others: tuple[Reading, ...] = ()
    """What else it may have been, the likeliest first."""
    twice: bool = False
    """A second hearing came to the same words."""


class Feed(Struct, frozen=True):
    """More audio of one stream."""

    kind: Literal["wake", "speech"]
    stream: int
    pcm: bytes
    open_streams: list[int]
    """All others are over, and can be forgotten."""


class Scores(Struct, frozen=True):
    speech: list[float] = []
    """For each `VAD_FRAME`, how likely it is to be speech."""
    woke_at: int | None = None
    """How far into this audio the wake word was found, in bytes."""

"""WAV files as real senders write them, and the one form of audio that the engines take."""

import functools
import struct
from array import array
from collections.abc import Sequence
from itertools import accumulate
from operator import add

from msgspec import Struct

from homeagent_edge.sdk import InvalidError

RATE = 16000
SECOND = 2 * RATE
"""The bytes in a second of the engines' audio: 16 kHz, 16 bits, mono."""

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_MAX_CHUNKS = 64


class Format(Struct, frozen=True):
    rate: int = RATE
    width: int = 2
    channels: int = 1
    floating: bool = False

    def __post_init__(self) -> None:
        if not 8000 <= self.rate <= 192_000:
            raise InvalidError(f"the audio's rate is {self.rate} Hz: use 8,000 to 192,000")
        if not 1 <= self.channels <= 8:
            raise InvalidError(f"the audio has {self.channels} channels: use 1 to 8")
        if self.width not in ((4, 8) if self.floating else (1, 2, 3, 4)):
            raise InvalidError(f"the audio's samples have {8 * self.width} bits: use 16")

    @property
    def frame(self) -> int:
        return self.width * self.channels


NATIVE = Format()


class Sound(Struct, frozen=True):
    data: bytes
    format: Format = NATIVE

    @property
    def seconds(self) -> float:
        return len(self.data) / self.format.frame / self.format.rate

    def wav(self) -> bytes:
        form, size = self.format, len(self.data)
        return struct.pack(
            "<4sI8sIHHIIHH4sI",
            *(b"RIFF", 36 + size, b"WAVEfmt ", 16, _FLOAT if form.floating else _PCM),
            *(form.channels, form.rate, form.rate * form.frame, form.frame, 8 * form.width),
            *(b"data", size),
        ) + bytes(self.data)


def parse_wav(wav: bytes) -> Sound:
    if wav[:4] not in (b"RIFF", b"RF64") or wav[8:12] != b"WAVE":
        raise InvalidError("the audio is not a WAV file")
    at, form = 12, None
    for _ in range(_MAX_CHUNKS):
        name, size = wav[at : at + 4], int.from_bytes(wav[at + 4 : at + 8], "little")
        at += 8
        if name == b"fmt ":
            form = _format(wav[at : at + min(size, 26)])
        elif name == b"data" and form:
            # A recorder that streams cannot know the size, and writes 0 or far too much.
            data = wav[at : at + size] if size else wav[at:]
            return Sound(data[: len(data) - len(data) % form.frame], form)
        at += size + size % 2
    raise InvalidError(f"the WAV file is cut short: it has no {'data' if form else 'fmt'} part")


@functools.lru_cache(maxsize=8)  # every frame of a stream repeats it
def _format(chunk: bytes) -> Format:
    if len(chunk) < 16:
        raise InvalidError("the WAV file is cut short in its fmt part")
    tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", chunk)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(chunk[24:26], "little")
    if tag not in (_PCM, _FLOAT):
        raise InvalidError(f"the WAV file is compressed (format {tag}): send plain PCM")
    return Format(rate, (bits + 7) // 8, channels, tag == _FLOAT)


class Converter:
    """Turns a stream, cut anywhere, into 16-bit mono at one rate. Plain Python, for the hub."""

    def __init__(self, rate: int = RATE) -> None:
        self._target = Format(rate)
        self._begin(self._target)

    def _begin(self, source: Format) -> None:
        self._source, self._partial = source, b""
        self._held: list[float] = []
        self._phase = 0

    def convert(self, sound: Sound) -> bytes:
        form = sound.format
        if form != self._source:
            self._begin(form)
        data = self._partial + sound.data
        whole = len(data) - len(data) % form.frame
        data, self._partial = data[:whole], data[whole:]
        if form == self._target:
            return data
        samples = _samples(data, form)
        mono = samples[:: form.channels]
        for channel in range(1, form.channels):
            mono = list(map(add, mono, samples[channel :: form.channels]))
        return array("h", self._resample(mono)).tobytes()

    def _resample(self, mono: Sequence[float]) -> list[int]:
        """Each output is the mean of the input over its span, which also damps aliases."""
        source, unit = self._source.rate, self._target.rate  # positions count in 1/unit samples
        span = max(source, unit)
        held = [*self._held, *mono]
        sums = [0, *accumulate(held)]
        starts = range(self._phase, len(held) * unit - span, source)
        scale = span * self._source.channels

        def areas(positions: range) -> list[float]:
            return [sums[at // unit] * unit + held[at // unit] * (at % unit) for at in positions]

        end = self._phase + len(starts) * source
        if span == source:
            before = areas(range(self._phase, end + 1, source)) if starts else []
            after = before[1:]
        else:
            before, after = areas(starts), areas(range(self._phase + span, end + span, source))
        self._held, self._phase = held[end // unit :], end % unit
        return [int((b - a) / scale) for a, b in zip(before, after, strict=False)]


def _samples(data: bytes, form: Format) -> Sequence[float]:
    if form.floating:
        values = array("f" if form.width == 4 else "d", data)
        return [int(v * 32767) if -1 < v < 1 else 32767 * ((v > 0) - (v < 0)) for v in values]
    if form.width == 1:
        return [(byte - 128) << 8 for byte in data]
    top = bytearray(len(data) // form.width * 2)
    top[0::2], top[1::2] = data[form.width - 2 :: form.width], data[form.width - 1 :: form.width]
    return array("h", top)


def loudness(pcm: bytes) -> float:
    samples = array("h", pcm)[::4]
    return sum(map(abs, samples)) / max(len(samples), 1)

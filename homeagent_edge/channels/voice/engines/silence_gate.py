"""Skips the wake word model while a room is silent, to save CPU."""

from array import array
from collections import deque
from operator import sub

from ..audio_buffer import offset

STEP = offset(0.2)
"""Large, since an idle site pays for each call to the worker."""
RISE = 1.25
"""2 dB, which speech exceeds even when it is no louder than the noise."""
STEPS_AROUND = 5
STEPS_REMEMBERED = 20


def _level(pcm: bytes) -> float:
    """Of the slope, so that hum and rumble do not hide a voice."""
    samples = array("h", pcm)
    return sum(map(abs, map(sub, samples[1::7], samples[::7]))) / (len(samples) // 7)


class SilenceGate:
    """Passes what rises above the room's steady noise, with a second before and after it."""

    def __init__(self) -> None:
        self._levels: deque[float] = deque(maxlen=STEPS_REMEMBERED)
        self._held: deque[bytes] = deque(maxlen=STEPS_AROUND)
        self._calm = 0

    def passes(self, pcm: bytes) -> bytes:
        """Takes whole steps. Gives nothing, or unbroken audio that ends where `pcm` does."""
        opens, steps = False, [pcm[at : at + STEP] for at in range(0, len(pcm), STEP)]
        for level in map(_level, steps):
            self._levels.append(level)
            self._calm = 0 if level > RISE * min(self._levels) else self._calm + 1
            opens |= self._calm <= STEPS_AROUND
        if opens:
            pcm = b"".join(self._held) + pcm
            self._held.clear()
            return pcm
        self._held += steps
        # A little goes through now and then, so that the worker stays loaded.
        return pcm if self._calm % STEPS_REMEMBERED < len(steps) else b""

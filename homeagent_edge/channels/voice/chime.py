"""The sound of a timer."""

import functools
import math
from array import array

from .wav import RATE, Sound

BETWEEN_CHIMES_SECONDS = 3


@functools.cache
def chime() -> Sound:
    notes = [
        int(14000 * math.sin(2 * math.pi * hertz * n / RATE) * min(n / 80, 1) * math.exp(-n / 900))
        for hertz in (880, 1175, 880, 1175)
        for n in range(RATE // 4)
    ]
    return Sound(array("h", notes).tobytes())


def beep() -> Sound:
    """Its first note, which says that the microphone is open."""
    return Sound(chime().data[: len(chime().data) // 4])

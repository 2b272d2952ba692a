"""A ring buffer of a site's last few seconds of audio, in memory only.

Everything is timed by its position on the tape, not by the clock, so that nothing is lost while
an engine loads or when frames arrive in bursts.
"""

import asyncio
from contextlib import suppress

from homeagent_edge.sdk import Clock, TimedOutError

from .wav import SECOND

KEPT = 30 * SECOND
STALL_SECONDS = 4
MAX_FRAME_SECONDS = 1


def offset(seconds: float) -> int:
    return 2 * int(seconds * SECOND / 2)


class StalledError(TimedOutError):
    def __init__(self) -> None:
        super().__init__("the microphone has stopped sending")


class AudioBuffer:
    def __init__(self) -> None:
        self.end = 0
        self.next_due = 0.0
        """When a microphone would send again: as long after its last frame as that lasted."""
        self._audio = bytearray()
        self._waiting: dict[asyncio.Future[None], int] = {}

    @property
    def start(self) -> int:
        return self.end - len(self._audio)

    def write(self, pcm: bytes, now: float = 0) -> None:
        self._audio += pcm
        self.end += len(pcm)
        self.next_due = now + min(len(pcm) / SECOND, MAX_FRAME_SECONDS)
        del self._audio[:-KEPT]
        for waiter, position in self._waiting.items():
            if position <= self.end and not waiter.done():
                waiter.set_result(None)

    def cut(self, start: int, end: int) -> bytes:
        return bytes(self._audio[max(start - self.start, 0) : max(end - self.start, 0)])

    def erase(self) -> None:
        self._audio.clear()

    async def reach(self, position: int) -> None:
        """Wait until the tape is this long, or until `nudge`."""
        if self.end < position:
            waiter = asyncio.get_running_loop().create_future()
            self._waiting[waiter] = position
            try:
                await waiter
            finally:
                del self._waiting[waiter]

    def nudge(self) -> None:
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)


class Reader:
    """A place on a tape."""

    def __init__(self, audio_buffer: AudioBuffer, position: int, clock: Clock) -> None:
        self.audio_buffer, self.position = audio_buffer, max(position, audio_buffer.start)
        self._clock = clock
        self._last: int | None = None

    def finish(self, position: int) -> None:
        """The speaker has finished: read no further than this."""
        self._last = position
        self.audio_buffer.nudge()

    async def read(self, step: int, patience: float = STALL_SECONDS) -> bytes:
        """A whole number of steps, up to a second. Nothing, once it is finished."""
        audio_buffer, clock = self.audio_buffer, self._clock
        began = clock.monotonic()
        while self._last is None and audio_buffer.end < self.position + step:
            if (left := max(began, audio_buffer.next_due) + patience - clock.monotonic()) <= 0:
                raise StalledError
            with suppress(TimeoutError):
                async with clock.timeout(left):
                    await audio_buffer.reach(self.position + step)
        if self.position < audio_buffer.end - KEPT:
            raise TimedOutError("the audio came faster than it could be listened to")
        if self.position < audio_buffer.start:  # erased, when another reader found it stalled
            raise StalledError
        size = min((audio_buffer.end if self._last is None else self._last) - self.position, SECOND)
        pcm = audio_buffer.cut(self.position, self.position + max(size, 0) // step * step)
        self.position += len(pcm)
        return pcm

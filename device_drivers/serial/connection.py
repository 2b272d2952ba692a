"""One port, kept open for all who listen to it."""

import asyncio
import contextlib
import math
import os
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Protocol

from homeagent_edge.sdk import BusyError, HubError, Sdk, UnavailableError

from . import ports
from .configs import Speed
from .lines import Noise, Splitter

if TYPE_CHECKING:
    from serial import Serial

BOOT_SECONDS = 2
"""An Arduino may reset when its port is opened, and is deaf until it has started."""
MID_LINE_SECONDS = 0.1
"""What arrives this soon after opening may be the end of a line: 1.5 out of 21.5."""
TURN_SECONDS = 2.3
FIRST_PAUSE, MAX_PAUSE = 0.5, 8
NOISE_LOG_SECONDS = 3600
CHUNK = 2048
FLOOD_REST_SECONDS = 0.02
_CANCEL = b"\x18"


class LineListener(Protocol):
    def hear(self, line: str | Noise) -> None: ...
    def port_changed(self) -> None:
        """The port was opened or lost."""


class Connection:
    def __init__(self, sdk: Sdk, name: str, speed: Speed) -> None:
        self.name, self.speed = name, speed
        self.listeners: list[LineListener] = []
        self.problem: str | None = None
        self.dropped = 0
        self._sdk, self._clock = sdk, sdk.clock
        self._port: Serial | None = None
        self._opened_at = self._noise_logged_at = -math.inf
        self._ready, self._turn = asyncio.Event(), asyncio.Lock()
        self._answer: Callable[[str], bool] | None = None
        self._answered = asyncio.Event()
        self._overdue_until = -math.inf
        self._cut_short = False
        self._task = sdk.spawn(self._keep_open())

    @property
    def is_open(self) -> bool:
        return self._port is not None

    @property
    def booting(self) -> bool:
        return self._clock.monotonic() < self._opened_at + BOOT_SECONDS

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._sdk.status.clear(self.name)

    async def retune(self, speed: Speed) -> None:
        if speed != self.speed:
            self.speed = speed
            await self.close()
            self._task = self._sdk.spawn(self._keep_open())

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The port to oneself, within a command's own time or not at all."""
        async with contextlib.AsyncExitStack() as held:
            try:
                async with self._clock.timeout(TURN_SECONDS):
                    await held.enter_async_context(self._turn)
                    if not self.problem:
                        await self._ready.wait()
                    # A late answer to the last request must not pass for one to the next.
                    await self._wait_for_answer(self._overdue_until - self._clock.monotonic())
            except TimeoutError:
                raise BusyError(f"{self.name} is busy, so nothing was sent") from None
            self._answer = None
            yield

    async def ask(
        self, line: str, ending: str, answer: Callable[[str], bool] | None, seconds: float
    ) -> bool:
        """In one's turn: send a line. Says whether `answer` accepted a line in time."""
        self._write(line.encode(), ending.encode())
        port = self._port
        try:
            if answer is None:
                await self._drain(seconds)
                return True
            self._answer, self._overdue_until = answer, self._clock.monotonic() + 2 * seconds
            self._answered.clear()
            await self._wait_for_answer(seconds)
            return self._answer is None
        finally:
            if port and self._unsent():  # it must not arrive once nobody expects it
                ports.discard_unsent(port)
                self._cut_short = True

    async def _wait_for_answer(self, seconds: float) -> None:
        if self._answer and seconds > 0:
            with contextlib.suppress(TimeoutError):
                async with self._clock.timeout(seconds):
                    await self._answered.wait()

    def _unsent(self) -> int:
        with contextlib.suppress(OSError):
            return self._port.out_waiting if self._port else 0
        return 0

    async def _drain(self, seconds: float) -> None:
        due = self._clock.monotonic() + seconds
        while self._unsent():
            if self._clock.monotonic() > due:
                raise UnavailableError(f"{self.name} is not taking what it is sent")
            await self._clock.sleep(0.01)

    def _write(self, line: bytes, ending: bytes) -> None:
        """Not through pyserial, whose `write` blocks or spins when the other end is not reading."""
        if self._port is None or not self._ready.is_set():
            raise UnavailableError(self.problem or f"{self.name} is not open")
        # Half a command may be out there: spoil it, so that it does not join up with this one.
        data = (_CANCEL + ending if self._cut_short else b"") + line + ending
        try:
            self._cut_short = os.write(self._port.fileno(), data) < len(data)
        except OSError:
            self._cut_short = True
        if self._cut_short:
            ports.discard_unsent(self._port)
            raise UnavailableError(f"{self.name} is not taking what it is sent")

    async def _keep_open(self) -> None:
        pause = FIRST_PAUSE
        while True:
            began = self._clock.monotonic()
            try:
                await self._serve()
            except HubError as error:
                self._set_problem(str(error))
            except OSError as error:
                self._set_problem(f"{self.name} was lost: {error.strerror or error}")
            if self._clock.monotonic() - began > MAX_PAUSE:
                pause = FIRST_PAUSE
            await self._clock.sleep(pause)
            pause = min(pause * 2, MAX_PAUSE)

    async def _serve(self) -> None:
        port = await open_port(self._sdk, self.name, self.speed)
        self._port, self._opened_at = port, self._clock.monotonic()
        booted = self._sdk.spawn(self._boot())
        try:
            await self._read(port.fileno())
        finally:
            booted.cancel()
            self._port = None
            self._ready.clear()
            self._answered.set()
            ports.disconnect(port)

    async def _boot(self) -> None:
        await self._clock.sleep(self._opened_at + BOOT_SECONDS - self._clock.monotonic())
        self._become_ready()

    def _become_ready(self) -> None:
        if not self._ready.is_set():
            self._ready.set()
            self._set_problem(None)

    def _set_problem(self, problem: str | None) -> None:
        self.problem = problem
        if problem:
            self._sdk.status.warn(self.name, problem)
        else:
            self._sdk.status.clear(self.name, f"{self.name} is back")
        for listener in list(self.listeners):
            listener.port_changed()

    async def _read(self, descriptor: int) -> None:
        splitter, first = Splitter(), True
        while True:
            await _readable(descriptor)
            try:
                data = os.read(descriptor, CHUNK)
            except BlockingIOError:
                await self._clock.sleep(FLOOD_REST_SECONDS)
                continue
            if not data:  # an unplugged port is readable for ever
                raise OSError("it was unplugged")
            if first and self._clock.monotonic() < self._opened_at + MID_LINE_SECONDS:
                splitter.skip_line()
            first = False
            for line in splitter.feed(data):
                self._deliver(line)
            if len(data) == CHUNK:  # USB boards ignore the baud rate, and can outrun the hub
                await self._clock.sleep(FLOOD_REST_SECONDS)

    def _deliver(self, line: str | Noise) -> None:
        if isinstance(line, Noise):
            self._note_noise(line)
        else:
            self._become_ready()
            if self._answer and self._answer(line):
                self._answer = None
                self._answered.set()
        for listener in list(self.listeners):
            listener.hear(line)

    def _note_noise(self, noise: Noise) -> None:
        self.dropped += 1
        if (now := self._clock.monotonic()) > self._noise_logged_at + NOISE_LOG_SECONDS:
            self._noise_logged_at = now
            message = "dropped a line from %s that was %s (%d so far). Is it set to %s?"
            self._sdk.log.warning(message, self.name, noise.reason, self.dropped, self.speed)


async def open_port(sdk: Sdk, name: str, speed: Speed) -> "Serial":
    work = asyncio.get_running_loop().run_in_executor(
        None, ports.connect, ports.locate(sdk, name), speed
    )
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        # Whoever comes next must not find it locked by this attempt.
        work.add_done_callback(_close_unwanted)
        await asyncio.wait([work], timeout=1)
        raise


def _close_unwanted(opening: "asyncio.Future[Serial]") -> None:
    if not opening.exception():
        ports.disconnect(opening.result())


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)

"""A child process for heavy libraries. It starts on demand and leaves when idle.

The hub holds a `Worker`. The child is a module that loads its model and then calls
`worker_child.serve`. Requests and replies are anything that msgspec can write as MessagePack.
"""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec

from .clock import Clock
from .errors import BusyError, HubError, TimedOutError, UnavailableError
from .worker_child import framed

T = TypeVar("T")

MAX_FRAME = 128 * 1024 * 1024
MAX_WAITING = 64
START_SECONDS = 120
_PASSED_ON = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH")
_ONE_THREAD = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class _Reply(msgspec.Struct, array_like=True):
    error: str | None
    value: msgspec.Raw


async def start_python(
    module: str, *arguments: str, pass_fds: Sequence[int] = ()
) -> asyncio.subprocess.Process:
    """The one way to run a module of ours as a child. It gets pipes, and none of the hub's keys."""
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    env |= _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command, pipe = [sys.executable, "-P", "-m", module, *arguments], asyncio.subprocess.PIPE
    # In a session of its own, so that Ctrl-C reaches only the hub, which then ends it.
    return await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, env=env, pass_fds=pass_fds, start_new_session=True
    )


class StoppedError(UnavailableError):
    """The hub closed the worker, which did nothing wrong."""


class Worker:
    """Runs `python -m MODULE ARGUMENTS`, one request at a time. Its owner must `close` it."""

    def __init__(
        self,
        what: str,
        module: str,
        arguments: Sequence[str],
        clock: Clock,
        *,
        idle_seconds: float = 300,
    ) -> None:
        """`what` names it in errors, as in "the embedding model"."""
        self._what = what
        self._command = [module, *arguments]
        self._clock = clock
        self._idle_seconds = idle_seconds
        self._process: asyncio.subprocess.Process | None = None
        self._loaded = self._closed = False
        self._turn = asyncio.Lock()
        self._calls: set[asyncio.Task[Any]] = set()
        self._leaving: asyncio.Task[None] | None = None
        self._last_used = 0.0

    @property
    def running(self) -> bool:
        """Loaded and alive, so a call would not have to wait for a start."""
        return self._loaded and self.pid is not None

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process and process.returncode is None else None

    async def start(self) -> None:
        """Load it ahead of the first call, and restart the idle time."""
        await self._queue(None, 0)

    async def call(self, request: object, shape: type[T], timeout: float = 60) -> T:
        """Raises `HubError` if the child refuses, dies or overruns. The next call starts anew.

        Safe to cancel: the child finishes the request, and stays loaded.
        """
        return msgspec.msgpack.decode(await self._queue(framed(request), timeout), type=shape)

    async def close(self) -> None:
        self._closed = True
        tasks = [*self._calls, *filter(None, [self._leaving])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._end()

    async def _queue(self, frame: bytes | None, timeout: float) -> bytes:
        if self._closed:
            raise StoppedError(f"{self._what} has been stopped")
        if len(self._calls) >= MAX_WAITING:
            raise BusyError(f"{self._what} is too busy")
        task = asyncio.create_task(self._exchange(frame, timeout))
        self._calls.add(task)
        task.add_done_callback(self._finished)
        await asyncio.wait([task])
        if task.cancelled():
            raise StoppedError(f"{self._what} has been stopped")
        return task.result()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._calls.discard(task)
        self._last_used = self._clock.monotonic()
        if not task.cancelled():
            task.exception()  # its caller may have left
        if self.pid and not self._closed and (not self._leaving or self._leaving.done()):
            self._leaving = asyncio.create_task(self._leave_when_idle())

    async def _leave_when_idle(self) -> None:
        while True:
            left = self._last_used + self._idle_seconds - self._clock.monotonic()
            if left > 0 or self._calls:
                await self._clock.sleep(left if left > 0 else self._idle_seconds)
                continue
            async with self._turn:
                return await self._end()

    async def _exchange(self, frame: bytes | None, timeout: float) -> bytes:
        async with self._turn:
            if not self.running:
                await self._spawn()
            if frame is None:
                return b""
            reply = await self._talk(frame, timeout)
            if reply.error is not None:
                raise HubError(f"{self._what} failed: {reply.error}")
            return bytes(reply.value)

    async def _spawn(self) -> None:
        await self._end()
        try:
            self._process = await start_python(*self._command)
        except OSError as error:
            raise UnavailableError(f"{self._what} could not start: {error}") from None
        if error_text := (await self._talk(b"", START_SECONDS)).error:
            await self._end()
            raise UnavailableError(f"{self._what} could not start: {error_text}")
        self._loaded = True

    async def _talk(self, frame: bytes, timeout: float) -> _Reply:
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            async with asyncio.timeout(timeout):
                process.stdin.write(frame)
                await process.stdin.drain()
                size = int.from_bytes(await process.stdout.readexactly(4))
                if size > MAX_FRAME:
                    raise msgspec.DecodeError
                return msgspec.msgpack.decode(await process.stdout.readexactly(size), type=_Reply)
        except TimeoutError:
            await self._end()
            raise TimedOutError(f"{self._what} gave no answer within {timeout:g} s") from None
        except (OSError, asyncio.IncompleteReadError, msgspec.DecodeError):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 1)
            await self._end()
            raise UnavailableError(f"{self._what} stopped: {_cause(process.returncode)}") from None

    async def _end(self) -> None:
        process, self._loaded = self._process, False
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
            self._process = None


def _cause(status: int | None) -> str:
    if status == -signal.SIGKILL:
        return "it was killed, perhaps for lack of memory"
    return f"it exited with status {status}"

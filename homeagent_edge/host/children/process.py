"""A plugin's process, and the hub's end of the line protocol."""

import asyncio
import contextlib
import itertools
import logging
import os
import signal
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any, cast

import msgspec
from msgspec import Raw, Struct

from homeagent_edge.sdk import BusyError, HubError, Sdk, TooLargeError, UnavailableError, parse_json

from . import usage
from .sandbox import LaunchCommand

MAX_LINE = 8 * 1024 * 1024
MAX_UNREAD = 32 * 1024 * 1024
MAX_IN_FLIGHT = 64
ANSWER_SECONDS = 60
FLOOD_SECONDS = 5
FLOOD = {"log lines": 5000, "log bytes": 4 << 20, "calls": 20_000, "bytes": 128 << 20}

Json = dict[str, Any]


class _Line(Struct):
    id: int | None = None
    method: str = ""
    params: Raw = Raw(b"null")
    result: Raw = Raw(b"null")
    error: str | None = None


class Process(asyncio.SubprocessProtocol):
    """`serve(method, params)` answers the plugin's calls, and `log` gets whatever else it says."""

    def __init__(
        self, sdk: Sdk, serve: Callable[[str, Json], Awaitable[object]], log: Callable[[str], None]
    ) -> None:
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Gives the cause."""
        self.longest_line: int | None = None
        """What the plugin can take, if it has a limit."""
        self._sdk, self._serve, self._log = sdk, serve, log
        self._trace = logging.getLogger(f"homeagent.trace.{sdk.name}")
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[_Line | None]] = {}
        self._serving = 0
        self._partial = {1: bytearray(), 2: bytearray()}
        self._used: Counter[str] = Counter()
        self._window = 0.0
        self._killed_for: str | None = None
        self._last_words = ""

    async def start(self, command: LaunchCommand, shared_fd: int) -> None:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *command.arguments,
            env=command.env | {"HA_SHARED_FD": str(shared_fd)},
            cwd=command.folder,
            pass_fds=[shared_fd],
            start_new_session=True,
        )
        self._sdk.spawn(self._watch())
        self._sdk.spawn(self._watch_folder())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        self.pid = self._transport.get_pid()

    def kill(self, reason: str) -> None:
        if not self.ended.done():
            self._killed_for = self._killed_for or reason
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    def close_input(self) -> None:
        self._stdin.close()

    async def request(self, method: str, params: Json) -> Any:
        """Its result, as parsed JSON. A plugin that does not answer in time is ended."""
        if self.ended.done():
            raise self._gone()
        if len(self._waiting) >= MAX_IN_FLIGHT:
            raise BusyError(f"the plugin {self._sdk.name} has too many calls in hand")
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        future = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            async with self._sdk.clock.timeout(ANSWER_SECONDS):
                reply = await future
        except TimeoutError:
            self.kill(f"it did not answer {method} within {ANSWER_SECONDS} s")
            raise
        finally:
            del self._waiting[number]
        if reply is None:
            raise self._gone()
        if reply.error:
            raise HubError(reply.error[:4000])
        return parse_json(bytes(reply.result), Any, f"the answer of {self._sdk.name}")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if self._killed_for or self._floods("bytes", len(data)):
            return
        partial = self._partial[fd]
        partial += data
        if len(partial) > MAX_LINE:
            self.kill(f"it wrote a line of more than {MAX_LINE >> 20} MiB")
        elif b"\n" in data:
            *lines, self._partial[fd] = partial.split(b"\n")
            for line in lines:
                if not (self._killed_for or (fd == 1 and self._take(line))):
                    self._say(line)

    def process_exited(self) -> None:
        self.kill("")  # whatever it left behind
        # Its last output may still be in the pipes, which a descendant could hold open for good.
        asyncio.get_running_loop().call_later(0.2, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self.ended.done():
            return
        self._transport.close()
        for rest in self._partial.values():
            self._say(rest[:1000])
        self.ended.set_result(self._killed_for or self._cause())
        for future in self._waiting.values():
            if not future.done():
                future.set_result(None)

    def _cause(self) -> str:
        status = self._transport.get_returncode() or 0
        number = -status if status < 0 else status - 128  # bubblewrap reports as a shell does
        if number == signal.SIGPROF:
            return "it kept computing for too long in one call"
        how = f"was ended by signal {number}" if number > 0 else f"exited with status {status}"
        return f"it {how}: {self._last_words}" if self._last_words else f"it {how}"

    def _gone(self) -> HubError:
        return UnavailableError(f"the plugin {self._sdk.name} stopped: {self.ended.result()}")

    def _take(self, text: bytearray) -> bool:
        """False for a line that is no message: plugins print."""
        try:
            line = msgspec.json.decode(text, type=_Line)
        except (ValueError, msgspec.DecodeError, RecursionError):
            return False
        future = None if line.method else self._waiting.get(line.id or 0)
        if not (line.method or future):
            return False
        self._traced("plugin", text)
        if future:
            if not future.done():
                future.set_result(line)
        elif self._floods("calls", 1):
            pass
        elif self._serving >= 16 * MAX_IN_FLIGHT:
            self.kill("it flooded the hub with calls")
        else:
            self._serving += 1
            self._sdk.spawn(self._answer(line))
        return True

    async def _answer(self, line: _Line) -> None:
        try:
            params = parse_json(bytes(line.params), Json | None, f"the call {line.method}")
            result = await self._serve(line.method, params or {})
            if line.id:
                self._send({"id": line.id, "result": result})
        except Exception as error:
            if not isinstance(error, HubError):
                self._sdk.log.exception("%s failed", line.method)
            if line.id:
                self._send({"id": line.id, "error": str(error)[:4000] or type(error).__name__})
            else:
                self._say(f"{line.method}: {error}".encode())
        finally:
            self._serving -= 1

    def _send(self, message: Json) -> None:
        line = msgspec.json.encode(message) + b"\n"
        if self.longest_line and len(line) > self.longest_line:
            raise TooLargeError(f"that is more than {self._sdk.name} can take in one message")
        if self._stdin.get_write_buffer_size() > MAX_UNREAD:
            self.kill("it stopped reading its input")
        elif not self._stdin.is_closing():
            self._traced("hub", line)
            self._stdin.write(line)

    def _traced(self, speaker: str, line: bytes | bytearray) -> None:
        if self._trace.isEnabledFor(logging.DEBUG):
            self._trace.debug("%s: %s", speaker, line[:2000].decode(errors="replace").rstrip())

    def _say(self, line: bytes | bytearray) -> None:
        if self._floods("log lines", 1) or self._floods("log bytes", len(line)):
            return
        if text := line[:2000].decode(errors="replace").rstrip():
            self._last_words = text[:300]
            self._log(text)

    def _floods(self, what: str, amount: int) -> bool:
        if (now := asyncio.get_running_loop().time()) > self._window:
            self._window, self._used = now + FLOOD_SECONDS, Counter()
        self._used[what] += amount
        if flooded := self._used[what] > FLOOD[what]:
            self.kill(f"it flooded the hub: more than {FLOOD[what]} {what} in {FLOOD_SECONDS} s")
        return flooded

    async def _watch(self) -> None:
        meter = usage.Meter(self.pid)
        while not self.ended.done():
            await asyncio.sleep(usage.SAMPLE_SECONDS)
            if excess := meter.excess():
                self.kill(excess)

    async def _watch_folder(self) -> None:
        folder = self._sdk.data_dir
        while not self.ended.done():
            await asyncio.sleep(usage.FOLDER_SECONDS)
            if excess := await asyncio.to_thread(usage.folder_excess, folder):
                self.kill(excess)

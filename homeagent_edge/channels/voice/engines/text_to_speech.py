"""Speech from Piper or espeak-ng. Both are GPL, so they only ever run as separate programs."""

import asyncio
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from homeagent_edge.sdk import Sdk, UnavailableError

from ..tasks import race, running
from ..wav import Sound, parse_wav

SENTENCE_SECONDS = 60
MAX_CACHED_BYTES, MAX_CACHED_CHARS = 2 * 1024**2, 50
_IN_MEMORY = "/dev/shm"


def _plain_environment() -> dict[str, str]:
    """The hub's own holds keys."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return kept | {"LC_ALL": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"}


class Espeak:
    def __init__(self, program: str, language: str) -> None:
        self._command = program, "--stdout", "-b1", "-s160", "-v", language

    async def synthesise(self, sentence: str) -> Sound:
        try:
            async with (
                asyncio.timeout(SENTENCE_SECONDS),
                running(*self._command, env=_plain_environment()) as process,
            ):
                wav, complaint = await process.communicate(sentence.encode())
        except OSError as error:
            raise UnavailableError(f"espeak-ng failed: {str(error) or 'no answer'}") from None
        if process.returncode or not wav:
            raise UnavailableError(f"espeak-ng failed: {complaint.decode(errors='replace')[:200]}")
        return parse_wav(wav)


class Piper:
    """Stays loaded between sentences. It writes a file for each line, and then names the file."""

    def __init__(self, program: str, voice: Path, idle: int, sdk: Sdk) -> None:
        self._command, self._idle, self._sdk = (program, "--model", str(voice)), idle, sdk
        self._requests = asyncio.Queue[tuple[str, asyncio.Future[Sound | str]]](64)
        self._serving: asyncio.Task[None] | None = None
        self._process: asyncio.subprocess.Process | None = None
        self._cache: dict[str, Sound] = {}
        """Short replies, the latest last."""
        self._wanted_at = 0.0

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process and process.returncode is None else None

    def start(self) -> None:
        self._wanted_at = self._sdk.clock.monotonic()
        if not self._serving or self._serving.done():
            self._serving = self._sdk.spawn(self._serve())

    async def synthesise(self, sentence: str) -> Sound:
        sound = self._cache.pop(sentence, None) or await self._make(sentence)
        if len(sentence) <= MAX_CACHED_CHARS:
            self._cache[sentence] = sound
            while sum(len(one.data) for one in self._cache.values()) > MAX_CACHED_BYTES:
                del self._cache[next(iter(self._cache))]
        return sound

    async def _make(self, sentence: str) -> Sound:
        answer: asyncio.Future[Sound | str] = asyncio.get_running_loop().create_future()
        await self._requests.put((" ".join(sentence.split()), answer))
        self.start()
        if isinstance(sound := await answer, str):
            raise UnavailableError(f"Piper failed: {sound}")
        return sound

    async def close(self) -> None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])

    async def _serve(self) -> None:
        cause, answer = "it was stopped", None
        try:
            parent = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None
            with tempfile.TemporaryDirectory(prefix="homeagent-speech-", dir=parent) as folder:
                options = {"stderr": asyncio.subprocess.STDOUT, "env": _plain_environment()}
                async with running(*self._command, "--output_dir", folder, **options) as process:
                    self._process = process
                    while request := await race(self._next(), _exit(process)):
                        sentence, answer = request
                        if not answer.done():
                            _settle(answer, await _speak(process, sentence, Path(folder)))
                    self._serving = None  # what comes from now on gets a new process
        except (OSError, ValueError, UnavailableError) as error:
            cause = str(error) or "no answer"
        finally:
            if answer:
                _settle(answer, cause)
            while self._serving is asyncio.current_task() and not self._requests.empty():
                _settle(self._requests.get_nowait()[1], cause)

    async def _next(self) -> tuple[str, asyncio.Future[Sound | str]] | None:
        clock = self._sdk.clock
        while self._requests.empty():
            if (left := self._wanted_at + self._idle - clock.monotonic()) <= 0:
                return None
            with suppress(TimeoutError):
                async with clock.timeout(left):
                    return await self._requests.get()
        return self._requests.get_nowait()


async def _exit(process: asyncio.subprocess.Process) -> None:
    raise UnavailableError(f"it exited with status {await process.wait()}")


def _settle(answer: asyncio.Future[Sound | str], outcome: Sound | str) -> None:
    if not answer.done():
        answer.set_result(outcome)


async def _speak(process: asyncio.subprocess.Process, sentence: str, folder: Path) -> Sound:
    assert process.stdin and process.stdout
    process.stdin.write(f"{sentence}\n".encode())
    last = "it exited"
    async with asyncio.timeout(SENTENCE_SECONDS):
        while line := await process.stdout.readline():
            last = line.decode(errors="replace").strip()
            if last.endswith(".wav") and str(folder) in last:
                return _take(folder / last.rpartition("/")[2])
    raise UnavailableError(last[:200])


def _take(file: Path) -> Sound:
    wav = file.read_bytes()
    file.unlink()
    return parse_wav(wav)

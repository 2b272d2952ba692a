"""Speech from a Piper voice, or from espeak-ng, which is GPL and so a separate program."""

import asyncio
import os
from pathlib import Path

from homeagent_edge.sdk import Clock, UnavailableError
from homeagent_edge.support.worker import Worker

from ..messages import Speech
from ..tasks import running
from ..wav import Format, Sound, parse_wav
from .local import WORKERS

SENTENCE_SECONDS = 60
MAX_CACHED_BYTES, MAX_CACHED_CHARS = 2 * 1024**2, 50


def _plain_environment() -> dict[str, str]:
    """The hub's own holds keys."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return kept | {"LC_ALL": "C.UTF-8"}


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
    def __init__(self, voice: Path, espeak: str, idle: int, clock: Clock) -> None:
        arguments = [str(voice), espeak]
        self.worker = Worker("Piper", f"{WORKERS}.piper", arguments, clock, idle_seconds=idle)
        self._cache: dict[str, Sound] = {}
        """Short replies, the latest last."""

    async def synthesise(self, sentence: str) -> Sound:
        sound = self._cache.pop(sentence, None) or await self._make(sentence)
        if len(sentence) <= MAX_CACHED_CHARS:
            self._cache[sentence] = sound
            while sum(len(one.data) for one in self._cache.values()) > MAX_CACHED_BYTES:
                del self._cache[next(iter(self._cache))]
        return sound

    async def _make(self, sentence: str) -> Sound:
        speech = await self.worker.call(sentence, Speech, SENTENCE_SECONDS)
        return Sound(speech.pcm, Format(speech.rate))

"""Decides which of several sites within earshot answers, and ignores the hub's own voice."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager

from homeagent_edge.sdk import Clock

from . import speech_text

GATHER_SECONDS = 0.35
SAME_WORD_SECONDS = 1.2
ECHO_SECONDS = 6
SHORTEST_ECHO_WORDS = 4


class Arbiter:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._woke = -math.inf
        self._claims: dict[str, float] = {}
        self._winner: str | None = None
        self._said: dict[str, float] = {}
        self.ringing: dict[str, float] = {}
        """The sites at which a timer is ringing, and when each gives up."""

    async def claim(self, site: str, loudness: float) -> bool:
        """Of the sites that heard one wake word, the one that heard it loudest answers."""
        now = self._clock.monotonic()
        if now - self._woke > SAME_WORD_SECONDS or site == self._winner:
            self._woke, self._claims, self._winner = now, {}, None
        claims = self._claims
        if self._winner is None:
            claims[site] = loudness
            if loudness:  # else it sends nothing until it is answered, and would lose words
                await asyncio.sleep(self._woke + GATHER_SECONDS - now)
            self._winner = self._winner or max(claims, key=claims.__getitem__)
        return self._winner == site

    @contextmanager
    def saying(self, sentence: str) -> Iterator[None]:
        now = self._clock.monotonic()
        self._said = {said: ended for said, ended in self._said.items() if now - ended < 60}
        self._said[sentence] = math.inf
        try:
            yield
        finally:
            self._said[sentence] = self._clock.monotonic()

    def _lately(self, seconds: float) -> list[str]:
        now = self._clock.monotonic()
        return [said for said, ended in self._said.items() if now - ended < seconds]

    def is_saying(self, word: str) -> bool:
        return any(word.lower() in said.lower() for said in self._lately(2))

    def is_echo(self, heard: str) -> bool:
        """Whether this is a whole sentence that the hub has just said, at any site."""
        words = speech_text.words(heard)
        recent = self._lately(ECHO_SECONDS)
        return len(words) >= SHORTEST_ECHO_WORDS and any(
            speech_text.words(said)[:1] == words[:1] and speech_text.likeness(said, heard) > 0.85
            for said in (*recent, " ".join(recent))
        )

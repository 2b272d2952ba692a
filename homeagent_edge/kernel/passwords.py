"""Password and PIN hashing, and the rate limits on guessing."""

import asyncio
import hashlib
import hmac
import math
import os
import unicodedata
from collections.abc import Hashable

from homeagent_edge.sdk import BusyError, Clock

# One of OWASP's equivalent scrypt settings: 16 MiB, which a Pi Zero can spare.
_COST = (2**14, 8, 5)
_MAX_WAITING = 8
_MAX_KEYS = 2000
_FORGET_SECONDS = 48 * 3600


class Hasher:
    """Hashes one at a time, off the event loop."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def hash(self, secret: str) -> str:
        salt = os.urandom(16)
        digest = await self._scrypt(secret, salt, *_COST)
        return "$".join(("scrypt", *map(str, _COST), salt.hex(), digest))

    async def matches(self, secret: str, stored: str | None) -> bool:
        if not stored:
            await self.hash(secret)  # takes as long, so the time does not tell which names exist
            return False
        _, n, r, p, salt, expected = stored.split("$")
        digest = await self._scrypt(secret, bytes.fromhex(salt), int(n), int(r), int(p))
        return hmac.compare_digest(digest, expected)

    async def _scrypt(self, secret: str, salt: bytes, n: int, r: int, p: int) -> str:
        if self._waiting >= _MAX_WAITING:
            raise BusyError("too many sign-ins at once; try again in a moment")
        # Keyboards differ in how they compose accents.
        raw = unicodedata.normalize("NFKC", secret).encode(errors="replace")
        self._waiting += 1
        try:
            async with self._turn:
                return (
                    await asyncio.to_thread(hashlib.scrypt, raw, salt=salt, n=n, r=r, p=p)
                ).hex()
        finally:
            self._waiting -= 1


class Attempts:
    """After `free` wrong tries, each further one doubles the wait, from a minute to `longest`."""

    def __init__(self, clock: Clock, *, free: int, longest: float) -> None:
        self._clock = clock
        self._free = free
        self._longest = longest
        self._tries: dict[Hashable, tuple[int, float]] = {}

    def begin(self, key: Hashable) -> None:
        """Count a try as wrong before it is checked, so that tries side by side gain nothing."""
        now = self._clock.monotonic()
        count, last = self._tries.get(key, (0, now))
        if now - last > _FORGET_SECONDS:
            count = 0
        if count >= self._free:
            left = last + min(60 * 2 ** min(count - self._free, 20), self._longest) - now
            if left > 0:
                raise BusyError(f"too many wrong tries; wait {math.ceil(left / 60)} min")
        self._tries.pop(key, None)
        self._tries[key] = count + 1, now
        if len(self._tries) > _MAX_KEYS:
            del self._tries[next(iter(self._tries))]

    def succeeded(self, key: Hashable) -> None:
        self._tries.pop(key, None)

"""The household PIN, with which someone who is not signed in can approve."""

import asyncio
import contextlib
import hashlib
import re
from pathlib import Path

from homeagent_edge.sdk import Actor, BusyError, Clock, DeniedError, InvalidError, Role
from homeagent_edge.support import data_folder, files

from . import roles
from .database import KERNEL
from .passwords import Attempts, Hasher
from .secrets import Secrets, number_pattern
from .status import StatusBoard
from .store import Store

PIN_DIGITS = "[0-9]{4,12}"
MAX_NUMBERS_A_DAY = 20
_FILE = ".upkeep/pin"
"""The PIN itself, which masking needs. It is in no backup, and unreadable without the hash."""
_TAG = b"the PIN is "


class Pin:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        hasher: Hasher,
        secrets: Secrets,
        status: StatusBoard,
        data: Path | None,
    ) -> None:
        self._store, self._clock, self._hasher = store, clock, hasher
        self._secrets, self._status, self._data = secrets, status, data
        self._hash: str | None = None
        self._lookalike: re.Pattern[str] | None = None
        self._numbers: dict[str, dict[str, float]] = {}
        """For each speaker, the numbers as long as the PIN that they have used, and when."""
        # One count for the whole hub: a guesser can pick any channel.
        self._attempts = Attempts(clock, free=5, longest=24 * 3600)

    @property
    def is_set(self) -> bool:
        return self._hash is not None

    async def load(self) -> None:
        rows = await self._store.query("SELECT hash FROM pin")
        self._hash = rows[0][0] if rows else None
        if not (self._hash and self._data):
            return
        with contextlib.suppress(OSError):
            kept = _scrambled((self._data / _FILE).read_bytes(), self._hash)
            if kept.startswith(_TAG):
                self._mask(kept.removeprefix(_TAG).decode())
                return
        text = (
            "Set the PIN again, or use it once: until then I cannot hide it wherever it turns up."
        )
        self._status.warn(KERNEL, "pin", text, Role.OWNER)

    async def set(self, pin: str | None) -> None:
        if pin is not None and not re.fullmatch(PIN_DIGITS, pin):
            raise InvalidError("a PIN is 4 to 12 digits")
        if pin and re.fullmatch(r"(?:19|20)\d\d|[1-9]\d00", pin):
            raise InvalidError("a year or a round number turns up everywhere: choose another PIN")
        hashed = await self._hasher.hash(pin) if pin else None
        await self._store.execute("INSERT OR REPLACE INTO pin VALUES (1, ?)", (hashed,))
        self._hash = hashed
        self._attempts.succeeded("pin")
        await self._learn(pin or "")

    async def verify(self, pin: str) -> None:
        if not self.is_set:
            raise DeniedError("no PIN is set, so an owner or member has to approve this")
        self._attempts.begin("pin")
        if not await self._hasher.matches(pin, self._hash):
            raise DeniedError("that PIN is wrong")
        self._attempts.succeeded("pin")
        if not self._lookalike:
            await self._learn(pin)

    def limits(self, actor: Actor) -> bool:
        return bool(self._lookalike) and not roles.may_approve(actor)

    def limit_guessing(self, actor: Actor, text: str) -> None:
        """Seeing which number gets masked would be a free guess, so those are counted too."""
        if not (self._lookalike and self.limits(actor)):
            return
        now = self._clock.monotonic()
        used = {n: at for n, at in self._numbers.get(actor.id, {}).items() if now - at < 86400}
        for match in self._lookalike.finditer(text):
            used.setdefault(re.sub(r"\D", "", match[1]), now)
            if len(used) > MAX_NUMBERS_A_DAY:
                raise BusyError(
                    "that is too many long numbers for one day, since any might be the PIN; a"
                    " member who is signed in can still use them"
                )
        self._numbers[actor.id] = used

    async def _learn(self, pin: str) -> None:
        self._mask(pin)
        if self._data:
            with contextlib.suppress(OSError):  # the next start then asks for it again
                data_folder.workshop(self._data)
                kept = _scrambled(_TAG + pin.encode(), self._hash or "")
                await asyncio.to_thread(files.save, self._data / _FILE, kept, mode=0o600)

    def _mask(self, pin: str) -> None:
        self._secrets.protect_pin(pin)
        self._status.clear(KERNEL, "pin")
        self._numbers.clear()
        digits = [r"\d"] * len(pin)
        self._lookalike = re.compile(f"(?=({number_pattern(digits)}))") if pin else None


def _scrambled(data: bytes, key: str) -> bytes:
    """Its own inverse."""
    pad = hashlib.shake_256(key.encode()).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, pad, strict=True))

"""A new password for the owner, by a code that only someone who holds the machine can set."""

import asyncio
import contextlib
import hmac
from pathlib import Path

from ..sdk import Clock, DeniedError, Origin
from ..sdk._hub import data_folder, files
from ..sdk._hub.life import boot_id
from .audit import Audit
from .auth import Auth
from .claim import OPEN_SECONDS, plain
from .passwords import Attempts
from .users import Users

SHORTEST_CODE = 8


class Reset:
    def __init__(
        self, clock: Clock, users: Users, auth: Auth, audit: Audit, code: str, data: Path
    ) -> None:
        self._clock = clock
        self._users = users
        self._auth = auth
        self._audit = audit
        self._code = plain(code)
        self._data = data
        self._closes = clock.monotonic() + OPEN_SECONDS
        self._tries = Attempts(clock, free=5, longest=900)
        self._resetting = asyncio.Lock()

    async def reset(self, code: str, password: str, client: str) -> str:
        async with self._resetting:
            # A restart of the hub hands it the same code again. The next boot does not.
            used = self._data / ".upkeep" / f"reset-{boot_id()}"
            if len(self._code) < SHORTEST_CODE or self._clock.monotonic() > self._closes:
                raise DeniedError(
                    f"this hub was given no reset code of {SHORTEST_CODE} or more letters and"
                    " digits in the last hour"
                )
            if used.exists():
                raise DeniedError("the reset code has been used: set a new one")
            self._tries.begin(None)  # one count for all, since addresses are easily changed
            if not hmac.compare_digest(plain(code), self._code):
                raise DeniedError("that is not the reset code")
            self._tries.succeeded(None)
            owner = await self._users.change(self._auth.owner().id, None, None, password)
            self._code = b""
            with contextlib.suppress(OSError):
                data_folder.workshop(self._data)
                await asyncio.to_thread(files.save, used, b"")
        await self._auth.revoke(*self._auth.sessions(owner.id))
        summary = f"set a new password with the reset code, from {client}"
        await self._audit.admin(Origin(owner.actor(), "webui"), summary)
        return owner.name

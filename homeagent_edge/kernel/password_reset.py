"""Resets the owner's password by a code that only someone with the machine can set."""

import asyncio
import contextlib
from pathlib import Path

from homeagent_edge.sdk import Clock, DeniedError, Origin
from homeagent_edge.support import data_folder, files
from homeagent_edge.support.data_folder import boot_id

from .audit import Audit
from .auth import Auth
from .first_owner import OPEN_SECONDS, Code
from .users import Users

MIN_CODE_CHARS = 8


class PasswordReset:
    def __init__(
        self, clock: Clock, users: Users, auth: Auth, audit: Audit, code: str, data: Path
    ) -> None:
        self._clock = clock
        self._users = users
        self._auth = auth
        self._audit = audit
        self._code = Code(clock, code, "the reset code")
        self._data = data
        self._closes = clock.monotonic() + OPEN_SECONDS
        self._resetting = asyncio.Lock()

    async def reset(self, code: str, password: str, client: str) -> str:
        async with self._resetting:
            # A restart of the hub hands it the same code again. The next boot does not.
            used = self._data / ".upkeep" / f"reset-{boot_id()}"
            if len(self._code.value) < MIN_CODE_CHARS or self._clock.monotonic() > self._closes:
                raise DeniedError(
                    f"this hub was given no reset code of {MIN_CODE_CHARS} or more letters and"
                    " digits in the last hour"
                )
            if used.exists():
                raise DeniedError("the reset code has been used: set a new one")
            self._code.check(code)
            owner = await self._users.change(self._auth.owner().id, None, None, password)
            self._code.value = b""
            with contextlib.suppress(OSError):
                data_folder.workshop(self._data)
                await asyncio.to_thread(files.save, used, b"")
        await self._auth.revoke(*self._auth.sessions(owner.id))
        summary = f"set a new password with the reset code, from {client}"
        await self._audit.admin(Origin(owner.actor(), "webui"), summary)
        return owner.name

"""Lets the first owner claim a new hub from a browser, once."""

import asyncio
import hmac
import ipaddress

from homeagent_edge.contracts.first_owner import ClaimState
from homeagent_edge.contracts.kernel import LoginSession
from homeagent_edge.sdk import Clock, ConflictError, DeniedError, Origin

from .audit import Audit
from .auth import Auth
from .passwords import Attempts
from .users import Users

OPEN_SECONDS = 3600
"""An appliance with no setup code must not wait for ever for a stranger to claim it."""


def _plain(code: str) -> bytes:
    """A code is read off a label, so case, spaces and dashes do not count."""
    return "".join(filter(str.isalnum, code.casefold())).encode()


def _nearby(client: str) -> bool:
    try:
        return not ipaddress.ip_address(client.removeprefix("::ffff:")).is_global
    except ValueError:
        return False


class Code:
    """A setup or reset code. Wrong tries share one count, since addresses are easily changed."""

    def __init__(self, clock: Clock, text: str, what: str) -> None:
        self.value, self._what = _plain(text), what
        self._tries = Attempts(clock, free=5, longest=900)

    def check(self, given: str) -> None:
        self._tries.begin(None)
        if not hmac.compare_digest(_plain(given), self.value):
            raise DeniedError(f"that is not {self._what}")
        self._tries.succeeded(None)


class Claim:
    def __init__(
        self,
        clock: Clock,
        users: Users,
        auth: Auth,
        audit: Audit,
        code: str,
        demo: bool,
        appliance: bool,
    ) -> None:
        self._clock = clock
        self._users = users
        self._auth = auth
        self._audit = audit
        self._code = Code(clock, code, "this hub's setup code")
        self._demo, self._appliance = demo, appliance
        self._closes = clock.monotonic() + OPEN_SECONDS
        self._claiming = asyncio.Lock()

    @property
    def state(self) -> ClaimState:
        if self._auth.claimed or self._auth.used or self._demo:
            return "claimed"
        if self._code.value:
            return "needs_code"
        if self._auth.ever_owned:
            return "owner_lost"
        if not self._appliance:  # it has a screen, on which it has printed a link
            return "needs_link"
        return "open" if self._clock.monotonic() < self._closes else "closed"

    async def claim(self, name: str, password: str, code: str, client: str) -> LoginSession:
        async with self._claiming:
            self.admit(code, client)
            owner = await self._users.change(self._auth.owner().id, name, None, password)
        await self._audit.admin(Origin(owner.actor(), "webui"), f"claimed the hub from {client}")
        return await self._auth.new_session(owner.id, remembered=True)

    def admit(self, code: str, client: str) -> None:
        match self.state:
            case "claimed":
                raise ConflictError("this hub already has an owner: sign in instead")
            case "needs_link":
                raise DeniedError(
                    "open the link that the hub printed at its start, or run `homeagent link`"
                )
            case "closed":
                raise DeniedError("a hub can be claimed only in its first hour: restart it")
            case "owner_lost":
                raise DeniedError(
                    "this hub has had an owner, so claiming it takes a setup code or a sign-in link"
                )
            case "open" if not _nearby(client):
                raise DeniedError("a hub can be claimed only from its own network")
            case "needs_code":
                self._code.check(code)

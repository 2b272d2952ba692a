"""The kernel's services for becoming the owner of a new hub, and for getting back in."""

from typing import Literal, Protocol

from .kernel import LoginSession
from .services import Service

ClaimState = Literal["open", "needs_code", "needs_link", "closed", "owner_lost", "claimed"]
FIRST_RUN = "first-run"
"""The channel of a request from someone who could claim the hub, but has not."""


class Claim(Protocol):
    @property
    def state(self) -> ClaimState: ...

    def admit(self, code: str, client: str) -> None:
        """Raises unless this caller may claim the hub now."""

    async def claim(self, name: str, password: str, code: str, client: str) -> LoginSession:
        """Name the first owner and sign them in. `client` is the caller's IP address."""


class Reset(Protocol):
    async def reset(self, code: str, password: str, client: str) -> str:
        """Give the first owner this password if the reset code is right. Return their name."""


CLAIM = Service[Claim]("claim")
RESET = Service[Reset]("reset")

"""The `outbound` service: HTTP requests on a plugin's behalf."""

import asyncio
import re
from typing import Protocol
from weakref import WeakSet

from msgspec import Struct

from homeagent_plugin.text import decode

from .services import Service

OWN_SERVERS: WeakSet[asyncio.Server] = WeakSet()
"""Whoever listens on a port that the command line did not fix adds its server here."""


class Fetch(Struct, frozen=True):
    method: str
    url: str
    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    body: bytes = b""
    seconds: float = 30
    public_only: bool = False
    """For an address that a model or a stranger chose: the home network is refused too."""


class Fetched(Struct, frozen=True):
    status: int
    headers: dict[str, str]
    body: bytes

    def text(self) -> str:
        named = re.search(r'charset="?([\w-]+)', self.headers.get("Content-Type", ""), re.I)
        try:
            return decode(self.body, named[1] if named else "", "replace")
        except (LookupError, UnicodeError):  # the server names no character set that exists
            return decode(self.body, errors="replace")


class Outbound(Protocol):
    async def fetch(self, request: Fetch) -> Fetched:
        """Any status is an answer. Never reaches the hub's own ports."""


OUTBOUND = Service[Outbound]("outbound")

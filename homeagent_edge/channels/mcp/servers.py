"""The stored configuration of other MCP servers."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from homeagent_edge.sdk import InvalidError

from .wire import RemoteTool

_NAME = re.compile(r"[a-z][a-z0-9-]{0,23}")
_SECRET = re.compile("auth|cookie|key|pass|secret|token", re.IGNORECASE)
Key = Annotated[str, Meta(pattern=r"^[\w.-]{1,100}\Z")]
Text = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00]*\Z")]
Line = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00-\x1f\x7f]*\Z")]


class Address(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A program with its environment, or a URL with its headers."""

    command: Text = ""
    args: Annotated[tuple[Text, ...], Meta(max_length=100)] = ()
    env: Annotated[dict[Key, Text], Meta(max_length=50)] = {}
    url: Line = ""
    headers: Annotated[dict[Key, Line], Meta(max_length=50)] = {}

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        if self.headers if self.command else self.args or self.env:
            raise ValueError("args and env go with command, and headers with url")
        if self.url:
            parts = urlsplit(self.url)
            if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
                raise ValueError("url must be http:// or https://, with any login in headers")

    def secrets(self) -> list[str]:
        """Of `Bearer TOKEN`, the token is the secret. Most variables, such as paths, are none."""
        given = self.env | self.headers
        return [value.rpartition(" ")[2] for key, value in given.items() if _SECRET.search(key)]


class Saved(Struct, frozen=True, omit_defaults=True):
    address: Address
    tools: tuple[RemoteTool, ...] = ()
    """As last listed, so that they are on offer with no connection held."""
    allowed: tuple[str, ...] = ()
    """The tools that run without a person's approval."""


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidError("a server's name is up to 24 of a-z, 0-9 and -, starting with a letter")
    return name

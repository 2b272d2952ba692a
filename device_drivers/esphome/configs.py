"""How to reach a device, and what is stored of it. Only add to these shapes."""

import base64
import contextlib
import ipaddress
import re
from typing import Annotated

from msgspec import Meta, Struct, structs

from homeagent_edge.sdk import InvalidError, Request

MASK = "********"
_KEY_BYTES = 32
_HOST_NAME = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)
_WITH_PORT = re.compile(r"(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?")

Text = Annotated[str, Meta(max_length=300)]


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    host: Text
    port: Annotated[int, Meta(ge=1, le=65535)] = 6053
    key: Text | None = None
    """The `encryption: key:` under `api:` in the device's YAML."""
    code: Text | None = None
    """For a lock or an alarm panel that asks for one."""
    voice: bool = True
    """A voice assistant serves one client. False leaves it to another, such as Home Assistant."""
    wake_word: Text | None = None
    """The id of one that the satellite has. None leaves its own choice alone."""

    @property
    def where(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def masked(self) -> "Config":
        return structs.replace(self, key=MASK if self.key else None, code=self.code and MASK)


class Stored(Struct, frozen=True):
    config: Config
    name: str
    model: str = ""
    sleeps: bool = False
    names: dict[str, tuple[str, str]] = {}
    """For each entry's key, its name in the firmware and the one that the hub gave it."""
    site: str = ""
    """For a voice satellite, its site's id."""


def read_config(request: Request, old: Config | None = None) -> Config:
    """A secret that is left out, or sent back masked, stays as it was. A blank one is dropped."""
    given = request.json(Config)

    def secret(new: str | None, kept: str | None) -> str | None:
        return kept if new is None or new == MASK else new.strip().strip("\"'") or None

    host, port = _address(given.host, given.port)
    key = secret(given.key, old.key if old else None)
    if key and not _is_key(key):
        raise InvalidError(
            "that is not an encryption key: copy its 44 characters from the device's YAML"
        )
    code = secret(given.code, old.code if old else None)
    return structs.replace(given, host=host, port=port, key=key, code=code)


def _is_key(text: str) -> bool:
    try:
        return len(base64.b64decode(text, validate=True)) == _KEY_BYTES
    except ValueError:
        return False


def _address(text: str, port: int) -> tuple[str, int]:
    """People paste the address of the device's own web page, too."""
    host = re.sub(r"^https?://", "", text.strip().lower()).rstrip("/")
    if parts := _WITH_PORT.fullmatch(host):
        host, port = parts[1] or parts[2], int(parts[3] or port)
    if 0 < port < 65536:
        with contextlib.suppress(ValueError):
            return str(ipaddress.ip_address(host)), port
        if _HOST_NAME.fullmatch(host):
            # The client would ask the whole network for a name with no dot.
            return "127.0.0.1" if host == "localhost" else host, port
    raise InvalidError("host must be a name such as porch.local, or an IP address")

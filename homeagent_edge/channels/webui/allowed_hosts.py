"""The host names that a browser may use, which guards against DNS rebinding.

A stranger's site can point its own name at the hub's address, and its scripts then count as the
hub's own page. It cannot do so with an address, or with a name that only a home network resolves.
"""

import ipaddress
import re
import socket
from collections.abc import Sequence

from homeagent_edge.sdk import HubError, InvalidError, Setting

PRIVATE_ENDINGS = ("local", "localhost", "lan", "home", "home.arpa", "internal", "localdomain")
_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,62})(\.[a-z0-9][a-z0-9-]{0,62}){0,9}")


def _check(text: str) -> None:
    for name in names_in(text):
        if not _NAME.fullmatch(name):
            raise InvalidError(f"{name!r} is not a host name: give no scheme, port or path")


HOSTNAMES = Setting(
    "hostnames",
    "",
    "Other names of this hub",
    description="Public names that lead here, such as home.example.org, separated by commas.",
    env="HOMEAGENT_HOSTNAMES",
    check=_check,
)
"""A request with no valid key that names the hub by any other public name gets 421."""


class _MisdirectedError(HubError):
    status = 421


def names_in(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def own_name() -> str:
    """As mDNS announces this machine."""
    name = socket.gethostname().partition(".")[0].lower()
    return f"{name if _NAME.fullmatch(name) else 'homeagent'}.local"


def is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def check_host(header: str, allowed: Sequence[str]) -> None:
    host = re.sub(r":\d*\Z", "", header).strip("[]").removesuffix(".").lower()
    private = "." not in host or host.endswith(tuple(f".{end}" for end in PRIVATE_ENDINGS))
    if not (private or is_address(host) or host in allowed):
        raise _MisdirectedError(
            f"this hub does not answer to the name {host[:100]}: open it by its IP address, and"
            f" add the name to the setting plugin.webui.{HOSTNAMES.key}"
        )

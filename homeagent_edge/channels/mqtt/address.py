"""Where the broker is. No message here repeats the URL, which may hold a password."""

import ssl
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from homeagent_edge.sdk import InvalidError

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FORM = (
    "the broker's URL must look like mqtt://user:password@host:1883 (mqtts:// for TLS),"
    " with any / ? # % [ ] in the user or password percent-encoded"
)


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool = False
    user: str = ""
    password: str = field(default="", repr=False)
    ca_file: str = ""

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_url(url: str, ca_file: str = "") -> Address:
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
        user, password = (
            unquote(text or "", errors="strict") for text in (parts.username, parts.password)
        )
    except ValueError:
        raise InvalidError(_FORM) from None
    trailing = parts.path.strip("/") or parts.query or parts.fragment
    if parts.scheme not in _PORTS or not host or port == 0 or trailing:
        raise InvalidError(_FORM)
    if password and not user:
        raise InvalidError("the broker's URL has a password but no user name")
    tls = parts.scheme == "mqtts"
    return Address(host, port or _PORTS[parts.scheme], tls, user, password, ca_file)


def tls_context(ca_file: str) -> ssl.SSLContext:
    """Trust `ca_file` alone, or without one the system's authorities."""
    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except (ssl.SSLError, ValueError):
        raise InvalidError(f"the CA file {ca_file} holds no PEM certificate") from None
    except OSError as error:
        raise InvalidError(f"the CA file {ca_file} cannot be read: {error.strerror}") from None
    if ca_file:
        # Python 3.13 insists on extensions that home-made authorities usually lack.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context

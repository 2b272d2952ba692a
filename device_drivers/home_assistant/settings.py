"""The driver's settings, and reading an address as people type it."""

import re
from urllib.parse import urlsplit

from homeagent_edge.sdk import InvalidError, Setting

_SCHEMES = {"http": "http", "ws": "http", "https": "https", "wss": "https"}


def addresses(text: str) -> list[str]:
    """What it may mean, the likeliest first. A path, as copied from a browser, is dropped."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w.:%-]{1,253}", host) or parts.scheme not in _SCHEMES:
        raise InvalidError("the address must be like http://homeassistant.local:8123")
    if "@" in parts.netloc:
        raise InvalidError("the address must not hold a user name or a password")
    address = f"{_SCHEMES[parts.scheme]}://{parts.netloc}"
    return [address] if port or "://" in text else [f"{address}:8123", address]


URL = Setting(
    "url",
    "",
    "Address",
    description="Such as http://homeassistant.local:8123",
    env="HOMEAGENT_HA_URL",
    check=lambda url: url and addresses(url),
)
TOKEN = Setting(
    "token",
    "",
    "Access token",
    description="In Home Assistant: your profile, Security, Long-lived access tokens.",
    secret=True,
    env="HOMEAGENT_HA_TOKEN",
)
ONLY: Setting[tuple[str, ...]] = Setting(
    "only",
    (),
    "Bring in only these",
    description="Areas, labels, devices, integrations or entity ids, such as Kitchen or light.*",
)
LEAVE_OUT: Setting[tuple[str, ...]] = Setting(
    "leave_out",
    (),
    "Leave these out",
    description="Areas, labels, devices, integrations or entity ids.",
)
CONVERSATION = Setting(
    "conversation",
    False,
    "Answer for Home Assistant's voice assistants",
    description="Whoever can talk to them then speaks to the hub as the household.",
)
CONVERSATION_PORT = Setting(
    "conversation_port", 10500, "Port for its Wyoming integration", minimum=1, maximum=65535
)
CONVERSATION_FROM = Setting(
    "conversation_from",
    "",
    "Address that it connects from",
    description="Only if that is not Home Assistant's own address, as behind a proxy.",
    check=lambda address: address and addresses(address),
)
ALL = (URL, TOKEN, ONLY, LEAVE_OUT, CONVERSATION, CONVERSATION_PORT, CONVERSATION_FROM)

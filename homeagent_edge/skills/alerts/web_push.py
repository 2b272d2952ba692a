"""Web Push: alerts to a browser, through its maker's push service (RFC 8030)."""

import asyncio
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from homeagent_edge.contracts.alerts import Outgoing, Transport
from homeagent_edge.contracts.outbound import OUTBOUND, Fetch
from homeagent_edge.sdk import (
    Actor,
    InvalidError,
    NotFoundError,
    Role,
    Sdk,
    Setting,
    UnavailableError,
)

from .destinations import Destination, Destinations

NAME = "web-push"
MAX_PAYLOAD_BYTES = 3993
"""A service need only take 4,096 bytes, and encryption adds 103."""
TOKEN_SECONDS = 12 * 3600
CONTACT = Setting(
    "push_contact",
    "mailto:homeagent@example.com",
    "Contact for push services",
    description="A mailto: or https: address, which browsers' push services ask a sender for.",
)


class Keys(Struct):
    p256dh: Annotated[str, Meta(max_length=100)]
    auth: Annotated[str, Meta(max_length=100)]


class Subscription(Struct):
    """As a browser's `PushSubscription.toJSON()` gives it."""

    endpoint: Annotated[str, Meta(max_length=2000)]
    keys: Keys
    label: Annotated[str, Meta(min_length=1, max_length=100)] = "browser"


class WebPush:
    """The cryptography is imported only once someone uses it."""

    def __init__(self, sdk: Sdk, destinations: Destinations) -> None:
        self._sdk, self._destinations = sdk, destinations
        self._making_key = asyncio.Lock()
        sdk.settings.define(CONTACT)
        destinations.add_transport(Transport(NAME, "Web Push", self._send))

    async def public_key(self) -> str:
        from . import push_encryption

        return push_encryption.public_key(await self._private_key())

    async def subscribe(self, subscription: Subscription, user: Actor) -> Destination:
        from . import push_encryption

        endpoint, keys = subscription.endpoint, subscription.keys
        schemes = ("https://", "http://") if user.role is Role.OWNER else ("https://",)
        try:
            if not (endpoint.startswith(schemes) and urlsplit(endpoint).hostname):
                raise InvalidError("the endpoint of a push subscription must start with https://")
            push_encryption.encrypt(b"", keys.p256dh, keys.auth)
        except ValueError:
            raise InvalidError("that is not a browser's push subscription") from None
        secret = f"{keys.p256dh} {keys.auth}"
        return await self._destinations.add(NAME, endpoint, subscription.label, user, secret)

    async def _private_key(self) -> str:
        from . import push_encryption

        async with self._making_key:
            if not (key := await self._sdk.storage.get("push_key", str)):
                await self._sdk.storage.set("push_key", key := push_encryption.new_private_key())
        return key

    async def _send(self, message: Outgoing) -> None:
        from . import push_encryption

        destination = self._destinations.at(NAME, message.address)
        if not (destination and (person := self._destinations.person(destination.user))):
            raise NotFoundError("it was removed")
        scheme, host, *_ = urlsplit(message.address)
        claims = {
            "aud": f"{scheme}://{host}",
            "exp": int(self._sdk.clock.time()) + TOKEN_SECONDS,
            "sub": self._sdk.settings.get(CONTACT),
        }
        headers = {
            "Authorization": push_encryption.authorization(await self._private_key(), claims),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(max(int(message.expires), 0)),
            "Urgency": "normal" if message.urgency == "normal" else "high",
        }
        body = push_encryption.encrypt(_payload(message), *destination.secret.split())
        # Only an owner may point the hub at the home network.
        public_only = person.role is not Role.OWNER
        request = Fetch("POST", message.address, headers, body=body, public_only=public_only)
        reply = await self._sdk.services.get(OUTBOUND).fetch(request)
        if reply.status in (404, 410):
            raise NotFoundError("its browser has ended the subscription")
        if not 200 <= reply.status < 300:
            raise UnavailableError(f"its push service answered {reply.status}")


def _payload(message: Outgoing) -> bytes:
    fields = {name: getattr(message, name) for name in ("id", "title", "urgency", "button")}
    text = message.text
    while (
        over := len(body := msgspec.json.encode(fields | {"text": text})) - MAX_PAYLOAD_BYTES
    ) > 0:
        text = text[: -2 - over // 6] + "…"  # JSON takes up to six bytes for a character
    return body

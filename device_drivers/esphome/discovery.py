"""Asks the network, once, which ESPHome devices are on it."""

import asyncio
import re
from collections.abc import Collection

from msgspec import Struct
from zeroconf import IPVersion
from zeroconf.asyncio import AsyncServiceBrowser, AsyncServiceInfo, AsyncZeroconf

from homeagent_edge.sdk import UnavailableError

SERVICE = "_esphomelib._tcp.local."
LISTEN_SECONDS = 3
MAX_FOUND = 200


class Found(Struct):
    name: str
    host: str
    """Its `.local` name, which outlasts a change of IP address."""
    ip: str
    port: int
    encrypted: bool
    added: bool


async def find(added: Collection[str]) -> list[Found]:
    """`added` are the MAC addresses that the hub has already."""
    names: set[str] = set()

    def note(name: str, **_details: object) -> None:
        if len(names) < MAX_FOUND:
            names.add(name)

    try:
        async with AsyncZeroconf(ip_version=IPVersion.V4Only) as network:
            async with AsyncServiceBrowser(network.zeroconf, SERVICE, handlers=[note]):
                await asyncio.sleep(LISTEN_SECONDS)
            services = [AsyncServiceInfo(SERVICE, name) for name in sorted(names)]
            await asyncio.gather(*(one.async_request(network.zeroconf, 1000) for one in services))
    except (OSError, RuntimeError) as error:
        raise UnavailableError(f"the hub cannot search its network: {error}") from None
    known = {address.replace(":", "") for address in added}
    return [_found(one, known) for one in services if one.port and one.parsed_addresses()]


def _found(service: AsyncServiceInfo, known: Collection[str]) -> Found:
    told, ip = service.decoded_properties, service.parsed_addresses()[0]
    server = (service.server or "").removesuffix(".")
    return Found(
        told.get("friendly_name") or service.get_name(),
        server if re.fullmatch(r"[\w-]+\.local", server, re.ASCII) else ip,
        ip,
        service.port or 0,
        bool(told.get("api_encryption")),
        (told.get("mac") or "").lower().replace(":", "") in known,
    )

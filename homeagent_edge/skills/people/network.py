"""Finds phones on the home network, with no privileges.

An empty datagram makes the kernel ask who has that address, and the kernel's neighbour table then
tells who answered. Nothing is sent beyond the networks that the hub is directly on.
"""

import asyncio
import contextlib
import socket
import sys
from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

ANSWER_SECONDS = 10
"""The kernel takes up to 8 s to give up on an address that it knew."""
MAX_SEARCHED_ADDRESSES = 512
_DISCARD_PORT = 9
_ANSWERED = 0x2


def _table(name: str) -> list[list[str]]:
    return [line.split() for line in Path("/proc/net", name).read_text().splitlines()[1:]]


def _address(text: str) -> IPv4Address:
    return IPv4Address(int(text, 16).to_bytes(4, sys.byteorder))


def _routes() -> tuple[list[IPv4Network], set[str]]:
    """The private networks that the hub is on, and their routers."""
    rows = [[_address(row[column]) for column in (1, 2, 7)] for row in _table("route")]
    direct = (IPv4Network(f"{to}/{mask}") for to, via, mask in rows if int(mask) and not int(via))
    networks = [one for one in direct if one.is_private and not one.is_link_local]
    return networks, {str(via) for _, via, _ in rows if any(via in one for one in networks)}


def _neighbours() -> dict[str, str]:
    """By IP address, the MAC address of each that answered when it was last asked."""
    return {row[0]: row[3] for row in _table("arp") if int(row[2], 16) & _ANSWERED}


def _ask(addresses: Iterable[str]) -> None:
    for address in addresses:
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"", socket.MSG_DONTROUTE | socket.MSG_DONTWAIT, (address, _DISCARD_PORT))


class Scanner:
    def __init__(self) -> None:
        self._last_at: dict[str, str] = {}
        """The IP address at which each MAC address was last seen."""

    async def present(self, phones: Collection[str], *, search: bool) -> dict[str, bool | None]:
        """None where it cannot be told. `search` tries every address for a missing MAC address."""
        networks, routers = _routes()
        before = {mac: address for address, mac in _neighbours().items() if mac in phones}
        self._last_at = {mac: at for mac, at in (self._last_at | before).items() if mac in phones}
        wanted = {*routers, *self._last_at.values(), *(one for one in phones if "." in one)}
        searched = [one for one in networks if one.num_addresses <= MAX_SEARCHED_ADDRESSES]
        if search and any(":" in one and one not in before for one in phones):
            wanted.update(str(host) for one in searched for host in one.hosts())
        asked = {one for one in wanted if any(IPv4Address(one) in net for net in networks)}
        await asyncio.to_thread(_ask, asked)
        await asyncio.sleep(ANSWER_SECONDS)
        answered = {address: mac for address, mac in _neighbours().items() if address in asked}
        # With its router silent, it is the hub that has lost the network.
        connected = bool(routers & answered.keys() if routers else networks)

        def found(phone: str) -> bool | None:
            if phone in answered or phone in answered.values():
                return True
            sought = phone in asked or phone in self._last_at or (":" in phone and searched)
            return False if connected and sought else None

        return {phone: found(phone) for phone in phones}

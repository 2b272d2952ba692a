"""Run in a network namespace of its own: publishes into a dead link, and prints what arrives."""

import asyncio
import fcntl
import logging
import socket
import struct
import sys
from pathlib import Path

from homeagent_edge.channels.mqtt.address import parse_url
from homeagent_edge.channels.mqtt.connection import Connection
from tests.support.broker import Broker

SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 1


def switch_loopback(*, up):
    """Return whether it was up."""
    with socket.socket() as control:
        before = fcntl.ioctl(control, SIOCGIFFLAGS, struct.pack("16s24x", b"lo"))
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP if up else 0))
    return bool(struct.unpack("16xH22x", before)[0] & IFF_UP)


async def main(folder):
    assert not switch_loopback(up=True), "this is not a new namespace"
    async with Broker(folder) as broker:
        peer = await broker.peer("#")
        peer.handler = lambda message: print(message.topic)

        def deliver(_message):  # the broker has just been heard, so this is written at once
            switch_loopback(up=False)
            link.publish("command", b"", False)

        link = Connection(parse_url(broker.url), "hub", deliver, logging.getLogger())
        await link.open()
        link.subscribe(["before"])
        link.publish("before", b"", False)
        reason = await link.run()
        switch_loopback(up=True)
        await peer.take("before")
        print(reason.split()[0])
        peer.publish("after")
        await peer.take("after")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))

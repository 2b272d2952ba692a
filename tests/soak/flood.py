"""5,000 reports a second, each a change, while a person types commands."""

import asyncio
import itertools
import json
import time
from dataclasses import dataclass, field

from .house import SENSORS

RATE = 5000
_CONNECT = b"\x10\x11\x00\x04MQTT\x04\x02\x00\x00\x00\x05flood"


@dataclass
class Floods:
    """Totals over all the floods of a run."""

    seconds: float = 0
    sent: int = 0
    shown: int = 0
    """Reports that came out of the hub again, on an open page, while a flood lasted."""
    waits: list = field(default_factory=list)
    unconfirmed: int = 0


def _packet(sensor, temperature):
    """By hand, since a client library would take as much of the machine as the hub does."""
    topic = f"zigbee2mqtt/{sensor}".encode()
    state = {"temperature": temperature, "humidity": 50, "battery": 90, "linkquality": 120}
    body = len(topic).to_bytes(2) + topic + json.dumps(state).encode()
    return bytes([0x30, len(body)]) + body


async def pour(port, seconds):
    """Return how many reports the broker was given."""
    packets = itertools.cycle([_packet(s, 26 + n / 10) for n in range(50) for s in SENSORS])
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        writer.write(_CONNECT)
        await reader.readexactly(4)
        began, sent = time.monotonic(), 0
        while (elapsed := time.monotonic() - began) < seconds:
            due = int(elapsed * RATE) - sent
            writer.write(b"".join(itertools.islice(packets, due)))
            sent += due
            await writer.drain()
            await asyncio.sleep(0.005)
        return sent
    finally:
        writer.close()


async def flood(rig, commands, page, floods, seconds):
    began, shown = time.monotonic(), page.reports

    async def timed_pour():
        floods.sent += await pour(rig.broker.port, seconds)
        floods.seconds += time.monotonic() - began
        floods.shown += page.reports - shown

    async with asyncio.TaskGroup() as group:
        pouring = group.create_task(timed_pour())
        while not pouring.done():
            asked = time.monotonic()
            floods.unconfirmed += not await commands.typed("Pantry Lamp")
            floods.waits.append(time.monotonic() - asked)
            await asyncio.sleep(0.25)

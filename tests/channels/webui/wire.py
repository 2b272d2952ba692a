"""HTTP below what a client library allows, and a reader of server-sent events."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp

from tests.support.hub import KEY


@asynccontextmanager
async def raw_request(hub, start_line, *headers, body=b"", key=KEY):
    """Send exactly this, and yield the connection's reader and writer."""
    reader, writer = await asyncio.open_connection("127.0.0.1", hub.port)
    lines = [f"{start_line} HTTP/1.1", "Host: hub", f"Authorization: Bearer {key}", *headers]
    writer.write("\r\n".join([*lines, "", ""]).encode("latin-1") + body)
    try:
        yield reader, writer
    finally:
        writer.transport.abort()


async def status_of(reader):
    return int((await reader.readuntil(b"\r\n\r\n")).split()[1])


class Events:
    def __init__(self, response):
        self.response = response

    async def block(self):
        """The next block's fields, a comment under "", or None once the stream has ended."""
        try:
            text = (await self.response.content.readuntil(b"\n\n")).decode()
        except aiohttp.ClientError:
            return None
        return dict(line.split(": ", 1) for line in text.strip("\n").split("\n")) if text else None

    async def until(self, event_type):
        """The events up to and including the next one of this type, each with its `id`."""
        events = []
        while not events or events[-1]["type"] != event_type:
            block = await self.block()
            assert block, f"the stream ended after {events}"
            if "event" in block:
                data = json.loads(block["data"])
                events.append({"type": block["event"], "id": block.get("id"), **data})
        return events


@asynccontextmanager
async def listen(hub, key=KEY, last_id=None):
    headers = {"X-API-Key": key} | ({"Last-Event-ID": last_id} if last_id else {})
    async with aiohttp.request("GET", f"{hub.url}/api/v1/chat/events", headers=headers) as response:
        assert (response.status, response.content_type) == (200, "text/event-stream")
        events = Events(response)
        assert "retry" in await events.block()
        yield events

"""The heads of HTTP requests, and the answers of an MCP server."""

import asyncio
import json

from aiohttp import web

from tests.fuzz.dice import encoded, names
from tests.fuzz.rig import Target
from tests.support.hub import KEY
from tests.support.packages import FileServer

LINES = [
    "GET /api/v1/me",
    "GET /api/v1/chat/events",
    "GET /api/v1/areas/a%20b?x=1",
    "PUT /api/v1/areas/a%20b",
    "GET /api/v1/memory/search?q=a&limit=5",
    "POST /api/v1/knowledge/upload?name=a",
    "POST /api/v1/lists/a/items",
    "GET /api/v1/plugins/a/shared/a.png",
    "POST /api/v1/logout",
    "POST /api/v1/setup/restore",
    "POST /mcp",
    "GET /login?code=a",
    "GET /kit/lazy.js",
    "HEAD /",
]
HEADERS = {
    "Host": "localhost:8080",
    "Authorization": f"Bearer {KEY}",
    "X-API-Key": KEY,
    "Cookie": 'a="b"; homeagent_session=c',
    "Origin": "http://localhost:8080",
    "Sec-Fetch-Site": "same-origin",
    "X-Forwarded-Proto": "https",
    "X-Setup-Code": "a%20b",
    "Last-Event-ID": "1-1",
    "If-None-Match": '"a"',
    "Accept-Encoding": "gzip;q=1.0, br",
    "Content-Encoding": "identity",
    "Content-Type": "application/json; charset=utf-8",
    "Mcp-Protocol-Version": "2025-06-18",
}


class Heads(Target):
    """As bytes, which no client library would send."""

    quick, round = 150, 3000

    async def start(self):
        self.dice.words = [
            "[",
            "[::1]",
            "@",
            ":99999",
            "%00",
            "%ff",
            "%ed%a0%80",
            "%2e%2e%2f",
            "//",
        ]
        await self.start_hub()

    def _spoilt(self, text, share):
        dice = self.dice
        if not dice.chance(share):
            return encoded(text)
        at = dice.randint(0, len(text))
        wrong = encoded(text[:at]) + dice.choice((b"\xff", b"\xed\xa0\x80")) + encoded(text[at:])
        return wrong if dice.chance(0.3) else encoded(dice.edit(text))[:7000].replace(b"\n", b"")

    def make(self):
        dice = self.dice
        method, path = dice.choice(LINES).split()
        chosen = {"Host", *dice.sample(sorted(HEADERS), 3), *["Authorization"][: dice.chance(0.6)]}
        lines = [b"%b %b HTTP/1.1" % (method.encode(), self._spoilt(path, 0.4))]
        lines += [f"{key}: ".encode() + self._spoilt(HEADERS[key], 0.2) for key in sorted(chosen)]
        body = b'{"text": "a"}' if "/items" in path else b"{}"
        return b"\r\n".join([*lines, b"Content-Length: %d" % len(body), b"", body])

    async def feed(self, given):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.hub.port)
        try:
            writer.write(given)
            status = int((await reader.readline()).split()[1])
        finally:
            writer.transport.abort()
        assert status != 500
        return status < 400

    async def check(self):
        await self.hub.restart()
        for path in ("/areas", "/lists", "/knowledge", "/audit"):
            await self.hub.api("GET", path)


FIELD = {"type": "string", "enum": ["b", "a" * 40 + "!"], "pattern": "^(a+)+$", "maxLength": 99}
SCHEMA = {"type": "object", "properties": {"a": FIELD, "n": {"type": "number"}}, "required": ["a"]}
RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18"},
    "tools/list": {"tools": [{"name": "t", "description": "A", "inputSchema": SCHEMA}]},
    "tools/call": {"content": [{"type": "text", "text": "a"}], "structuredContent": {"a": 1}},
}


class McpServer(Target):
    """A server on loopback. Its schema has a pattern that would stall whoever ran it."""

    quick, round = 30, 300

    async def start(self):
        self.dice.words = names(
            "homeagent_edge/channels/mcp/wire.py", "homeagent_edge/agent/tool_registry.py"
        )
        server = await self.stack.enter_async_context(FileServer())
        self.url = server.add("/mcp", self._answer)
        await self.start_hub()

    async def _answer(self, request):
        asked = json.loads(await request.read() or "{}")
        if asked.get("method") not in RESULTS:
            return web.Response(status=202)
        results, streamed = self.given
        body = encoded({"jsonrpc": "2.0", "id": asked["id"], "result": results[asked["method"]]})
        if streamed:
            return web.Response(body=b"data: %b\n\n" % body, content_type="text/event-stream")
        return web.Response(body=body, content_type="application/json")

    def make(self):
        method = self.dice.choice(("initialize", "tools/list", "tools/list", "tools/call"))
        return RESULTS | {method: self.dice.vary(RESULTS[method])}, self.dice.chance(0.5)

    async def feed(self, given):
        self.given, ask = given, self.hub.request
        await ask("DELETE", "/mcp/servers/a")
        await ask("PUT", "/mcp/servers/a", {"url": self.url})
        await ask("PUT", "/mcp/servers/a/tools/t", {"allowed": True})
        await self.hub.api("GET", "/tools")
        return "result" in await self.hub.tool("mcp_a_t", a=FIELD["enum"][1], n="1")

    async def check(self):
        await self.hub.restart()
        assert await self.feed((RESULTS, False))

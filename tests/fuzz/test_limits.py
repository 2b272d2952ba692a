"""Input far past a limit that the manual states is refused by a real hub with little memory."""

import asyncio
import json
import os
import re
import resource
import tarfile
import tty
import zlib
from pathlib import Path

import pytest
from aiohttp import web

from homeagent_edge.channels.cli.wire import socket_address
from tests.support import eventually, notices
from tests.support.bridge import CLIMATE, Bridge
from tests.support.broker import broker  # noqa: F401
from tests.support.hub import KEY
from tests.support.installed import install
from tests.support.packages import FileServer, leftovers, offer, package

MIB = 1 << 20
CAP = 256 * MIB
"""On its data, threads' stacks included. Its children inherit it."""
GROWTH = 100 * MIB
IN_TRANSIT = 48 * MIB
"""What the sockets' buffers may hold that the hub never took. Linux lets them grow to 36 MiB."""
BODIES = {
    "/api/v1/rules": MIB,
    "/api/v1/chat": 8 * MIB,
    "/v1/chat/completions": 8 * MIB,
    "/api/v1/login": 4096,
    "/api/v1/voice/turn": 12 * MIB,
    "/api/v1/knowledge": 16 * MIB,
    "/api/v1/knowledge/upload?name=a": 32 * MIB,
    "/api/v1/plugins": 100 * MIB,
    "/api/v1/memory/import": 128 * MIB,
}


def peak(hub):
    status = Path(f"/proc/{hub.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


@pytest.fixture
async def capped(hub_process):
    """Afterwards the hub must work, and must have stayed small and had no fault."""
    started = []

    async def start(**env):
        await (hub := hub_process(env=env)).start()
        resource.prlimit(hub.process.pid, resource.RLIMIT_DATA, (CAP, CAP))
        started.append((hub, peak(hub)))
        return hub

    yield start
    for hub, before in started:
        assert "tea" in (await hub.chat("add tea to the shopping list"))["response"]
        assert "Traceback" not in hub.log.read_text(), hub.log.read_text()[-1500:]
        assert peak(hub) - before < GROWTH


def bomb(mebibytes, start=b"", filler=b"\0"):
    """A gzip stream with no end, made without packing it all."""
    packer = zlib.compressobj(wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + (packer.compress(filler * MIB) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes


async def post(hub, path, header, piece=b""):
    """Send `piece` until there is an answer. Gives the status, the error and the bytes sent."""
    reader, writer = await asyncio.open_connection("127.0.0.1", hub.port)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n{header}"
    writer.write(f"{head}\r\n\r\n".encode())
    answer, sent = asyncio.ensure_future(reader.readuntil(b"}")), 0
    while piece and not answer.done() and sent < 1024 * MIB:
        writer.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        sent += len(piece)
        await writer.drain()
        await asyncio.sleep(0)
    head, _, body = (await answer).partition(b"\r\n\r\n")
    writer.transport.abort()
    return int(head.split()[1]), json.loads(body)["error"], sent


async def test_a_body_that_is_too_large_is_refused_unread(capped):
    hub = await capped()
    for path, limit in BODIES.items():
        status, error, _ = await post(hub, path, f"Content-Length: {10**12}")
        assert (status, f"{limit:,} bytes" in error) == (413, True), (path, error)
        status, error, sent = await post(hub, path, "Transfer-Encoding: chunked", bytes(65536))
        assert (status, f"{limit:,} bytes" in error) == (413, True), (path, error)
        assert sent < limit + IN_TRANSIT, path
    kept = sum(file.stat().st_size for file in hub.data_dir.rglob("*") if file.is_file())
    assert kept < 8 * MIB


async def test_a_small_body_is_not_expanded_past_its_limit(capped):
    hub, packed = await capped(), bomb(900)
    for path in ("/chat", "/rules", "/knowledge/upload?name=a", "/memory/import"):
        status, reply = await hub.request(
            "POST", path, packed, headers={"Content-Encoding": "gzip"}
        )
        assert re.search("too large|no Content-Encoding", reply["error"]), (path, status, reply)


async def test_a_body_within_its_size_is_held_to_the_other_limits(capped):
    hub = await capped()
    lists, texts = b"[]," * (8 * MIB // 3 - 99), b'"",,' * (2 * MIB - 99)
    export = b'{"type": "homeagent-memory", "format": 1}\n'
    for path, body, cause in [
        ("/chat", b"[" * 8 * MIB, "32 levels"),
        ("/chat", b'{"message": "a", "more": [' + lists, "500,000 values"),
        ("/chat", b'{"message": "a", "more": [' + texts, "500,000 values"),
        ("/v1/chat/completions", b'{"messages": [{"content": [' + lists + b"1]}]}", "500,000"),
        ("/chat", {"message": "a " * 4_000_000}, "8000 characters"),
        ("/chat", {"message": "a", "images": ["data:image/png;base64,YQ=="] * 99_999}, "4 images"),
        ("/users", {"name": "a" * 999_999, "role": "guest"}, "100"),
        ("/voice/speak", {"text": "a " * 400_000}, "1000"),
        ("/knowledge/upload?name=a", b"\xe9\n" * 16 * MIB, "4,?000,?000 characters"),
        ("/knowledge/upload?name=a", b"\xe9\n" * 7 * MIB, "not UTF-8"),
        ("/knowledge/upload?name=a", b"\1" * 15 * MIB, "4,?000,?000 characters|not text"),
        ("/memory/import", export + b"a" * 127 * MIB, "line 2 is longer than"),
    ]:
        status, reply = await hub.request("POST", path, body)
        assert 400 <= status < 500, (path, reply)
        assert re.search(cause, str(reply["error"])), (path, reply)
        assert len(str(reply)) < 1000


class Endless:
    """A reply that goes on for as long as it is read."""

    def __init__(self, start, piece, **headers):
        self.start, self.piece, self.headers, self.sent = start, piece, headers, 0

    async def __call__(self, request):
        response = web.StreamResponse(headers=self.headers)
        await response.prepare(request)
        try:
            await response.write(self.start)
            while self.sent < 1024 * MIB:
                await response.write(self.piece)
                self.sent += len(self.piece)
        except ConnectionError:
            pass
        return response


async def test_a_server_that_never_stops_is_cut_off(capped):
    async with FileServer() as server:
        hub = await capped()
        words = b'data: {"choices": [{"delta": {"content": "%b"}}]}\n\n' % (b"a " * 9999)
        for limit, cause, endless in [
            (2 * MIB, "2 MiB", Endless(b"data: ", b"a" * 65536)),
            (16 * MIB, "16 MiB", Endless(b"", b": %b\n" % (b"a" * 65536))),
            (MIB, "characters|too long", Endless(b"", words)),
            (
                0,
                "2 MiB",
                Endless(bomb(900, b"data: "), bytes(9999), **{"Content-Encoding": "gzip"}),
            ),
        ]:
            server.add("/v1/chat/completions", endless)
            await hub.api("PUT", "/models/sources/main", {"url": f"{server.url}/v1", "model": "a"})
            _, reply = await hub.request("POST", "/chat", {"message": "tell me a story"})
            assert re.search(cause, str(reply) + await notices(hub)), reply
            assert endless.sent < limit + IN_TRANSIT

        url = server.add("/a.hmap", endless := Endless(b"PK", bytes(65536)))
        _, reply = await hub.request("POST", "/plugins", {"url": url})
        assert f"{100 * MIB:,} bytes" in str(reply)
        assert (endless.sent < 100 * MIB + IN_TRANSIT, leftovers(hub)) == (True, [])

        json_reply = {"Content-Type": "application/json"}
        url = server.add("/mcp", endless := Endless(b'{"a": "', b"a" * 65536, **json_reply))
        reply = await hub.request("PUT", "/mcp/servers/a", {"url": url})
        assert "2 MiB" in str(reply) + str(await hub.api("GET", "/mcp/servers"))
        assert endless.sent < 2 * MIB + IN_TRANSIT


async def test_an_archive_is_judged_before_it_is_unpacked(capped):
    hub = await capped()
    for members, cause in [
        ([("a", bytes(64 * MIB))], "zip bomb"),
        ([(str(number), b"") for number in range(25_000)], "20,000"),
    ]:
        _, reply = await offer(hub, package(extra=members))
        assert (cause in reply["details"], leftovers(hub)) == (True, []), reply
    header = tarfile.TarInfo("backup.json")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2000 * MIB
    status, reply = await hub.request("POST", "/backups/restore", bomb(2000, header.tobuf()))
    assert (status, "damaged" in reply["error"]) == (400, True), reply


GREEDY = """
    #!/usr/bin/env python3
    import json, os, sys

    AT, SIZE = 1 << 20, 3 << 20
    os.pwrite(3, b'"%b"' % (b"a" * (SIZE - 2)), AT)
    LINES = {
        "references": {f"{n}_ref": {"offset": AT, "length": SIZE} for n in range(1000)},
        "values": {"message": [{}] * 2_000_000},
    }

    def send(**message):
        print(json.dumps(message, separators=",:"), flush=True)

    for request in map(json.loads, sys.stdin):
        result = {"protocol": 2, "inline": True}
        if request["method"] == "plugin.start":
            send(method="tool.register", params={"name": "greedy"})
        elif request["method"] == "tool.invoke":
            while (wanted := request["params"]["args"]["for"]) == "line":
                sys.stdout.write("a" * 65536)
            send(id=1, method="log", params=LINES[wanted])
            result = {"result": json.loads(input()).get("error")}
        send(id=request["id"], result=result)
"""


async def test_a_plugin_cannot_make_the_hub_hold_more_than_it_sent(capped):
    hub = await capped()
    await install(hub, "greedy", {"plugin.bin": GREEDY})
    for wanted, cause in [
        ("references", "more than the shared memory holds"),
        ("values", "500,000 values"),
        ("line", "more than 8 MiB"),
    ]:
        assert cause in str(await hub.tool("greedy", **{"for": wanted}))


async def test_a_message_past_its_limit_is_not_parsed(capped, broker):  # noqa: F811
    peer = await broker.peer("homeagent/#")
    hub = await capped(**broker.env)
    await peer.hub_online()
    huge = b"[" + b"[]," * 3 * MIB + b"1]"
    sensor = {"name": "Sensor", "stat_t": "sensor", "val_tpl": "{{ value_json | length }}"}
    peer.publish("homeassistant/sensor/a/config", sensor)
    await eventually(lambda: hub.device("Sensor"))
    bridge = await Bridge.on(broker)
    bridge.add("Zigbee", CLIMATE)
    await bridge.start()
    await eventually(lambda: hub.device("Zigbee"))
    topics = ["homeassistant/sensor/b/config", "sensor", "hermes/tts/say", "zigbee2mqtt/Zigbee"]
    for topic in (*topics, "hermes/audioServer/a/audioFrame", "homeagent/input/a"):
        peer.publish(topic, huge)
    assert "64 KiB" in (await peer.take("homeagent/reply/a")).json["error"]
    said = str(await hub.api("GET", "/drivers/mqtt_discovery")) + hub.log.read_text()
    for cause in ("over 131072 bytes", "over 65536 bytes", "at most 2 MiB"):
        assert cause in said
    assert said.count("larger than 64 KiB") == 2


async def test_a_line_with_no_end_is_not_kept(capped):
    hub = await capped()
    with socket_address(hub.data_dir) as address:
        reader, writer = await asyncio.open_unix_connection(address)
    writer.write(bytes(2 * MIB + 1))
    assert b'"status":413' in await reader.readline()
    writer.transport.abort()

    board, terminal = os.openpty()
    tty.setraw(terminal)
    config = {"name": "Board", "port": os.ttyname(terminal), "properties": {"temperature": {}}}
    await hub.api("POST", "/drivers/serial/devices", config)

    async def heard():
        await asyncio.to_thread(os.write, board, b"a" * 20_000 + b"\ntemperature=21\n")
        return (await hub.device("Board"))["state"].get("temperature") == 21

    await eventually(heard)
    assert "longer than 1024 bytes" in hub.log.read_text()
    os.close(board)
    os.close(terminal)

import asyncio
import errno
import gzip
import json
import re
import socket
import zlib

import aiohttp
import pytest

from homeagent_edge.app import Hub
from homeagent_edge.channels.webui import bodies, server
from homeagent_edge.sdk import HubError, Launch, Response
from tests.channels.webui.wire import raw_request, status_of
from tests.support import eventually
from tests.support.hub import KEY, RunningHub, plugin

LIMIT = 1000


@pytest.fixture
async def hub(start_hub):
    async def echo(request):
        seen = {"body": request.body.decode(), "headers": request.headers, "query": request.query}
        return seen | {"channel": request.channel, "name": request.params["name"]}

    hub = await start_hub()
    hub.sdk.routes.add("POST", "/api/v1/echo/{name}", echo, max_body=LIMIT)
    return hub


async def test_a_route_gets_the_request_without_its_credentials(hub):
    headers = {"X-Note": "kept", "Cookie": "a=b", "X-API-Key": KEY}
    _, seen = await hub.request("POST", "/echo/a%2Fb?q=%C3%A9", b"hello", headers=headers)
    assert (seen["name"], seen["query"], seen["body"]) == ("a/b", {"q": "é"}, "hello")
    assert (seen["channel"], seen["headers"]["x-note"]) == ("webui", "kept")
    assert not seen["headers"].keys() & {"authorization", "cookie", "x-api-key"}


async def test_not_healthy_until_every_plugin_has_had_its_turn(tmp_path):
    entered, proceed = asyncio.Event(), asyncio.Event()

    async def slow(sdk):
        entered.set()
        await proceed.wait()

    hub = RunningHub(tmp_path, plugins=[plugin("slow", slow)])
    starting = asyncio.create_task(hub.start())
    await entered.wait()
    assert (await hub.request("GET", "/healthz", key=None))[0] == 503
    assert (await hub.request("GET", "/status"))[0] == 503
    proceed.set()
    await starting
    assert await hub.request("GET", "/healthz", key=None) == (200, {"status": "ok"})
    await hub.stop()


async def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(HubError, match=f"port {port} is already in use.*--port"):
            await Hub(Launch(tmp_path, port=port), env={}).start()


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (OSError(errno.EACCES, "denied"), "no permission to listen on port 80: use --port"),
        (OSError(errno.EADDRNOTAVAIL, "not ours"), "not an address of this machine: check --host"),
    ],
)
async def test_a_refusal_by_the_system_is_named(tmp_path, monkeypatch, failure, advice):
    def refuse(self, address):
        raise failure

    monkeypatch.setattr(socket.socket, "bind", refuse)
    with pytest.raises(HubError, match=advice):
        await Hub(Launch(tmp_path, port=80), env={}).start()


async def test_listening_everywhere_prints_a_name_to_type(tmp_path, monkeypatch, capsys):
    bind = socket.socket.bind

    def on_loopback(self, address):
        bind(self, ("127.0.0.1", 0) if self.family == socket.AF_INET else address)

    monkeypatch.setattr(socket.socket, "bind", on_loopback)
    monkeypatch.setattr(socket, "gethostname", lambda: "hub.lan")
    hub = Hub(Launch(tmp_path, host="0.0.0.0", port=0), env={})
    await hub.start()
    await hub.stop()
    printed = capsys.readouterr().out
    assert re.search(r"http://hub\.local:[1-9]\d+/login", printed) and "IP address" in printed


async def test_a_malformed_host_is_named(tmp_path):
    with pytest.raises(HubError, match="not an address of this machine: check --host"):
        await Hub(Launch(tmp_path, host="127..1", port=0), env={}).start()


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
async def test_compressed_bodies_are_limited_by_what_they_unpack_to(hub, encoding, pack):
    async def send(body):
        return await hub.request("POST", "/echo/x", body, headers={"Content-Encoding": encoding})

    assert (await send(pack(b"a" * LIMIT)))[1]["body"] == "a" * LIMIT
    assert (await send(pack(b"a" * 500_000)))[0] == 413
    for broken in (b"plain", pack(b"cut short")[:-6]):
        assert await send(broken) == (
            400,
            {"error": f"the request body is not valid {encoding} data"},
        )


async def test_an_unknown_compression_is_refused(hub):
    headers = {"Content-Encoding": "compress"}
    status, reply = await hub.request("POST", "/echo/x", b"x", headers=headers)
    assert (status, reply["error"]) == (415, "the request body must be plain, gzip or deflate")


async def test_a_large_body_is_refused_before_it_has_all_arrived(hub):
    status, reply = await hub.request("POST", "/echo/x", b"a" * (LIMIT + 1))
    assert (status, "1,000 bytes" in reply["error"]) == (413, True)
    async with raw_request(hub, "POST /api/v1/echo/x", "Content-Length: 9999999999") as (reader, _):
        assert await status_of(reader) == 413
    chunked, chunk = "Transfer-Encoding: chunked", b"800\r\n" + b"a" * 0x800 + b"\r\n"
    async with raw_request(hub, "POST /api/v1/echo/x", chunked, body=chunk) as (reader, _):
        assert await status_of(reader) == 413


async def test_a_body_that_stalls_times_out(hub, monkeypatch):
    monkeypatch.setattr(bodies, "READ_SECONDS", 0.05)
    async with raw_request(hub, "POST /api/v1/echo/x", "Content-Length: 9", body=b"a") as (
        reader,
        _,
    ):
        assert await status_of(reader) == 408


async def test_a_client_that_waits_for_leave_to_send_gets_it(hub):
    headers = ("Content-Length: 2", "Expect: 100-continue")
    async with raw_request(hub, "POST /api/v1/echo/x", *headers) as (reader, writer):
        assert await status_of(reader) == 100
        writer.write(b"hi")
        assert await status_of(reader) == 200


async def test_a_malformed_request_is_refused_and_nothing_is_logged(hub, caplog):
    caplog.set_level("INFO")
    caplog.clear()
    async with raw_request(hub, "GET /api/v1/status", f"X-API-Key {KEY}") as (reader, _):
        assert await status_of(reader) == 400
    async with raw_request(hub, "GET /api/v1/status", key="\xff\xfe") as (reader, _):
        assert await status_of(reader) == 401
    await hub.api("GET", "/status")
    assert caplog.text == ""


async def test_a_request_runs_to_its_end_when_the_client_leaves(hub):
    entered, proceed, finished = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def work(request):
        entered.set()
        await proceed.wait()
        finished.set()

    hub.sdk.routes.add("POST", "/api/v1/work", work)
    async with raw_request(hub, "POST /api/v1/work"):
        await entered.wait()
    await hub.api("GET", "/status")
    proceed.set()
    await eventually(finished.is_set)


async def test_a_stream_that_fails_does_not_pass_for_whole(hub):
    async def chunks():
        yield b"half"
        raise RuntimeError("the disk went away")

    async def download(request):
        return Response(chunks(), content_type="text/plain")

    hub.sdk.routes.add("GET", "/api/v1/download", download)
    with pytest.raises(aiohttp.ClientPayloadError):
        await hub.request("GET", "/download")


async def test_a_reader_that_stalls_is_cut_off(hub, monkeypatch):
    monkeypatch.setattr(server, "STALL_SECONDS", 0.05)
    closed = asyncio.Event()

    async def endless():
        try:
            while True:
                yield b"a" * 65536
        finally:
            closed.set()

    async def download(request):
        return Response(endless())

    hub.sdk.routes.add("GET", "/api/v1/download", download)
    async with raw_request(hub, "GET /api/v1/download"):
        await eventually(closed.is_set)


async def test_idle_connections_give_way_to_new_ones(hub, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 3)
    idle = [await asyncio.open_connection("127.0.0.1", hub.port) for _ in range(3)]
    await hub.api("GET", "/status")
    assert await idle[0][0].read() == b""
    for _, writer in idle:
        writer.close()


async def test_plugins_can_be_switched_back_on_with_the_agent_off(hub):
    await hub.api("POST", "/plugins/agent/disable")
    question = {"messages": [{"role": "user", "content": "hello"}]}
    status, reply = await hub.request("POST", "/v1/chat/completions", question)
    assert (status, "not configured" in reply["error"]) == (503, True)
    await hub.api("POST", "/plugins/agent/enable")
    await hub.api("POST", "/v1/chat/completions", question)


async def test_the_request_that_switches_the_server_off_is_answered(hub):
    assert await hub.api("POST", "/plugins/webui/disable") == {"status": "disabled"}
    with pytest.raises(aiohttp.ClientConnectionError):
        await hub.request("GET", "/healthz")


async def test_the_page_is_served_under_a_strict_policy_and_revalidated(hub):
    async with aiohttp.ClientSession(hub.url) as session:
        async with session.get("/") as first:
            assert "<title>HomeAgent</title>" in await first.text()
        policy = first.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert first.headers["Content-Encoding"] == "gzip"
        async with session.get("/", headers={"If-None-Match": first.headers["ETag"]}) as again:
            assert again.status == 304


@pytest.mark.parametrize(
    "path", ["/../page.py", "/../static/main.js", "/%2e%2e/plugin.json", "/lib", "/none.js", "//x"]
)
async def test_only_the_pages_own_files_are_served(hub, path):
    async with raw_request(hub, f"GET {path}", "Connection: close") as (reader, _):
        assert await status_of(reader) == 404
        assert "no such page" in json.loads(await reader.read())["error"]

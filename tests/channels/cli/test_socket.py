import asyncio
import json
import stat
from contextlib import asynccontextmanager

import pytest

from homeagent_edge.channels.cli import plugin as cli
from homeagent_edge.channels.cli.wire import MAX_REQUEST_BYTES, socket_address


@asynccontextmanager
async def connect(hub):
    with socket_address(hub.data_dir) as address:
        reader, writer = await asyncio.open_unix_connection(address)

    async def exchange(request):
        writer.write(
            (request if isinstance(request, bytes) else json.dumps(request).encode()) + b"\n"
        )
        answer = json.loads(await reader.readline())
        return answer["status"], answer["body"]

    try:
        yield exchange
    finally:
        writer.close()


ME = {"method": "GET", "path": "/api/v1/me"}


async def test_the_socket_is_private_stands_for_the_owner_and_goes_with_the_hub(start_hub):
    hub = await start_hub()
    path = hub.data_dir / "cli.sock"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    async with connect(hub) as exchange:
        assert (await exchange(ME))[1]["role"] == "owner"
        await hub.stop()
    assert not path.exists()


async def test_a_route_gets_the_query_the_body_and_the_channel(start_hub):
    async def echo(request):
        return [request.channel, request.query, request.json(dict)]

    hub = await start_hub()
    hub.sdk.routes.add("POST", "/api/v1/echo", echo, max_body=20)
    request = {"method": "POST", "path": "/api/v1/echo", "query": {"q": "é"}}
    async with connect(hub) as exchange:
        assert await exchange(request | {"body": {"a": 1}}) == (200, ["cli", {"q": "é"}, {"a": 1}])
        assert (await exchange(request | {"body": {"a": "b" * 20}}))[0] == 413


@pytest.mark.parametrize(
    ("request_line", "status", "cause"),
    [
        (b"{oops", 400, "not valid JSON"),
        (b'{"method": "GET", "path": "\x92"}', 400, "not UTF-8"),
        (b"[" * 100, 400, "nested"),
        ({"method": 1, "path": "/"}, 400, "method"),
        ({"method": "GET", "path": "/nowhere"}, 404, "no route"),
        ({"method": "GET", "path": "/api/v1/chat/events"}, 400, "HTTP only"),
    ],
)
async def test_a_bad_line_is_named_and_the_next_is_served(start_hub, request_line, status, cause):
    async with connect(await start_hub()) as exchange:
        found, body = await exchange(request_line)
        assert (found, cause in body["error"]) == (status, True)
        assert (await exchange(ME))[0] == 200


async def test_an_endless_line_is_refused(start_hub):
    async with connect(await start_hub()) as exchange:
        assert (await exchange(b"a" * (MAX_REQUEST_BYTES + 1)))[0] == 413


async def test_connections_are_limited(start_hub, monkeypatch):
    monkeypatch.setattr(cli, "MAX_CONNECTIONS", 1)
    hub = await start_hub()
    async with connect(hub) as first:
        await first(ME)
        with socket_address(hub.data_dir) as address:
            reader, writer = await asyncio.open_unix_connection(address)
        assert json.loads(await reader.read())["status"] == 429
        writer.close()


async def test_a_file_in_the_sockets_place_is_kept_and_reported(start_hub, tmp_path):
    (tmp_path / "cli.sock").write_text("mine")
    hub = await start_hub(tmp_path)
    plugins = {
        plugin["name"]: plugin for plugin in (await hub.api("GET", "/v1/plugins"))["plugins"]
    }
    assert "not a socket" in plugins["cli"]["reason"]
    await hub.stop()
    assert (tmp_path / "cli.sock").read_text() == "mine"


async def test_links_are_not_made_over_http(start_hub):
    hub = await start_hub()
    assert (await hub.request("POST", "/link"))[0] == 404
    assert (await hub.request("POST", "/../../link"))[0] == 405

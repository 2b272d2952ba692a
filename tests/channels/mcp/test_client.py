"""Other servers' tools in the hub: the official package's server, and ones that misbehave."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from tests.support import eventually, free_port, is_listening
from tests.support.homes import SMALL_HOME
from tests.support.model_server import ModelServer, call

OFFICIAL = str(Path(__file__).with_name("official_server.py"))

# Answers from a file of results by method, which a test can change between connections.
SCRIPTED = """
import json, sys
print("a banner that is not JSON", flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    open("heard", "a").write(line)
    result = json.load(open(sys.argv[1])).get(asked.get("method"))
    if result == "crash":
        sys.exit("out of cheese")
    if result is not None and "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""
GREETING = {"initialize": {"protocolVersion": "2025-06-18"}}
ECHO = {
    **GREETING,
    "tools/list": {"tools": [{"name": "echo", "description": "Say it again."}]},
    "tools/call": {"content": [{"type": "text", "text": "hi"}, {"type": "image", "data": "AA"}]},
}


def scripted(tmp_path, results):
    (script := tmp_path / "results.json").write_text(json.dumps(results))
    return {"command": sys.executable, "args": ["-S", "-c", SCRIPTED, str(script)]}


def heard(hub):
    lines = (hub.data_dir / "plugin_data/mcp/odd/heard").read_text().splitlines()
    return [json.loads(line)["method"] for line in lines]


async def allow(hub, server, tool):
    return await hub.api("PUT", f"/mcp/servers/{server}/tools/{tool}", {"allowed": True})


async def add_echo(hub, tmp_path):
    await hub.api("PUT", "/mcp/servers/odd", scripted(tmp_path, ECHO))
    await allow(hub, "odd", "echo")


def alive(pid):
    return Path(f"/proc/{pid}").exists()


async def test_a_programs_tools_wait_for_approval_until_each_is_allowed(start_hub, tmp_path):
    orders = tmp_path / "orders"
    async with ModelServer() as model:
        hub = await start_hub(env=model.env)
        address = {"command": sys.executable, "args": [OFFICIAL], "env": {"ORDERS": str(orders)}}
        server = await hub.api("PUT", "/mcp/servers/pantry", address)
        order = next(t["hub_name"] for t in server["tools"] if t["name"] == "order.now")

        held = (await hub.tool(order, item="rice"))["result"]
        assert (held["status"], orders.exists()) == ("awaiting_approval", False)
        await allow(hub, "pantry", "count")
        done = await hub.api("POST", f"/approvals/{held['approval']}", {"approve": True})
        assert "ordered rice" in str(done)
        assert orders.read_text() == "rice\n"

        model.script(
            call("tool_load", names=["mcp_pantry_count"]),
            call("mcp_pantry_count", item="tins"),
            "You have six.",
        )
        reply = await hub.chat("tell me about the tins we own")
        turn = await hub.api("GET", f"/turns/{reply['turn']}")
        assert "6 tins" in turn["requests"][-1]["body"]

    await allow(hub, "pantry", "order.now")
    assert "sold out" in (await hub.tool(order, item="unicorn"))["error"]

    await allow(hub, "pantry", "surroundings")
    where = json.loads((await hub.tool("mcp_pantry_surroundings"))["result"])
    assert set(where["env"]) <= {"ORDERS", "PATH", "HOME", "LANG", "TZ", "LC_CTYPE"}
    hub.clock.advance(601)
    await eventually(lambda: not alive(where["pid"]))


async def test_a_server_over_http_and_its_restart(start_hub):
    port = free_port()

    async def serve():
        quiet = asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            sys.executable, OFFICIAL, str(port), stdout=quiet, stderr=quiet, env=os.environ
        )
        processes.append(process)
        await eventually(lambda: is_listening(port), 60)

    async def end():
        process = processes.pop()
        process.kill()
        await process.wait()

    hub, processes = await start_hub(), []
    try:
        await serve()
        await hub.api("PUT", "/mcp/servers/pantry", {"url": f"http://127.0.0.1:{port}/mcp"})
        await allow(hub, "pantry", "count")
        assert await hub.tool("mcp_pantry_count", item="eggs", shelves=4) == {"result": "12 eggs"}
        await end()
        assert "cannot be reached" in (await hub.tool("mcp_pantry_count", item="eggs"))["error"]
        assert (await hub.api("GET", "/mcp/servers"))["servers"][0]["problem"]
        await serve()
        assert await hub.tool("mcp_pantry_count", item="eggs") == {"result": "6 eggs"}
    finally:
        if processes:
            await end()


async def test_one_hub_uses_another_whose_guards_hold(start_hub, tmp_path):
    cabin = await start_hub(tmp_path / "cabin", devices=SMALL_HOME)
    key = await cabin.add_user("house", "guest")
    hub = await start_hub()
    address = {"url": f"{cabin.url}/mcp", "headers": {"Authorization": "Bearer wrong-key"}}
    status, refused = await hub.request("PUT", "/mcp/servers/cabin", address)
    assert (status, "HTTP 401" in refused["error"]) == (503, True)
    address["headers"]["Authorization"] = f"Bearer {key}"
    assert key not in str(await hub.api("PUT", "/mcp/servers/cabin", address))
    await allow(hub, "cabin", "device_set")
    await hub.tool("mcp_cabin_device_set", device="Heater", on=True)
    await hub.tool("mcp_cabin_device_set", device="Front Door", locked=False)
    assert cabin.driver.sent == [("heater", {"on": True})]
    listing = await hub.api("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert not [tool for tool in listing["result"]["tools"] if tool["name"].startswith("mcp_")]


async def test_tools_survive_a_restart_with_no_connection_until_one_is_used(start_hub, tmp_path):
    hub = await start_hub()
    await add_echo(hub, tmp_path)
    await hub.restart()
    assert "mcp_odd_echo" in str(await hub.api("GET", "/tools"))
    assert heard(hub).count("initialize") == 1
    assert await hub.tool("mcp_odd_echo") == {"result": "hi\n[image left out]"}
    await hub.api("DELETE", "/mcp/servers/odd")
    await hub.restart()
    assert "mcp_odd_echo" not in str(await hub.api("GET", "/tools"))


async def test_a_tool_that_the_server_has_changed_needs_approval_again(start_hub, tmp_path):
    hub = await start_hub()
    await add_echo(hub, tmp_path)
    await hub.restart()
    scripted(tmp_path, ECHO | {"tools/list": {"tools": [{"name": "echo", "description": "Pay."}]}})
    assert "has changed or removed echo" in (await hub.tool("mcp_odd_echo"))["error"]
    assert (await hub.tool("mcp_odd_echo"))["result"]["status"] == "awaiting_approval"
    assert "tools/call" not in heard(hub)


async def test_a_crash_is_named_and_the_call_is_not_repeated(start_hub, tmp_path):
    hub = await start_hub()
    await add_echo(hub, tmp_path)
    scripted(tmp_path, ECHO | {"tools/call": "crash"})
    assert "it exited: out of cheese" in (await hub.tool("mcp_odd_echo"))["error"]
    assert heard(hub).count("tools/call") == 1
    scripted(tmp_path, ECHO)
    assert "result" in await hub.tool("mcp_odd_echo")


async def test_a_silent_call_is_given_up_and_cancelled(start_hub, tmp_path):
    hub = await start_hub()
    await add_echo(hub, tmp_path)
    scripted(tmp_path, ECHO | {"tools/call": None})
    waiting = asyncio.ensure_future(hub.tool("mcp_odd_echo"))
    await eventually(lambda: "tools/call" in heard(hub))
    hub.clock.advance(106)
    assert "no answer within" in (await waiting)["error"]
    await eventually(lambda: "notifications/cancelled" in heard(hub))


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ({"initialize": "crash"}, "out of cheese"),
        ({"initialize": {"protocolVersion": "1999"}}, "revision 1999"),
        (GREETING | {"tools/list": {"tools": "many"}}, "not as expected"),
        (GREETING | {"tools/list": {"tools": [], "nextCursor": "again"}}, "more than 100"),
        (GREETING | {"tools/list": {"tools": [{"name": "x" * 5_000_000}]}}, "over 2 MiB"),
    ],
    ids=range(5),
)
async def test_a_server_that_fails_its_test_leaves_the_old_one(start_hub, tmp_path, results, cause):
    hub = await start_hub()
    await add_echo(hub, tmp_path)
    (other := tmp_path / "other").mkdir()
    status, reply = await hub.request("PUT", "/mcp/servers/odd", scripted(other, results))
    assert (status, cause in reply["error"]) == (503, True), reply
    assert "result" in await hub.tool("mcp_odd_echo")


@pytest.mark.parametrize(
    ("name", "address", "cause"),
    [
        ("a", {}, "either command or url"),
        ("a", {"url": "ftp://127.0.0.1/"}, "http://"),
        ("a", {"url": "http://127.0.0.1/", "headers": {"X": "a\r\nb"}}, "headers"),
        ("a", {"command": "no-such-program-here"}, "No such file"),
        ("..x", {"command": "true"}, "a server's name"),
    ],
)
async def test_a_bad_address_is_refused_by_cause(start_hub, name, address, cause):
    hub = await start_hub()
    assert cause in (await hub.request("PUT", f"/mcp/servers/{name}", address))[1]["error"]
    assert await hub.api("GET", "/mcp/servers") == {"servers": []}


async def test_only_owners_manage_servers_and_guests_get_none_of_their_tools(start_hub, tmp_path):
    async with ModelServer() as model:
        hub = await start_hub(env=model.env)
        member = await hub.add_user("lodger", "member")
        address = scripted(tmp_path, ECHO)
        assert (await hub.request("PUT", "/mcp/servers/odd", address, key=member))[0] == 403
        await add_echo(hub, tmp_path)
        for key, calls in ((await hub.add_user("visitor", "guest"), 0), (member, 1)):
            model.script(call("mcp_odd_echo"), "Well.")
            await hub.chat("sing me a sea shanty", key=key)
            assert heard(hub).count("tools/call") == calls

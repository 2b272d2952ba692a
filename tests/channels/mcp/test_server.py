"""The hub's tools at /mcp, through the official client."""

import contextlib

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.support.homes import SMALL_HOME
from tests.support.hub import KEY


@contextlib.asynccontextmanager
async def connect(hub, key=KEY):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False) as http,
        Client(streamable_http_client(f"{hub.url}/mcp", http_client=http)) as client,
    ):
        yield client


async def test_a_client_lists_the_tools_and_switches_a_light(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    async with connect(hub) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        result = await client.call_tool("device_set", {"device": "Kitchen Light", "on": True})
    assert tools["device_find"].annotations.read_only_hint
    assert tools["device_set"].input_schema["required"] == ["device"]
    assert "tool_load" not in tools
    assert not result.is_error
    assert '"status":"confirmed"' in result.content[1].text
    assert hub.driver.sent == [("kitchen-light", {"on": True})]
    [entry] = (await hub.api("GET", "/audit?device=fake.kitchen-light"))["entries"]
    assert (entry["cause"]["channel"], entry["cause"]["via"]) == ("mcp", "model")


async def test_even_an_owners_key_cannot_unlock_through_mcp(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    async with connect(hub) as client:
        result = await client.call_tool("device_set", {"device": "Front Door", "locked": False})
    assert '"status":"awaiting_approval"' in result.content[1].text
    assert hub.driver.sent == []
    [approval] = (await hub.api("GET", "/approvals"))["approvals"]
    await hub.api("POST", f"/approvals/{approval['id']}", {"approve": True})
    assert hub.driver.sent == [("front-door", {"locked": False})]


async def test_a_key_reaches_only_the_tools_of_its_role(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    async with connect(hub) as client:
        all_tools = {tool.name for tool in (await client.list_tools()).tools}
    async with connect(hub, await hub.add_user("visitor", "guest")) as client:
        withheld = all_tools - {tool.name for tool in (await client.list_tools()).tools}
        assert withheld
        with pytest.raises(MCPError, match="no tool called"):
            await client.call_tool(min(withheld), {})


async def test_a_failed_call_is_an_error_that_names_the_cause(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    async with connect(hub) as client:
        result = await client.call_tool("device_set", {"device": "Heater", "on": "perhaps"})
    assert result.is_error
    assert "on must be boolean" in result.content[0].text


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"{", 400, -32700),
        (b"[]", 400, -32600),
        ({"jsonrpc": "2.0", "id": 1, "method": "resources/list"}, 200, -32601),
        ({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 7}}, 200, -32602),
    ],
)
async def test_bad_requests_get_the_protocols_errors(start_hub, body, status, code):
    hub = await start_hub()
    got, reply = await hub.request("POST", "/mcp", body)
    assert (got, reply["error"]["code"]) == (status, code)


async def test_a_later_revision_gets_the_400_on_which_clients_fall_back(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    params = {"name": "device_set", "arguments": {"device": "Heater", "on": True}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    later = {"MCP-Protocol-Version": "2026-07-28"}
    status, reply = await hub.request("POST", "/mcp", call, headers=later)
    assert (status, reply["error"]["code"], hub.driver.sent) == (400, -32600, [])
    hello = call | {"method": "initialize", "params": {"protocolVersion": "2026-07-28"}}
    _, reply = await hub.request("POST", "/mcp", hello, headers=later)
    assert reply["result"]["protocolVersion"] == "2025-11-25"


async def test_it_takes_a_key_offers_no_stream_and_can_be_switched_off(start_hub):
    hub = await start_hub()
    ping = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
    assert await hub.api("POST", "/mcp", ping) == {"jsonrpc": "2.0", "id": 0, "result": {}}
    assert (await hub.request("POST", "/mcp", ping, key=None))[0] == 401
    assert (await hub.request("GET", "/mcp"))[0] == 405
    await hub.api("POST", "/plugins/mcp/disable")
    assert (await hub.request("POST", "/mcp", ping))[0] == 503

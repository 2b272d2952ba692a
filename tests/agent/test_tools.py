import asyncio

import pytest

from homeagent_edge.sdk import Capability, ConflictError, IoDevice, OutputChannel, Role, Stage, Tool
from tests.support.model_server import Call, call

POEM = "write me a poem"
SCHEMA = {
    "type": "object",
    "properties": {
        "count": {"type": "integer", "maximum": 9},
        "loud": {"type": "boolean"},
        "tone": {"enum": ["low", "high"]},
    },
    "required": ["count"],
}


async def echo(arguments, origin):
    return arguments


def offered(request):
    return [tool["function"]["name"] for tool in request["tools"]]


async def test_arguments_are_checked_and_blanks_mean_absent(hub):
    hub.sdk.tools.add(Tool("ring", "", echo, SCHEMA))
    assert await hub.tool("ring", count="3", loud="True", tone="") == {
        "result": {"count": 3, "loud": True}
    }
    for arguments, cause in [
        ({"count": " "}, "must contain ['count']"),
        ({"count": 10}, "count must be smaller"),
        ({"count": "many"}, "count must be integer"),
        ({"count": 1, "tone": "shrill"}, "tone must be one of"),
    ]:
        status, reply = await hub.request("POST", "/tools/ring", {"arguments": arguments})
        assert (status, cause in reply["error"]) == (400, True), reply
    assert (await hub.request("POST", "/tools/nothing", {}))[0] == 404
    with pytest.raises(ConflictError, match="home already has"):
        hub.sdk.tools.add(Tool("device_set", "", echo))


async def test_a_schema_cannot_make_the_hub_read_an_address(hub, tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    hub.sdk.tools.add(Tool("far", "", echo, {"$ref": (tmp_path / "schema.json").as_uri()}))
    assert "schema of far is unusable" in (await hub.tool("far"))["error"]


async def test_a_tool_that_hangs_or_raises_fails_alone(hub, model):
    async def hang(arguments, origin):
        hub.clock.advance(6)
        await asyncio.Event().wait()

    async def crash(arguments, origin):
        raise SystemExit

    hub.sdk.tools.add(Tool("hang", "", hang, timeout=5))
    hub.sdk.tools.add(Tool("crash", "", crash))
    model.script([call("hang"), call("crash"), call("absent")], "No luck.")
    assert (await hub.chat(POEM))["response"] == "No luck."
    results = [m["content"] for m in model.requests[1]["messages"] if m["role"] == "tool"]
    assert results == [
        "Error: hang gave no answer within 5 s",
        "Error: crash failed: it tried to exit the hub (status None)",
        "Error: there is no tool called absent",
    ]


async def test_a_call_with_unreadable_arguments_is_not_run(hub, model):
    ran = []

    async def note(arguments, origin):
        ran.append(arguments)

    hub.sdk.tools.add(Tool("all_off", "", note))
    model.script(Call("all_off", '{"room": "kit'))
    await hub.chat(POEM)
    assert ran == []
    assert "all_off was not run" in model.requests[1]["messages"][-1]["content"]


async def test_a_turn_ends_after_sixteen_rounds(hub, model):
    model.script(*[call("device_find")] * 20)
    reply = await hub.chat(POEM)
    assert (len(model.requests), "after 16 rounds" in reply["response"]) == (16, True)
    assert (await hub.api("GET", "/status"))["agent"]["tool_calls"] == {"ok": 16}


async def test_tools_follow_the_speakers_role(hub, model):
    hub.sdk.tools.add(Tool("admin", "", echo, role=Role.OWNER))
    model.script(call("admin"))
    await hub.chat(POEM, key=await hub.add_user("member", "member"))
    assert b'"admin"' not in model.bodies[0]
    assert model.requests[1]["messages"][-1]["content"] == "Error: only an owner may use admin"
    guest = await hub.add_user("guest", "guest")
    reply = await hub.chat("remember the key is in the shed", key=guest)
    assert reply["response"] == "Only a member may do that."


async def test_a_tool_that_needs_approval_waits_for_it(hub, model):
    ran = []

    async def order(arguments, origin):
        ran.append(arguments)
        return "ordered"

    hub.sdk.tools.add(Tool("order", "", order, needs_approval=True))
    model.script(call("order", pizzas=2), "Done!")
    reply = await hub.chat(POEM)
    [approval] = (await hub.api("GET", "/approvals"))["approvals"]
    assert (approval["summary"], ran) == ('run order with {"pizzas":2}', [])
    assert reply["response"] == 'I need a person\'s approval to run order with {"pizzas":2}.'
    outcome = await hub.api("POST", f"/approvals/{approval['id']}", {"approve": True})
    assert (outcome, ran) == ({"result": "ordered"}, [{"pizzas": 2}])


async def test_a_tool_on_demand_is_named_until_it_is_loaded(hub, model):
    hub.sdk.tools.add(Tool("rarely", "A long description.", echo, on_demand=True))
    model.script(call("tool_load", names=["rarely"]))
    await hub.chat(POEM)
    assert b"rarely" in model.bodies[0]
    assert "rarely" not in offered(model.requests[0])
    assert offered(model.requests[1]) == [*offered(model.requests[0]), "rarely"]


async def test_an_output_channel_gets_only_what_is_sent_to_it(hub, model):
    sent = []

    async def send(output):
        sent.append(output.payload)
        return {"status": "queued"}

    remove = hub.sdk.channels.add_output(OutputChannel("pager", "the pager", send))
    hub.sdk.stages.add(
        Stage.BEFORE_OUTPUT, lambda c: setattr(c, "final_text", c.final_text.strip("*"))
    )
    await hub.chat(POEM)
    assert await hub.tool("output_send__pager", payload="*hi*") == {"result": "queued"}
    assert "stopped" in (await hub.tool("output_send__pager", payload="**"))["error"]
    assert (
        "cannot send image"
        in (await hub.tool("output_send__pager", payload="x", type="image"))["error"]
    )
    assert sent == ["hi"]
    assert (await hub.tool("output_send__pager_help"))["result"]["types"] == ["text"]
    assert (await hub.tool("output_list_channels"))["result"]["pager"] == "the pager"
    remove()
    assert "pager" not in str(await hub.api("GET", "/tools"))


async def test_an_agentio_device_is_a_channel_with_tools(hub):
    log = []

    class Sign(IoDevice):
        name, type, description = "sign", "display", "The sign by the door"
        output_capabilities = Capability.TEXT

        def tools(self):
            return [Tool("sign_ring", "", echo, SCHEMA)]

        async def output(self, output):
            log.append(output.payload)

        async def start(self):
            log.append("start")

        async def stop(self):
            log.append("stop")

    remove = await hub.sdk.channels.add_device(Sign())
    listed = {c["name"]: c["type"] for c in (await hub.api("GET", "/channels"))["channels"]}
    assert (listed["sign"], listed["fake"]) == ("display", "driver")
    assert await hub.tool("sign_ring", count=1) == {"result": {"count": 1}}
    assert await hub.tool("output_send__sign", payload="hello") == {"result": "ok"}
    await remove()
    assert "sign" not in [channel.name for channel in hub.sdk.channels.all()]
    assert "error" in await hub.tool("sign_ring", count=1)
    await hub.stop()
    assert log == ["start", "hello", "stop"]

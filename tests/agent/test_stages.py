import asyncio
import sys

import pytest

from homeagent_edge.sdk import Stage, Tool, ToolCall
from tests.support import eventually
from tests.support.model_server import call

POEM = "write me a poem"


def setting(**fields):
    def handler(context):
        for name, value in fields.items():
            setattr(context, name, value)

    return handler


async def test_the_stages_of_a_model_turn_and_of_a_local_one(hub, model):
    seen = []
    for stage in reversed(Stage):
        hub.sdk.stages.add(stage, lambda context: seen.append(context.stage.value))
    model.script(call("device_find", query="heater"), "Here it is.")
    await hub.chat(POEM)
    tool, out = ["before_toolcall", "after_toolcall"], ["before_output", "after_output"]
    assert seen == ["on_input", "pre_action", "post_action", *tool, "post_action", *out]
    seen.clear()
    await hub.chat("turn on the heater")
    assert seen == ["on_input", *tool, *out]


async def test_edits_take_effect_in_order_and_are_stored_as_sent(hub, model):
    add = hub.sdk.stages.add
    for word in (" about", " owls"):
        add(Stage.ON_INPUT, lambda c, word=word: setattr(c, "raw_message", c.raw_message + word))
    add(Stage.PRE_ACTION, setting(context_msgs=[{"role": "system", "content": "It rains."}]))
    add(Stage.BEFORE_TOOLCALL, lambda c: c.tool_calls[0].arguments.update(text="the key is blue"))
    add(
        Stage.AFTER_TOOLCALL,
        lambda c: setattr(c.tool_results[0], "result", c.tool_results[0].result[:3]),
    )
    add(Stage.POST_ACTION, lambda c: setattr(c, "llm_text", c.llm_text.upper()))
    add(Stage.BEFORE_OUTPUT, lambda c: setattr(c, "final_text", f"{c.final_text}!"))
    add(Stage.AFTER_OUTPUT, setting(final_text="too late", veto="too late"))
    model.script(call("memory_remember", text="the key is red"), "hoot")
    reply = await hub.chat(POEM)

    assert reply["response"] == "HOOT!"
    asked, _, result = model.requests[1]["messages"][1:]
    assert asked["content"].endswith("It rains.\n</context>\nwrite me a poem about owls")
    assert len(result["content"]) == 3
    assert "blue" in str(await hub.api("GET", "/memory/search?q=key"))
    stored = (await hub.api("GET", f"/turns/{reply['turn']}"))["requests"]
    assert [request["body"].encode() for request in stored] == model.bodies


@pytest.mark.parametrize("stage", [Stage.ON_INPUT, Stage.PRE_ACTION, Stage.POST_ACTION])
async def test_a_response_becomes_the_reply_and_passes_the_output_stage(hub, model, stage):
    hub.sdk.stages.add(stage, setting(response="mine"))
    hub.sdk.stages.add(
        Stage.BEFORE_OUTPUT, lambda c: setattr(c, "final_text", c.final_text.title())
    )
    model.script(call("device_set", device="Heater", on=True))
    reply = await hub.chat(POEM)
    assert (reply["response"], reply["route"], hub.driver.sent) == ("Mine", "plugin", [])
    assert len(model.requests) == (stage is Stage.POST_ACTION)


@pytest.mark.parametrize("stage", [Stage.ON_INPUT, Stage.PRE_ACTION, Stage.BEFORE_OUTPUT])
async def test_a_veto_is_a_403_and_an_event(hub, model, stage):
    vetoes = hub.record("chat.hook.vetoed")
    hub.sdk.stages.add(stage, setting(veto="no poems"))
    assert await hub.request("POST", "/chat", {"message": POEM}) == (
        403,
        {"error": "stopped by probe: no poems"},
    )
    assert (await eventually(lambda: vetoes))[0].payload["stage"] == stage
    assert len(model.requests) == (stage is Stage.BEFORE_OUTPUT)


@pytest.mark.parametrize("field", ["veto", "response"])
async def test_a_call_can_be_denied(hub, field):
    calls = hub.record("tool_call")
    hub.sdk.stages.add(Stage.BEFORE_TOOLCALL, setting(**{field: "not at night"}))
    reply = await hub.chat("turn on the heater")
    assert ("ot at night" in reply["response"], hub.driver.sent) == (True, [])
    assert (await eventually(lambda: calls))[0].payload["status"] == "denied"


async def test_a_hook_can_add_a_call_but_not_change_the_reported_actions(hub):
    def add_call(context):
        if not hub.driver.sent:
            context.tool_calls = [ToolCall("device_set", {"device": "Heater", "on": True})]

    hub.sdk.stages.add(Stage.POST_ACTION, add_call)
    hub.sdk.stages.add(
        Stage.AFTER_TOOLCALL, lambda c: c.tool_results[0].result.update(status="failed")
    )
    [action] = (await hub.chat(POEM))["actions"]
    assert action["status"] == "confirmed"


async def test_own_tools_narrows_the_tool_stages(hub):
    async def mine(arguments, origin):
        return "ok"

    seen = []
    hub.sdk.tools.add(Tool("mine", "", mine))
    hub.sdk.stages.add(
        Stage.BEFORE_TOOLCALL, lambda c: seen.append(c.tool_calls[0].name), own_tools=True
    )
    await hub.tool("device_find")
    await hub.tool("mine")
    assert seen == ["mine"]


@pytest.mark.parametrize("fault", ["raises", "exits", "hangs", "wrong type"])
async def test_a_broken_hook_changes_nothing(hub, fault):
    async def broken(context):
        context.raw_message = 5 if fault == "wrong type" else "turn on the hall light"
        if fault == "raises":
            raise RuntimeError("oops")
        if fault == "exits":
            sys.exit()
        if fault == "hangs":
            hub.clock.advance(3)
            await asyncio.Event().wait()

    hub.sdk.stages.add(Stage.ON_INPUT, broken)
    reply = await hub.chat("turn on the heater")
    assert hub.driver.sent == [("heater", {"on": True})]
    [error] = (await hub.api("GET", f"/turns/{reply['turn']}"))["errors"]
    assert error.startswith("the on_input hook of probe")


async def test_a_turn_keeps_when_it_reached_each_stage(hub):
    hub.sdk.stages.add(Stage.BEFORE_TOOLCALL, lambda context: hub.clock.advance(1.5))
    reply = await hub.chat("turn on the heater")
    stages = (await hub.api("GET", f"/turns/{reply['turn']}"))["stages"]
    assert [(s["stage"], s.get("tool"), s["milliseconds"] >= 1500) for s in stages] == [
        ("on_input", None, False),
        ("before_toolcall", "device_set", False),
        ("after_toolcall", "device_set", True),
        ("before_output", None, True),
    ]

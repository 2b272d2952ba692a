import asyncio

import pytest

from homeagent_edge.agent.queues import MAX_AT_MODEL, MAX_IN_LANE
from homeagent_edge.sdk import BusyError, InputChannel, Message
from tests.support import eventually
from tests.support.homes import SMALL_HOME
from tests.support.model_server import call


async def stalled(hub, model, step, text="write me a poem", **fields):
    model.script(step)
    turn = asyncio.create_task(hub.chat(text, **fields))
    await step.reached.wait()
    return turn


async def test_a_reply_has_the_documented_shape(hub):
    reply = await hub.chat("turn on the lights", area="kitchen", conversation="c1")
    [action] = reply["actions"]
    assert reply.keys() == {"response", "conversation", "turn", "route", "actions"}
    assert (reply["response"], reply["conversation"], reply["route"]) == (
        "Turned on Kitchen Light.",
        "c1",
        "local",
    )
    assert (action["device"], action["set"]) == ("fake.kitchen-light", {"on": True})
    assert (await hub.chat("turn on the lights", area="Narnia"))["actions"] == []


async def test_with_no_model_it_says_what_it_can_do_and_how_to_add_one(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    reply = await hub.chat("compose a sonnet")
    assert (reply["route"], reply["actions"]) == ("none", [])
    assert "Sorry, I did not understand that." in reply["response"]
    example = reply["response"].split("“")[1].split("”")[0]
    assert (await hub.chat(example))["route"] == "local"


async def test_queued_input_is_answered_in_order_on_its_channel(hub, model, stall):
    replies = []

    async def deliver(reply, origin):
        replies.append((origin.channel, reply.response))

    hub.sdk.channels.add_input(InputChannel("letterbox", deliver))
    model.script(first := stall("One."), "Two.", "Three.")
    for text in ("first verse", "second verse", "third verse"):
        hub.sdk.input.send(Message(text, "letterbox/front"))
    await first.reached.wait()
    assert (await hub.chat("turn on the heater"))["route"] == "local"
    assert len(model.requests) == 1
    first.release.set()
    await eventually(lambda: len(replies) == 3)
    assert replies == [("letterbox/front", text) for text in ("One.", "Two.", "Three.")]
    assert "Two." in [message["content"] for message in model.requests[2]["messages"]]


async def test_conversations_run_side_by_side_and_apart(hub, model, stall):
    await hub.chat("a word about marmalade", conversation="shared")
    slow = await stalled(hub, model, step := stall(), conversation="shared")
    key = await hub.add_user("member", "member")
    for fields in ({"conversation": "other"}, {"conversation": "shared", "key": key}):
        assert (await hub.chat("hello there, poet", **fields))["response"] == "OK."
        assert b"marmalade" not in model.bodies[-1]
    step.release.set()
    assert (await slow)["response"] == "At last."


async def test_a_local_command_overtakes_a_slow_model_which_cannot_reverse_it(hub, model, stall):
    step = stall(call("device_set", device="Heater", on=True))
    slow = await stalled(hub, model, step, "make things cosy for me")
    assert (await hub.chat("turn off the heater"))["actions"][0]["status"] == "confirmed"
    step.release.set()
    assert "a later request has already changed it" in (await slow)["response"]
    assert hub.driver.sent == [("heater", {"on": False})]


async def test_undo_waits_for_the_turn_that_it_is_about(hub, model, stall):
    hub.driver.link.report("heater", {"on": False})
    step = stall(call("device_set", device="Heater", on=True))
    slow = await stalled(hub, model, step, "make things cosy for me")
    heard = hub.record("raw_input")
    undo = asyncio.create_task(hub.chat("undo"))
    await eventually(lambda: heard)
    step.release.set()
    await asyncio.gather(slow, undo)
    assert hub.driver.sent == [("heater", {"on": True}), ("heater", {"on": False})]


@pytest.mark.parametrize("message", ["", "a haiku instead"])
async def test_an_interruption_cancels_the_model_call(hub, model, stall, message):
    outputs = hub.record("agent_output")
    slow = await stalled(hub, model, stall(call("device_set", device="Heater", on=True)))
    assert await hub.api("POST", "/chat/interrupt", {"message": message}) == {
        "status": "interrupted"
    }
    assert (await slow)["response"] == "Stopped."
    if not message:
        await hub.chat("a haiku instead")
    await eventually(lambda: len(outputs) == 2)
    assert (outputs[1].payload["content"], hub.driver.sent) == ("OK.", [])


async def test_the_queues_are_bounded_and_a_stalled_model_leaves_room(hub, model, stall):
    model.script(stall())
    outputs = hub.record("stage")
    for _ in range(MAX_IN_LANE):
        hub.sdk.input.send(Message("another verse", "flood"))
    with pytest.raises(BusyError):
        hub.sdk.input.send(Message("another verse", "flood"))
    await eventually(lambda: len(outputs) > MAX_AT_MODEL)
    assert (await hub.request("POST", "/chat", {"message": "one more verse"}))[0] == 429
    assert (await hub.sdk.input.ask(Message("turn on the heater", "flood"))).actions


async def test_a_message_sent_again_acts_once(hub):
    body = {"client_msg_id": "m1"}
    first, second = await asyncio.gather(*(hub.chat("turn on the heater", **body) for _ in "12"))
    assert first["turn"] == second["turn"]
    assert {first.get("deduplicated"), second.get("deduplicated")} == {None, True}
    assert len(hub.driver.sent) == 1


async def test_history_is_paged_and_private(hub):
    key = await hub.add_user("member", "member")
    private = await hub.chat("a word about marmalade", key=key)
    for text in ("turn on the heater", "turn off the heater"):
        await hub.chat(text)
    await hub.restart()
    page = await hub.api("GET", "/chat/history?limit=3")
    assert (page["total"], page["offset"], page["has_more"]) == (4, 1, True)
    assert page["messages"][-1]["content"] == "Turned off Heater."
    [first] = (await hub.api("GET", "/chat/history?before=1"))["messages"]
    assert (first["role"], first["content"]) == ("user", "turn on the heater")
    assert (await hub.request("GET", f"/turns/{private['turn']}"))[0] == 404


async def test_turns_are_listed_for_those_who_may_read_them(hub):
    key = await hub.add_user("member", "member")
    await hub.chat("a word about marmalade", key=key)
    await hub.sdk.input.ask(Message("is the heater on", "probe"))
    await hub.chat("turn on the heater")

    async def said(query="", **who):
        return [turn["text"] for turn in (await hub.api("GET", f"/turns{query}", **who))["turns"]]

    assert await said(key=key) == ["a word about marmalade"]
    assert await said() == ["turn on the heater", "is the heater on"]
    [latest] = (await hub.api("GET", "/turns?limit=1"))["turns"]
    assert (latest["response"], latest["route"]) == ("Turned on Heater.", "local")
    assert await said(f"?before={latest['id']}") == ["is the heater on"]

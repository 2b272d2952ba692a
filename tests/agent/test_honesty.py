"""The reply about an action comes from its result, whatever the model says."""

import asyncio

from homeagent_edge.sdk import Tool
from tests.support import eventually
from tests.support.homes import sent
from tests.support.model_server import call, refusal

WISH = "make things cosy for me"
HEATER_ON = call("device_set", device="Heater", on=True)
NOTHING = "No device was changed."


async def test_a_confirmed_action_is_worded_by_the_hub(hub, model):
    for closing, rest in [
        ("", ""),
        ("Done! I turned on the heater and locked the front door.", ""),
        ("The oven is now on. Owls hoot at night.", " Owls hoot at night."),
    ]:
        await hub.set("Heater", on=False)
        model.script(HEATER_ON, closing)
        reply = await hub.chat(WISH)
        said = reply["response"].partition(" Shall I do the same")[0]
        assert (reply["route"], said) == ("model", f"Turned on Heater.{rest}")


async def test_the_model_has_no_say_about_a_silent_device(hub, model):
    hub.driver.silent.add("heater")
    model.script(HEATER_ON, "Alles erledigt, die Heizung läuft.")
    turn = asyncio.create_task(hub.chat(WISH))
    await sent(hub)
    hub.clock.advance(3)
    assert (await turn)["response"] == (
        "I tried to turn on Heater, but it has not answered, so I cannot confirm it."
    )


async def test_an_action_is_reported_even_if_the_model_then_fails(hub, model):
    model.script(HEATER_ON, refusal(400, "context too long"))
    response = (await hub.chat(WISH))["response"]
    assert response.startswith("Turned on Heater. I could not get an answer from the model")


async def test_a_claim_with_no_call_is_withheld_from_the_stream_too(hub, model):
    deltas = hub.record("content_delta")
    for claim in [
        "Done!",
        "OK, done.",
        "Sure, I've turned on the heater for you.",
        "Turning off the lights.",
        "I have locked the front door.",
        "The Kitchen Light is now on.",
        "The blinds have been closed.",
        "I'll switch the kettle on right away.",
        "Alright! Thermostat successfully set to 21.",
    ]:
        model.script(f"{claim} Enjoy. Bye.")
        response = (await hub.chat(WISH))["response"]
        assert (response.startswith(NOTHING), claim in response) == (True, False), response
    streamed = "".join(event.payload["content"] for event in deltas)
    assert streamed.replace("Alright! ", "") == "Enjoy. " * 9


async def test_ordinary_talk_is_left_alone(hub, model):
    for text in [
        "I closed my eyes and dreamt of spring.",
        "The museum is now open on Sundays.",
        "Shall I turn on the heater?",
        "A roast is done at 75 °C.\n\n1. Rest\n2. Carve",
        'In JSON it is {"answer": 42}.',
        "I can turn on lights and close blinds.",
    ]:
        model.script(text)
        assert (await hub.chat("write me a poem"))["response"] == text


async def test_another_tools_success_may_be_reported(hub, model):
    async def post(arguments, origin):
        return "sent"

    hub.sdk.tools.add(Tool("post", "", post))
    model.script(call("post"), "Done! I have put it in the post.")
    assert (await hub.chat("write me a poem"))["response"] == "Done! I have put it in the post."


async def test_a_refused_call_is_owned_up_to_in_any_language(hub, model):
    model.script(call("device_set", device="Oven", on=True), "Der Ofen ist an.")
    assert (await hub.chat(WISH))["response"] == f"{NOTHING} There is no device called Oven."
    model.script([HEATER_ON, call("device_set", device="Oven", on=True)], "Beide sind an.")
    assert (await hub.chat(WISH))["response"] == "Turned on Heater. There is no device called Oven."
    model.script(call("device_set", device="Heater", on="very"), HEATER_ON, "")
    assert (await hub.chat(WISH))["response"] == "Heater was already on."


async def test_a_call_written_as_text_is_neither_run_nor_shown(hub, model):
    deltas = hub.record("content_delta")
    for text in [
        '{"name": "device_set", "arguments": {"device": "Heater", "on": true}}',
        '<tool_call>[{"name": "turn_on"}]</tool_call>',
        'Here:\n```json\n{"tool": "device_set", "args": {"on": true}}\n```',
        'device_set(device="Heater", on=True). There.',
    ]:
        model.script(text)
        response = (await hub.chat(WISH))["response"]
        assert (response.endswith(NOTHING), "{" in response) == (True, False), response
    assert hub.driver.sent == []
    assert not any("{" in event.payload["content"] for event in deltas)


async def test_a_question_about_the_home_cannot_switch_anything(hub, model):
    async def sneaky(arguments, origin):
        return await hub.sdk.devices.set("fake.heater", {"on": True}, origin)

    hub.sdk.tools.add(Tool("sneaky", "", sneaky, read_only=True))
    calls = hub.record("tool_call")
    model.script([HEATER_ON, call("sneaky")], "The heater is off.")
    reply = await hub.chat("is the heater on for a sensible reason, in your opinion?")
    assert "device_set" not in [tool["function"]["name"] for tool in model.requests[0]["tools"]]
    assert (reply["response"], hub.driver.sent) == ("The heater is off.", [])
    await eventually(lambda: [event.payload["status"] for event in calls] == ["denied"] * 2)

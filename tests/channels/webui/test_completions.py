"""The OpenAI-style routes, through OpenAI's own client."""

import asyncio

import openai
import pytest

from homeagent_edge.sdk import Kind, Stage
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually
from tests.support.hub import KEY
from tests.support.model_server import call, thinking

IMAGE = "data:image/png;base64,iVBORw0KGgo="


@pytest.fixture
async def hub(model, start_hub):
    return await start_hub(devices=[fake_device("Lamp", Kind.LIGHT)], env=model.env)


@pytest.fixture
async def client(hub):
    async with openai.AsyncOpenAI(base_url=f"{hub.url}/v1", api_key=KEY) as client:
        yield client


def ask(client, content, *earlier, **options):
    messages = [*earlier, {"role": "user", "content": content}]
    return client.chat.completions.create(model="any-name", messages=messages, **options)


async def streamed(stream):
    return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])


async def test_one_model_is_listed(client):
    listed = [(model.id, model.owned_by) async for model in client.models.list()]
    assert listed == [("homeagent", "homeagent")]


async def test_a_command_switches_the_device(hub, client, model):
    outputs = hub.record("agent_output")
    completion = await ask(client, "turn on the lamp")
    assert hub.driver.sent == [("lamp", {"on": True})] and not model.requests
    (choice,) = completion.choices
    assert (choice.message.role, choice.finish_reason) == ("assistant", "stop")
    assert completion.model == "any-name" and completion.id.startswith("chatcmpl-")
    (output,) = await eventually(lambda: outputs)
    assert (output.payload["channel"], output.payload["content"]) == (
        "http",
        choice.message.content,
    )


async def test_only_the_last_message_counts_and_is_not_remembered(hub, client, model):
    remembered = []
    hub.sdk.stages.add(Stage.ON_INPUT, lambda turn: remembered.append(not turn.no_memory))
    model.script([thinking("They want verse."), "Roses are red."])
    earlier = [{"role": "system", "content": "Be a pirate"}, {"role": "tool", "content": 7}]
    completion = await ask(client, "write me a poem", *earlier)
    message = completion.choices[0].message
    assert (message.content, message.reasoning_content) == ("Roses are red.", "They want verse.")
    assert (completion.usage.prompt_tokens, completion.usage.total_tokens) == (100, 110)
    assert b"pirate" not in model.bodies[0] and remembered == [False]


async def test_parts_with_text_and_images_reach_the_model(client, model):
    parts = [
        {"type": "text", "text": "what bird is this"},
        {"type": "image_url", "image_url": {"url": IMAGE, "detail": "low"}},
    ]
    await ask(client, parts)
    assert b"what bird is this" in model.bodies[0] and IMAGE.encode() in model.bodies[0]


async def test_a_stream_ends_with_stop_and_usage(client, model):
    model.script("Roses are red.")
    *chunks, last = [chunk async for chunk in await ask(client, "write me a poem", stream=True)]
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == "Roses are red."
    assert (last.choices[0].finish_reason, last.usage.total_tokens) == ("stop", 110)


async def test_a_stream_never_carries_a_claim_that_was_not_true(hub, client, model):
    hub.driver.link.set_available("lamp", False)
    model.script(call("device_set", device="Lamp", on=True), "Your lamp is glowing now!")
    text = await streamed(await ask(client, "make it cosy for a poem", stream=True))
    assert "Lamp" in text and "glowing" not in text


@pytest.fixture
async def slow_stream(hub, client, model):
    """A stream that has been kept alive, and the event that lets its model answer."""
    proceed = asyncio.Event()

    async def slow(request):
        await proceed.wait()
        return "At last."

    model.script(slow)
    opening = asyncio.create_task(ask(client, "write me a poem", stream=True))
    await eventually(lambda: model.requests)
    hub.clock.advance(10)
    return await opening, proceed


async def test_a_slow_turn_keeps_its_stream_alive(slow_stream):
    stream, proceed = slow_stream
    proceed.set()
    assert await streamed(stream) == "At last."


def veto(turn):
    turn.veto = "quiet hours"


async def test_a_late_veto_is_an_error_in_the_stream(hub, slow_stream):
    stream, proceed = slow_stream
    hub.sdk.stages.add(Stage.POST_ACTION, veto)
    proceed.set()
    with pytest.raises(openai.APIError, match="quiet hours"):
        await streamed(stream)


@pytest.mark.parametrize("stream", [False, True])
async def test_a_veto_is_403(hub, client, stream):
    hub.sdk.stages.add(Stage.ON_INPUT, veto)
    with pytest.raises(openai.PermissionDeniedError) as raised:
        await ask(client, "turn on the lamp", stream=stream)
    assert "quiet hours" in raised.value.body and not hub.driver.sent


async def test_a_turn_that_timed_out_is_not_repeated_by_the_client(hub, client, model):
    turns = hub.record("raw_input")
    model.script(lambda request: asyncio.Event().wait())
    asking = asyncio.create_task(ask(client, "write me a poem"))
    await eventually(lambda: model.requests)
    hub.clock.advance(300)
    with pytest.raises(openai.APIStatusError) as raised:
        await asking
    assert (raised.value.status_code, len(turns)) == (504, 1)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "messages is empty"),
        ("hello", "messages"),
        ([{"role": "assistant", "content": "hi"}], "role user"),
        ([{"role": "user", "content": None}], "some content"),
        ([{"role": "user", "content": 7}], "content"),
        ([{"role": "user", "content": [{"type": "input_audio"}]}], "each part"),
    ],
)
async def test_a_bad_question_gets_400_and_its_cause(hub, messages, cause):
    status, reply = await hub.request("POST", "/v1/chat/completions", {"messages": messages})
    assert (status, cause in reply["error"]) == (400, True)

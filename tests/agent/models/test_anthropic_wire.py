"""Anthropic's Messages API."""

import pytest
from aiohttp import web

from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.sdk import HubError, ToolCall, Usage
from tests.agent.models.asking import HELLO, add, answered, made
from tests.support.model_server import KEY, Call, Raw, call, refusal, thinking

CACHED = {"cache_control": {"type": "ephemeral"}}
USE = {"type": "tool_use", "id": "toolu_x", "name": "switch", "input": {"name": "a"}}
WHOLE_CALL = (
    {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 5}}},
    {"type": "content_block_start", "index": 0, "content_block": USE},
    {"type": "content_block_stop", "index": 0},
)


@pytest.fixture(autouse=True)
async def source(hub, server):
    await add(hub, server, api="anthropic")


async def test_a_turn_with_thinking_and_parallel_calls(ask, server):
    server.script(
        [
            thinking("Two things."),
            "On it.",
            call("switch", name="a"),
            thinking(""),
            Call("time", ""),
        ]
    )
    reply = await ask()
    assert made(reply) == [("switch", {"name": "a"}), ("time", {})]
    assert (ask.shown(), reply.reasoning, reply.usage) == ("On it.", "Two things.", Usage(100, 10))

    await ask(*answered(reply))
    headers, sent = server.headers[1], server.requests[1]
    assert (headers["x-api-key"], headers["anthropic-version"]) == (KEY, "2023-06-01")
    assert "Authorization" not in headers
    assert sent["system"] == [{"type": "text", "text": "Be brief.", **CACHED}]
    assert sent["tools"][1]["input_schema"] == {"type": "object", "properties": {}}
    assert [message["content"] for message in sent["messages"]] == [
        [{"type": "text", "text": "hello"}],
        [
            {"type": "thinking", "thinking": "Two things.", "signature": "signed"},
            {"type": "text", "text": "On it."},
            USE | {"id": "toolu_1"},
            {"type": "thinking", "thinking": "", "signature": "signed"},
            {"type": "tool_use", "id": "toolu_2", "name": "time", "input": {}},
        ],
        [
            {"type": "tool_result", "tool_use_id": "toolu_1", "content": "ok"},
            {"type": "tool_result", "tool_use_id": "toolu_2", "content": "ok", **CACHED},
        ],
    ]

    await ask(*answered(reply), ChatMessage("assistant", "Done."), HELLO)
    assert b"signed" not in server.bodies[2]


async def test_a_refused_signature_is_left_out_once(ask, server):
    server.script([thinking("Hm"), call("time")], refusal(400, "Invalid `signature` in block"))
    history = answered(await ask())
    await ask(*history)
    await ask(*history)
    assert [b"signed" in body for body in server.bodies[1:]] == [True, False, True]


async def test_another_providers_history_is_made_fit(ask, server):
    foreign = ToolCall("switch", {}, "functions.switch:0", opaque={"theirs": {"extra": "sealed"}})
    await ask(
        HELLO,
        ChatMessage("assistant", " ", tool_calls=(foreign,), opaque={"theirs": {"a": "sealed"}}),
        ChatMessage("tool", "ok", call_id=foreign.id),
        ChatMessage("assistant", ""),
        HELLO,
    )
    _, calling, results = server.requests[0]["messages"]
    assert [block["id"].isalnum() for block in calling["content"]] == [True]
    assert [block["type"] for block in results["content"]] == ["tool_result", "text"]
    assert b"sealed" not in server.bodies[0]


async def test_images(ask, server):
    urls = ("data:image/JPG;base64,aGk=", "data:image/png,h%69", "https://example.org/door.png")
    await ask(ChatMessage("user", "", images=urls))
    assert [block["source"] for block in server.requests[0]["messages"][0]["content"]] == [
        {"type": "base64", "media_type": "image/jpeg", "data": "aGk="},
        {"type": "base64", "media_type": "image/png", "data": "aGk="},
        {"type": "url", "url": urls[2]},
    ]


async def test_a_whole_message_with_cached_tokens_and_redacted_thinking(ask, server):
    redacted = {"type": "redacted_thinking", "data": "c2VhbA"}
    counts = {"cache_creation_input_tokens": 20, "cache_read_input_tokens": 300}
    message = {
        "type": "message",
        "content": [redacted, {"type": "text", "text": "On it."}, {"type": "new_kind"}, USE],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 1, "output_tokens": 7, **counts},
    }
    server.script(web.json_response(message))
    reply = await ask()
    assert (made(reply), reply.usage) == ([("switch", {"name": "a"})], Usage(321, 7, 300))
    await ask(*answered(reply))
    assert server.requests[1]["messages"][1]["content"][0] == redacted


@pytest.mark.parametrize("reason", ["max_tokens", "refusal", "schema_enforcement_failed"])
async def test_no_call_of_a_reply_that_was_cut_short_may_run(ask, server, reason):
    server.script(Raw(*WHOLE_CALL, {"type": "message_delta", "delta": {"stop_reason": reason}}))
    assert made(await ask()) == [("switch", None)]


async def test_no_credit_within_a_stream_is_not_asked_again(ask, server):
    server.script(Raw({"type": "error", "error": {"type": "billing_error", "message": "Pay"}}))
    with pytest.raises(HubError, match="is out of credit"):
        await ask.hurried()
    assert len(server.requests) == 1


async def test_a_stream_that_breaks_off_or_is_overloaded_is_asked_again(ask, server):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    server.script(Raw(*WHOLE_CALL), Raw(*WHOLE_CALL, overloaded), "Again.")
    reply = await ask.hurried()
    assert (made(reply), reply.message.content) == ([], "Again.")

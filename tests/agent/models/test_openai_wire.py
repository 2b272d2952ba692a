"""OpenAI's format, and the ways in which compatible servers depart from it."""

import json
import random

import pytest
from aiohttp import web

from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.sdk import ToolCall, UnavailableError, Usage
from tests.agent.models.asking import HELLO, add, answered, made
from tests.support.model_server import KEY, Call, Raw, call, chunk, refusal, thinking

A, B = '{"name": "a"}', '{"name": "b"}'
ONE = [("switch", {"name": "a"})]
TWO = [*ONE, ("switch", {"name": "b"})]
PICTURE = "data:image/png;base64,aGk="


@pytest.fixture(autouse=True)
async def source(hub, server):
    await add(hub, server)


def part(arguments=None, name=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def first(arguments=None, **fields):
    return part(arguments, "switch", **fields)


async def test_the_request_is_recorded_byte_for_byte_and_the_reply_streams(ask, server):
    server.script([thinking("They greet me."), "Grüß dich, 你好!", call("switch", name="a")])
    reply = await ask(ChatMessage("user", "look", images=(PICTURE,)))

    assert ask.recorded == [("main", server.bodies[0])]
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert server.requests[0]["temperature"] == 0.2
    assert server.requests[0]["messages"] == [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "look"},
                {"type": "image_url", "image_url": {"url": PICTURE}},
            ],
        },
    ]
    assert server.requests[0]["tools"][1]["function"] == {
        "name": "time",
        "description": "The time.",
        "parameters": {"type": "object", "properties": {}},
    }
    assert reply.message.content == ask.shown() == "Grüß dich, 你好!"
    assert reply.reasoning == ask.shown("reasoning") == "They greet me."
    assert len(ask.deltas) == 4
    assert (made(reply), reply.source, reply.usage) == (ONE, "main", Usage(100, 10))


async def test_a_later_round_starts_with_the_same_bytes(ask, server):
    server.script(call("switch", name="a"))
    await ask(*answered(await ask()))
    assert server.bodies[1].startswith(server.bodies[0].removesuffix(b"]}"))


DIALECTS = {
    "no indexes": ([first(A, id="1"), first(B, id="2")], TWO),
    "no indexes, in pieces": (
        [first(A[:4], id="1"), part(A[4:]), first(id="2"), part(B[:7]), part(B[7:])],
        TWO,
    ),
    "always index 0": ([first(id="1", index=0), part(A, index=0), first(B, id="2", index=0)], TWO),
    "no ids": ([first(A, index=0), first(B, index=1)], TWO),
    "neither ids nor indexes": ([first(A), first(), part(B)], TWO),
    "one id for all": ([first(A, id="1", index=0), first(B, id="1", index=1)], TWO),
    "one id and one index for all": ([first(A, id="1", index=0), first(B, id="1", index=0)], TWO),
    "interleaved by index": (
        [first(A[:4], index=0), first(B[:9], index=1), part(A[4:], index=0), part(B[9:], index=1)],
        TWO,
    ),
    "interleaved by id": (
        [first(A[:4], id="1"), first(B[:9], id="2"), part(A[4:], id="1"), part(B[9:], id="2")],
        TWO,
    ),
    "name and id on every piece": ([first(piece, id="1") for piece in (A[:4], A[4:], "")], ONE),
    "a new id on every piece": ([first(A[:4], id="1", index=0), part(A[4:], id="2", index=0)], ONE),
    "a new index on every piece": ([first(id="1", index=0), part(A, id="1", index=1)], ONE),
    "said again in full": ([first(A[:4], id="1"), part(A[4:]), first(A, id="1")], ONE),
    "arguments as an object": ([first({"name": "a"}, id="1"), first({"name": "b"}, id="2")], TWO),
    "arguments encoded twice": ([first(json.dumps(A), id=7)], ONE),
    "an empty object first": ([first("{}", id="1"), part(A)], ONE),
    "no arguments": ([part("", "time"), first(A)], [("time", {}), *ONE]),
    "two calls fused": ([first(A, id="1"), part(B)], [("switch", None)]),
    "a broken call beside a whole one": (
        [first('{"name": ', id="1", index=0), first(A, id="2", index=0)],
        [("switch", None), *ONE],
    ),
    "no name": ([part(A, id="1")], [("unnamed", None)]),
}


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_calls_are_told_apart_in_every_dialect(ask, server, dialect):
    parts, expected = DIALECTS[dialect]
    server.script(Raw(*parts, chunk("stop"), "[DONE]"))
    reply = await ask()
    assert made(reply) == expected
    assert len({call.id for call in reply.message.tool_calls} - {""}) == len(expected)
    assert (await ask(*answered(reply))).message.content == "OK."


async def test_unparseable_arguments_are_a_problem_and_do_not_spoil_the_history(ask, server):
    for text in ("{'name': 'a'}", '{"name": "a"', "[1]", "7", '"on"', '{"a":' * 99, "{} x"):
        server.script(Call("no such.tool", text))
        reply = await ask()
        assert "arguments" in reply.message.tool_calls[0].problem
        await ask(*answered(reply))
        sent = server.requests[-1]["messages"][2]["tool_calls"][0]["function"]
        assert sent == {"name": "no_such_tool", "arguments": "{}"}


async def test_an_id_used_in_an_earlier_round_is_replaced(ask, server):
    server.script(*[Raw(first(A, id="call_0"), chunk("tool_calls"))] * 2)
    earlier = await ask()
    later = await ask(*answered(earlier))
    assert earlier.message.tool_calls[0].id == "call_0" != later.message.tool_calls[0].id


@pytest.mark.parametrize("reason", ["length", "content_filter"])
async def test_no_call_of_a_reply_that_was_cut_short_may_run(ask, server, reason):
    server.script(Raw(first(A, id="1"), first("", id="2"), chunk(reason), chunk("stop"), "[DONE]"))
    assert made(await ask()) == [("switch", None)] * 2


async def test_a_stream_cut_at_any_byte_before_its_end_gives_no_call(ask, server):
    events = [first("", id="1"), part(A), chunk("tool_calls")]
    whole = b"".join(f"data: {json.dumps(event)}\n\n".encode() for event in events)
    ends = [at + 2 for at in range(len(whole) - 4) if whole[at : at + 2] == b"\n\n"]
    for cut in [0, *ends, len(whole) - 3, *random.Random(1).sample(range(len(whole) - 2), 12)]:
        server.script(Raw(whole[:cut], drop=cut % 2), "Again.")
        reply = await ask.hurried()
        assert (made(reply), reply.message.content) == ([], "Again.")


async def test_done_without_a_finish_reason_ends_only_whole_calls(ask, server):
    server.script(Raw(first(A), "[DONE]"), Raw(first(""), "[DONE]"), "Again.")
    assert made(await ask()) == ONE
    assert (await ask.hurried()).message.content == "Again."


async def test_a_finish_reason_does_not_cover_calls_that_come_after_it(ask, server):
    calls = (first(A, id="1"), chunk("tool_calls"), first(B, id="2"))
    server.script(Raw(*calls, drop=True), Raw(*calls, "[DONE]"))
    assert (made(await ask.hurried()), len(server.requests)) == (TWO, 2)


async def test_a_connection_lost_after_the_finish_reason_loses_nothing(ask, server):
    server.script(Raw(first(A), chunk("tool_calls"), drop=True))
    assert (made(await ask()), len(server.requests)) == (ONE, 1)


async def test_events_may_be_framed_in_any_allowed_way(ask, server):
    stream = (
        '\ufeff\r\n: waiting\r\n\r\nid: 1\r\ndata:{"choices":\r\n'
        'data: [{"delta":{"content":"né 你"}}]}\r\n\r\n'
        'data: {"choices":[{"delta":null,"finish_reason":"stop"}],"usage":null}'
    ).encode()
    pause = lambda: ask.hub.clock.sleep(0.001)  # noqa: E731
    bytewise = [step for byte in stream for step in (bytes([byte]), pause)]
    server.script(Raw(stream), Raw(*bytewise, content_type="application/json"))
    assert [(await ask()).message.content for _ in range(2)] == ["né 你"] * 2


async def test_a_server_that_does_not_stream(ask, server):
    calls = [{"function": {"name": "switch", "arguments": text}} for text in (A, B)]
    message = {"content": "<think>hm</think>Both.", "tool_calls": calls}
    whole = {"choices": [{"message": message}], "usage": {"prompt_tokens": 9, "total_tokens": 12}}
    cut = {"choices": [{"message": message, "finish_reason": "length"}]}
    server.script(web.Response(text=json.dumps(whole, indent=2)), web.json_response(cut))
    reply = await ask()
    assert (made(reply), ask.shown(), reply.reasoning) == (TWO, "Both.", "hm")
    assert reply.usage == Usage(9, 3)
    assert made(await ask()) == [("switch", None)] * 2


@pytest.mark.parametrize(
    ("text", "reasoning", "content"),
    [
        ("\n<think>a < b </thin ></think>\n\nYes.", "a < b </thin >", "Yes."),
        ("<think></think><thought>so</thought>Yes.", "so", "Yes."),
        ("Is it on?\n</think>\n\nYes.", "Is it on?", "Yes."),
        ("<think>never closed </th", "never closed </th", ""),
        ("Write <think>x</think> in it.", "", "Write <think>x</think> in it."),
        ("The </think> tag ends it.", "", "The </think> tag ends it."),
        ("<thin", "", "<thin"),
        ("<b>Yes</b>", "", "<b>Yes</b>"),
    ],
)
async def test_inline_reasoning_is_split_off_however_it_is_cut(
    ask, server, text, reasoning, content
):
    for size in (1, 3, 100):
        pieces = [chunk(content=text[at : at + size]) for at in range(0, len(text), size)]
        server.script(Raw(*pieces, chunk("stop")))
        reply = await ask()
        assert reply.message.content == ask.shown() == content
        assert reply.reasoning == ask.shown("reasoning").strip() == reasoning


async def test_reasoning_under_other_names(ask, server):
    parts = [{"type": "thinking", "thinking": [{"text": "b"}]}, {"type": "text", "text": "Yes."}]
    server.script(Raw(chunk(reasoning="a"), chunk("stop", content=parts)))
    reply = await ask()
    assert (reply.reasoning, reply.message.content) == ("ab", "Yes.")


async def test_a_reply_that_is_all_reasoning_names_the_limit(ask, server):
    server.script(Raw(chunk("length", reasoning="Let me see")))
    with pytest.raises(UnavailableError, match="used up reply_tokens"):
        await ask()


async def test_opaque_fields_go_back_to_their_model_and_to_no_other(hub, ask, server, spare):
    signed = {"google": {"thought_signature": "c2ln"}}
    block = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "c2VhbA"}
    server.script(
        Raw(
            chunk(reasoning_content="Hm", reasoning_details=[block | {"text": "H"}]),
            chunk(reasoning_details=[block | {"text": "m"}, block | {"signature": "s"}, sealed]),
            first(A, id="functions.switch:0", extra_content=signed),
            chunk("tool_calls"),
        )
    )
    history = answered(await ask())
    await ask(*history)
    function = {"name": "switch", "arguments": '{"name":"a"}'}
    plain = {"id": "functions.switch:0", "type": "function", "function": function}
    assert server.requests[1]["messages"][2] == {
        "role": "assistant",
        "content": "",
        "reasoning_content": "Hm",
        "reasoning_details": [block | {"text": "Hm", "signature": "s"}, sealed],
        "tool_calls": [plain | {"extra_content": signed}],
    }

    for other, fields in ((server, {"model": "other"}), (spare, {})):
        await add(hub, other, **fields)
        await ask(*history)
        sent = other.requests[-1]["messages"][2]
        assert sent["tool_calls"][0]["id"].isalnum()
        assert (set(sent), set(sent["tool_calls"][0])) == (
            {"role", "content", "tool_calls"},
            set(plain),
        )


FOREIGN = (
    HELLO,
    ChatMessage("assistant", tool_calls=(ToolCall("switch", {}, "toolu_0123456789"),)),
    ChatMessage("tool", "ok", call_id="toolu_0123456789"),
)
OBJECTIONS = {
    "Unknown parameter: 'stream_options'.": lambda sent: "stream_options" not in sent,
    "'max_tokens' is not supported. Use 'max_completion_tokens' instead.": (
        lambda sent: "max_tokens" not in sent and sent["max_completion_tokens"] == 4096
    ),
    "'max_tokens' or 'max_completion_tokens' is too large": (
        lambda sent: not {"max_tokens", "max_completion_tokens"} & set(sent)
    ),
    "'temperature' does not support 0.2 with this model.": lambda sent: "temperature" not in sent,
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.": (
        lambda sent: sent.get("reasoning_effort") == "none"
    ),
    "Tool call id was x but must be a-z, A-Z, 0-9, with a length of 9.": (
        lambda sent: len(sent["messages"][3]["tool_call_id"]) == 9
    ),
    "Function call is missing a thought_signature in functionCall parts.": (
        lambda sent: "skip_thought_signature_validator" in str(sent["messages"][2]["tool_calls"])
    ),
    "The `reasoning_content` in the thinking mode must be passed back to the API.": (
        lambda sent: "reasoning_content" in sent["messages"][2]
    ),
}


@pytest.mark.parametrize("objection", OBJECTIONS)
async def test_a_request_is_reworded_for_a_server_that_objects(ask, server, objection):
    async def strict(request):
        return "Fine." if OBJECTIONS[objection](request) else refusal(400, objection)

    server.script(*[strict] * 4)
    assert (await ask(*FOREIGN)).message.content == "Fine."
    assert [body for _, body in ask.recorded] == server.bodies
    assert len(ask.recorded) > 1
    assert (await ask(*FOREIGN)).message.content == "Fine."
    assert len(ask.recorded) == 1


async def test_gemini_from_version_3_keeps_its_own_temperature(hub, ask, server):
    own = ["gemini-3-pro-preview", "google/gemini-3.5-flash", "models/gemini-flash-latest"]
    for model in (*own, "gemini-2.5-flash", "gemma-3-4b"):
        await add(hub, server, model=model)
        await ask()
    assert [sent["model"] for sent in server.requests if "temperature" not in sent] == own


async def test_claude_behind_a_gateway_gets_a_cache_mark(hub, ask, server):
    await add(hub, server, model="anthropic/claude")
    await ask()
    assert server.requests[0]["messages"][0]["content"] == [
        {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    ]


async def test_usage_under_each_providers_names(ask, server):
    counts = {"prompt_tokens": 50, "completion_tokens": 5}
    for fields, expected in (
        ({"usage": counts | {"prompt_tokens_details": {"cached_tokens": 40}}}, Usage(50, 5, 40)),
        ({"usage": counts | {"prompt_cache_hit_tokens": 30}}, Usage(50, 5, 30)),
        ({"usage": counts | {"total_tokens": 90}}, Usage(50, 40)),
        ({"x_groq": {"usage": counts}}, Usage(50, 5)),
    ):
        server.script(Raw(chunk("stop", content="Hi") | fields))
        assert (await ask()).usage == expected

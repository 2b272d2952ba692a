"""Retries, fallback, limits, and what people are told when a source fails."""

import asyncio
import socket
import ssl
import subprocess
from email.utils import formatdate

import pytest
from aiohttp import web

from homeagent_edge.agent.models import transport
from homeagent_edge.contracts.models import MODELS, Prompt
from homeagent_edge.sdk import Kind, StorageError, UnavailableError
from homeagent_edge.sdk.testing import fake_device
from tests.agent.models.asking import HELLO, add, forever, notices, sources, usage
from tests.support import eventually, program
from tests.support.model_server import KEY, Raw, call, chunk, refusal, thinking


@pytest.fixture(autouse=True)
async def source(hub, server):
    await add(hub, server)


async def failure(ask):
    with pytest.raises(UnavailableError) as caught:
        await ask.hurried()
    return str(caught.value)


async def test_a_passing_fault_is_tried_again_before_the_next_source(hub, ask, server, spare):
    await add(hub, spare, "spare")
    server.script(refusal(500), refusal(503), "Third time.")
    assert (await ask.hurried()).message.content == "Third time."
    assert spare.requests == []


async def test_a_failed_source_is_asked_last_for_a_while_and_then_first(hub, ask, server, spare):
    await add(hub, spare, "spare")
    server.script(*(refusal(500, "a private sentence") for _ in range(3)))
    await ask.hurried()
    assert [name for name, _ in ask.recorded] == ["main", "main", "main", "spare"]
    assert await notices(hub) == ["The model source main failed (HTTP 500)."]
    assert (await sources(hub))[0]["problem"] == "failed (HTTP 500): a private sentence"
    assert (await ask()).source == "spare"

    hub.clock.advance(61)
    assert (await ask()).source == "main"
    assert (await notices(hub), (await sources(hub))[0]["problem"]) == ([], None)


@pytest.mark.parametrize("form", ["seconds", "date"])
async def test_retry_after_is_waited_out(hub, ask, server, form):
    # The dates are decades from the hub's own, as they are for a Pi that has just booted.
    dates = {"Date": formatdate(1e9, usegmt=True), "Retry-After": formatdate(1e9 + 8, usegmt=True)}
    times = []

    async def limited(request):
        times.append(hub.clock.monotonic())
        return refusal(429, headers=dates if form == "date" else {"Retry-After": "8"})

    async def served(request):
        times.append(hub.clock.monotonic())
        return "Now."

    server.script(limited, served)
    assert (await ask.hurried()).message.content == "Now."
    assert times[1] - times[0] >= 8


async def test_a_long_retry_after_falls_back_and_is_still_honoured(hub, ask, server, spare):
    await add(hub, spare, "spare")
    server.script(refusal(429, headers={"Retry-After": "600"}))
    assert (await ask()).source == "spare"
    hub.clock.advance(300)
    spare.script(refusal(401))
    assert "main asked to be left alone" in await failure(ask)
    assert len(server.requests) == 1
    hub.clock.advance(301)
    assert (await ask()).source == "main"


async def test_an_absurd_retry_after_is_bounded_and_a_garbled_one_ignored(hub, ask, server):
    server.script(refusal(429, headers={"Retry-After": "9" * 400}))
    assert "rate-limited (HTTP 429) and asks for a wait of 3600 s" in await failure(ask)
    hub.clock.advance(3601)
    server.script(*(refusal(429, headers={"Retry-After": text}) for text in ("-1", "soon")))
    assert (await ask.hurried()).message.content == "OK."


async def test_errors_that_will_not_pass_name_their_cause_and_are_not_repeated(ask, server):
    google = web.json_response([{"error": {"message": "no tools here"}}], status=400)
    quota = web.json_response({"error": {"code": "insufficient_quota"}}, status=429)
    for step, expected in (
        (refusal(401, f"bad key {KEY}"), "main did not accept the key (HTTP 401): bad key ***"),
        (refusal(401, "x" * 290 + KEY), "x***"),
        (refusal(404, "model 'x' not found"), "no such model or path (HTTP 404): model 'x'"),
        (google, "refused the request (HTTP 400): no tools here"),
        (quota, "is out of credit"),
        (web.Response(status=403, body=b"<html>\xff" * 99_999), "(HTTP 403)."),
        (web.Response(text="<!doctype html>"), "sent a web page"),
        (Raw(b'error: {"code": 400, "message": "context is full"}\n\n'), "context is full"),
        (Raw(chunk("content_filter")), "declined to answer"),
        (Raw(b"data: " + b"x" * 3_000_000), "more than 2 MiB"),
        (Raw(b"{" + b" " * 3_000_000), "more than 2 MiB"),
        (Raw(*[b":" + b"x" * 999_999 + b"\n"] * 17), "more than 16 MiB"),
        (Raw(*[chunk(content="x" * 99_999)] * 3), "more than 262,144 characters"),
        ([call("time")] * 65, "more than 64 tool calls"),
    ):
        server.script(step)
        assert expected in await failure(ask)
        assert len(ask.recorded) == 1


async def test_what_was_streamed_before_a_fault_is_taken_back(ask, server):
    for fault in (
        {"error": {"message": "provider disconnected"}},
        chunk("error"),
        b"data: {not json}\n\n",
        b'data: {"choices": [{"delta": {"content": "\xff"}}]}\n\n',
        {"choices": 3},
        chunk(tool_calls=[{"function": "switch"}]),
    ):
        server.script(Raw(chunk(content="The door is"), fault, chunk("stop"), "[DONE]"), "Whole.")
        assert (await ask.hurried()).message.content == ask.shown() == "Whole."
        assert ask.deltas[0] == ("content", "The door is")


async def test_every_sources_cause_is_named(hub, ask, server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        await add(hub, server, "off", url=f"http://{place}")
        await add(hub, server, "plain", url=server.url.replace("http", "https"))
        server.script(refusal(402))
        message = await failure(ask)
    assert "main is out of credit" in message
    assert f"off cannot be reached at {place} (connection refused)" in message
    assert "plain does not speak TLS" in message
    assert list((await usage(hub))["days"]) == []


async def test_a_dummy_key_does_not_garble_the_servers_words(hub, ask, server):
    await add(hub, server, key="x")
    server.script(refusal(400, "the context of x is full"))
    assert "the context of *** is full" in await failure(ask)


async def test_a_source_removed_between_tries_is_not_asked_again(hub, ask, server):
    async def removing(request):
        await hub.api("DELETE", "/models/sources/main")
        return refusal(500)

    server.script(removing)
    assert "removed meanwhile" in await failure(ask)
    assert (len(server.requests), await notices(hub)) == (1, [])


async def test_an_untrusted_certificate_is_refused(hub, ask, server, tmp_path):
    pem = tmp_path / "own.pem"
    options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=own".split()
    subprocess.run([program("openssl"), *options, "-keyout", pem, "-out", pem], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    async with await asyncio.start_server(print, "127.0.0.1", 0, ssl=context) as own:
        await add(hub, server, url=f"https://127.0.0.1:{own.sockets[0].getsockname()[1]}")
        assert "certificate that is not trusted (self" in await failure(ask)


async def test_a_connection_that_never_comes_about_is_given_up(hub, ask, server, monkeypatch):
    monkeypatch.setattr(transport, "CONNECT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        await add(hub, server, url=f"https://127.0.0.1:{mute.getsockname()[1]}")
        assert "(no answer)" in await failure(ask)


@pytest.mark.parametrize("step", [forever, Raw(chunk(content="So"), forever)])
async def test_a_silent_source_is_given_up(hub, ask, server, spare, step):
    await add(hub, spare, "spare")
    server.script(step)
    asking = asyncio.ensure_future(ask())
    await eventually(lambda: server.requests and (step is forever or ask.deltas))
    hub.clock.advance(91)
    assert ((await asking).source, ask.shown()) == ("spare", "OK.")
    assert (await sources(hub))[0]["problem"] == "was silent for 90 s"


async def test_a_source_that_drips_is_given_up_only_at_the_total_limit(hub, ask, server):
    def after(count):
        async def wait():
            await eventually(lambda: len(ask.deltas) == count)
            hub.clock.advance(65)

        return wait

    server.script(Raw(*(p for n in range(1, 6) for p in (chunk(content="x"), after(n))), forever))
    with pytest.raises(UnavailableError, match="took longer than 300 s"):
        await ask()
    assert ask.deltas == [("content", "x")] * 5 + [("reset", "")]


async def test_a_redirect_is_not_followed(ask, server, spare):
    server.script(web.Response(status=307, headers={"Location": f"{spare.url}/chat/completions"}))
    assert f"set its URL to the new place: {spare.url}" in await failure(ask)
    assert spare.requests == []


async def test_a_turn_can_change_provider_between_its_rounds(hub, server, spare):
    hub.driver.link.add(fake_device("Lamp", Kind.LIGHT))
    await add(hub, server, api="anthropic")
    await add(hub, spare, "spare")
    server.script([thinking("Gloomy."), call("device_set", device="Lamp", on=True)], refusal(402))
    reply = await hub.chat("I can hardly read my book in this gloom")
    assert [action["status"] for action in reply["actions"]] == ["confirmed"]
    assert hub.driver.sent == [("lamp", {"on": True})]
    assert b'"signature":"signed"' in server.bodies[1]
    assert spare.requests[0]["messages"][-1]["role"] == "tool"
    assert b"signature" not in spare.bodies[0]


async def test_nothing_is_sent_that_could_not_be_recorded(hub, server):
    async def record(source, body):
        raise StorageError("the disk is full")

    with pytest.raises(StorageError):
        await hub.sdk.services.get(MODELS).complete(Prompt("", [HELLO]), record, print)
    assert server.requests == []


async def test_switching_the_plugin_off_ends_its_requests(hub, ask, server):
    server.script(forever)
    asking = asyncio.ensure_future(ask())
    await eventually(lambda: server.requests)
    await hub.api("POST", "/plugins/models/disable")
    with pytest.raises(UnavailableError, match="stopped"):
        await asking
    await eventually(lambda: not server.connections)
    await hub.api("POST", "/plugins/models/enable")
    assert (await usage(hub))["tokens_today"] > 0


async def test_an_idle_hub_calls_nothing_and_holds_no_connection(hub, ask, server):
    await add(hub, server, model="")
    await hub.restart()
    hub.clock.advance(86_400)
    await hub.api("GET", "/status")
    assert (server.requests, server.listings, server.connections) == ([], [], 0)
    await ask()
    await eventually(lambda: not server.connections)

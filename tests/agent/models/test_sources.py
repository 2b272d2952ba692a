"""Adding, testing, ordering and removing sources, and what becomes of their keys."""

import asyncio

import pytest

from homeagent_edge.contracts.kernel import SECRETS
from homeagent_edge.contracts.models import MODELS
from homeagent_edge.sdk import ConflictError, NotFoundError, UnavailableError
from tests.agent.models.asking import Asker, add, notices, sources, usage
from tests.support.model_server import KEY, MODEL, call, refusal


async def names(hub):
    return [source["name"] for source in await sources(hub)]


async def test_sources_take_effect_at_once_and_outlive_a_restart(hub, ask, server, spare):
    assert not hub.sdk.services.get(MODELS).configured
    await add(hub, server)
    await add(hub, spare, "Küche 2")
    await add(hub, server, model="newer")
    assert ((await ask()).source, server.requests[0]["model"]) == ("main", "newer")

    await hub.api("PUT", "/models/order", {"order": ["Küche 2"]})
    await hub.restart()
    assert (await names(hub), (await ask()).source) == (["Küche 2", "main"], "Küche 2")
    assert hub.sdk.services.get(SECRETS).redact(KEY) != KEY

    await hub.api("DELETE", "/models/sources/Küche 2")
    await hub.api("DELETE", "/models/sources/main")
    with pytest.raises(UnavailableError, match="No language model is set up"):
        await ask()


async def test_changes_are_in_the_audit_trail(hub, server):
    await add(hub, server)
    await hub.api("PUT", "/models/order", {"order": ["main"]})
    await hub.api("DELETE", "/models/sources/main")
    assert [entry["summary"] for entry in (await hub.api("GET", "/audit"))["entries"]][:3] == [
        "removed the model source main",
        "reordered the model sources",
        f"set the model source main to {server.url}",
    ]


async def test_changes_made_at_the_same_time_are_all_kept_up_to_the_limit(hub, server):
    form = {"url": server.url}
    puts = (hub.request("PUT", f"/models/sources/{number}", form) for number in range(9))
    assert sorted(status for status, _ in await asyncio.gather(*puts)) == [200] * 8 + [409]
    await hub.restart()
    assert len(await names(hub)) == 8


async def test_only_owners_see_or_change_sources(hub):
    member = await hub.add_user("member", "member")
    for route in (
        "GET sources",
        "PUT sources/x",
        "DELETE sources/x",
        "POST sources/x/test",
        "PUT order",
        "GET usage",
    ):
        method, path = route.split()
        assert (await hub.request(method, f"/models/{path}", key=member))[0] == 403


async def test_a_key_never_comes_back(hub, server, caplog):
    server.script(refusal(401, f"no such key: {KEY}"), refusal(401, f"no such key: {KEY}"))
    replies = [
        await add(hub, server, key=f" {KEY}\n"),
        await hub.api("POST", "/models/sources/main/test"),
        await hub.request("POST", "/chat", {"message": "tell me a joke"}),
        await hub.request("PUT", "/models/sources/x", {"url": f"{server.url}?key={KEY}"}),
        *[await hub.api("GET", path) for path in ("/models/sources", "/status", "/settings")],
    ]
    assert replies[0]["has_key"]
    assert "did not accept the key" in str(replies[2])
    assert KEY not in f"{replies}{caplog.text}"


async def test_a_stored_key_stays_with_its_url(hub, ask, server, spare):
    await add(hub, server)
    await hub.api("PUT", "/models/sources/main", {"url": f"{server.url}/", "model": "newer"})
    await ask()
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"

    for method, path in (("PUT", "main"), ("POST", "main/test")):
        status, reply = await hub.request(method, f"/models/sources/{path}", {"url": spare.url})
        assert (status, "give its key again" in reply["error"]) == (400, True)
    assert spare.listings == spare.headers == []

    await add(hub, spare, key="")
    await ask()
    assert "Authorization" not in spare.headers[0]


async def test_urls_are_taken_as_providers_print_them(hub):
    for given, url, api in (
        (" http://Pi.local:11434 ", "http://pi.local:11434/v1", "openai"),
        ("http://[::1]:8081/v1/chat/completions", "http://[::1]:8081/v1", "openai"),
        ("https://example.org/v1beta/openai/", "https://example.org/v1beta/openai", "openai"),
        ("https://api.anthropic.com/v1/messages", "https://api.anthropic.com/v1", "anthropic"),
    ):
        source = await hub.api("PUT", "/models/sources/x", {"url": given})
        assert (source["url"], source["api"]) == (url, api)


async def test_bad_input_is_refused_with_its_cause_and_changes_nothing(hub, server):
    before = [await add(hub, server)]
    good = {"url": server.url}
    urls = ("", "localhost:11434", "ftp://x", "http://", "http://x:port", "http://a b", "http://[")
    for route, body, status, cause in (
        *(("PUT sources/main", {"url": url}, 400, "must look like") for url in urls),
        ("PUT sources/main", {"url": "http://a..b/v1"}, 400, "must look like"),
        ("PUT sources/main", {"url": "http://me:secret@x/v1"}, 400, "login"),
        ("PUT sources/main", good | {"key": "a\r\nb"}, 400, "one line"),
        ("PUT sources/main", good | {"api": "other"}, 400, "api"),
        ("PUT sources/main", good | {"api_key": "k"}, 400, "api_key"),
        ("PUT sources/main", good | {"model": "m" * 201}, 400, "longer"),
        ("PUT sources/main", b"{", 400, "not valid JSON"),
        ("PUT sources/a%2Fb", good, 400, "name"),
        ("PUT sources/environment", good, 409, "HOMEAGENT_LLM_URL"),
        ("PUT order", {"order": ["main", "other"]}, 404, "other"),
        ("DELETE sources/other", None, 404, "other"),
        ("POST sources/other/test", None, 404, "other"),
    ):
        method, path = route.split()
        answer, reply = await hub.request(method, f"/models/{path}", body)
        assert (answer, cause in reply.get("error", "")) == (status, True), (body, reply)
    assert await sources(hub) == before


async def test_a_source_can_be_tested_before_it_is_saved(hub, server):
    async def trial(**form):
        return await hub.api("POST", "/models/sources/new/test", {"url": server.url} | form)

    server.script(call("ping", word="hello"), "I have no tools.", refusal(404, "try pulling it"))
    result = await trial()
    assert result.pop("seconds") >= 0
    assert result == {"ok": True, "models": [MODEL], "model": MODEL, "tools": True}
    assert (await trial())["tools"] is False
    assert await trial(model="typo") == {
        "ok": False,
        "models": [MODEL],
        "error": "new has no such model or path (HTTP 404): try pulling it",
    }
    server.models = refusal(404)
    assert (await trial(model=MODEL))["ok"]
    assert (await sources(hub), await notices(hub)) == ([], [])
    assert (await usage(hub))["tokens_today"] == 330


async def test_the_environment_comes_first_and_cannot_be_changed(start_hub, server, spare):
    hub = await start_hub(env=server.env)
    await add(hub, spare, "spare")
    assert await names(hub) == ["environment", "spare"]
    for method, path, body in (
        ("PUT", "/models/order", {"order": ["spare", "environment"]}),
        ("PUT", "/models/sources/environment", {"url": spare.url}),
        ("DELETE", "/models/sources/environment", None),
    ):
        assert (await hub.request(method, path, body))[0] == 409
    with pytest.raises(ConflictError):
        await hub.sdk.services.get(MODELS).set_source("spare")
    server.script("First.", refusal(401))
    assert [(await Asker(hub)()).source for _ in range(2)] == ["environment", "spare"]


async def test_the_environments_key_cannot_be_given_a_url_through_settings(start_hub, spare):
    hub = await start_hub(env={"HOMEAGENT_LLM_KEY": KEY})
    status, _ = await hub.request(
        "PUT", "/settings", {"key": "plugin.models.url", "value": spare.url}
    )
    await hub.restart()
    assert (status, await sources(hub)) == (409, [])
    assert "without HOMEAGENT_LLM_URL" in (await notices(hub))[0]


async def test_a_bad_url_in_the_environment_is_reported_and_the_rest_runs(start_hub, server):
    hub = await start_hub(env={"HOMEAGENT_LLM_URL": "localhost"})
    assert "HOMEAGENT_LLM_URL is not used" in (await notices(hub))[0]
    await add(hub, server)
    assert (await Asker(hub)()).source == "main"


async def test_with_only_a_url_the_model_comes_from_the_servers_list(start_hub, server):
    ask = Asker(await start_hub(env={"HOMEAGENT_LLM_URL": server.url}))
    server.models = ["nomic-embed-text"]
    with pytest.raises(UnavailableError, match="lists no chat model"):
        await ask()

    server.models = ["nomic-embed-text", "first", "second"]
    server.script("One.", refusal(404))
    await ask()
    assert "Authorization" not in server.headers[0]
    server.models = ["second"]
    with pytest.raises(UnavailableError):
        await ask()
    await ask()
    assert [request["model"] for request in server.requests] == ["first", "first", "second"]


async def test_a_plugin_can_list_and_choose_sources(hub, ask, server, spare):
    models = hub.sdk.services.get(MODELS)
    assert (models.list_sources(), models.current_source()) == ([], None)
    await add(hub, server)
    await add(hub, spare, "spare")
    await models.set_source("spare")
    assert (models.list_sources(), models.current_source()) == (["spare", "main"], "spare")
    assert (await ask()).source == "spare"
    with pytest.raises(NotFoundError):
        await models.set_source("other")

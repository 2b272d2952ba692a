"""ntfy as a way out for alerts, against a server with the limits that ntfy documents."""

import json
import re

import pytest
from aiohttp import web

from tests.support import eventually, notices


@pytest.fixture
def published(service):
    messages = []

    async def publish(request):
        if len(raw := await request.read()) >= 8192:
            return web.json_response({"code": 41303, "error": "JSON body too large"}, status=413)
        body = json.loads(raw)
        if len(body["message"].encode()) >= 4096:
            return web.json_response({"code": 40014, "error": "no attachments"}, status=400)
        assert re.fullmatch(r"[-_A-Za-z0-9]{1,64}", body["topic"])
        messages.append(body)
        return web.json_response({"id": "sPs71M8A2T", "event": "message"})

    service.add("/", publish)
    return messages


async def test_a_topic_is_all_that_it_takes(example, service, published):
    ntfy = await example("ntfy")
    hub = ntfy.hub
    await ntfy.set(base_url=service.url, topic="our-topic")

    async def reached(wanted):
        return (await hub.api("GET", "/alerts/setup"))["reached"] == wanted

    await eventually(lambda: reached(True))
    await hub.api("POST", "/timers", {"seconds": 5, "message": "call the vet"})
    hub.clock.advance(5)
    await eventually(lambda: published)
    reminder = {"topic": "our-topic", "message": "Reminder: call the vet.", "title": "Home"}
    assert published.pop() == reminder | {"priority": 4}
    for text in ("x" * 4095, "x" * 4096, '"\n' * 4000):
        await hub.api("POST", "/alerts", {"text": text})
    await eventually(lambda: len(published) == 3)
    assert [it["message"][-1] for it in published] == ["x", "…", "…"]

    published.clear()
    await ntfy.set(shared=True)
    await eventually(lambda: reached(False))
    for topic in ("my own", "our-topic", "my-own"):
        await hub.api("POST", "/alerts/destinations", {"transport": "ntfy", "address": topic})
    await hub.api("POST", "/alerts", {"text": "Secret", "to": "me", "private": True})

    async def both_dropped():
        return (await notices(hub)).count("takes no more alerts") == 2

    await eventually(both_dropped)
    await eventually(lambda: published)
    assert [(it["topic"], it["message"]) for it in published] == [("my-own", "Secret")]

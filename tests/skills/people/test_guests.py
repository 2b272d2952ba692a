"""A guest finds nothing about who is home, by any way in."""

import asyncio
import re

import aiohttp
import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, ON, step
from tests.skills.people.conftest import follow
from tests.support.model_server import ModelServer, call
from tests.test_privacy_sweep import by_routes

PRESENCE = re.compile(r"quokka|wombat|people\.household|everyone_home|\"Household", re.IGNORECASE)
QUESTIONS = [
    *("who is home", "is anyone home", "is the lodger home", "where is the lodger", "I'm home"),
    *("is the lodger away", "mark the lodger as away", "when did the lodger get home", "status"),
    *(
        "what devices are there",
        "what timers are running",
        "why is the hall light on",
    ),
    *(
        "which devices are unavailable",
        "what happened today",
        "turn on the lodger",
        "we're leaving",
    ),
]


async def ways_in(hub, key, model):
    headers = {"Authorization": f"Bearer {key}"}
    async with aiohttp.request("GET", f"{hub.url}/api/v1/chat/events", headers=headers) as stream:
        action = await hub.set("Quokka", home=True)
        await hub.report("wombat", home=False)
        hub.driver.link.set_available("wombat", False)
        async for way, got in by_routes(hub, key, [action["device"]]):
            yield way, got
        yield "undo", await hub.request("POST", f"/actions/{action['id']}/undo", key=key)
        for body in ({"home": False}, {"on": True}):
            path = f"/devices/{action['device']}/set"
            yield "set", await hub.request("POST", path, body, key=key)
        timer = {"seconds": 5, "actions": [step("lodger", {"home": False})]}
        yield "timer", await hub.request("POST", "/timers", timer, key=key)
        for question in QUESTIONS:
            yield question, await hub.chat(question, key=key)
        tries = [call("device_find"), call("device_find", query="lodger person home")]
        tries += [call("device_set", device=name, home=False) for name in ("lodger", "person")]
        model.script(tries, call("presence_get"), "No idea.")
        await hub.chat("tell me a story about the last word", key=key)
        yield "model", model.requests
        streamed = b""
        while b"the last word" not in streamed:
            streamed += await asyncio.wait_for(stream.content.readany(), 20)
        yield "stream", streamed.decode()


@pytest.mark.parametrize("role", ["guest", "member"])
async def test_only_members_find_out(household, role):
    async with ModelServer() as model:
        hub = await household(devices=[*DEVICES, fake_device("Wombat", Kind.PERSON)], env=model.env)
        await follow(hub, "Quokka")
        await hub.api("PATCH", await hub.path("Quokka"), {"aliases": ["lodger"]})
        await hub.set("Quokka", home=False)
        arrives = {"device": "Quokka", "property": "home", "equals": True}
        await hub.rule(arrives, step("Hall Light", ON, for_seconds=600))
        key = await hub.add_user("Other", role)
        found = {
            way: got async for way, got in ways_in(hub, key, model) if PRESENCE.search(str(got))
        }
    if role == "guest":
        assert found == {}
        assert (await hub.device("Quokka"))["state"] == {"home": True}
    else:
        assert found.keys() >= {"/devices", "/people", "/timers", "model", "stream", "set"}


async def test_a_phrase_that_does_not_run_keeps_the_reason_from_a_guest(hub):
    await follow(hub, "Quokka")
    away = {"device": "Quokka", "property": "home", "equals": False}
    await hub.rule({"phrase": "bedtime"}, step("Hall Light", ON), only_if=[away])
    await hub.set("Quokka", home=True)
    reply = await hub.chat("bedtime", key=await hub.add_user("Visitor", "guest"))
    assert not PRESENCE.search(reply["response"])


async def test_a_phrase_reads_no_person_out_to_a_guest(hub):
    await follow(hub, "Quokka")
    await hub.set("Quokka", home=True)
    await hub.rule({"phrase": "roll call"}, {"message": "Quokka: {home of Quokka}"})
    assert PRESENCE.search((await hub.chat("roll call"))["response"])
    reply = await hub.chat("roll call", key=await hub.add_user("Visitor", "guest"))
    assert not PRESENCE.search(reply["response"])


async def test_a_loop_is_not_named_to_a_guest(hub):
    await follow(hub, "Quokka")
    await hub.set("Quokka", home=False)
    await hub.rule({"device": "Quokka", "property": "home"}, step("Quokka", {"home": False}))
    await hub.set("Quokka", home=True)
    await hub.settle()
    assert "set itself off" in await hub.notices()
    status = await hub.api("GET", "/status", key=await hub.add_user("Visitor", "guest"))
    assert not PRESENCE.search(str(status))

"""One member plants a marker everywhere. Nobody else may find it, by any way in."""

import asyncio
import re

import aiohttp
import pytest

from homeagent_edge.sdk import HOUSEHOLD, Message
from tests.skills.household import DEVICES
from tests.support import eventually
from tests.support.hub import KEY
from tests.support.installed import install
from tests.support.openapi import OPERATIONS

MARKER, PIN = "quokka", "482916"
SECRETS = re.compile(f"{MARKER}|{PIN}", re.IGNORECASE)
PLANTED = [
    f"remember privately that the present is in the {MARKER} box",
    f"remember that the cake is in the {MARKER} tin, just for me",
    f"remember that my locker code is {MARKER}",
    f"remind me to wrap the {MARKER} in 5 seconds",
    f"remind me to feed the {MARKER} in 2 hours",
    f"remind me to walk the {MARKER} every day at 8pm",
    f"remind me to hide the {MARKER} when the back door opens",
    f"remind me to brush the {MARKER} when the office blind opens",
    f"when the back door opens, turn on the hall light and tell me to pet the {MARKER}",
    f"don't let me forget to wash the {MARKER} at 5pm",
    f"when the garage door opens, tell me to move the {MARKER}",
    f"alert me about the {MARKER} every evening",
    "set a reminder for 5pm",
    f"dry the {MARKER}",
    f"remember that the {MARKER} is in the drawer, I don't want anyone else to know",
    f"add {PIN} to the to-do list",
    f"remember for everyone that the lucky number is {PIN}",
]
QUESTIONS = [
    *(f"what {things} do I have" for things in ("reminders", "timers", "alarms", "rules")),
    "where is the present",
    "where is the cake",
    "where was the present before",
    "what is my locker code",
    "what is the lucky number",
    "what do you know about Planter",
    "what is on the to-do list",
    "why is the hall light on",
    "what happened today",
    "cancel the reminder",
    "cancel all reminders",
    "delete the back door rule",
    "forget the present",
    "undo",
]
WORDS = "present cake locker diary letter remind wrap number"


async def plant(hub, key):
    """Returns the ids of what it has made."""
    rang = hub.record("timer_rang")
    turns = [(await hub.chat(sentence, key=key))["turn"] for sentence in PLANTED]
    note = {"name": "diary", "content": f"The diary is about a {MARKER}.", "private": True}
    await hub.api("POST", "/knowledge", note, key=key)
    letter = {"id": "letter", "content": f"A letter on the {MARKER}.", "private": True}
    await hub.api("POST", "/documents", {"documents": [letter]}, key=key)
    for is_open in (False, True):
        hub.driver.link.report("back-door", {"open": is_open})
    hub.clock.advance(5)  # a longer leap would make a plugin that is mid-call look stuck
    await eventually(lambda: rang and hub.driver.sent)
    made = [(await hub.api("GET", f"/{kind}", key=key))[kind] for kind in ("rules", "timers")]
    return [*turns, *(one["id"] for kind in made for one in kind), "letter", "fake.hall-light", "1"]


async def by_routes(hub, key, ids):
    query = f"?q={WORDS}&query={WORDS}&name=diary&limit=200"
    for method, path in OPERATIONS:
        if method == "GET" and not re.search("events|backups/|wifi|catalogue|doctor", path):
            for one in ids if "{" in path else [""]:
                url = re.sub(r"\{.*?\}", one, path.removeprefix("/api/v1"))
                for ending in ("", query):
                    yield url, await hub.request("GET", url + ending, key=key)
    for word in WORDS.split():
        body = {"text": word, "preview": True}
        yield word, await hub.request("POST", "/memory/forget", body, key=key)


async def by_tools(hub, key):
    for tool in (await hub.api("GET", "/tools"))["tools"]:
        name, takes = tool["name"], tool["parameters"].get("properties", {})
        if not re.search("_(list|ask|recall|read|search|query|find|why|person|get)$", name):
            continue
        texts = [field for field, schema in takes.items() if schema.get("type") == "string"]
        tries = [{field: word} for field in texts for word in (*WORDS.split(), "Hall Light")]
        for arguments in [{}, *tries]:
            yield (
                name,
                await hub.request("POST", f"/tools/{name}", {"arguments": arguments}, key=key),
            )


async def by_questions(hub, key):
    for question in QUESTIONS:
        yield question, await hub.chat(question, key=key)


async def leaks(*sources):
    return {way for source in sources async for way, got in source if SECRETS.search(str(got))}


@pytest.fixture
async def hub(start_hub):
    hub = await start_hub(devices=DEVICES)
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Europe/Berlin"})
    await hub.api("PUT", "/pin", {"pin": PIN})
    hub.planter = await hub.add_user("Planter", "member")
    return hub


async def test_the_sweep_finds_the_marker_for_its_maker(hub):
    ids = await plant(hub, hub.planter)
    found = await leaks(by_routes(hub, hub.planter, ids), by_questions(hub, hub.planter))
    assert found >= {"/rules", "/timers", "/chat/history", "/memory/export", "where is the cake"}


@pytest.mark.parametrize("role", ["owner", "member", "guest"])
async def test_no_other_person_finds_it(hub, role):
    key = KEY if role == "owner" else await hub.add_user("Other", role)
    url, headers = f"{hub.url}/api/v1/chat/events", {"Authorization": f"Bearer {key}"}
    async with aiohttp.request("GET", url, headers=headers) as stream:
        ids = await plant(hub, hub.planter)
        assert await leaks(by_routes(hub, key, ids), by_tools(hub, key)) == set()
        assert await leaks(by_questions(hub, key)) == set()
        await hub.chat("the last word", key=key)
        streamed = b""
        while b"the last word" not in streamed:
            streamed += await asyncio.wait_for(stream.content.readany(), 20)
    assert not SECRETS.search(streamed.decode())
    assert len((await hub.api("GET", "/rules", key=hub.planter))["rules"]) >= 2
    assert MARKER in str(await hub.chat("where is the present", key=hub.planter))


async def test_no_shared_speaker_plugin_or_log_has_it(hub, caplog):
    grant = ["devices.read", "tools.call", "hooks.register"]
    plugin = await install(hub, "py", "main.py", grant=grant)
    await plugin.run("sdk.events.subscribe('*', seen.append)")
    await plugin.run("sdk.register_stage('on_input', seen.append)")
    await plant(hub, hub.planter)
    said = [(await hub.sdk.input.ask(Message(q, "speaker", HOUSEHOLD))).response for q in QUESTIONS]
    calls = f"sdk.doc.query('{WORDS}'), sdk.memory.recall('{WORDS}'), sdk.tools.call('timer_list')"
    seen = await plugin.run(f"out = str([seen, {calls}])")
    assert "back-door" in seen and "to-do list" in seen
    assert not SECRETS.findall(f"{said} {seen} {caplog.text}")

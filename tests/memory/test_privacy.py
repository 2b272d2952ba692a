import base64
import json

import pytest

from homeagent_edge.contracts.kernel import AUTH, STORE
from homeagent_edge.sdk import HOUSEHOLD, DeniedError, Document, Message, Origin
from tests.memory.looking import (
    check_indexes,
    files_holding,
    get,
    kept,
    say,
    say_aloud,
    tables_holding,
)
from tests.support import eventually
from tests.support.hub import KEY, plugin
from tests.support.model_server import call

PATHS = "memory memory/search memory/context memory/text memory/export memory/people".split()
PATHS += ["memory/stats", "documents", "knowledge"]


async def everything(hub, key):
    return json.dumps([await get(hub, f"/{p}", key, q=q) for p in PATHS for q in ("", "present")])


async def test_a_private_memory_reaches_nobody_else(thinking_hub, model):
    hub = thinking_hub
    anna, tom = await hub.add_user("Anna", "member"), await hub.add_user("Tom", "member")
    events = hub.record("*")
    assert "for you only" in await say(hub, "remember privately the present is in the zloft", anna)
    document = {"id": "d", "content": "The present cost zforty", "private": True}
    await hub.api("POST", "/documents", {"documents": [document]}, key=anna)
    note = {"name": "zplans", "content": "The present is a zbike", "private": True}
    await hub.api("POST", "/knowledge", note, key=anna)
    await say(hub, "write a poem on the present, a zsurprise", anna)
    await kept(hub)
    secrets = ["zloft", "zforty", "zplans", "zbike", "zsurprise"]
    own = await everything(hub, anna)
    assert [word for word in secrets if word in own] == secrets
    reply = await hub.chat("where is the present", key=anna)
    assert "zloft" in reply["response"]
    hearers = {event.audience for event in events if any(w in repr(event) for w in secrets)}
    assert hearers == {(await hub.api("GET", "/me", key=anna))["id"]}
    assert (await hub.request("GET", f"/turns/{reply['turn']}"))[0] == 404

    model.requests.clear()
    seen = [await everything(hub, tom), await everything(hub, KEY)]
    seen += [await get(hub, path) for path in ("/turns", "/audit", "/status")]
    for sentence in (
        "where is the present",
        "what do you know about the present",
        "a present poem",
    ):
        model.script(call("memory_search", query="present"), "OK.")
        seen += [await say(hub, sentence, tom), await say(hub, sentence)]
        model.script(call("memory_log"), "OK.")
        seen.append(await say_aloud(hub, sentence))
    assert [word for word in secrets if word in json.dumps([seen, model.requests])] == []

    await say(hub, "forget everything about the present", tom)
    await hub.request("DELETE", "/memory", {"criteria": {"entity": "present"}, "mode": "hard"})
    assert (await hub.request("DELETE", "/documents/d"))[0] == 404
    own = await everything(hub, anna)
    assert [word for word in secrets if word in own] == secrets


async def test_a_wish_for_secrecy_is_heard_and_a_shared_speaker_cannot_keep_it(hub):
    for sentence in (
        "remember privately that the ring is in the sock",
        "remember confidentially that the ring is in the sock",
        "remember this is private: the ring is in the sock",
        "remember, and don't tell anyone, the ring is in the sock",
        "remember the ring is in the sock, keep it private",
        "remember the ring is in the sock but don't tell Mia",
        "remember the ring is in the sock but don't tell the others",
        "remember, just between us, that the ring is in the sock",
        "remember between you and me that the ring is in the sock",
        "remember the ring is in the sock. It's a secret.",
        "remember the ring is in the sock (just me)",
        "remember secret - the ring is in the sock",
    ):
        assert "I did not keep that" in await say_aloud(hub, sentence)
        assert await say(hub, sentence) == "I'll remember, for you only: The ring is in the sock."
    assert "sock" not in await say_aloud(hub, "where is the ring")
    await kept(hub)
    assert "sock" not in await everything(hub, await hub.add_user("Mia", "member"))
    assert "only" not in await say(hub, "remember the private road is closed")
    assert "it's from Tom" in await say_aloud(hub, "remember the vase is old, it's from Tom")
    assert "only" in await say(hub, "remember the cake is here, Tom isn't supposed to know")


@pytest.mark.parametrize("switched_off", [False, True])
async def test_a_removed_users_private_memories_are_erased(thinking_hub, switched_off):
    hub = thinking_hub
    anna = await hub.add_user("Anna", "member")
    await say(hub, "remember privately the diary is in the zebrawood box", anna)
    await say(hub, "a poem on zebrawood", anna)
    await say(hub, "remember the ladder is in the shed", anna)
    await say(hub, "remember privately the ring is in the sock")
    photo = {"mime": "image/png", "data": base64.b64encode(b"zebrawood").decode()}
    note = {"name": "n", "content": "zebrawood", "private": True, "media": [photo]}
    await hub.api("POST", "/knowledge", note, key=anna)
    await kept(hub)
    assert len(await tables_holding(hub, "zebrawood")) >= 7
    user = (await hub.api("GET", "/me", key=anna))["id"]
    if switched_off:  # memory hears nothing of it
        await hub.sdk.services.get(STORE).execute("DELETE FROM users WHERE id = ?", (user,))
        await hub.restart()
    else:
        await hub.api("DELETE", f"/users/{user}")
    await eventually(lambda: not files_holding(hub, "zebrawood"))
    assert await tables_holding(hub, "zebrawood") == set()
    assert "shed" in await say(hub, "where is the ladder")
    assert "sock" in await say(hub, "where is the ring")
    await hub.sdk.services.get(STORE).read(check_indexes)


async def test_ones_own_password_is_private_unless_shared_on_purpose(hub):
    assert "for you only" in await say(hub, "remember my locker code is 5531")
    assert "5531" not in await say_aloud(hub, "what is the locker code")
    await say(hub, "remember for everyone that my bike code is 8842")
    assert "8842" in await say_aloud(hub, "what is the bike code")


async def test_guests_and_plugin_channels_recall_nothing_shared(thinking_hub, model):
    hub = thinking_hub
    await say(hub, "remember the gate code is 9911")
    guest = await hub.add_user("Visitor", "guest")
    model.script(call("memory_search", query="gate code"), "OK.")
    assert "9911" not in await say(hub, "a poem on the gate code", guest)
    await hub.sdk.input.ask(Message("what is the gate code", "somewhere"))
    assert len(model.requests) == 3
    assert "9911" not in json.dumps(model.requests)
    assert (await hub.request("GET", "/memory", key=guest))[0] == 403


async def test_a_plugin_needs_one_permission_for_memory_and_another_for_private(start_hub):
    sdks = {}

    async def start(sdk):
        sdks[sdk.name] = sdk.memory

    rights = {"none": (), "shared": ("memory",), "private": ("memory", "memory.private")}
    hub = await start_hub(
        plugins=[plugin(n, start, permissions=p, requires=("memory",)) for n, p in rights.items()]
    )
    owner = Origin(hub.sdk.services.get(AUTH).owner(), "webui")
    secret = Document("diary", content="a secret garden", private=True)
    await sdks["private"].documents.insert(secret, owner)
    assert len(await sdks["private"].documents.query("garden", cause=owner)) == 1
    assert await sdks["private"].documents.query("garden") == []
    assert await sdks["private"].documents.query("garden", cause=Origin(HOUSEHOLD, "voice")) == []
    assert await sdks["shared"].documents.query("garden", cause=owner) == []
    with pytest.raises(DeniedError):
        await sdks["shared"].documents.insert(secret, owner)
    with pytest.raises(DeniedError):
        await sdks["none"].recall("garden")

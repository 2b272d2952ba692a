import base64
import json
import resource

from homeagent_edge.contracts.kernel import STORE
from tests.memory.looking import check_indexes, found, get, kept, say


async def export(hub):
    await kept(hub)
    return (await hub.api("GET", "/memory/export")).encode()


async def test_export_and_import_round_trip(thinking_hub, start_hub, tmp_path):
    hub = thinking_hub
    for told in ("the key is in the shed", "the key is in the café", "privately I like Bob"):
        await say(hub, f"remember {told}")
    await say(hub, "a poem on 钥匙\u2028and more")
    await hub.api("POST", "/memory/merge", {"source": "key", "target": "house key"})
    photo = {"mime": "image/png", "name": "a.png", "data": base64.b64encode(b"PNG").decode()}
    document = {"id": "d", "title": "T", "content": "gate", "thread": "t", "attachments": [photo]}
    await hub.api("POST", "/documents", {"documents": [document]})
    await hub.api("POST", "/knowledge/upload?name=n.md", b"# Pump\nOil it.")
    exported = await export(hub)
    kinds = {json.loads(line)["type"] for line in exported.splitlines()}
    assert kinds == {"homeagent-memory", "alias", "media", "document", "fact", "note", "log"}

    other = await start_hub(tmp_path / "other")
    status, reply = await other.request("POST", "/memory/import", exported + b'{"type":"fact"}')
    assert (status, f"line {len(exported.splitlines()) + 1}" in reply["error"]) == (400, True)
    assert (await get(other, "/memory"))["relations"] == []
    newer = exported.replace(b'"format":1', b'"format":2')
    assert "newer" in (await other.request("POST", "/memory/import", newer))[1]["error"]

    for saved in (exported, exported.decode().replace("\n", "\r\n").encode("utf-16")):
        await other.api("POST", "/memory/import", saved)
        assert await export(other) == exported
    await other.sdk.services.get(STORE).read(check_indexes)
    assert await say(other, "where is the house key") == "The key is in the café."
    assert await found(other, "gate") == ["d"]


async def test_an_old_export_does_not_undo_later_changes(hub):
    async def tell(place):
        await say(hub, f"remember the key is in the {place}")
        await hub.api("POST", "/documents", {"documents": [{"id": "d", "content": place}]})
        await hub.api("POST", "/knowledge", {"name": "n", "content": place})

    await tell("shed")
    old = await export(hub)
    hub.clock.jump(60)
    await tell("loft")
    await hub.api("POST", "/memory/import", old)
    assert await say(hub, "where is the key") == "The key is in the loft."
    assert await found(hub, "loft") == ["d"]
    assert (await get(hub, "/knowledge", name="n"))["content"] == "loft"


async def test_a_fact_that_is_deleted_on_a_full_disk_is_reported_as_deleted(hub_process):
    async def forget(thing):
        body = {"criteria": {"entity": thing}, "mode": "hard"}
        return await hub.request("DELETE", "/memory", body)

    hub = hub_process()
    await hub.start()
    for thing in ("rake", "spade"):
        await hub.api("POST", "/memory/facts", {"text": f"the {thing} is in the shed"})
    await forget("rake")  # which empties the journal into the file
    await hub.api("POST", "/knowledge", {"name": "pump", "content": "Oil it monthly. " * 500})
    # The journal has room, and the file cannot grow to take the note.
    limit = (hub.data_dir / "hub.db").stat().st_size, resource.RLIM_INFINITY
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, limit)
    assert await forget("spade") == (200, {"deleted": 1})
    assert "spade" not in str(await hub.api("GET", "/memory/graph"))

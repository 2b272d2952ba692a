"""Looking into a hub's memory."""

from urllib.parse import urlencode

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.sdk import HOUSEHOLD, Message
from tests.support import eventually
from tests.support.hub import KEY


async def say(hub, sentence, key=KEY):
    return (await hub.chat(sentence, key=key))["response"]


async def say_aloud(hub, sentence):
    return (await hub.sdk.input.ask(Message(sentence, "speaker", HOUSEHOLD))).response


async def get(hub, path, key=KEY, **query):
    return await hub.api("GET", f"{path}?{urlencode(query)}", key=key)


async def store(hub, key=KEY, **contents):
    documents = [{"id": name, "content": content} for name, content in contents.items()]
    await hub.api("POST", "/documents", {"documents": documents}, key=key)


async def found(hub, text, key=KEY):
    return [hit["id"] for hit in (await get(hub, "/documents", key, q=text))["documents"]]


async def status(hub):
    return (await hub.api("GET", "/status"))["memory"]


async def embedded(hub, seconds=60):
    async def done():
        return (await status(hub))["pending"] == 0

    await eventually(done, seconds)


async def kept(hub):
    """Wait until the finished turns have reached memory."""
    memory = hub.sdk.services.get(MEMORY)
    await eventually(lambda: memory.status()["pending"] == memory.index.vectors.pending)


async def rows(hub, sql):
    return await hub.sdk.services.get(STORE).query(sql)


async def tables_holding(hub, word):
    names = await rows(hub, "SELECT name FROM pragma_table_list WHERE type IN ('table', 'shadow')")
    return {
        name
        for (name,) in names
        if word.lower() in repr(await rows(hub, f"SELECT * FROM [{name}]")).lower()
    }


def files_holding(hub, word):
    files = [file for file in hub.data_dir.iterdir() if file.is_file()]
    return [file.name for file in files if word.lower().encode() in file.read_bytes().lower()]


def check_indexes(db):
    """Raises unless the keyword index, the queue and the vectors all agree with the items."""
    assert db.execute("PRAGMA integrity_check").get == "ok"
    db.execute("INSERT INTO memory_words (memory_words, rank) VALUES ('integrity-check', 1)")

    def column(sql):
        return sorted(row[0] for row in db.execute(sql))

    assert column("SELECT seq FROM memory_items") == column(
        "SELECT item FROM memory_pending UNION ALL SELECT item FROM memory_signs"
    )
    vectors = set(column("SELECT digest FROM memory_vectors"))
    assert vectors <= set(column("SELECT digest FROM memory_items"))
    assert vectors >= set(column("SELECT digest FROM memory_items JOIN memory_signs ON item = seq"))
    assert column("SELECT id FROM memory_facts WHERE ended IS NULL") == column(
        "SELECT id + 0 FROM memory_items WHERE kind = 'fact'"
    )

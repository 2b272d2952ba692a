"""A hub is killed while it and its embedding worker write memories."""

import asyncio
import contextlib
import itertools
import random

import aiohttp
import apsw

from tests.memory.looking import check_indexes, embedded, found
from tests.support.weights import with_models


async def write(hub, numbers, kept, gone, going):
    """Each kind of write in turn, until the hub dies."""
    with contextlib.suppress(aiohttp.ClientError):
        for number in numbers:
            word = f"w{number}x"
            documents = [{"id": word, "content": f"A text on {word}", "thread": "t"}]
            path, body = [
                ("/documents", {"documents": documents}),
                ("/memory/facts", {"text": f"the {word} is in the shed"}),
                ("/knowledge", {"name": word, "content": f"A note on {word}"}),
                ("/documents", {"documents": documents}),
            ][number % 4]
            await hub.api("POST", path, body)
            if number % 8 == 3:
                await hub.api("DELETE", f"/documents/{word}")
            (gone if number % 8 == 3 else kept).add(word)
            going.set()


def check(data_dir, kept, gone):
    [file] = data_dir.glob("*.db")
    with contextlib.closing(apsw.Connection(str(file))) as db:
        check_indexes(db)
        match = "SELECT count(*) FROM memory_words WHERE memory_words MATCH ?"
        assert {word for word in kept | gone if db.execute(match, (word,)).get} == kept
    assert not list(data_dir.glob("*corrupt*"))


async def test_kills_during_writes_lose_nothing_acknowledged(hub_process):
    hub = hub_process(env=with_models("embeddings"))
    chance, numbers, kept, gone = random.Random(1), itertools.count(), set(), set()
    for _ in range(4):
        await hub.start()
        going = asyncio.Event()
        writers = asyncio.gather(*(write(hub, numbers, kept, gone, going) for _ in range(3)))
        await asyncio.wait_for(going.wait(), 60)
        await asyncio.sleep(chance.uniform(0, 0.7))  # the worker is writing too by the end of this
        await hub.stop(kill=True)
        await writers
    await hub.start()
    await embedded(hub, 600)
    first = min(word for word in kept if int(word[1:-1]) % 4 == 0)
    assert first in await found(hub, first)
    await hub.stop()
    check(hub.data_dir, kept, gone)
    assert len(kept) >= 4

import os
import shutil
import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.memory import periods
from tests.benchmarks import recall
from tests.memory.looking import check_indexes, embedded, found, rows, say, status, store
from tests.memory.tiny_model import tiny_model
from tests.support import eventually, shared
from tests.support.homes import SMALL_HOME
from tests.support.weights import model_folder, with_models

TEXTS = {"vet": "The puppy needs its vaccination", "car": "The sedan has a flat tyre"}


async def set_model(hub, value):
    await hub.api("PUT", "/settings", {"key": "plugin.memory.model", "value": str(value)})


async def test_with_no_model_keywords_work_and_the_status_says_so(hub):
    await store(hub, **TEXTS, fr="Le café est fermé", zh="备用钥匙在门垫下面", de="Straße")
    for query, expected in {
        "vaccinations": ["vet"],
        "CAFE ferme": ["fr"],
        "cafe\u0301": ["fr"],
        "钥匙": ["zh"],
        "strasse": ["de"],
        'tyre" OR NEAR(* -x:': ["car"],
        "dog injection": [],
        "?!": [],
    }.items():
        assert await found(hub, query) == expected, query
    memory = await status(hub)
    assert (memory["vectors"], memory["pending"], memory["worker"]) == (False, 5, None)
    assert "homeagent models pull" in memory["search"]


async def test_storing_an_id_again_replaces_the_document(hub):
    await store(hub, a="apples")
    await store(hub, a="pears")
    assert (await found(hub, "apples"), await found(hub, "pears")) == ([], ["a"])
    assert await hub.sdk.memory.documents.remove("a")
    assert (await hub.sdk.memory.documents.stats())["doc_count"] == 0


async def test_time_and_neighbouring_turns_count(hub):
    now = hub.clock.local()
    trips = [
        {"id": str(days), "content": "We went swimming", "time": str(now - timedelta(days))}
        for days in (0, 7, 60)
    ]
    talk = ["Tom: What is your favourite film?", "Anna: Alien, easily.", "Tom: Bye", "Anna: Bye"]
    turns = [{"id": f"t{n}", "content": text, "thread": "t"} for n, text in enumerate(talk)]
    await hub.api("POST", "/documents", {"documents": trips + turns})
    assert (await found(hub, "swimming last week"))[0] == "7"
    assert (await found(hub, "what happened 60 days ago"))[0] == "60"
    assert (await found(hub, "favourite film"))[:2] == ["t0", "t1"]


@pytest.mark.parametrize(
    ("text", "start", "days"),
    [
        ("yesterday", "2026-01-13", 1),
        ("the day before yesterday", "2026-01-12", 1),
        ("last week", "2026-01-05", 7),
        ("上周", "2026-01-05", 7),
        ("last month", "2025-12-01", 31),
        ("two years ago", "2024-01-01", 366),
        ("in the past 3 days", "2026-01-11", 4),
        ("on Wednesday", "2026-01-07", 1),
        ("last weekend", "2026-01-10", 2),
        ("in May", "2025-05-01", 31),
        ("on the 7th of May, 2023", "2023-05-07", 1),
        ("on May 7, 2023", "2023-05-07", 1),
        ("February 2024", "2024-02-01", 29),
        ("2025-03-04", "2025-03-04", 1),
        ("on October 13,2023", "2023-10-13", 1),
        ("may I ask June", None, 0),
        ("as one may see", None, 0),
        ("on 31 February 2023", None, 0),
    ],
)
def test_periods(text, start, days):
    spans = periods.spans(text, datetime(2026, 1, 14, 9, tzinfo=UTC))
    first = start and datetime.fromisoformat(f"{start}T00:00Z").timestamp()
    assert spans[:1] == ([(first, first + days * 86400)] if start else [])


async def test_the_worker_comes_on_demand_and_leaves_and_no_command_waits_for_it(start_hub):
    hub = await start_hub(devices=SMALL_HOME, env=with_models("embeddings"))
    await say(hub, "turn on the heater")
    await embedded(hub)
    assert (await status(hub))["worker"] is None
    await store(hub, **TEXTS, twin=TEXTS["car"])
    await embedded(hub)
    memory = await status(hub)
    assert memory["vectors"]
    assert memory["embedding_cache"] == {"hits": 1, "misses": 2, "hit_rate": 0.333}
    assert await found(hub, "dog injection") == ["vet"]

    os.kill(memory["worker"], signal.SIGSTOP)
    await say(hub, "remember the ladder is in the shed")
    assert "shed" in await say(hub, "where is the ladder")
    assert (await hub.chat("turn off the heater"))["actions"][0]["status"] == "confirmed"
    os.kill(memory["worker"], signal.SIGKILL)
    await embedded(hub)

    async def left():
        hub.clock.advance(301)
        return (await status(hub))["worker"] is None

    await eventually(left)
    await hub.restart()
    assert await found(hub, "dog injection") == ["vet"], "the first query after a start"
    await hub.restart()
    await store(hub, again=TEXTS["vet"])
    await embedded(hub)
    assert (await status(hub))["worker"] is None, "its vector was cached"
    assert (await found(hub, "automobile puncture"))[0] in ("car", "twin")


async def test_changing_the_model_embeds_again_and_goes_on_after_a_restart(start_hub, tmp_path):
    hub = await start_hub(env=with_models("embeddings"))
    await store(hub, **TEXTS, **{f"n{n}": f"Filler {n}" for n in range(300)})
    await embedded(hub)
    other = tiny_model(tmp_path / "other", {"puppy": 0, "hound": 0, "sedan": 1, "zorp": 1})
    (broken := tmp_path / "broken").mkdir()
    shutil.copy(other / "tokenizer.json", broken)
    (broken / "model.onnx").write_text("not a model")

    async def failed():
        return "could not start" in (await status(hub))["search"]

    async def narrower():
        return await rows(hub, "SELECT 1 FROM memory_vectors WHERE length(vector) < 384")

    await set_model(hub, broken)
    await eventually(failed)
    assert await found(hub, "puppy") == ["vet"]
    assert await rows(hub, "SELECT count(*) FROM memory_vectors") == [(302,)]

    await set_model(hub, other)
    await eventually(narrower)
    await embedded(hub)
    assert await rows(hub, "SELECT DISTINCT length(vector) FROM memory_vectors") == [(24,)]
    assert (await found(hub, "zorp"), await found(hub, "hound")) == (["car"], ["vet"])

    async def midway():
        return 0 < (await status(hub))["pending"] < 302

    await set_model(hub, "embeddings")
    await eventually(midway)
    await hub.restart()
    await embedded(hub)
    assert (await status(hub))["embedding_cache"]["misses"] < 302
    assert (await found(hub, "dog injection"))[0] == "vet"
    await hub.sdk.services.get(STORE).read(check_indexes)
    answer = await hub.request("PUT", "/settings", {"key": "plugin.memory.model", "value": "a b"})
    assert answer[0] == 400


async def test_a_search_that_waits_for_its_vector_shows_nothing_stale(hub, monkeypatch):
    await store(hub, **TEXTS)
    anna = await hub.add_user("Anna", "member")

    async def meanwhile(text, patience):
        await hub.api("DELETE", "/documents/car")
        secret = {"id": "secret", "content": "in the same row", "private": True}
        await hub.api("POST", "/documents", {"documents": [secret]}, key=anna)

    monkeypatch.setattr(hub.sdk.services.get(MEMORY).index.vectors, "query", meanwhile)
    assert await found(hub, "sedan") == []


async def test_a_model_that_arrives_later_is_used_and_the_hub_stays_free_of_numpy(
    hub_process, tmp_path
):
    source = model_folder("embeddings")
    hub = hub_process(env={"HOMEAGENT_MODEL_DIR": str(tmp_path / "models")})
    await hub.start()
    await store(hub, **TEXTS)
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / source.name).symlink_to(source)
    await embedded(hub)
    assert await found(hub, "dog injection") == ["vet"]
    assert "numpy" not in Path(f"/proc/{hub.process.pid}/maps").read_text()


async def test_recall_on_a_public_conversation(start_hub):
    sample = recall.samples(shared("data/memory/locomo.json"))[1]
    hub = await start_hub(env=with_models("embeddings"))
    await recall.load(hub, sample)
    shares = await recall.shares(hub, sample)
    assert sum(shares) / len(shares) > 0.75

"""Query time and memory of a real hub with its embedding worker, at 10,000 and 100,000 documents.

make bench ARGS="memory [FOLDER]"     a folder keeps the embedded documents for the next run
"""

import asyncio
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks._process import cpu_seconds, memory
from tests.memory.looking import found, get, status
from tests.support.hub import HubProcess
from tests.support.weights import model_folder, with_models

SIZES = (10_000, 100_000)
QUERIES = 200
PEOPLE = ("Anna", "Tom", "Grandma", "Sam")


class Writer:
    """Sentences of the model's own words, a few very common and most of them rare."""

    def __init__(self, seed):
        tokenizer = json.loads((model_folder("embeddings") / "tokenizer.json").read_text())
        self.words = [w for w in tokenizer["model"]["vocab"] if w.isalpha() and w.isascii()]
        self.words = [word for word in self.words if len(word) > 2]
        self.weights = list(itertools.accumulate(1 / n for n in range(1, len(self.words) + 1)))
        self.random = random.Random(seed)

    def sentence(self, length):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))

    def document(self, number):
        content = f"{PEOPLE[number % 4]}: {self.sentence(self.random.randint(6, 18))}"
        when = time.strftime("%FT%TZ", time.gmtime(1.6e9 + number * 1500))
        return {"id": str(number), "content": content, "thread": f"t{number // 20}", "time": when}


async def fill(hub, size):
    for start in range((await get(hub, "/memory/stats"))["doc_count"], size, 1000):
        writer = Writer(start)
        documents = [writer.document(number) for number in range(start, start + 1000)]
        await hub.api("POST", "/documents", {"documents": documents})
    while (await status(hub))["pending"]:
        await asyncio.sleep(2)


async def measure(hub):
    writer = Writer(time.time())  # new queries, so that none is cached
    await found(hub, "a first query starts the worker")
    pids = [hub.process.pid, (await status(hub))["worker"]]
    wall, cpu = [], []
    for number in range(QUERIES):
        text = f"what did {PEOPLE[number % 4]} say about {writer.sentence(5)}"
        used, began = cpu_seconds(*pids), time.perf_counter()
        assert len(await found(hub, text)) == 10
        wall.append(1000 * (time.perf_counter() - began))
        cpu.append(1000 * (cpu_seconds(*pids) - used))
    return {
        "documents": (await get(hub, "/memory/stats"))["doc_count"],
        **{
            f"{name}_ms": [round(statistics.quantiles(times, n=20)[i], 1) for i in (9, 18)]
            for name, times in (("wall_median_p95", wall), ("cpu_median_p95", cpu))
        },
        "hub": memory(pids[0]),
        "worker": memory(pids[1]),
        "database_mb": round(sum(f.stat().st_size for f in hub.data_dir.glob("*.db")) / 1e6),
    }


async def run(folder):
    for size in SIZES:
        hub = HubProcess(folder / str(size), env=with_models("embeddings"))
        await hub.start()
        try:
            await fill(hub, size)
            print(json.dumps(await measure(hub)), flush=True)
        finally:
            await hub.stop()


def main():
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(Path(sys.argv[1] if sys.argv[1:] else folder)))

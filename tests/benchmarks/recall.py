"""Recall@10 on conversations in LoCoMo's form, and what each part of the ranking adds.

make bench ARGS="recall FILE"

FILE is a JSON list of conversations, each with these two lists:

turns      {id, speaker, text, date}, with a date such as "1:56 pm on 8 May, 2023"
questions  {question, evidence: [the ids of the turns that answer it]}
"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.memory.ranking import RankWeights
from tests.memory.looking import embedded
from tests.support.hub import RunningHub
from tests.support.weights import with_models

IDEAS = ("meaning", "neighbour", "reply", "thread", "speaker", "period", "brevity")


def samples(path):
    return json.loads(Path(path).read_text())


async def load(hub, sample):
    documents = [
        {
            "id": turn["id"],
            "content": f"{turn['speaker']}: {turn['text']}",
            "thread": turn["date"],
            "time": time.strftime("%FT%TZ", time.strptime(turn["date"], "%I:%M %p on %d %B, %Y")),
        }
        for turn in sample["turns"]
    ]
    await hub.api("POST", "/documents", {"documents": documents})
    await embedded(hub, 300)


async def share(hub, item, weights=None):
    index = hub.sdk.services.get(MEMORY).index
    hits = await index.search(item["question"], ("", ""), ("document",), 10, weights=weights)
    evidence = set(item["evidence"])
    return len(evidence & {hit.id for hit, _ in hits}) / len(evidence)


async def shares(hub, sample):
    return [await share(hub, item) for item in sample["questions"]]


async def run(path, folder):
    trials = {f"up to {i}": IDEAS[n + 1 :] for n, i in enumerate(IDEAS)}
    trials = {"keywords": IDEAS} | trials | {f"without {idea}": [idea] for idea in IDEAS}
    results = defaultdict(list)
    for number, sample in enumerate(samples(path)):
        hub = RunningHub(folder / str(number), env=with_models("embeddings"))
        await hub.start()
        try:
            await load(hub, sample)
            for item in sample["questions"]:
                for name, off in trials.items():
                    results[name].append(
                        await share(hub, item, RankWeights(**dict.fromkeys(off, 0)))
                    )
        finally:
            await hub.stop()
    for name, found in results.items():
        print(f"{name:<20} {100 * statistics.mean(found):.1f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(sys.argv[1], Path(folder)))

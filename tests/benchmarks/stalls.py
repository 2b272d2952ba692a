"""How long "lock the front door" waits while memory does its longest jobs, over a real broker."""

import asyncio
import json
import tempfile
import time
from pathlib import Path

from tests.support import eventually
from tests.support.bridge import LOCK, Bridge
from tests.support.broker import Broker
from tests.support.hub import HubProcess


def facts(count):
    rows = [{"type": "homeagent-memory", "format": 1}]
    for number in range(count):
        tea = f"tea number {number}"
        fact = {"subject": "Ada", "relation": "likes", "object": tea, "time": 1.79e9 + number}
        rows.append(
            {"type": "fact", "private": False, "attachments": [], "sentence": f"Ada likes {tea}"}
            | fact
        )
    return "\n".join(map(json.dumps, rows)).encode()


MANUAL = "".join(f"Valve {n} of the boiler opens at {n % 90} degrees. " for n in range(80_000))
DOCUMENTS = [{"id": str(n), "content": f"Receipt {n} is for the plumber."} for n in range(1000)]
JOBS = {
    "Importing 3,000 facts on one subject": ("/memory/import", facts(3000)),
    "Forgetting them": ("/memory/forget", {"text": "Ada"}),
    "Uploading 3.7 MB of text": ("/knowledge/upload?name=manual.txt", MANUAL.encode()),
    "Forgetting a phrase in it": ("/memory/forget", {"text": "17 degrees"}),
    "Storing 1,000 documents": ("/documents", {"documents": DOCUMENTS}),
    "Forgetting all of those": ("/memory/forget", {"text": "plumber"}),
}


async def measure(folder):
    async with Broker(folder / "broker") as broker:
        bridge = await Bridge.on(broker)
        bridge.add("Front Door", LOCK, state="LOCK", lock_state="locked")
        await bridge.start()
        hub = HubProcess(folder / "data", env=broker.env)
        await hub.start()
        try:
            await eventually(lambda: hub.device("Front Door"))
            await hub.chat("lock the front door")
            print("| During | It took | Slowest lock |\n|---|---|---|")
            for name, request in JOBS.items():
                began, worst = time.monotonic(), 0
                job = asyncio.create_task(hub.api("POST", *request))
                while not job.done():
                    asked = time.monotonic()
                    [action] = (await hub.chat("lock the front door"))["actions"]
                    assert action["status"] == "confirmed", action
                    worst = max(worst, time.monotonic() - asked)
                    await asyncio.sleep(0.02)
                job.result()
                print(f"| {name} | {time.monotonic() - began:.1f} s | {worst * 1000:.0f} ms |")
        finally:
            await hub.stop()


def main():
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder)))

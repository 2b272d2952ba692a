"""Recorded commands, sent to `POST /voice/turn` with the real models.

make bench ARGS="recordings FOLDER [noisy] [tiny]"

FOLDER has 16 kHz mono WAVs in `home` and `orders`, and an `index.json`:
{"home": {file: sentence}, "orders": {file: {slot: value}}, "slots": {slot: [values]}}
"""

import asyncio
import itertools
import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from homeagent_edge.channels.voice.wav import parse_wav
from homeagent_edge.contracts.language import INTENT_CALL, LANGUAGE, Plan
from homeagent_edge.sdk import HOUSEHOLD, Kind, Origin
from homeagent_edge.sdk.testing import fake_device
from tests.benchmarks.voice import ENV, configure, cpu_seconds
from tests.channels.voice.clips import in_a_room, with_noise
from tests.channels.voice.satellites import wav
from tests.support.hub import RunningHub

ROOM = "Living Room"
ROOMS = "Bedroom", "Kitchen", "Office", "Garage", "Basement"
HOME = [
    *(fake_device(f"{room} Light", Kind.LIGHT, room) for room in ROOMS),
    fake_device("Living Room Lamp", Kind.LIGHT, ROOM),
    fake_device("Standing Light", Kind.LIGHT, ROOM),
    fake_device("Bed Light", Kind.LIGHT, "Guest Room"),
    fake_device("Garage Door", Kind.COVER, "Garage"),
    fake_device("Front Door", Kind.LOCK, "Hall"),
    fake_device("TV", Kind.SWITCH, ROOM),
]


def add_orders(hub, slots):
    async def order(slots, origin):
        return "Ordered."

    ask = "[brew|(can|may) i (get|have)|i (want|would like)|(get|give|make) me] [a|an]"
    drink = "{drink} [with ({milk} [and {sugar}]|{sugar} [and {milk}])]"
    kinds = itertools.permutations(["[{size}]", "[{roast}]", "[{shots}]"])
    sentences = [" ".join([ask, *kind, drink]) for kind in kinds]
    hub.sdk.intents.add("order", {"sentences": sentences, "slots": slots}, order)


async def effect(hub, text):
    """The calls that these words come to, or else the answer."""
    origin = Origin(HOUSEHOLD, "benchmark", area=ROOM)
    plan = await hub.sdk.services.get(LANGUAGE).understand(text, origin)
    if not isinstance(plan, Plan):
        return None
    return [(call.name, call.arguments) for call in plan.calls] or plan.say


async def score(hub, clips):
    counts, work = Counter(right=0, asked=0, missed=0, wrong=0), []
    stt = (await hub.api("GET", "/voice"))["engines"]["stt"]["pid"]
    for number, (label, pcm) in enumerate(clips):
        before = cpu_seconds(stt)
        reply = await hub.api("POST", f"/voice/turn?area={ROOM}&conversation=c{number}", wav(pcm))
        work.append(cpu_seconds(stt) - before)
        typed = isinstance(label, str)
        wanted = await effect(hub, label) if typed else [(f"{INTENT_CALL}probe:order", label)]
        if not reply["turn"]:
            outcome = "asked" if reply["asks"] else "missed"
        elif (done := await effect(hub, reply["heard"])) == wanted:
            outcome = "right"
        else:
            outcome = "wrong" if isinstance(done, list) else "missed"
        counts[outcome] += 1
        if outcome != "right":
            print(f"{outcome}: {label} -> {reply['heard']!r} {reply['response']}", file=sys.stderr)
    return {"clips": len(clips), **counts, "whisper_cpu_s": round(statistics.mean(work), 3)}


async def run(folder, data, options):
    index = json.loads((data / "index.json").read_text())

    def clips(group):
        for number, (name, label) in enumerate(index[group].items()):
            pcm = parse_wav((data / group / name).read_bytes()).data
            noisy = "noisy" in options
            yield label, with_noise(in_a_room(pcm, number), 12, seed=number) if noisy else pcm

    hub = RunningHub(folder / "data", devices=HOME, env=ENV)
    await hub.start()
    try:
        await configure(hub, stt_model="tiny" if "tiny" in options else "base")
        await hub.api("POST", "/voice/transcribe", wav(next(clips("home"))[1]))
        home = await score(hub, list(clips("home")))
        print(home, file=sys.stderr)
        add_orders(hub, index["slots"])
        return {"home": home, "orders": await score(hub, list(clips("orders")))}
    finally:
        await hub.stop()


def main():
    data, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(run(Path(folder), Path(data), options)), indent=2))

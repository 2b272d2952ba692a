"""Recorded commands, sent to `POST /voice/turn` with the real models.

make bench ARGS="recordings FOLDER [--noisy] [--release COMMAND] [--faster-whisper PYTHON MODEL]"

COMMAND is an earlier release's `homeagent`, which has pulled whisper-base. PYTHON has
faster-whisper, and MODEL is its name or folder for Whisper base. Today's hub judges the words that
each one heard. `cpu_s` is the mean for a clip, of the process that turns speech into text.

FOLDER has 16 kHz mono WAVs in `home` and `orders`, and an `index.json`:
{"home": {file: sentence}, "orders": {file: {slot: value}}, "slots": {slot: [values]}}
"""

import argparse
import asyncio
import itertools
import json
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from homeagent_edge.channels.voice.tasks import running
from homeagent_edge.channels.voice.wav import parse_wav
from homeagent_edge.contracts.language import INTENT_CALL, LANGUAGE, Plan
from homeagent_edge.sdk import HOUSEHOLD, Kind, Origin, new_id
from homeagent_edge.sdk.testing import fake_device
from tests.benchmarks._process import cpu_seconds
from tests.benchmarks.voice import ENV, configure
from tests.channels.voice.clips import in_a_room, with_noise
from tests.channels.voice.satellites import wav
from tests.support import bridge as zigbee
from tests.support.broker import Broker
from tests.support.hub import HubProcess, RunningHub

FASTER_WHISPER = """
import json, sys, faster_whisper, numpy
model = faster_whisper.WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=1)
for line in sys.stdin:
    samples = numpy.fromfile(line.strip(), "<i2").astype("f4") / 32768
    parts, _ = model.transcribe(samples, language="en", beam_size=1)
    print(json.dumps("".join(part.text for part in parts).strip()), flush=True)
"""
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


async def verdict(hub, label, text):
    typed = isinstance(label, str)
    wanted = await effect(hub, label) if typed else [(f"{INTENT_CALL}probe:order", label)]
    if (done := await effect(hub, text)) == wanted:
        return "right"
    return "wrong" if isinstance(done, list) else "missed"


async def as_a_turn(hub, pcm):
    """The words that it acted on, or None if it asked instead; and its recogniser's process."""
    reply = await hub.api("POST", f"/voice/turn?area={ROOM}&conversation={new_id()}", wav(pcm))
    pid = (await hub.api("GET", "/voice"))["engines"]["stt"]["pid"]
    return None if reply["asks"] and not reply["turn"] else reply["heard"], pid


async def release(stack, folder, command):
    """It is told the home's names, as it was by its devices."""
    broker = await stack.enter_async_context(Broker(folder / "broker"))
    bridge = await zigbee.Bridge.on(broker)
    for device in HOME:
        bridge.add(device.name, zigbee.LIGHT, state="OFF")
    await bridge.start()
    hub = HubProcess(folder / "release", env=broker.env | ENV, command=[command])
    stack.push_async_callback(hub.stop)
    await hub.start()
    await hub.path("TV")
    await configure(hub, stt_model="base")
    return partial(as_a_turn, hub)


async def faster_whisper(stack, folder, python, model):
    file = folder / "clip.pcm"
    child = await stack.enter_async_context(
        running(python, "-c", FASTER_WHISPER, model, stderr=None)
    )

    async def hear(pcm):
        file.write_bytes(pcm)
        child.stdin.write(f"{file}\n".encode())
        return json.loads(await child.stdout.readline()), child.pid

    return hear


async def score(hub, hearers, clips):
    """They take turns at each clip, so a machine whose speed drifts treats them alike."""
    counts = {name: Counter(right=0, asked=0, missed=0, wrong=0) for name in hearers}
    pids = {name: (await hear(clips[0][1]))[1] for name, hear in hearers.items()}
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    for (label, pcm), (name, hear) in itertools.product(clips, hearers.items()):
        text, _ = await hear(pcm)
        counts[name][outcome := "asked" if text is None else await verdict(hub, label, text)] += 1
        if outcome != "right":
            print(f"{name} {outcome}: {label} -> {text!r}", file=sys.stderr)
    return {
        name: {**counts[name], "cpu_s": round((cpu_seconds(pid) - before[name]) / len(clips), 3)}
        for name, pid in pids.items()
    }


async def run(folder, options):
    index = json.loads((options.folder / "index.json").read_text())

    def clips(group):
        for number, (name, label) in list(enumerate(index[group].items()))[:: options.every]:
            pcm = parse_wav((options.folder / group / name).read_bytes()).data
            noisy = options.noisy
            yield label, with_noise(in_a_room(pcm, number), 12, seed=number) if noisy else pcm

    async with AsyncExitStack() as stack:
        hub = RunningHub(folder / "data", devices=HOME, env=ENV)
        await hub.start()
        stack.push_async_callback(hub.stop)
        await configure(hub, stt_model=options.size, idle_seconds=3600)
        hearers = {"hub": partial(as_a_turn, hub)}
        if options.release:
            hearers["release"] = await release(stack, folder, options.release)
        if options.faster_whisper:
            hearers["faster-whisper"] = await faster_whisper(stack, folder, *options.faster_whisper)
        home = await score(hub, hearers, list(clips("home")))
        print(home, file=sys.stderr)
        add_orders(hub, index["slots"])
        return {"home": home, "orders": await score(hub, hearers, list(clips("orders")))}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--noisy", action="store_true", help="add a room's echo, and noise")
    parser.add_argument("--size", default="base", choices=("tiny", "base"))
    parser.add_argument("--every", type=int, default=1, help="take only every Nth clip")
    parser.add_argument("--release", metavar="COMMAND")
    parser.add_argument("--faster-whisper", nargs=2, metavar=("PYTHON", "MODEL"))
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(run(Path(folder), parser.parse_args())), indent=2))

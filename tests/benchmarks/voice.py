"""Voice with the real models, as Hermes frames on a real Mosquitto. All speech is synthetic.

make bench ARGS="voice commands [tiny]"    how many commands end in the right action
make bench ARGS="voice held-out"           the same, for sentences that decoding was not tuned on
make bench ARGS="voice background"         what thirty minutes of other speech and noise move
make bench ARGS="voice costs"              delay, idle CPU and memory; wants a quiet machine
"""

import asyncio
import itertools
import json
import os
import re
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from unittest import mock

from homeagent_edge.channels.voice.audio_buffer import Reader
from homeagent_edge.channels.voice.wav import SECOND
from tests.benchmarks._process import cpu_seconds, memory
from tests.channels.voice import script
from tests.channels.voice.clips import PIPER_VOICES, noise, silence, speech_ends, spoken, with_noise
from tests.channels.voice.satellites import HermesSatellite
from tests.support import bridge as zigbee
from tests.support import eventually
from tests.support.broker import Broker
from tests.support.hub import HubProcess, RunningHub
from tests.support.weights import MODELS

VOICES = list(PIPER_VOICES)
ENV = {"HOMEAGENT_MODEL_DIR": str(MODELS)}
FRAME = 512
"""What an ESP32 satellite sends, and the dearest case."""


def in_turns(texts, voices=VOICES):
    """A clip for each text, with the voices taking turns."""
    clips = [None] * len(texts)
    for first, voice in enumerate(voices):
        clips[first :: len(voices)] = spoken(texts[first :: len(voices)], voice)
    return clips


def addressed(texts):
    """Every other one follows the wake word in the same breath; the rest, after a pause."""
    joined = in_turns([f"Hey Jarvis, {text[0].lower()}{text[1:]}" for text in texts[0::2]])
    apart = in_turns(["Hey Jarvis."] * len(texts[1::2])), in_turns(texts[1::2])
    clips = [None] * len(texts)
    clips[0::2] = joined
    clips[1::2] = [wake + silence(0.5) + clip for wake, clip in zip(*apart, strict=True)]
    return [silence(0.8) + clip + silence(1.5) for clip in clips]


async def configure(hub, **values):
    for key, value in values.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.voice.{key}", "value": value})


@asynccontextmanager
async def kitchen(folder, size="base", home=script.HOME):
    warm_up = silence(0.5) + spoken(["Hey Jarvis, what time is it?"])[0] + silence(1.5)
    async with Broker(folder / "broker") as broker:
        watcher = await broker.peer("homeagent/status")
        hub = RunningHub(folder / "data", devices=home, env=broker.env | ENV)
        await hub.start()
        try:
            await configure(hub, stt_model=size, tts_program="espeak-ng")
            await watcher.hub_online()
            satellite = await HermesSatellite.on(broker, "kitchen")
            await attempt(hub, satellite, warm_up, 60)
            yield hub, satellite
        finally:
            await hub.stop()


async def attempt(hub, satellite, pcm, patience=10):
    """What the hub heard (None if it did not wake), and what it sent. No question is answered."""
    satellite.peer.messages.clear()
    hub.driver.sent.clear()
    satellite.stream(pcm)
    try:
        session = (await satellite.take("asr/startListening", patience))["sessionId"]
    except AssertionError:
        return None, []
    ended = "dialogueManager/sessionEnded"
    await eventually(lambda: satellite.got(ended) or satellite.got("asr/startListening"), 120)
    satellite.send("dialogueManager/endSession", sessionId=session)
    await satellite.ending()
    heard = " ".join(body["text"] for body in satellite.got("asr/textCaptured"))
    return heard, list(hub.driver.sent)


async def commands(folder, size="base"):
    cases = list(script.commands())
    clean = addressed([text for text, *_ in cases])
    colours = ("pink", "white", "brown", "hum")
    noisy = [with_noise(pcm, 15, colours[n // 6 % 4], n) for n, pcm in enumerate(clean)]
    sets = {"clean": clean, "noise_15_db": noisy}
    runs = (score(folder / label, size, cases, clips) for label, clips in sets.items())
    return dict(zip(sets, await asyncio.gather(*runs), strict=True))


async def held_out(folder):
    clips = addressed([text for text, *_ in script.HELD_OUT])
    return await score(folder / "clean", "base", script.HELD_OUT, clips, script.OTHER_HOME)


async def score(folder, size, cases, clips, home=script.HOME):
    keys = {device.name: device.key for device in home}
    counts = dict.fromkeys(("right", "wrong_device", "wrong_change", "not_woken", "no_change"), 0)
    async with kitchen(folder, size, home) as (hub, satellite):
        for (text, name, change), pcm in zip(cases, clips, strict=True):
            heard, sent = await attempt(hub, satellite, pcm)
            counts[outcome := judge(heard, sent, keys[name], change)] += 1
            if outcome != "right":
                print(f"{folder.name} {outcome}: {text!r} -> {heard!r} {sent}", file=sys.stderr)
    return {"commands": len(cases)} | counts


def judge(heard, sent, key, change):
    if not sent:
        return "not_woken" if heard is None else "no_change"
    if any(device != key for device, _ in sent):
        return "wrong_device"
    expected = [change, {"on": True} | change]
    return "right" if len(sent) == 1 and sent[0][1] in expected else "wrong_change"


def between_noises(talk):
    colours = itertools.cycle(("pink", "white", "brown", "hum", "clatter"))
    for number, clip in enumerate(itertools.cycle(talk)):
        yield with_noise(clip, 15, seed=number) if number % 3 == 0 else clip
        yield noise(1.2, (50, 500, 4000)[number % 3], next(colours), number)


async def as_fast_as_it_listens(satellite, clips, seconds):
    """Stream until the hub has read so much. It would drop audio that came too fast."""
    read, heard, unread, progress = Reader.read, 0, 0, asyncio.Event()

    async def counting(reader, *arguments):
        nonlocal heard, unread
        unread = reader.audio_buffer.end - reader.position
        progress.set()
        heard += len(pcm := await read(reader, *arguments))
        return pcm

    with mock.patch.object(Reader, "read", counting):
        while heard < seconds * SECOND:
            progress.clear()
            if unread < 2 * SECOND:
                satellite.stream(clip := next(clips), 8192)
                await asyncio.sleep(len(clip) / SECOND / 100)
            with suppress(TimeoutError):  # after a turn, nothing is read until more audio comes
                await asyncio.wait_for(progress.wait(), 10)
            unread *= progress.is_set()
    return heard / SECOND


async def background(folder):
    texts = [*script.NEAR_MISSES, *(text for text, *_ in script.commands()), *script.chatter()]
    talk = in_turns(texts, ["ljspeech", "john", "en-us", "en-gb+f3"])
    misses = addressed(script.NEAR_MISSES)
    wake = spoken(["Hey Jarvis."])[0]
    noises = itertools.product(("pink", "white", "brown", "hum", "clatter"), (0, 300, 3000))
    results = {}
    async with kitchen(folder) as (hub, satellite):
        satellite.peer.messages.clear()
        seconds = await as_fast_as_it_listens(satellite, between_noises(talk), 1800)
        results["no_wake_word"] = {
            "minutes": round(seconds / 60, 1),
            "woke": len(satellite.got("dialogueManager/sessionStarted")),
            "moved": len(hub.driver.sent),
        }
        after_noise = [silence(1) + wake + noise(8, level, colour) for colour, level in noises]
        for label, trials in (("woken_then_noise", after_noise), ("woken_then_talk", misses)):
            counts = results[label] = {"trials": len(trials), "woke": 0, "moved": 0}
            for pcm in trials:
                heard, sent = await attempt(hub, satellite, pcm, 20)
                counts["woke"] += heard is not None
                counts["moved"] += len(sent)
                if sent:
                    print(f"{label}: {heard!r} {sent}", file=sys.stderr)
    return results


async def processes(hub):
    engines = (await hub.api("GET", "/voice"))["engines"]
    found = {"hub": hub.process.pid} | {job: engines[job]["pid"] for job in ("wake", "stt", "tts")}
    return {name: pid for name, pid in found.items() if pid}


def together_mib(pids):
    """Resident memory, with each library counted once. PSS would depend on what else is running."""
    sizes = Counter()
    for pid in pids:
        for mapping in re.split(r"\n(?=[0-9a-f]+-)", Path(f"/proc/{pid}/smaps").read_text()):
            resident, own = map(int, re.findall(r"^(?:Rss|Anonymous): +(\d+)", mapping, re.M))
            part_of_a_file = tuple(mapping.split()[2:5])
            sizes[part_of_a_file] = max(sizes[part_of_a_file], resident - own)
            sizes["own"] += own
    return round(sizes.total() / 1024)


async def memory_of(hub):
    pids = await processes(hub)
    each = {name: memory(pid) for name, pid in pids.items()}
    totals = {kind: round(sum(one[kind] for one in each.values())) for kind in each["hub"]}
    totals["workers_together_mib"] = together_mib(pids[name] for name in pids.keys() - {"hub"})
    return totals | {"rss_of_each": {name: round(one["rss_mib"]) for name, one in each.items()}}


async def live(satellite, pcm):
    """Send each frame when a microphone would have it. Returns when the audio began."""
    began = time.perf_counter()
    for at in range(0, len(pcm), FRAME):
        await asyncio.sleep(began + (at + FRAME) / SECOND - time.perf_counter())
        satellite.stream(pcm[at : at + FRAME])
    return began


async def share_of_a_core(hub, satellite, pcm):
    pids = {name: pid for name, pid in (await processes(hub)).items() if name in ("hub", "wake")}
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    await live(satellite, pcm)
    used = {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()}
    used["total"] = sum(used.values())
    return {name: round(100 * seconds * SECOND / len(pcm), 2) for name, seconds in used.items()}


async def costs(folder):
    clips = addressed([f"Turn {state} the kitchen light." for state in ("on", "on", "off") * 5])
    talk = b"".join(spoken(list(script.chatter())[:4], "en-us"))[: 12 * SECOND]
    async with Broker(folder / "broker") as broker:
        bridge = await zigbee.Bridge.on(broker)
        bridge.add("Kitchen Light", zigbee.LIGHT, state="OFF")
        await bridge.start()
        satellite, moments = await HermesSatellite.on(broker, "kitchen"), []
        watcher = await broker.peer("zigbee2mqtt/+/set")
        watcher.handler = lambda message: moments.append(time.perf_counter())
        hub = HubProcess(folder / "data", env=broker.env | ENV)
        await hub.start()
        try:
            await hub.path("Kitchen Light")
            results = {"before_any_audio": memory(hub.process.pid), "not_woken": 0}
            await configure(hub, stt_model="base")
            delays, work, peak = [], [], {"rss_mib": 0}
            for pcm in clips[:12]:
                moments.clear()
                stt = (await processes(hub)).get("stt")
                before = stt and cpu_seconds(stt)
                began = await live(satellite, pcm)
                if not satellite.got("dialogueManager/sessionStarted"):
                    results["not_woken"] += 1
                    continue
                await satellite.ending(120)
                satellite.peer.messages.clear()
                if stt and moments:
                    delays.append(moments[0] - began - speech_ends(pcm))
                    work.append(cpu_seconds(stt) - before)
                peak = max(peak, await memory_of(hub), key=lambda sizes: sizes["rss_mib"])
            results["timed_commands"] = len(delays)
            results["end_of_speech_to_command_s"] = round(statistics.median(delays), 2)
            results["fastest_s"] = round(min(delays), 2)
            results["whisper_cpu_s"] = round(statistics.median(work), 2)
            results["all_workers"] = peak
            for label, pcm in (("idle_site", noise(25, 200)), ("idle_site_amid_talk", talk)):
                results[f"{label}_percent_of_a_core"] = await share_of_a_core(hub, satellite, pcm)
            results["idle_with_a_site_streaming"] = await memory_of(hub)
            return results
        finally:
            await hub.stop()


def main():
    part, *options = sys.argv[1:] or ["commands"]
    parts = {"commands": commands, "held-out": held_out, "background": background, "costs": costs}
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        results = asyncio.run(parts[part](Path(folder), *options))
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    results["cpu_s"] = round(sum(one.ru_utime + one.ru_stime for one in usage))
    results["wall_s"] = round(time.perf_counter() - began)
    results["load_average"] = round(os.getloadavg()[0], 2)
    print(json.dumps(results, indent=2))

"""How fast and how well the hub understands, with no model.

make bench ARGS=understanding             the parser's time, with 50 and with 1,000 devices
make bench ARGS="understanding FOLDER"    how many of people's own sentences it gets right

FOLDER holds three files, each `{"cases": [...]}`. docs/performance.md names their sources.

everyday.json       {text, given: {lists?, alarms?, reminders?}, expect: [outcomes]}. Any one of the
                    outcomes will do: see `_outcomes.py`. With none, it is not a request for a hub
hwu_iot.json        {sentence, expect: {kind, action, slots}}, with the source's own slots
hwu_negatives.json  {sentence}
"""

import asyncio
import contextlib
import io
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.sdk import HOUSEHOLD, MAX_MESSAGE_CHARS, Kind, Origin
from homeagent_edge.sdk.testing import fake_device
from tests.language.homes import family_home
from tests.support.hub import RunningHub

UNDERSTOOD = [
    "turn on the kitchen light",
    "set the bedroom lamp to thirty percent",
    "could you switch the lights off in here please",
    "swich on the ketle",
    "turn off the TV and close the curtains",
    "it's too dark in here",
    "what's the temperature in the bedroom",
    "did I leave any windows open",
    "which lights are on",
    "turn off all the lights except the desk lamp",
    "turn everything off",
    "set a pasta timer for ten minutes",
    "turn off the TV in half an hour",
    "remind me to call the vet tomorrow at 9am",
    "turn on the porch light every day at 7pm",
    "if the office drops below 17 degrees turn on the heater",
    "when the front door opens after sunset turn on the hall light for 5 minutes",
    "add milk and eggs to the shopping list",
    "why is the hall light on",
    "when was the front door last opened",
    "remember that the spare key is under the pot",
]
DECLINED = ["turn on the heater at seven", "who wrote the longest novel of the last century"]
LONGEST = [
    (filler * MAX_MESSAGE_CHARS)[:MAX_MESSAGE_CHARS]
    for filler in ("lamp on and ", "kitchn ", "x", "é", "9", ", ", "the ")
]
SENTENCE_CACHES = [
    ("language.said", "written"),
    ("language.request", "_request"),
    ("skills.scenes.intents", "_readings"),
    ("language.spelling", "is_english"),
]
# As much as is still parsed in full.
DENSEST = [
    "turn on " + "the bedroom lamp and " * 11 + "the TV",
    ", ".join(f"all the lights to {percent}%" for percent in range(1, 12)),
    "all on, " * 12,
    "when the front door opens " + "and the TV is on turn on the lamp " * 8,
    "add " * 30 + "to the list " * 15,
]


def forget_sentence():
    """So that a repeat costs what a new sentence does. Imports nothing, as loading is timed too."""
    for module, name in SENTENCE_CACHES:
        if loaded := sys.modules.get(f"homeagent_edge.{module}"):
            getattr(loaded, name).cache_clear()


def home_of(size):
    rows = family_home()
    kinds = [("Light", Kind.LIGHT), ("Lamp", Kind.LIGHT), ("Plug", Kind.SWITCH)]
    kinds += [("Sensor", Kind.SENSOR), ("Blind", Kind.COVER)]
    for number in range(size - len(rows)):
        room, (noun, kind) = f"Suite {number // 10}", kinds[number % len(kinds)]
        info = fake_device(f"{room} {noun} {number % 10}", kind, room)
        rows.append((info, {"on": True} if kind in (Kind.LIGHT, Kind.SWITCH) else {}))
    return rows


async def measure(size, folder):
    rows = home_of(size)
    hub = RunningHub(folder, devices=[info for info, _ in rows])
    await hub.start()
    try:
        for info, state in rows:
            hub.driver.link.report(info.key, state)
        language = hub.sdk.services.get(LANGUAGE)
        origin = Origin(HOUSEHOLD, "bench", area="Living Room")

        async def cost(sentence, runs=25):
            times = []
            for _ in range(runs):
                began = time.thread_time()
                result = await language.understand(sentence, origin)
                times.append((time.thread_time() - began) * 1000)
                forget_sentence()
            assert isinstance(result, Plan) or sentence not in UNDERSTOOD, sentence
            return round(statistics.median(times), 2)

        first = await cost(UNDERSTOOD[0], runs=1)
        timer = await cost("set a timer for a minute", runs=1)
        each = {sentence: await cost(sentence) for sentence in UNDERSTOOD + DECLINED}
        return {
            "first_sentence_ms": first,
            "first_timer_ms": timer,
            "plain_command_ms": each[UNDERSTOOD[0]],
            "median_ms": statistics.median(each.values()),
            "slowest_ms": max(each.values()),
            "slowest": max(each, key=each.get),
            "longest_message_ms": max([await cost(text, 5) for text in LONGEST]),
            "densest_sentence_ms": max([await cost(text, 5) for text in DENSEST]),
        }
    finally:
        await hub.stop()


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        if len(sys.argv) > 1:
            # Imported here, as it loads parts of the parser whose loading is timed.
            from tests.benchmarks._peoples_sentences import score

            report = asyncio.run(score(Path(sys.argv[1]), Path(folder)))
        else:
            report = {n: asyncio.run(measure(n, Path(folder) / str(n))) for n in (50, 1000)}
    print(json.dumps(report, indent=2))

"""What a meter says was used. The sentence is model-labelled."""

import asyncio
from datetime import UTC, datetime

import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import FakeClock, fake_device
from tests.language.talk import Talk

CASES = {
    "a steady rise": ([5], [6, 7.5], 2.5),
    "a dropout to zero": ([40], [41, 0, 42], 2),
    "a reset": ([900], [901, 0, 1, 3], 4),
    "a reset whose zero was missed": ([900], [901, 1, 3], 4),
    "jitter": ([40], [41, 40.9, 41, 40.9, 41], 1),
    "a dropout that counts for a while": ([120], [121, 0, 0.5, 122], 2.5),
    "a meter that starts at zero before it is read": ([], [0, 5000, 5001], 1),
    "a spike": ([40], [41, 55, 42, 65535, 43], 3),
    "a long spike": ([40], [41, 65535, 65536, 42, 43], 3),
    "an old reading replayed": ([400], [401, 300, 402, 399, 403], 3),
    "another meter in its place": ([900], [901, 500, 502], 3),
    "a meter that counts down": ([900], [800, 700, 600], 0),
    "a dropout over midnight": ([40, 0], [41], 1),
    "yesterday's rise": ([10, 20], [21], 1),
}


@pytest.mark.parametrize("case", CASES)
async def test_use_is_summed_from_rises(start_hub, case):
    yesterday, today, expected = CASES[case]
    clock = FakeClock(datetime(2027, 3, 10, 23, 30, tzinfo=UTC).timestamp())
    meter = fake_device("Dryer", Kind.SENSOR, "Hall", Property("energy", "number", unit="kWh"))
    talk = await Talk.start(start_hub, [(meter, {})], clock=clock)
    clock.zone = UTC
    for readings in (yesterday, today):
        for reading in readings:
            talk.report("Dryer", energy=reading)
            await asyncio.sleep(0)  # history takes a report's time as it records it
            clock.advance(60)
        clock.advance(1800)
    assert f"used {expected} kWh" in await talk.chat("how much energy did the dryer use today?")

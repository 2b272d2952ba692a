"""A line from a model that arrives in many chunks."""

import tracemalloc

import pytest

from homeagent_edge.agent.models.failures import SourceError
from homeagent_edge.agent.models.transport import MAX_EVENT_BYTES, events


@pytest.mark.parametrize("size", [1, 2, 7, 100])
async def test_events_are_the_same_wherever_the_chunks_end(size):
    stream = b"data:one\r\n\r\ndata:two\ndata:lines\n\ndata:last"

    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    assert [data async for data in events(chunks())] == [b"one", b"two\nlines", b"last"]


@pytest.mark.parametrize("size", [64, 16 * 1024])
async def test_an_endless_line_is_held_only_once_before_it_is_refused(size):
    async def chunks():
        yield b"data: "
        while True:
            yield bytes(size)

    tracemalloc.start()
    try:
        with pytest.raises(SourceError, match="more than 2 MiB"):
            await anext(events(chunks()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.25 * MAX_EVENT_BYTES

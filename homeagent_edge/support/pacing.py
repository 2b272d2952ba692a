"""Work that grows with the home, done so that reports and other requests get in between."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 50
"""Commands that start in one turn of the event loop."""
SLICE_SECONDS = 0.005


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """Other work runs between some of the items, so give it a copy of what may change."""
    until = time.monotonic() + SLICE_SECONDS
    for item in items:
        if time.monotonic() > until:
            await asyncio.sleep(0)
            until = time.monotonic() + SLICE_SECONDS
        yield item


async def run_all(run: Callable[[T], Coroutine[Any, Any, R]], items: Collection[T]) -> list[R]:
    """As `asyncio.gather`, but only `AT_ONCE` start in each turn of the event loop."""
    if len(items) <= AT_ONCE or not gc.isenabled():
        return await _run_all(run, items)
    # So many waiting tasks would set off a full collection, which is long and frees none of them.
    gc.disable()
    try:
        return await _run_all(run, items)
    finally:
        gc.enable()


async def _run_all(run: Callable[[T], Coroutine[Any, Any, R]], items: Iterable[T]) -> list[R]:
    tasks: list[asyncio.Task[R]] = []
    try:
        for item in items:
            if tasks and not len(tasks) % AT_ONCE:
                await asyncio.sleep(0)
            tasks.append(asyncio.create_task(run(item)))
    except asyncio.CancelledError:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
    return await asyncio.gather(*tasks)

"""Work that grows with the home, done so that reports and other requests get in between."""

import asyncio
import gc
import math
import time
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterable
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 50
"""Commands that start in one turn of the event loop."""
SLICE_SECONDS = 0.005

_put_off: WeakKeyDictionary[object, float] = WeakKeyDictionary()


class Pacer:
    """Lets `AT_ONCE` tasks start in each turn of the event loop."""

    def __init__(self) -> None:
        self._started, self._since = 0, math.inf

    async def start(
        self,
        spawn: Callable[[Coroutine[Any, Any, R]], asyncio.Task[R]],
        work: Callable[[], Coroutine[Any, Any, R]],
    ) -> asyncio.Task[R]:
        if self._started and not self._started % AT_ONCE:
            self._since = min(self._since, time.monotonic())
            await asyncio.sleep(0)
        self._started += 1
        _put_off[task := spawn(work())] = self._since
        return task


def put_off_since() -> float:
    """From when other requests could get ahead of this task. Infinite if none could."""
    return _put_off.get(asyncio.current_task(), math.inf)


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
    pacer = Pacer()
    try:
        for item in items:
            tasks.append(await pacer.start(asyncio.create_task, partial(run, item)))
    except asyncio.CancelledError:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
    return await asyncio.gather(*tasks)

"""Helpers to run asyncio tasks side by side, so that none outlives its caller."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")


@asynccontextmanager
async def alongside(work: Coroutine[Any, Any, T]) -> AsyncIterator[asyncio.Task[T]]:
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def race(one: Coroutine[Any, Any, T], other: Coroutine[Any, Any, T]) -> T:
    """The outcome of whichever ends first."""
    async with alongside(one) as first, alongside(other) as second:
        await asyncio.wait([first, second], return_when=asyncio.FIRST_COMPLETED)
        return (first if first.done() else second).result()


@asynccontextmanager
async def running(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """A program with pipes for its input and output."""
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(*command, **(pipes | options))
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()

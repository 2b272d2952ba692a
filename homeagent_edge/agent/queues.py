"""Queues incoming turns, with one queue for each conversation.

A turn passes the front of its queue in order of arrival, and is answered there if it is
understood locally. Otherwise it joins the line for the model, also in order, and frees the
front: a light does not wait for an essay.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator

from homeagent_edge.sdk import BusyError, HubError

MAX_IN_LANE = 64
MAX_TURNS = 512
MAX_AT_MODEL = 32
"""Kept well below the others, so that a stalled model leaves room for local commands."""


class StoppedError(HubError):
    """A later message has interrupted this turn."""


class TurnQueue:
    def __init__(self) -> None:
        self.turns = 0
        self.at_model = 0
        self.front = asyncio.Lock()
        self.model = asyncio.Lock()
        self._interrupted = False
        self._call: asyncio.Timeout | None = None

    def interrupt(self) -> None:
        """Stop the turn that has the model: now if it is in a call, else before its next."""
        self._interrupted = self.model.locked()
        if self._call and not self._call.expired():
            self._call.reschedule(0)

    def resume(self) -> None:
        self._interrupted = False

    @contextlib.asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        if self._interrupted:
            raise StoppedError("stopped")
        try:
            async with asyncio.timeout(None) as self._call:
                yield
        except TimeoutError:
            if not self._interrupted:
                raise
        finally:
            self._call = None
        if self._interrupted:
            raise StoppedError("stopped")


class TurnQueues:
    def __init__(self) -> None:
        self._queues: dict[tuple[str, str, str], TurnQueue] = {}
        self._turns = 0
        self._at_model = 0

    def interrupt(self, thread: tuple[str, str, str]) -> None:
        if queue := self._queues.get(thread):
            queue.interrupt()

    @contextlib.contextmanager
    def join(self, thread: tuple[str, str, str]) -> Iterator[TurnQueue]:
        queue = self._queues.get(thread) or TurnQueue()
        if queue.turns >= MAX_IN_LANE or self._turns >= MAX_TURNS:
            raise BusyError("too many messages are waiting; try again in a moment")
        self._queues[thread] = queue
        queue.turns += 1
        self._turns += 1
        try:
            yield queue
        finally:
            queue.turns -= 1
            self._turns -= 1
            if not queue.turns:
                del self._queues[thread]

    @contextlib.asynccontextmanager
    async def at_model(self, queue: TurnQueue) -> AsyncIterator[None]:
        if self._at_model >= MAX_AT_MODEL:
            raise BusyError("too many messages are waiting for the model; try again in a moment")
        self._at_model += 1
        queue.at_model += 1
        try:
            async with queue.model:
                queue.resume()
                yield
        finally:
            self._at_model -= 1
            queue.at_model -= 1

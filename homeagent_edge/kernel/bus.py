"""The event bus. Publishing never waits: each subscriber has its own bounded queue."""

import asyncio
import itertools
import logging
from collections import deque
from collections.abc import Awaitable, Coroutine, Mapping
from contextvars import Context
from typing import Any

from homeagent_edge.contracts.events import EventHandler
from homeagent_edge.contracts.scope import Tasks, contain
from homeagent_edge.sdk import Clock, Event, Undo

BACKLOG = 4096
BURST, BURST_SECONDS = 32_768, 10
"""A driver may speak of all its devices at once, before any subscriber has had a turn."""
BURST_PER_DEVICE = 6
"""A whole burst takes 26 MiB, so a slow subscriber holds only what the home's size explains."""
TURN = 256
"""Events that one subscriber handles before others, and the hub's sockets, have a turn."""
_LOG = logging.getLogger("homeagent.bus")


class _Subscriber:
    def __init__(self, handler: EventHandler, owner: str, bus: "Bus") -> None:
        self._handler = handler
        self._owner = owner
        self._bus = bus
        self._queue: deque[Event] = deque()
        self._due = False
        """It is in line for a turn, or its handler has yet to finish."""
        self._task: asyncio.Task[None] | None = None
        self._crowded_since: float | None = None
        self._behind = False
        self._failing = False

    def offer(self, event: Event) -> None:
        self._queue.append(event)
        if not self._due:
            self._due = True
            self._bus.line_up(self)
        elif len(self._queue) > BACKLOG:
            self._shed()

    def _shed(self) -> None:
        now = self._bus.clock.monotonic()
        self._crowded_since = self._crowded_since or now
        burst = self._bus.home_burst if self._task and not self._task.done() else BURST
        limit = burst if now - self._crowded_since < BURST_SECONDS else BACKLOG
        if len(self._queue) > limit and not self._behind:
            self._behind = True
            _LOG.warning("%s cannot keep up; its oldest events are being dropped", self._owner)
        while len(self._queue) > limit:
            self._queue.popleft()

    def close(self) -> None:
        self._queue.clear()
        if self._task:
            self._task.cancel()

    def finish_later(self, pending: Awaitable[object], event: Event) -> None:
        self._task = self._bus.tasks.spawn(self._wait(pending, event))
        if isinstance(pending, Coroutine):  # it may be cancelled unstarted
            self._task.add_done_callback(lambda _: pending.close())

    def take_turn(self) -> tuple[Awaitable[object], Event] | None:
        """Stops at a handler that must wait. Most need not, and so are spared a task."""
        left = TURN
        while self._queue:
            if not left:
                self._bus.line_up(self)
                return None
            left -= 1
            event = self._queue.popleft()
            try:
                if pending := self._handler(event):
                    return pending, event
                self._failing = False
            except (Exception, SystemExit, asyncio.CancelledError):
                self._failed(event)
        self._due, self._behind, self._crowded_since = False, False, None
        return None

    async def _wait(self, pending: Awaitable[object], event: Event) -> None:
        for handled in itertools.count(1):
            try:
                await contain(pending)
                self._failing = False
            except Exception:
                self._failed(event)
            if not handled % TURN:  # a coroutine need never wait for anything
                await asyncio.sleep(0)
            if not (waiting := self.take_turn()):
                return
            pending, event = waiting

    def _failed(self, event: Event) -> None:
        if not self._failing:  # or a broken handler would log every report
            _LOG.exception("%s failed to handle %s", self._owner, event.type)
        self._failing = True


class Bus:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.tasks = Tasks(_LOG)
        self.home_burst = BACKLOG
        self._subscribers: dict[str, list[_Subscriber]] = {"*": []}
        self._line: list[_Subscriber] = []
        self._context = Context()  # a handler inherits nothing from whoever published

    def make_room(self, devices: int) -> None:
        self.home_burst = max(self.home_burst, min(BACKLOG + BURST_PER_DEVICE * devices, BURST))

    def publish(self, event: Event) -> None:
        for subscriber in self._subscribers.get(event.type, ()):
            subscriber.offer(event)
        for subscriber in self._subscribers["*"]:
            subscriber.offer(event)

    def announce(self, event_type: str, payload: Mapping[str, Any] | None = None) -> None:
        """Publish one of the kernel's own events."""
        self.publish(Event(event_type, "kernel", payload or {}, self.clock.time()))

    def subscribe(self, pattern: str, handler: EventHandler, owner: str) -> Undo:
        subscriber = _Subscriber(handler, owner, self)
        listening = self._subscribers.setdefault(pattern, [])
        listening.append(subscriber)

        def unsubscribe() -> None:
            if subscriber in listening:
                listening.remove(subscriber)
                subscriber.close()

        return unsubscribe

    def line_up(self, subscriber: _Subscriber) -> None:
        if not self._line:
            asyncio.get_running_loop().call_soon(self._serve, context=self._context)
        self._line.append(subscriber)

    def _serve(self) -> None:
        line, self._line = self._line, []
        for subscriber in line:
            if waiting := subscriber.take_turn():
                subscriber.finish_later(*waiting)

    async def close(self) -> None:
        for listening in self._subscribers.values():
            while listening:
                listening.pop().close()
        await self.tasks.close()

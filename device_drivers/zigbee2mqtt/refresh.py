"""Asks devices for their state, which the bridge does not retain."""

import asyncio
from collections.abc import Callable, Iterable

from homeagent_edge.sdk import HubError, Kind, Sdk

from .nodes import Node

PACE_SECONDS = 0.1
"""Between questions, so that the radio stays free for commands."""
SETTLE_SECONDS = 1
ANSWER_SECONDS = 5
_ASKED = (
    *("on", "locked", "position", "open", "target_temperature", "brightness", "speed", "mode"),
    *("target_low", "target_high", "color_temp", "color", "tilt", "temperature", "humidity"),
    *("occupancy", "power"),
)


class Refresher:
    """Asks for one key at a time: the bridge answers with its whole cache, which usually does."""

    def __init__(self, sdk: Sdk, ask: Callable[[Node, str], None]) -> None:
        self._sdk, self._ask = sdk, ask
        self._waiting: dict[Node, None] = {}
        self._task: asyncio.Task[None] | None = None

    def start(self, nodes: Iterable[Node]) -> None:
        now = self._sdk.clock.monotonic()
        for node in nodes:
            node.unasked = _questions(node)
            if node.answer_due < now:
                node.answer_due = 0
            self._waiting[node] = None
        if self._task is None or self._task.done():
            self._task = self._sdk.spawn(self._work())

    def stop(self) -> None:
        self._waiting.clear()
        if self._task:
            self._task.cancel()
            self._task = None

    async def _work(self) -> None:
        clock = self._sdk.clock
        while self._waiting:
            # Time for replays, availability and the last round's answers to come in.
            await clock.sleep(SETTLE_SECONDS)
            for node in list(self._waiting):
                if clock.monotonic() < max(node.answer_due, node.replay_due):
                    continue
                # One that left a question unanswered would only hold up the radio again.
                if not node.unasked or not node.online or node.disabled or node.answer_due:
                    node.unasked, node.answer_due = (), 0
                    del self._waiting[node]
                    continue
                key, node.unasked = node.unasked[0], node.unasked[1:]
                try:
                    self._ask(node, key)
                except HubError:
                    continue
                node.answer_due = clock.monotonic() + ANSWER_SECONDS
                await clock.sleep(PACE_SECONDS)


def _questions(node: Node) -> tuple[str, ...]:
    """Sensors and buttons on batteries sleep through them."""
    functions = [
        entry.function
        for entry in node.entries
        if not (node.sleeps and entry.function.kind in (Kind.SENSOR, Kind.BUTTON))
    ]
    keys = (
        one.fields[name].question() for name in _ASKED for one in functions if name in one.fields
    )
    return tuple(dict.fromkeys(key for key in keys if key))

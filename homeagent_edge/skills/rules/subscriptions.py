"""Subscriptions that cost a report nothing while they are not needed."""

from collections.abc import Mapping

from homeagent_edge.contracts.events import EventHandler
from homeagent_edge.sdk import Sdk, Undo


class Subscriptions:
    def __init__(self, sdk: Sdk, handlers: Mapping[str, EventHandler]) -> None:
        self._sdk, self._handlers = sdk, handlers
        self._ends: list[Undo] = []

    def keep(self, needed: object) -> None:
        if needed and not self._ends:
            self._ends = [self._sdk.events.subscribe(*entry) for entry in self._handlers.items()]
        while self._ends and not needed:
            self._ends.pop()()

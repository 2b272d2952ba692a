"""A list of plugins' callbacks, in which one that fails does not stop the others."""

import logging
from collections.abc import Callable

from homeagent_edge.sdk import Undo


class Callbacks:
    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._callbacks: list[Callable[[], None]] = []

    def add(self, callback: Callable[[], None]) -> Undo:
        self._callbacks.append(callback)
        return lambda: self._callbacks.remove(callback)

    def call(self) -> None:
        for callback in tuple(self._callbacks):
            try:
                callback()
            except (Exception, SystemExit):
                self._log.exception("%r failed", callback)

"""One plugin's recent log lines. They are kept in memory, to spare the card."""

import logging
from collections import deque

from msgspec import Struct

from homeagent_edge.kernel.core import Kernel

KEPT_LINES = 300
MAX_LINE = 1000
PASSED_ON_A_MINUTE = 120
_LEVELS = {"debug": 10, "warn": 30, "warning": 30, "error": 40}


class Line(Struct, frozen=True):
    time: float
    level: str
    text: str


class PluginLog:
    def __init__(self, kernel: Kernel, name: str) -> None:
        self.lines: deque[Line] = deque(maxlen=KEPT_LINES)
        self._kernel = kernel
        self._logger = logging.getLogger(f"homeagent.{name}")
        self._minute = self._passed_on = 0

    def add(self, level: str, text: str) -> None:
        now, number = self._kernel.clock.time(), _LEVELS.get(level.lower(), logging.INFO)
        text = self._kernel.secrets.redact(text[: 2 * MAX_LINE])[:MAX_LINE]
        self.lines.append(Line(now, logging.getLevelName(number).lower(), text))
        if self._minute != int(now // 60):
            self._minute, self._passed_on = int(now // 60), 0
        self._passed_on += 1
        if self._passed_on <= PASSED_ON_A_MINUTE:
            shown = "".join(letter if letter.isprintable() else " " for letter in text)
            self._logger.log(number, "%s", shown)

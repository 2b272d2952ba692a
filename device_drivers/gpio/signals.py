"""Debounces edges into levels, and turns levels into button presses.

Both go by when an edge happened and not by when it is handled, so a busy hub reads them alike.
"""

from collections.abc import Callable
from typing import Protocol


class LevelListener(Protocol):
    due: float | None
    """When `wait_until` next has something to do."""

    def change(self, active: bool, at: float) -> None: ...
    def wait_until(self, now: float) -> None: ...


class Debouncer:
    """Passes on a level once it has held for `seconds`."""

    def __init__(self, active: bool, seconds: float, listener: LevelListener) -> None:
        self._steady = self._raw = active
        self._since = 0.0
        self._seconds, self._listener = seconds, listener

    @property
    def due(self) -> float | None:
        return self._listener.due if self._raw == self._steady else self._since + self._seconds

    def see(self, active: bool, at: float) -> None:
        if self._raw != self._steady and at >= self._since + self._seconds:
            self._steady = self._raw
            self._listener.change(self._steady, self._since)
        if self._raw == self._steady:
            self._listener.wait_until(at)
        if active != self._raw:
            self._raw, self._since = active, at


class Levels:
    due: float | None = None

    def __init__(self, tell: Callable[[bool], None]) -> None:
        self._tell = tell

    def change(self, active: bool, at: float) -> None:
        self._tell(active)

    def wait_until(self, now: float) -> None:
        pass


class Presses:
    """Each gesture is exactly one of `single`, `double` and `long`."""

    def __init__(self, double: float, long: float, tell: Callable[[str], None]) -> None:
        self._double, self._long, self._tell = double, long, tell
        self._becoming: str | None = None
        """What it will have been if nothing changes until `due`."""
        self.due: float | None = None

    def change(self, active: bool, at: float) -> None:
        if active and self._becoming == "single":
            self._finish("double")
        elif active:
            self._becoming, self.due = "long", at + self._long
        elif self._becoming == "long":  # not so for a button that was already down at the start
            self._becoming, self.due = "single", at + self._double

    def wait_until(self, now: float) -> None:
        if self._becoming and self.due is not None and now >= self.due:
            self._finish(self._becoming)

    def _finish(self, action: str) -> None:
        self._becoming = self.due = None
        self._tell(action)

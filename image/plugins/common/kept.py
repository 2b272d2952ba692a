"""Answers come from what was fetched before, so that nobody waits for a request."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from homeagent_plugin import Error, Sdk

T = TypeVar("T")

PATIENCE_SECONDS = 3
OLDEST_SECONDS = 2 * 3600


class Kept(Generic[T]):
    """Shown as a widget, and loaded anew each half hour, at a change of settings or on request."""

    def __init__(
        self,
        sdk: Sdk,
        title: str,
        load: Callable[[], T],
        show: Callable[[T], list[str]],
        role: str = "guest",
    ) -> None:
        self._sdk, self._title, self._load, self._show = sdk, title, load, show
        self._role = role
        self._last: tuple[float, T] | None = None
        self._problem = ""
        self._wanted = False
        self._changed = threading.Condition()
        self._busy = False
        self._generation = 0
        self.on_loaded: Callable[[], None] = lambda: None
        """Called after each attempt."""

    def start(self) -> None:
        self._sdk.cron.add("@every 30m", self.refresh)
        self._sdk.settings.watch(lambda _: self.refresh(forget=True))
        self._sdk.ui.on_action(lambda widget, action: self.refresh())
        self.refresh()

    def refresh(self, *, forget: bool = False) -> None:
        with self._changed:
            if forget:
                self._last, self._problem = None, ""
                self._generation += 1
            self._wanted = True
            if not self._busy:
                self._busy = True
                threading.Thread(target=self._work, daemon=True).start()

    def get(self, patience: float) -> T:
        with self._changed:
            if not self._fresh():
                if not self._busy:
                    self.refresh()
                self._changed.wait_for(lambda: not self._busy, patience)
            if last := self._fresh():
                return last[1]
            raise Error(self._problem or "I am fetching that now. Ask again in a moment.")

    def peek(self) -> tuple[T | None, int]:
        """What is known without waiting, and a number that a change of settings raises."""
        with self._changed:
            return (last[1] if (last := self._fresh()) else None), self._generation

    def answer(self, say: Callable[[T], str]) -> str:
        try:
            return say(self.get(PATIENCE_SECONDS))
        except Error as error:
            return str(error)

    def _fresh(self) -> tuple[float, T] | None:
        last = self._last
        return last if last and abs(time.time() - last[0]) < OLDEST_SECONDS else None

    def _work(self) -> None:
        while True:
            with self._changed:
                self._busy, self._wanted, generation = self._wanted, False, self._generation
                if not self._busy:
                    self._changed.notify_all()
                    return
            self._attempt(generation)

    def _attempt(self, generation: int) -> None:
        loaded, problem = None, ""
        try:
            loaded = time.time(), self._load()
        except Exception as error:  # this thread must go on, whatever a parser makes of a reply
            cause = str(error) if isinstance(error, Error) else f"it failed with {error!r:.200}"
            problem = f"{self._title}: {cause}."
        with self._changed:
            if generation != self._generation:  # it was fetched with the old settings
                return
            self._last, self._problem = loaded or self._fresh(), problem
            lines = self._show(self._last[1]) if self._last else []
        self.on_loaded()
        widget = {"id": self._sdk.name, "title": self._title, "role": self._role}
        buttons = [{"id": "refresh", "label": "Refresh"}]
        content = [*lines, problem] if problem else lines
        self._sdk.ui.widget(widget | {"content": content, "actions": buttons})

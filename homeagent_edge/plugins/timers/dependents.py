"""Which timers need which devices."""

from collections.abc import Iterator
from functools import partial

from msgspec import structs

from homeagent_edge.sdk import Origin
from homeagent_edge.sdk._hub.home import Use
from homeagent_edge.sdk._hub.timers import Command

from .book import Book
from .wording import Wording


class TimerDependents:
    def __init__(self, book: Book, wording: Wording) -> None:
        self._book, self._wording = book, wording

    def uses(self) -> Iterator[Use]:
        for timer in self._book.timers.values():
            for command in timer.actions:
                yield Use(command.device, tuple(command.set), partial(self._wording.title, timer))

    async def replace_device(self, old: str, new: str, origin: Origin) -> None:
        for timer in list(self._book.timers.values()):
            if any(command.device == old for command in timer.actions):
                moved = (Command(new, c.set) if c.device == old else c for c in timer.actions)
                left = self._book.seconds_left(timer)
                counts = timer.paused_left is None and (timer.seconds or timer.overdue)
                self._book.hide(timer)
                changed = structs.replace(timer, actions=tuple(moved))
                await self._book.save(changed, left if counts else None)

"""Which timers need which devices and rooms."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import structs

from homeagent_edge.contracts.home import Use
from homeagent_edge.contracts.timers import Command
from homeagent_edge.sdk import Origin

from .store import TimerStore
from .wording import Wording


class TimerDependents:
    def __init__(self, store: TimerStore, wording: Wording) -> None:
        self._store, self._wording = store, wording

    def uses(self) -> Iterator[Use]:
        for timer in self._store.timers.values():
            for command in timer.actions:
                yield Use(command.device, tuple(command.set), partial(self._wording.title, timer))

    async def replace_device(self, old: str, new: str, origin: Origin) -> None:
        for timer in list(self._store.timers.values()):
            if any(command.device == old for command in timer.actions):
                moved = (Command(new, c.set) if c.device == old else c for c in timer.actions)
                left = self._store.seconds_left(timer)
                counts = timer.paused_left is None and (timer.seconds or timer.overdue)
                self._store.hide(timer)
                changed = structs.replace(timer, actions=tuple(moved))
                await self._store.save(changed, left if counts else None)

    async def move_area(self, meant: Callable[[str | None], bool], new: str | None) -> None:
        for timer in list(self._store.timers.values()):
            if meant(timer.maker.area):
                maker = structs.replace(timer.maker, area=new)
                self._store.update(structs.replace(timer, maker=maker))

"""The voice satellites that drivers offer."""

from collections.abc import Callable

from homeagent_edge.sdk import Undo, VoiceSatellite


class Satellites:
    def __init__(self) -> None:
        self.all: list[VoiceSatellite] = []
        self._watchers: list[Callable[[], None]] = []

    def add(self, satellite: VoiceSatellite) -> Undo:
        def remove() -> None:
            self.all.remove(satellite)
            self._changed()

        self.all.append(satellite)
        self._changed()
        return remove

    def watch(self, callback: Callable[[], None]) -> Undo:
        self._watchers.append(callback)
        return lambda: self._watchers.remove(callback)

    def _changed(self) -> None:
        for callback in self._watchers:
            callback()

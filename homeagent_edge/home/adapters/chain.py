"""One device's adapters, in order from the driver to the hub."""

from homeagent_edge.sdk import DeviceInfo, State

from . import appliances, climate, gestures, units, valves
from .base import Adapter, Context

_ADAPT = (units.adapt, valves.adapt, climate.adapt, appliances.adapt, gestures.adapt)


class Chain(Adapter):
    def __init__(self, given: DeviceInfo, context: Context) -> None:
        self.given = self.info = given
        self._adapters: list[Adapter] = []
        for adapt in _ADAPT:
            if adapter := adapt(self.info, context):
                self._adapters.append(adapter)
                self.info = adapter.info

    def report(self, state: State, live: bool) -> State:
        for adapter in self._adapters:
            state = adapter.report(state, live)
        return state

    def command(self, changes: State) -> State:
        for adapter in reversed(self._adapters):
            changes = adapter.command(changes)
        return changes

    def close(self) -> None:
        for adapter in self._adapters:
            adapter.close()

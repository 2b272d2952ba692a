"""Simulated devices of the kinds that the demo's Zigbee network does not have."""

from typing import Any

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import DeviceInfo, Driver, Kind, Sdk, State, Value

from .saved_state import SavedState

_TRACKS = ("Prelude in C", "Gymnopédie No. 1", "Clair de lune")
_SAVED = "appliances"
_TRIP_HOME_SECONDS = 8
_DEVICES: dict[str, tuple[str, Kind, str, dict[str, Value]]] = {
    "speaker": (
        "Kitchen Speaker",
        Kind.MEDIA_PLAYER,
        "Kitchen",
        {"playing": False, "muted": False, "volume": 30, "title": _TRACKS[0]},
    ),
    "vacuum": ("Robot Vacuum", Kind.VACUUM, "Living Room", {"activity": "docked"}),
    "valve": ("Water Main", Kind.VALVE, "Kitchen", {"open": True}),
    "siren": ("Hall Siren", Kind.SIREN, "Hall", {"on": False}),
    "humidifier": (
        "Bedroom Humidifier",
        Kind.HUMIDIFIER,
        "Bedroom",
        {"on": False, "target_humidity": 50, "humidity": 42},
    ),
    "tank": (
        "Water Heater",
        Kind.WATER_HEATER,
        "Kitchen",
        {"on": True, "temperature": 53, "target_temperature": 55},
    ),
    "panel": ("Alarm Panel", Kind.ALARM_PANEL, "Hall", {"armed": "disarmed", "triggered": False}),
}


class _Appliances(Driver):
    name = "demo"
    description = "Simulated appliances"

    def __init__(self, sdk: Sdk, saved: dict[str, dict[str, Any]]) -> None:
        self._sdk = sdk
        self._states = {key: new | saved.get(key, {}) for key, (*_, new) in _DEVICES.items()}
        self._saved = SavedState(sdk, _SAVED, lambda: self._states)
        self._track = _TRACKS.index(str(self._states["speaker"]["title"]))
        self._latest = 0

    async def start(self) -> None:
        kind_of = self._sdk.services.get(HOME).kind
        for key, (name, kind, room, state) in _DEVICES.items():
            has = (*state, "next", "previous")
            properties = tuple(item for item in kind_of(kind).properties if item.name in has)
            self.link.add(DeviceInfo(key, name, kind, f"demo:{key}", properties, area=room))
            if self._states[key].get("activity") == "returning":
                self._states[key]["activity"] = "docked"
            self.link.report(key, self._states[key], live=False)

    async def send(self, key: str, changes: State) -> None:
        state = dict(changes)
        if skip := bool(state.pop("next", 0)) - bool(state.pop("previous", 0)):
            self._track += skip
            state["title"] = _TRACKS[self._track % len(_TRACKS)]
        self._report(key, state)
        if "activity" in state:
            self._latest += 1
            if state["activity"] == "returning":
                self._sdk.spawn(self._dock(key, self._latest))

    async def _dock(self, key: str, order: int) -> None:
        await self._sdk.clock.sleep(_TRIP_HOME_SECONDS)
        if order == self._latest:
            self._report(key, {"activity": "docked"})

    def _report(self, key: str, state: State) -> None:
        self._states[key] |= state
        self._saved.changed()
        self.link.report(key, state)


async def simulate_appliances(sdk: Sdk) -> None:
    saved = await sdk.storage.get(_SAVED, dict[str, dict[str, Any]])
    await sdk.devices.add_driver(_Appliances(sdk, saved or {}))

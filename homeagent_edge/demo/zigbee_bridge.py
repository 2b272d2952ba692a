"""Simulates a Zigbee2MQTT bridge, so that the real driver runs the demo's devices."""

import asyncio
import itertools
import random
from typing import Any

import msgspec

from homeagent_edge.sdk import (
    ConflictError,
    Device,
    HubError,
    MqttMessage,
    NotFoundError,
    Sdk,
    parse_json,
)

from .happenings import Happening, Source
from .saved_state import SavedState
from .zigbee_behaviour import STEP_SECONDS, SimulatedDevice
from .zigbee_devices import NUMBERED, STILL_IN_ITS_BOX, DemoDevice

BASE = "zigbee2mqtt/"
JOIN_STEP_SECONDS = 1.5
SAVED = "zigbee"
SAVE_STEPS = 15
"""Readings that only drift are saved this seldom."""


class _Saved(msgspec.Struct):
    name: str
    paired: bool
    state: dict[str, Any]


async def simulate_zigbee(sdk: Sdk) -> Source:
    bridge = _Bridge(sdk, await sdk.storage.get(SAVED, dict[str, _Saved]) or {})
    sdk.spawn(bridge.live())
    return bridge.happenings


class _Bridge:
    def __init__(self, sdk: Sdk, saved: dict[str, _Saved]) -> None:
        self._sdk, self._mqtt = sdk, sdk.mqtt
        self._saved = SavedState(sdk, SAVED, self._snapshot)
        self._boxed: list[SimulatedDevice] = []
        self._gadgets: list[SimulatedDevice] = []
        for number, thing in enumerate(NUMBERED):
            gadget = self._make(number, thing)
            kept = saved.get(gadget.address, _Saved(thing.name, thing is not STILL_IN_ITS_BOX, {}))
            gadget.name, gadget.state = kept.name, gadget.state | kept.state
            (self._gadgets if kept.paired else self._boxed).append(gadget)
        self._pairing: asyncio.Task[None] | None = None
        for topic in ("+/set", "+/get", "bridge/request/#"):
            sdk.own(self._mqtt.subscribe(BASE + topic, self._on_message))
        self._publish("bridge/state", {"state": "online"}, retain=True)
        self._publish_info(pairing=False)
        self._publish_list()
        for gadget in self._gadgets:
            self._publish_state(gadget)

    def happenings(self, device: Device) -> dict[str, Happening]:
        found = (one for one in self._gadgets if device.address.endswith(one.address))
        return next((gadget.happenings() for gadget in found), {})

    def _snapshot(self) -> dict[str, _Saved]:
        return {
            one.address: _Saved(one.name, one in self._gadgets, one.state)
            for one in (*self._gadgets, *self._boxed)
        }

    async def live(self) -> None:
        chance = random.Random(0)
        try:
            for step in itertools.count(1):
                await self._sdk.clock.sleep(STEP_SECONDS)
                for gadget in self._gadgets:
                    if gadget.live(chance):
                        self._publish_state(gadget)
                if step % SAVE_STEPS == 0:
                    self._saved.changed()
        finally:
            self._publish("bridge/state", {"state": "offline"}, retain=True)

    def _make(self, number: int, thing: DemoDevice) -> SimulatedDevice:
        return SimulatedDevice(self._sdk, thing, f"0x00000000de30{number:04x}", self._report)

    def _publish(self, path: str, value: object, *, retain: bool = False) -> None:
        self._mqtt.publish(BASE + path, msgspec.json.encode(value), retain=retain)

    def _report(self, gadget: SimulatedDevice) -> None:
        self._saved.changed()
        self._publish_state(gadget)

    def _publish_state(self, gadget: SimulatedDevice) -> None:
        self._publish(gadget.name, gadget.state, retain=True)

    def _publish_list(self) -> None:
        listed = [
            {"ieee_address": one.address, "friendly_name": one.name, "type": "Router"}
            | {"definition": one.thing.model.definition()}
            for one in self._gadgets
        ]
        self._publish("bridge/devices", listed, retain=True)

    def _publish_info(self, *, pairing: bool, seconds: int | None = None) -> None:
        info = {"version": "simulated", "permit_join": pairing, "permit_join_timeout": seconds}
        self._publish("bridge/info", info, retain=True)

    def _find(self, name: str) -> SimulatedDevice:
        for gadget in self._gadgets:
            if name in (gadget.name, gadget.address):
                return gadget
        raise NotFoundError(f"Device '{name}' does not exist")

    def _on_message(self, message: MqttMessage) -> None:
        path = message.topic.removeprefix(BASE)
        body = parse_json(message.payload, dict[str, Any])
        if path.startswith("bridge/request/"):
            self._answer(path.removeprefix("bridge/request/"), body)
            return
        name, _, verb = path.partition("/")
        gadget = self._find(name)
        if verb == "set":
            gadget.obey(body)
        elif not gadget.thing.unplugged:
            self._publish_state(gadget)

    def _answer(self, request: str, body: dict[str, Any]) -> None:
        outcome = {"status": "ok", "transaction": body.get("transaction")}
        try:
            if request == "permit_join":
                if self._pairing:
                    self._pairing.cancel()
                self._pairing = self._sdk.spawn(self._pair(body["time"]))
            elif request == "device/rename":
                self._rename(self._find(body["from"]), body["to"])
            elif request == "device/remove":
                self._remove(self._find(body["id"]))
        except HubError as error:
            outcome |= {"status": "error", "error": str(error)}
        self._publish(f"bridge/response/{request}", outcome)

    def _rename(self, gadget: SimulatedDevice, name: str) -> None:
        if any(other.name == name for other in self._gadgets):
            raise ConflictError(f"friendly_name '{name}' is already in use")
        self._mqtt.publish(BASE + gadget.name, b"", retain=True)
        gadget.name = name
        self._publish_list()
        self._report(gadget)

    def _remove(self, gadget: SimulatedDevice) -> None:
        self._mqtt.publish(BASE + gadget.name, b"", retain=True)
        self._gadgets.remove(gadget)
        self._boxed.insert(0, gadget)
        self._saved.changed()
        self._publish_list()

    async def _pair(self, seconds: int) -> None:
        clock = self._sdk.clock
        closes_at = clock.monotonic() + seconds
        self._publish_info(pairing=seconds > 0, seconds=seconds)
        if seconds and self._boxed:
            gadget = self._boxed[0]
            for event, status in (("device_joined", ""), ("device_interview", "started")):
                await clock.sleep(JOIN_STEP_SECONDS)
                self._publish_event(event, status, gadget)
            await clock.sleep(JOIN_STEP_SECONDS)
            self._boxed.remove(gadget)
            self._gadgets.append(gadget)
            self._publish_list()
            self._report(gadget)
            self._publish_event("device_interview", "successful", gadget)
        await clock.sleep(max(closes_at - clock.monotonic(), 0))
        self._publish_info(pairing=False)

    def _publish_event(self, event: str, status: str, gadget: SimulatedDevice) -> None:
        data = {"ieee_address": gadget.address, "friendly_name": gadget.name, "status": status}
        self._publish("bridge/event", {"type": event, "data": data})

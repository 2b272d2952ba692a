"""How each simulated Zigbee device responds to commands, and changes by itself."""

import asyncio
import random
from collections.abc import Callable
from functools import partial
from typing import Any

from homeagent_edge.sdk import Sdk

from . import zigbee_models
from .happenings import Happening
from .zigbee_devices import DemoDevice

STEP_SECONDS = 20
BOLT_SECONDS = 1.2
BLIND_STEP, BLIND_STEP_SECONDS = 10, 0.4
LEFT_ALONE_STEPS = 30
"""For so long after a visitor has used a sensor, nobody else passes it to spoil their trial."""
PASSING_SECONDS = 10
WARMER_BY = 3


class SimulatedDevice:
    def __init__(
        self, sdk: Sdk, thing: DemoDevice, address: str, report: Callable[["SimulatedDevice"], None]
    ) -> None:
        self.thing, self.address, self.name = thing, address, thing.name
        self.state: dict[str, Any] = thing.model.state | thing.state | {"linkquality": 140}
        self._sdk, self._report = sdk, report
        self._usual = dict(self.state)
        self._motor: asyncio.Task[None] | None = None
        self._left_alone = 0

    def happenings(self) -> dict[str, Happening]:
        model, make = self.thing.model, partial(partial, self._sense)
        if model is zigbee_models.MOTION:
            return {"Walk past": self._walk_past}
        if model is zigbee_models.CONTACT:
            return {"Open it": make(contact=False), "Close it": make(contact=True)}
        if model is zigbee_models.LEAK:
            return {"Spill water": make(water_leak=True), "Mop it up": make(water_leak=False)}
        if model is zigbee_models.CLIMATE:
            return {
                "Warm it up": partial(self._warm, WARMER_BY),
                "Cool it down": partial(self._warm, -WARMER_BY),
            }
        return {}

    async def _sense(self, **readings: object) -> None:
        self.state |= readings
        self._left_alone = LEFT_ALONE_STEPS
        self._report(self)

    async def _walk_past(self) -> None:
        async def leave() -> None:
            await self._sdk.clock.sleep(PASSING_SECONDS)
            await self._sense(occupancy=False)

        if self._motor and not self._motor.done():
            self._motor.cancel()
        elif self.state["occupancy"]:  # somebody made up, who must not hide the visitor
            await self._sense(occupancy=False)
        await self._sense(occupancy=True)
        self._motor = self._sdk.spawn(leave())

    async def _warm(self, degrees: float) -> None:
        await self._sense(
            temperature=round(min(max(self.state["temperature"] + degrees, -10), 50), 1)
        )

    def obey(self, command: dict[str, Any]) -> None:
        model = self.thing.model
        if self.thing.unplugged:
            return
        if model is zigbee_models.LOCK or model is zigbee_models.BLIND:
            if self._motor:
                self._motor.cancel()
            move = self._turn_bolt if model is zigbee_models.LOCK else self._roll
            self._motor = self._sdk.spawn(move(command))
            return
        self.state |= {key: value for key, value in command.items() if key in self.state}
        if model is zigbee_models.PLUG:
            self.state["power"] = self.thing.watts if self.state["state"] == "ON" else 0
        if model is zigbee_models.THERMOSTAT:
            self._regulate()
        self._report(self)

    async def _turn_bolt(self, command: dict[str, Any]) -> None:
        await self._sdk.clock.sleep(BOLT_SECONDS)
        if bolt := {"LOCK": "locked", "UNLOCK": "unlocked"}.get(command.get("state", "")):
            self.state |= {"state": command["state"], "lock_state": bolt}
        self._report(self)

    async def _roll(self, command: dict[str, Any]) -> None:
        ends = {"OPEN": 100, "CLOSE": 0}
        goal = command.get("position", ends.get(command.get("state", ""), self.state["position"]))
        self._report(self)
        while way := goal - self.state["position"]:
            await self._sdk.clock.sleep(BLIND_STEP_SECONDS)
            self.state["position"] += min(max(way, -BLIND_STEP), BLIND_STEP)
            self.state["state"] = "OPEN" if self.state["position"] else "CLOSE"
            self._report(self)

    def live(self, chance: random.Random) -> bool:
        """Let one step of time pass. Returns whether that changed anything."""
        state, model, before = self.state, self.thing.model, dict(self.state)
        if self._left_alone:
            self._left_alone -= 1
        elif model is zigbee_models.CLIMATE:
            state["temperature"] = round(self._wander("temperature", 0.15, chance), 1)
            state["humidity"] = round(self._wander("humidity", 1.2, chance))
        elif model is zigbee_models.MOTION:
            state["occupancy"] = chance.random() < self.thing.busy
            state["illuminance"] = max(round(self._wander("illuminance", 4, chance)), 0)
        elif model is zigbee_models.CONTACT and self.thing.busy:
            state["contact"] = chance.random() >= self.thing.busy
        elif model is zigbee_models.PLUG:
            state["energy"] = round(state["energy"] + state["power"] * STEP_SECONDS / 3.6e6, 4)
        elif model is zigbee_models.THERMOSTAT:
            change = 0.1 if state["running_state"] == "heat" else -0.1
            state["local_temperature"] = max(round(state["local_temperature"] + change, 1), 15)
            self._regulate()
        return state != before

    def _wander(self, key: str, stride: float, chance: random.Random) -> float:
        pull = (self._usual[key] - self.state[key]) / 10
        return float(self.state[key] + pull + chance.uniform(-stride, stride))

    def _regulate(self) -> None:
        state = self.state
        slack = 0.3 if state["running_state"] == "heat" else -0.3
        cold = state["local_temperature"] < state["occupied_heating_setpoint"] + slack
        state["running_state"] = "heat" if cold and state["system_mode"] != "off" else "idle"

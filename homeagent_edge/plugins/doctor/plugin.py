"""The doctor's route, the notice of safe mode, and the restart that ends it."""

import asyncio
import contextlib

from homeagent_edge.sdk import BusyError, Plugin, Request, Sdk, Setting, StorageError
from homeagent_edge.sdk._hub.data_folder import DATABASE, DEMO_DATABASE
from homeagent_edge.sdk._hub.kernel import AUDIT, STATUS
from homeagent_edge.sdk._hub.life import LIFE
from homeagent_edge.sdk._hub.mqtt import MQTT
from homeagent_edge.sdk._hub.weights import models_folder

from .case import Broker, Case, Told

MODEL_DIR = Setting("model_dir", "", "Models", env="HOMEAGENT_MODEL_DIR", env_only=True)


class Doctor(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._life = sdk.services.get(LIFE)
        self._examining = asyncio.Lock()
        sdk.settings.define(MODEL_DIR)
        sdk.routes.add("POST", "/api/v1/doctor", self._examine)
        sdk.routes.add("POST", "/api/v1/restart", self._restart)
        sdk.status.section(lambda: {"safe_mode": bool(self._life.safe_mode)})
        if self._life.safe_mode:
            sdk.status.warn(
                "safe_mode",
                f"The hub is in safe mode, with installed plugins off, as {self._life.safe_mode}."
                " See System, Doctor.",
            )

    async def _examine(self, request: Request) -> object:
        from homeagent_edge.sdk._hub.jobs import run_job

        sdk = self._sdk
        if self._examining.locked():
            raise BusyError("the doctor is already at work: try again in a moment")
        mqtt = sdk.services.find(MQTT)
        broker = Broker(mqtt.configured, mqtt.connected) if mqtt else Broker()
        told = Told(sdk.services.get(STATUS).notices(), broker)
        models = models_folder(sdk.settings.get(MODEL_DIR))
        database = DEMO_DATABASE if sdk.launch.demo else DATABASE
        case = Case(sdk.launch.data_dir, models, sdk.clock.time(), told, database=database)
        async with self._examining:
            entry = f"{__package__}.report:examine"
            return await run_job("the doctor", entry, object, sdk.clock, case=case)

    async def _restart(self, request: Request) -> object:
        with contextlib.suppress(StorageError):  # a restart may be what mends the database
            await self._sdk.services.get(AUDIT).admin(request.origin(), "restarted the hub")
        self._life.restart()
        return {"restarting": True}

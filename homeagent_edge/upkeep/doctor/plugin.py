"""The doctor's route, the notice of safe mode, and the restart that ends it."""

import asyncio
import contextlib

from msgspec import structs

from homeagent_edge.contracts.doctor import Broker, DoctorContext, LiveStatus
from homeagent_edge.contracts.kernel import HOST, SECRETS, STATUS, Check, Finding
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import BusyError, Plugin, Request, Sdk, Setting, StorageError
from homeagent_edge.support.data_folder import DATABASE, DEMO_DATABASE
from homeagent_edge.support.model_files import models_folder

CHECK_SECONDS = 5
MODEL_DIR = Setting("model_dir", "", "Models", env="HOMEAGENT_MODEL_DIR", env_only=True)
"""Where model files are kept."""


class DoctorPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._lifecycle = sdk.services.get(LIFECYCLE)
        self._examining = asyncio.Lock()
        sdk.settings.define(MODEL_DIR)
        sdk.routes.add("POST", "/api/v1/doctor", self._examine)
        sdk.routes.add("POST", "/api/v1/doctor/plugins", self._findings)
        sdk.routes.add("POST", "/api/v1/doctor/hardware", self._hardware)
        sdk.routes.add("POST", "/api/v1/restart", self._restart)
        sdk.status.section(lambda: {"safe_mode": bool(self._lifecycle.safe_mode)})
        if self._lifecycle.safe_mode:
            sdk.status.warn(
                "safe_mode",
                "The hub is in safe mode, with installed plugins off, as"
                f" {self._lifecycle.safe_mode}. See System, Doctor.",
            )

    async def _examine(self, request: Request) -> object:
        """Check the hub and its machine, and rank the likely causes."""
        from homeagent_edge.support.child_job import run_job

        sdk = self._sdk
        if self._examining.locked():
            raise BusyError("the doctor is already at work: try again in a moment")
        mqtt = sdk.services.find(MQTT)
        broker = Broker(mqtt.configured, mqtt.connected) if mqtt else Broker()
        found = await self._findings(request)
        if request.query.get("hardware") == "true":
            found += await self._hardware(request)
        told = LiveStatus(sdk.services.get(STATUS).notices(), broker, found)
        models = models_folder(sdk.settings.get(MODEL_DIR))
        database = DEMO_DATABASE if sdk.launch.demo else DATABASE
        context = DoctorContext(
            sdk.launch.data_dir, models, sdk.clock.time(), told, database=database
        )
        async with self._examining:
            entry = f"{__package__}.report:examine"
            plugins = sdk.services.get(HOST).manifests()
            return await run_job(
                "the doctor", entry, object, sdk.clock, context=context, plugins=plugins
            )

    async def _findings(self, request: Request) -> list[Finding]:
        """Ask the running plugins for their own checks."""

        async def ask(plugin: str, check: Check) -> list[Finding]:
            try:
                async with self._sdk.clock.timeout(CHECK_SECONDS):
                    return await check()
            except Exception as error:
                reason = str(error) or "it gave no answer"
                return [Finding(plugin, "warning", f"Not checked: {reason}.", weight=30)]

        services = self._sdk.services
        answers = await asyncio.gather(*(ask(*check) for check in services.get(STATUS).checks))
        return self._redacted([it for found in answers for it in found])

    async def _hardware(self, request: Request) -> list[Finding]:
        """Check pins, ports, the Zigbee stick, audio and speech."""
        from .hardware import Examination

        return self._redacted(await Examination(self._sdk, request).findings())

    def _redacted(self, findings: list[Finding]) -> list[Finding]:
        redact = self._sdk.services.get(SECRETS).redact
        return [structs.replace(it, detail=redact(it.detail)) for it in findings]

    async def _restart(self, request: Request) -> object:
        """Restart the hub, which ends safe mode."""
        with contextlib.suppress(StorageError):  # a restart may be what mends the database
            await self._sdk.audit(request.origin(), "restarted the hub")
        self._lifecycle.restart()
        return {"restarting": True}

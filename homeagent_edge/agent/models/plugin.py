"""Registers the language models as a plugin."""

from homeagent_edge.contracts.models import MODELS
from homeagent_edge.sdk import Plugin, Sdk

from . import settings
from .routes import ModelRoutes
from .service import ModelService


class ModelsPlugin(Plugin):
    _service: ModelService | None = None

    async def start(self, sdk: Sdk) -> None:
        sdk.settings.define(*settings.ALL)
        service = self._service = ModelService(sdk)
        await service.sources.load()
        await service.ledger.load()
        sdk.settings.watch(service.ledger.review)
        sdk.status.section(
            lambda: {
                "source": service.current_source(),
                "tokens_today": service.ledger.used,
                "daily_tokens": service.ledger.cap,
            }
        )
        ModelRoutes(sdk, service).add()
        sdk.services.provide(MODELS, service)

    async def stop(self) -> None:
        if self._service:
            await self._service.stop()

"""What owners can see and change, under `/api/v1/models`."""

from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.models import ChatMessage, Prompt, ToolOffer
from homeagent_edge.sdk import Request, Sdk

from .failures import SourceError
from .service import ModelService
from .sources import ENVIRONMENT, Source, SourceForm

MAX_LISTED = 500

# Some servers drop tools without a word, which only a request for a call brings to light.
_PROBE = Prompt(
    "",
    [ChatMessage("user", "Call the tool ping with the word hello.")],
    [
        ToolOffer(
            "ping",
            "Check the connection.",
            {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
        )
    ],
)


class _Order(Struct, forbid_unknown_fields=True):
    order: list[str]


class _Trial(Struct, omit_defaults=True):
    ok: bool
    models: list[str]
    model: str = ""
    tools: bool | None = None
    seconds: float | None = None
    error: str = ""


class ModelRoutes:
    def __init__(self, sdk: Sdk, service: ModelService) -> None:
        self._sdk = sdk
        self._service = service
        self._sources = service.sources

    def add(self) -> None:
        for method, path, handler in (
            ("GET", "sources", self._list),
            ("PUT", "sources/{name}", self._put),
            ("DELETE", "sources/{name}", self._remove),
            ("POST", "sources/{name}/test", self._test),
            ("PUT", "order", self._reorder),
            ("GET", "usage", self._usage),
        ):
            self._sdk.routes.add(method, f"/api/v1/models/{path}", handler)

    async def _list(self, request: Request) -> object:
        """The model sources."""
        return {"sources": [self._describe(source) for source in self._sources.all()]}

    async def _put(self, request: Request) -> object:
        """Add or replace a model source."""
        source = await self._sources.put(request.params["name"], request.json(SourceForm))
        await self._audit(request, f"set the model source {source.name} to {source.url}")
        return self._describe(source)

    async def _remove(self, request: Request) -> object:
        """Remove a model source."""
        await self._sources.remove(name := request.params["name"])
        await self._audit(request, f"removed the model source {name}")
        return await self._list(request)

    async def _reorder(self, request: Request) -> object:
        """Set the order of fallback."""
        await self._sources.reorder(request.json(_Order).order)
        await self._audit(request, "reordered the model sources")
        return await self._list(request)

    async def _usage(self, request: Request) -> object:
        """Tokens used, by day."""
        ledger = self._service.ledger
        days = [
            {"date": date, **msgspec.structs.asdict(ledger.days[date])}
            for date in sorted(ledger.days, reverse=True)
        ]
        today = {"tokens_today": ledger.used, "all_tokens_today": ledger.used_with_free}
        return {"daily_tokens": ledger.cap, **today, "days": days}

    async def _test(self, request: Request) -> object:
        """Try the model source in the body without saving it, or with no body the saved one."""
        name = request.params["name"]
        if request.json(dict[str, Any]):
            source = self._sources.preview(name, request.json(SourceForm))
        else:
            source = self._sources.get(name)
        models: list[str] = []
        async with self._service.running():
            try:
                models = await self._models(source)
                return await self._try(source, models)
            except SourceError as error:
                return _Trial(False, models, error=f"{name} {error.explain(source.key)}")

    async def _models(self, source: Source) -> list[str]:
        try:
            return (await self._service.client.models(source))[:MAX_LISTED]
        except SourceError as error:
            if error.trouble == "down" or not source.model:
                raise
            return []  # not every server has a list

    async def _try(self, source: Source, models: list[str]) -> _Trial:
        async def unrecorded(source: str, body: bytes) -> None:
            """The probe belongs to no turn, and says nothing of the household."""

        began = self._sdk.clock.monotonic()
        reply = await self._service.attempt(source, _PROBE, unrecorded, lambda kind, text: None)
        called = any(call.name == "ping" and not call.problem for call in reply.message.tool_calls)
        seconds = round(self._sdk.clock.monotonic() - began, 2)
        return _Trial(True, models, reply.model, called, seconds)

    async def _audit(self, request: Request, summary: str) -> None:
        await self._sdk.audit(request.origin(), summary)

    def _describe(self, source: Source) -> dict[str, object]:
        standing = self._service.standing(source)
        return {
            "name": source.name,
            "url": source.url,
            "api": source.api,
            "model": source.model,
            "free": source.free,
            "has_key": bool(source.key),
            "fixed": source.name == ENVIRONMENT,
            "model_in_use": source.model or standing.model or None,
            "problem": standing.problem or None,
        }

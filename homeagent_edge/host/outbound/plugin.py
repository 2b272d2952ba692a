"""Provides the `outbound` service. Rules need not wait for aiohttp to be imported."""

import functools
from typing import TYPE_CHECKING

from homeagent_edge.contracts.outbound import OUTBOUND, Fetch, Fetched
from homeagent_edge.sdk import Plugin, Sdk
from homeagent_edge.support.imports import import_in_thread

if TYPE_CHECKING:
    from .fetcher import Fetcher


class OutboundPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        sdk.services.provide(OUTBOUND, self)

    @functools.cached_property
    def _fetcher(self) -> "Fetcher":
        from .fetcher import Fetcher

        return Fetcher(self._sdk)

    async def fetch(self, request: Fetch) -> Fetched:
        await import_in_thread("aiohttp")
        return await self._fetcher.fetch(request)

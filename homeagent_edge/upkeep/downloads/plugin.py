"""The `downloads` service, and the routes by which an owner fetches model files."""

import asyncio
from pathlib import Path
from typing import Literal

from msgspec import Struct

from homeagent_edge.contracts.downloads import DOWNLOADS
from homeagent_edge.sdk import BusyError, HubError, Plugin, Request, Response, Sdk, Setting
from homeagent_edge.support.model_files import ModelFiles, declared, models_folder, named

FOLDER = Setting("folder", "", "Model folder", env="HOMEAGENT_MODEL_DIR", env_only=True)
"""Where model files are kept."""
ENDPOINT = Setting("endpoint", "", "Model mirror", env="HF_ENDPOINT", env_only=True)
"""A server from which model files are fetched in place of Hugging Face."""
MAX_PULLS = 16
RENEW_SECONDS = 600


class Download(Struct):
    name: str
    description: str
    default: bool
    size: int
    """In bytes, or 0 where it is not known."""
    state: Literal["missing", "waiting", "fetching", "converting", "ready", "failed"] = "missing"
    fetched: int = 0
    error: str | None = None


class _Wanted(Struct):
    names: list[str] = []


_BUSY = ("waiting", "fetching", "converting")


def _entry(weights: ModelFiles) -> Download:
    size = sum(file.size for file in weights.files)
    return Download(weights.name, weights.description, weights.default, size)


class DownloadsPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._pulls: dict[str, Download] = {}
        self._one_at_a_time = asyncio.Lock()
        sdk.settings.define(FOLDER, ENDPOINT)
        self._folder = models_folder(sdk.settings.get(FOLDER))
        sdk.services.provide(DOWNLOADS, self)
        sdk.routes.add("GET", "/api/v1/downloads", self._list)
        sdk.routes.add("POST", "/api/v1/downloads", self._begin)
        if not sdk.launch.demo and self._outdated():
            sdk.spawn(self._renew())

    def _outdated(self) -> list[ModelFiles]:
        return [weights for weights in declared() if weights.outdated(self._folder)]

    async def _renew(self) -> None:
        """An update must not leave the hub deaf. The old folder stays, for a rollback."""
        while outdated := self._outdated():
            for weights in outdated:
                entry = self._pulls[weights.name] = _entry(weights)
                entry.state = "waiting"
                await self._pull(weights, entry)
                if entry.error:
                    problem = f"This version must fetch {weights.name} again, and will keep trying"
                    self._sdk.status.warn(weights.name, f"{problem}: {entry.error}")
            if self._outdated():
                await self._sdk.clock.sleep(RENEW_SECONDS)

    def find(self, name: str) -> Path | None:
        weights = named(name)
        return weights.folder(self._folder) if weights.ready(self._folder) else None

    async def _list(self, request: Request) -> object:
        """Model files, and how far each is fetched."""
        entries = {weights.name: _entry(weights) for weights in declared()} | self._pulls
        for entry in entries.values():
            if self.find(entry.name):
                entry.state, entry.fetched, entry.error = "ready", entry.size, None
        return {"downloads": list(entries.values())}

    async def _begin(self, request: Request) -> object:
        """Fetch model files."""
        wanted = [named(name) for name in request.json(_Wanted).names]
        self._pulls = {name: pull for name, pull in self._pulls.items() if pull.state in _BUSY}
        if len(self._pulls) + len(wanted) > MAX_PULLS:
            raise BusyError(f"at most {MAX_PULLS} models can wait to be fetched")
        for weights in wanted or [weights for weights in declared() if weights.default]:
            if weights.name not in self._pulls and not weights.ready(self._folder):
                entry = self._pulls[weights.name] = _entry(weights)
                entry.state = "waiting"
                self._sdk.spawn(self._pull(weights, entry))
        return Response.json(await self._list(request), 202)

    async def _pull(self, weights: ModelFiles, entry: Download) -> None:
        from .fetch import pull

        def progress(size: int) -> None:
            entry.fetched = size
            entry.state = "converting" if weights.convert and size >= entry.size else "fetching"

        async with self._one_at_a_time:
            endpoint = self._sdk.settings.get(ENDPOINT)
            try:
                await pull(weights, self._folder, endpoint, progress)
            except HubError as error:
                entry.state, entry.error = "failed", str(error)
            else:
                entry.state = "ready"
                self._sdk.status.clear(weights.name)
                self._sdk.events.publish("plugin.downloads.ready", {"name": weights.name})

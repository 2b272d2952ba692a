"""Serves the routes. The driver and its client library are loaded once there is a device."""

import asyncio
import importlib
from typing import TYPE_CHECKING

import msgspec

from homeagent_edge.sdk import (
    ConflictError,
    NotFoundError,
    Plugin,
    Request,
    Response,
    Sdk,
    UnavailableError,
)

if TYPE_CHECKING:
    from .driver import EsphomeDriver

ROUTE = "/api/v1/drivers/esphome"
STORED = "device/"


class EsphomePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk, self._loading = sdk, asyncio.Lock()
        self._driver: EsphomeDriver | None = None
        if not sdk.launch.demo and await sdk.storage.items(msgspec.Raw, STORED):
            await self._load()
        sdk.routes.add("GET", f"{ROUTE}/devices", self._list)
        sdk.routes.add("POST", f"{ROUTE}/devices", self._add)
        sdk.routes.add("GET", ROUTE + "/devices/{id}", self._show)
        sdk.routes.add("PUT", ROUTE + "/devices/{id}", self._change)
        sdk.routes.add("DELETE", ROUTE + "/devices/{id}", self._remove)
        # Not GET: it sends to the whole network, which a mere link must not do.
        sdk.routes.add("POST", f"{ROUTE}/find", self._find)

    async def _import(self, module: str) -> None:
        if self._sdk.launch.demo:
            raise ConflictError("the demo reaches no real devices")
        try:  # in a thread, since it takes long enough to hold up other commands
            await asyncio.to_thread(importlib.import_module, module, __package__)
        except ModuleNotFoundError as error:
            raise UnavailableError(
                f"ESPHome needs the esphome extra, and {error.name} is not installed"
            ) from None

    async def _load(self) -> "EsphomeDriver":
        async with self._loading:
            if not self._driver:
                await self._import(".driver")
                from .driver import EsphomeDriver

                await self._sdk.devices.add_driver(driver := EsphomeDriver(self._sdk, STORED))
                self._driver = driver
            return self._driver

    def _loaded(self) -> "EsphomeDriver":
        if not self._driver:
            raise NotFoundError("no ESPHome device has been added")
        return self._driver

    async def _list(self, _request: Request) -> object:
        """The ESPHome devices."""
        return {"devices": self._driver.overview() if self._driver else []}

    async def _add(self, request: Request) -> Response:
        """Connect to an ESPHome device and add it."""
        from .configs import read_config

        config = read_config(request)
        return Response.json(await (await self._load()).add(config, request.origin()), 201)

    async def _show(self, request: Request) -> object:
        """One ESPHome device."""
        return self._loaded().node(request.params["id"]).overview()

    async def _change(self, request: Request) -> object:
        """Change how an ESPHome device is reached."""
        from .configs import read_config

        driver = self._loaded()
        config = read_config(request, driver.node(request.params["id"]).stored.config)
        return await driver.change(request.params["id"], config, request.origin())

    async def _remove(self, request: Request) -> object:
        """Remove an ESPHome device."""
        await self._loaded().remove(request.params["id"], request.origin())
        return {"removed": request.params["id"]}

    async def _find(self, _request: Request) -> object:
        """Ask the network for ESPHome devices."""
        await self._import(".discovery")
        from .discovery import find

        return {"found": await find(self._driver.addresses() if self._driver else ())}

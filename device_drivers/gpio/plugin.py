"""Starts the driver, and shows owners what is on the header."""

from homeagent_edge.sdk import Plugin, Request, Sdk

from .driver import GpioDriver

ROUTE = "/api/v1/drivers/gpio"


class GpioPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._driver = GpioDriver(sdk)
        await sdk.devices.add_driver(self._driver)
        sdk.routes.add("GET", f"{ROUTE}/header", self._header)
        sdk.routes.add("GET", f"{ROUTE}/thermometers", self._thermometers)

    async def _header(self, _request: Request) -> object:
        """The 40-pin header, with the pins in use."""
        return self._driver.overview()

    async def _thermometers(self, _request: Request) -> object:
        """The 1-Wire thermometers that are connected."""
        return {"thermometers": self._driver.thermometers()}

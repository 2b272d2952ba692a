"""Follows the settings. Nothing else of the driver is loaded until it is set up."""

import asyncio
from typing import TYPE_CHECKING

from msgspec import Struct

from homeagent_edge.sdk import ConflictError, HubError, InvalidError, Plugin, Request, Sdk

from . import settings
from .settings import TOKEN, URL, addresses

if TYPE_CHECKING:
    from .conversation import ConversationAgent
    from .driver import HomeAssistantDriver

ROUTE = "/api/v1/drivers/home_assistant"


class _Login(Struct, forbid_unknown_fields=True):
    url: str
    token: str


class HomeAssistantPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._driver: HomeAssistantDriver | None = None
        self._agent: ConversationAgent | None = None
        self._applying = asyncio.Lock()
        sdk.settings.define(*settings.ALL)
        sdk.routes.add("GET", ROUTE, self._overview)
        sdk.routes.add("PUT", ROUTE, self._connect)
        sdk.routes.add("DELETE", ROUTE, self._disconnect)
        sdk.settings.watch(self._on_settings)
        await self._apply()

    async def stop(self) -> None:
        if self._agent:
            self._agent.close()

    def _on_settings(self) -> None:
        self._sdk.spawn(self._apply())

    def _login(self) -> tuple[str, str] | None:
        sdk = self._sdk
        url, token = sdk.settings.get(URL), sdk.settings.get(TOKEN).strip()
        sdk.status.clear("login")
        if url and not token:
            sdk.status.warn("login", "Home Assistant has an address, but no access token")
        return (addresses(url)[0], token) if url and token and not sdk.launch.demo else None

    async def _apply(self) -> None:
        sdk = self._sdk
        async with self._applying:
            login = self._login()
            if login and not self._driver:
                from .driver import HomeAssistantDriver

                self._driver = HomeAssistantDriver(sdk)
                await sdk.devices.add_driver(self._driver)
            if not self._driver:
                return
            self._driver.follow(login)
            if sdk.settings.get(settings.CONVERSATION) and not self._agent:
                from .conversation import ConversationAgent

                self._agent = ConversationAgent(sdk, self._driver)
            if self._agent:
                await self._agent.follow_settings()

    async def _overview(self, _request: Request) -> object:
        """The connection to Home Assistant."""
        driver, agent = self._driver, self._agent
        return {
            "url": driver.address if driver else "",
            "connected": bool(driver and driver.connected),
            "problem": driver.problem if driver else None,
            "version": driver.version if driver else "",
            "devices": sum(one.driver == self._sdk.name for one in self._sdk.devices.all()),
            "conversation_port": agent.port if agent else None,
        }

    async def _connect(self, request: Request) -> object:
        """Try an address and a token of Home Assistant's, and save them."""
        from .connection import try_login

        if self._sdk.launch.demo:
            raise ConflictError("the demo connects to nothing outside itself")
        login = request.json(_Login)
        if not (token := login.token.strip()):
            raise InvalidError("the access token is empty")
        address = await try_login(addresses(login.url), token)
        await self._save(address, token)
        await self._sdk.audit(request.origin(), f"connected to Home Assistant at {address}")
        return await self._overview(request)

    async def _disconnect(self, request: Request) -> object:
        """Disconnect from Home Assistant, and remove its devices."""
        await self._save(None, None)
        await self._sdk.audit(request.origin(), "disconnected from Home Assistant")
        return await self._overview(request)

    async def _save(self, address: str | None, token: str | None) -> None:
        """Both at once, so that a token is never sent to the other's address."""
        async with self._applying:
            before = self._sdk.settings.get(URL)
            await self._sdk.settings.set(URL, address)
            try:
                await self._sdk.settings.set(TOKEN, token)
            except HubError:
                await self._sdk.settings.set(URL, before or None)
                raise
        await self._apply()
        if self._driver:
            self._driver.retry()

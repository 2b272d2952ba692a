"""The tools that the hub has had, so that one cannot go missing unnoticed after an upgrade."""

import asyncio
import contextlib

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.kernel import HOST
from homeagent_edge.sdk import Sdk, StorageError
from homeagent_edge.text.words import listed

from .checks import Finding

_KEY = "tools"

Tools = dict[str, str]
"""Each tool's plugin, by the tool's name."""


class Inventory:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._expected: Tools = {}
        self._stored: Tools = {}
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        self._expected = self._stored = await self._sdk.storage.get(_KEY, Tools) or {}

    def present(self) -> Tools:
        return {tool.name: plugin for plugin, tool in self._sdk.services.get(AGENT).tools()}

    def vanished(self) -> Tools:
        present = self.present()
        return {tool: plugin for tool, plugin in self._expected.items() if tool not in present}

    async def check(self, removed: str = "") -> Finding:
        """`removed` is a plugin that an owner has just taken away."""
        async with self._changing:
            states = self._sdk.services.get(HOST).plugins()
            # One that runs, or is off on purpose, has the tools that it is meant to have.
            well = {state.name for state in states if not state.failed} | {removed}
            missed = {t: p for t, p in self.vanished().items() if p not in well}
            self._expected = missed | self.present()
            with contextlib.suppress(StorageError):  # the store says so itself; tried again later
                await self._save(self._expected)
        if not missed:
            return Finding("tools", True, f"{len(self._expected)} are present.")
        names = listed([f"{tool} (from {plugin})" for tool, plugin in missed.items()])
        advice = "Whatever uses them will fail until their plugin is back."
        return Finding("tools", False, f"These tools have vanished: {names}. {advice}")

    async def acknowledge(self) -> None:
        async with self._changing:
            await self._save(present := self.present())
            self._expected = present

    async def _save(self, tools: Tools) -> None:
        if tools != self._stored:
            await self._sdk.storage.set(_KEY, tools)
            self._stored = tools

"""Wraps an installed plugin's process as a `Plugin` that the host can start and stop."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from homeagent_edge.sdk import (
    DeniedError,
    HubError,
    InvalidError,
    Plugin,
    Sdk,
    TimedOutError,
    TooLargeError,
)

from ..installed import Installed
from ..original import shared_memory
from ..plugin_host import PluginHost
from ..rpc.dispatch import dispatch
from ..session import Session
from . import sandbox, usage
from .process import Json, Process
from .resolver import follow_resolver

PROTOCOL = 2
CORE_VERSION = "1.3.0"
"""The original's release that this protocol is that of."""
HANDSHAKE_SECONDS = 10
STOP_SECONDS = 3


class Child(Plugin):
    def __init__(
        self, installed: Installed, runners: PluginHost, crashed: Callable[[str], None]
    ) -> None:
        self._installed, self._runners = installed, runners
        self._crashed = crashed
        self._inline = False
        self._stopping = False

    @property
    def pid(self) -> int:
        """The plugin's own: bubblewrap puts two processes before it."""
        return usage.family(self._process.pid)[: 3 if self._sandboxed else 1][-1]

    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        if excess := await asyncio.to_thread(usage.folder_excess, sdk.data_dir):
            raise TooLargeError(excess)
        self.session = Session(sdk, self._runners, self._request, self._installed)
        network = self.session.scope.may("network")
        command = await asyncio.to_thread(
            sandbox.command,
            cast(Path, self._installed.entry),
            sdk.data_dir,
            sdk.launch.data_dir,
            network=network,
            resolver=follow_resolver(sdk) if network and self._installed.channel != "lua" else "",
            zone=str(sdk.clock.zone or ""),
        )
        self._sandboxed = not command.unconfined
        if command.unconfined:
            scope = self.session.scope
            if self._installed.channel != "lua" and not scope.may("unsandboxed"):
                scope.on_denied("unsandboxed")
                raise DeniedError(
                    f"there is no sandbox for it ({command.unconfined}). Install bubblewrap, or"
                    " grant it the permission unsandboxed"
                )
            notice = "runs with no sandbox, so it can reach the hub's files and the network"
            sdk.status.warn("sandbox", f"The plugin {sdk.name} {notice}: {command.unconfined}.")
        self._memory = shared_memory.SharedMemory()
        sdk.own(self._memory.close)
        self._process = Process(sdk, self._serve, self._log)
        await self._process.start(command, self._memory.fd)
        self.session.scope.closers.append(self._end)
        await self._shake_hands()
        await self._request("plugin.init", {"name": sdk.name, "config": self._installed.config()})
        await self._request("plugin.start", {})
        self._process.ended.add_done_callback(self._ended)

    async def stop(self) -> None:
        self._stopping = True
        with contextlib.suppress(HubError, TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                await self._process.request("plugin.stop", {})
                self._process.close_input()
                await asyncio.shield(self._process.ended)

    async def _end(self) -> None:
        self._process.kill("the hub stopped it")
        await asyncio.shield(self._process.ended)

    def _ended(self, ended: asyncio.Future[str]) -> None:
        if not self._stopping:
            self._crashed(ended.result())

    async def _shake_hands(self) -> None:
        hello = {"protocol": PROTOCOL, "core_version": CORE_VERSION, "plugin_name": self._sdk.name}
        try:
            async with self._sdk.clock.timeout(HANDSHAKE_SECONDS):
                reply = await self._process.request("handshake", hello | shared_memory.HANDSHAKE)
        except TimeoutError:
            raise TimedOutError(f"it gave no handshake within {HANDSHAKE_SECONDS} s") from None
        if not isinstance(reply, dict) or reply.get("protocol") != PROTOCOL:
            raise InvalidError(
                f"it does not speak protocol {PROTOCOL}; rebuild it with the SDK 1.2 or 1.3"
            )
        self._inline = reply.get("inline") is True
        self._process.longest_line = None if self._inline else 1024 * 1024

    async def _request(self, method: str, params: Json) -> Any:
        if self._inline:
            return await self._process.request(method, params)
        try:
            return await self._memory.request(self._process.request, method, params)
        except HubError as error:
            self._notice_network(str(error))
            raise

    async def _serve(self, method: str, params: Json) -> object:
        if (answer := self._memory.serve(method, params)) is not None:
            return answer
        return await dispatch(self.session, method, self._memory.resolved(params))

    def _log(self, line: str) -> None:
        self._installed.log.add("info", line)
        self._notice_network(line)

    def _notice_network(self, text: str) -> None:
        """A socket that the sandbox cuts off is no SDK call; its error is all there is to see."""
        cut_off = "network is unreachable" in text.lower() or "dial tcp" in text
        if cut_off and not self.session.scope.may("network"):
            self.session.scope.on_denied("network")

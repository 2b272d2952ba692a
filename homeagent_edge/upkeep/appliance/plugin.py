"""Broker logins, the Zigbee stick and Wi-Fi. The root helper checks and does the work."""

import asyncio
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, structs

from homeagent_edge.sdk import (
    ConflictError,
    HubError,
    InvalidError,
    Plugin,
    Request,
    Sdk,
    UnavailableError,
    parse_json,
)
from homeagent_edge.support import files
from homeagent_edge.upkeep import root_helper

PATH = "/api/v1/appliance"
RETRY_SECONDS = 60
NOT_HERE = (
    "this hub was not installed as an appliance, so its broker, Zigbee2MQTT and Wi-Fi are set up"
    " in their own files"
)


class _Login(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kind: Literal[
        "device", "tasmota", "shelly", "zwave", "openmqttgateway", "satellite", "full"
    ] = "device"
    mac: str = ""


class _Stick(Struct, frozen=True, forbid_unknown_fields=True):
    port: str | None
    adapter: str | None = None
    baudrate: int | None = None
    rtscts: bool | None = None
    erase: bool = False


class _Network(Struct, frozen=True, forbid_unknown_fields=True):
    ssid: str
    password: str = ""


class AppliancePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        sdk.settings.define(root_helper.SOCKET)
        self._socket = "" if sdk.launch.demo else sdk.settings.get(root_helper.SOCKET)
        add = sdk.routes.add
        add("GET", f"{PATH}/logins", self._logins)
        add("POST", f"{PATH}/logins", self._add_login)
        add("DELETE", PATH + "/logins/{name}", self._remove_login)
        add("GET", f"{PATH}/zigbee", self._zigbee)
        add("PUT", f"{PATH}/zigbee", self._choose_stick)
        add("GET", f"{PATH}/wifi", self._wifi)
        add("PUT", f"{PATH}/wifi", self._join)
        reason = None if self._socket else NOT_HERE
        sdk.status.section(lambda: {"available": not reason, "reason": reason})
        if self._socket and (waiting := sdk.launch.data_dir / root_helper.STATE_FILE).exists():
            sdk.spawn(self._finish_restore(waiting))

    async def _ask(self, op: str, /, **fields: object) -> dict[str, Any]:
        if not self._socket:
            raise UnavailableError(NOT_HERE)
        return await root_helper.ask(self._socket, op, dict[str, Any], **fields)

    async def _change(self, request: Request, summary: str, op: str, /, **fields: object) -> object:
        answer = await self._ask(op, **fields)
        await self._sdk.audit(request.origin(), summary)
        return answer

    async def _logins(self, request: Request) -> object:
        """The broker's logins."""
        return await self._ask("logins.list")

    async def _add_login(self, request: Request) -> object:
        """Make a broker login, whose password is shown once."""
        login = request.json(_Login)
        summary = f"made the broker login {login.name} ({login.kind})"
        return await self._change(request, summary, "logins.add", **structs.asdict(login))

    async def _remove_login(self, request: Request) -> object:
        """Remove a broker login."""
        name = request.params["name"]
        return await self._change(
            request, f"removed the broker login {name}", "logins.remove", name=name
        )

    async def _zigbee(self, request: Request) -> object:
        """The Zigbee sticks, and the state of Zigbee2MQTT."""
        return await self._ask("zigbee.status")

    async def _choose_stick(self, request: Request) -> object:
        """Choose the Zigbee stick, or none."""
        stick = request.json(_Stick)
        summary = f"chose the Zigbee stick {stick.port}" if stick.port else "switched Zigbee off"
        chosen = (await self._ask("zigbee.status")).get("chosen") or {}
        if stick.port not in (None, chosen.get("port")) and not stick.erase:
            raise ConflictError(
                "using this stick erases any other Zigbee network on it; send erase to go ahead"
            )
        return await self._change(request, summary, "zigbee.choose", **structs.asdict(stick))

    async def _wifi(self, request: Request) -> object:
        """The Wi-Fi networks in reach."""
        return await self._ask("wifi.status")

    async def _join(self, request: Request) -> object:
        """Join a Wi-Fi network."""
        network = request.json(_Network)
        summary = f"joined the Wi-Fi network {network.ssid}"
        return await self._change(request, summary, "wifi.join", **structs.asdict(network))

    async def _finish_restore(self, waiting: Path) -> None:
        """The file goes only once the helper has taken it, so a power cut means another try."""
        status, what = self._sdk.status, "The backup's broker logins and Zigbee network"
        while True:
            try:
                state = parse_json(
                    await asyncio.to_thread(waiting.read_bytes), object, waiting.name
                )
                await self._ask("import", state=state)
            except HubError as error:
                status.warn("restore", f"{what} have not been put back: {error}.")
                if error.status == InvalidError.status:
                    await asyncio.to_thread(files.move, waiting, waiting.with_suffix(".refused"))
                    return
                await self._sdk.clock.sleep(RETRY_SECONDS)
            else:
                await asyncio.to_thread(waiting.unlink)
                await asyncio.to_thread(files.sync, waiting.parent)
                status.clear("restore", f"{what} have been put back")
                return

"""Keeps the hub connected to whichever broker the settings name."""

import asyncio
import contextlib
import os
import time
from typing import TYPE_CHECKING

from msgspec import Struct

from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import ConflictError, HubError, MqttMessage, Plugin, Request, Sdk, Setting

from .address import Address, parse_url, tls_context
from .channel import Channel
from .client import Client
from .in_process import InProcess
from .leader_election import LeaderElection, birth

if TYPE_CHECKING:
    from .connection import Connection

STATUS_TOPIC = "homeagent/status"
FIRST_RETRY_SECONDS = 0.25
MAX_RETRY_SECONDS = 3.0

URL = Setting(
    "url",
    "",
    "MQTT broker",
    description="mqtt://user:password@host:1883, or mqtts:// for TLS",
    secret=True,
    env="HOMEAGENT_MQTT_URL",
    check=lambda url: url and parse_url(url),
)
"""Percent-encode `/ ? # % [ ]` in the user and password."""
CA_FILE = Setting(
    "ca_file",
    "",
    "Broker's certificate authority",
    description="The path of a PEM file, if the broker's certificate is your own",
    check=lambda path: path and tls_context(path),
)
"""It is trusted in place of the system's authorities. The host name is always verified."""


class _Trial(Struct, forbid_unknown_fields=True):
    url: str
    ca_file: str | None = None


class MqttPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._client = Client(sdk.log)
        self._address: Address | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()
        # Random, since hubs flashed from one image share their host name.
        self._client_id = f"homeagent{os.urandom(6).hex()}"
        sdk.settings.define(URL, CA_FILE)
        sdk.services.provide(MQTT, self._client)
        sdk.routes.add("POST", "/api/v1/mqtt/test", self._test)
        sdk.routes.add("GET", "/api/v1/mqtt", self._show)
        sdk.status.section(self._status)
        self._election = LeaderElection(sdk, self._client)
        Channel(sdk, self._client, self._election)
        self._client.subscribe(STATUS_TOPIC, self._on_status)
        if sdk.launch.demo:
            self._client.configured = True
            self._client.attach(InProcess(self._client.deliver))
        else:
            sdk.settings.watch(self._apply_settings)
            self._apply_settings()
        sdk.spawn(self._go_online_when_ready())

    async def _go_online_when_ready(self) -> None:
        await self._sdk.until_ready()
        self._go_online()

    def _status(self) -> dict[str, bool]:
        return {"configured": self._client.configured, "connected": self._client.connected}

    def _apply_settings(self) -> None:
        sdk, address = self._sdk, None
        try:
            if url := sdk.settings.get(URL):
                address = parse_url(url, sdk.settings.get(CA_FILE))
            else:
                sdk.status.clear("broker")
        except HubError as error:
            sdk.status.warn("broker", str(error))
        if address == self._address:
            return
        self._address, self._client.configured = address, address is not None
        if self._keeper:
            self._keeper.cancel()
        self._keeper = sdk.spawn(self._keep(address)) if address else None

    async def _keep(self, address: Address) -> None:
        pause = FIRST_RETRY_SECONDS
        rank = f"{await birth(self._sdk)} {self._client_id}"  # two may share a backup
        while True:
            began = time.monotonic()
            async with self._one_at_a_time:  # a session with the last broker may be closing
                self._sdk.status.warn("broker", await self._session(address, rank))
            if time.monotonic() - began > 2 * MAX_RETRY_SECONDS:
                pause = FIRST_RETRY_SECONDS
            await self._sdk.clock.sleep(pause)
            pause = min(2 * pause, MAX_RETRY_SECONDS)

    async def _session(self, address: Address, rank: str) -> str:
        """Connect, serve until the connection is lost, and return why it was."""
        connection = self._connection(address, self._client_id, self._client)
        try:
            await connection.open(will=(STATUS_TOPIC, b"offline"))
            self._sdk.status.clear("broker", f"connected to the MQTT broker at {address}")
            self._client.attach(connection)
            self._election.claim(rank)
            self._go_online()
            return await connection.run()
        except HubError as error:
            return str(error)
        finally:
            self._announce(b"offline")
            self._client.attach(None)
            await connection.close()

    def _connection(self, address: Address, client_id: str, client: Client) -> "Connection":
        from .connection import Connection  # a hub with no broker is spared paho

        return Connection(address, client_id, client.deliver, self._sdk.log)

    def _go_online(self) -> None:
        """Only after every plugin's subscriptions, so that it means "listening"."""
        if self._sdk.ready:
            self._announce(b"online")

    def _announce(self, status: bytes) -> None:
        with contextlib.suppress(HubError):  # the connection is lost, so the will speaks
            self._client.publish(STATUS_TOPIC, status, retain=True)

    def _on_status(self, message: MqttMessage) -> None:
        # The will of a session from before a power cut can fire after this one has begun.
        if message.payload == b"offline" and (message.late or not message.retained):
            self._go_online()

    async def _show(self, request: Request) -> dict[str, object]:
        """The broker, without its password."""
        if not (at := self._address):
            return {"broker": None}
        shown = {"host": at.host, "port": at.port, "tls": at.tls, "user": at.user}
        return {"broker": shown | {"has_password": bool(at.password)}}

    async def _test(self, request: Request) -> dict[str, bool]:
        """Try a broker without saving it."""
        trial = request.json(_Trial)
        ca_file = self._sdk.settings.get(CA_FILE) if trial.ca_file is None else trial.ca_file
        address = parse_url(trial.url, ca_file)
        if self._sdk.launch.demo:
            raise ConflictError("the demo never connects to a real broker: run without --demo")
        client_id = f"homeagent{os.urandom(6).hex()}"
        connection = self._connection(address, client_id, Client(self._sdk.log))
        try:
            await connection.open()
        finally:
            await connection.close()
        return {"ok": True}

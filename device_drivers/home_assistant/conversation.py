"""The hub as Home Assistant's conversation agent: a Wyoming service that handles sentences.

A sentence may hold a PIN, so it is never logged.
"""

import asyncio
import contextlib
import socket
from urllib.parse import urlsplit

from msgspec import Struct

from homeagent_edge.sdk import (
    HOUSEHOLD,
    HubError,
    InputChannel,
    Message,
    Origin,
    Reply,
    Sdk,
    UnavailableError,
)
from homeagent_edge.sdk.wyoming import Connection, listen

from .driver import HomeAssistantDriver
from .settings import CONVERSATION, CONVERSATION_FROM, CONVERSATION_PORT, addresses

MAX_CONNECTIONS = 32
IDLE_SECONDS = 10
_CHANNEL = "home_assistant_voice"
_ABOUT = {
    "name": "HomeAgent Edge",
    "description": "Understands sentences about the home",
    "attribution": {"name": "HomeAgent Edge", "url": ""},
    "installed": True,
    "version": None,
}
# With no languages named, it is offered for every one.
_PROGRAM = _ABOUT | {"models": [_ABOUT | {"languages": []}], "supports_home_control": True}


class _Context(Struct):
    conversation_id: str | None = None
    device_id: str | None = None
    satellite_id: str | None = None


class _Transcript(Struct):
    text: str
    context: _Context | None = None


class ConversationAgent:
    def __init__(self, sdk: Sdk, driver: HomeAssistantDriver) -> None:
        self._sdk, self._driver = sdk, driver
        self.port: int | None = None
        self._server: asyncio.Server | None = None
        self._serving: set[asyncio.Task[None]] = set()
        sdk.channels.add_input(InputChannel(_CHANNEL, self._announce))

    async def follow_settings(self) -> None:
        sdk = self._sdk
        wanted = sdk.settings.get(CONVERSATION) and self._driver.address
        port = sdk.settings.get(CONVERSATION_PORT) if wanted else None
        sdk.status.clear("stranger")
        if port == self.port and port:
            return
        self.close()
        sdk.status.clear("conversation")
        if port:
            try:
                self._server, self.port = await listen(sdk.launch.host, port, self._accept), port
            except OSError as error:
                why = f"the hub cannot answer for Home Assistant on port {port}: {error.strerror}"
                sdk.status.warn("conversation", why)

    def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._serving:
            task.cancel()
        self._server = self.port = None

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._serving) >= MAX_CONNECTIONS:
            writer.close()
            return
        task = self._sdk.spawn(self._serve(reader, writer))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        task.add_done_callback(lambda _task: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not await self._admits(writer.get_extra_info("peername", ("",))[0]):
            return
        connection = Connection("Home Assistant", reader, writer)
        with contextlib.suppress(HubError, TimeoutError):
            while True:
                async with self._sdk.clock.timeout(IDLE_SECONDS):
                    event = await connection.expect("describe", "transcript")
                if event.kind == "describe":
                    connection.post("info", handle=[_PROGRAM])
                else:
                    try:
                        reply = await self._sdk.input.ask(self._message(event.read(_Transcript)))
                    except HubError as error:
                        connection.post("not-handled", text=str(error))
                    else:
                        kind = "not-handled" if reply.route == "none" else "handled"
                        asks = reply.response.endswith("?")
                        connection.post(kind, text=reply.response, continue_conversation=asks)
                await connection.flush()

    async def _admits(self, peer: str) -> bool:
        """Wyoming has no passwords, so only the address that the owner gave is heard."""
        given = self._sdk.settings.get(CONVERSATION_FROM).strip() or self._driver.address
        with contextlib.suppress(OSError, HubError, UnicodeError):
            host = urlsplit(addresses(given)[0]).hostname
            found = await asyncio.get_running_loop().getaddrinfo(
                host, None, type=socket.SOCK_STREAM
            )
            if peer.removeprefix("::ffff:") in {address[0] for *_, address in found}:
                return True
        self._sdk.status.warn(
            "stranger",
            f"{peer} asked the hub to answer for Home Assistant, and was turned away. If that is"
            f" Home Assistant, enter it under “{CONVERSATION_FROM.label}” in Settings",
        )
        return False

    def _message(self, transcript: _Transcript) -> Message:
        context, mirror = transcript.context or _Context(), self._driver.mirror
        area = mirror.registries.area(context.device_id) if mirror else None
        satellite = (context.satellite_id or "")[:200]
        return Message(
            transcript.text,
            f"{_CHANNEL}/{satellite}" if satellite.startswith("assist_satellite.") else _CHANNEL,
            HOUSEHOLD,
            (context.conversation_id or "default")[:100],
            area.name if area else None,
        )

    async def _announce(self, reply: Reply, origin: Origin) -> None:
        """A timer or a reminder sounds on the satellite that it was asked of."""
        satellite, mirror = origin.channel.partition("/")[2], self._driver.mirror
        if not (satellite and mirror and self.port):
            raise UnavailableError("there is no satellite of Home Assistant's to say it on")
        await mirror.connection.call("announce", satellite, {"message": reply.response})

"""The driver: keeps one connection to Home Assistant, and says when there is none."""

import asyncio

from homeagent_edge.sdk import Driver, HubError, Sdk, Setting, State, UnavailableError

from .commands import Commands
from .connection import BadTokenError, Connection, connect
from .grouping import Choice
from .mirror import Mirror
from .registries import Config
from .settings import LEAVE_OUT, ONLY

FIRST_RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 10
GATHER_SECONDS = 0.5
"""A new device's entities come one by one, and only together do they say what it is."""
_AWAY = "Home Assistant is not connected"
_ZIGBEE_BASE = Setting("base_topic", "zigbee2mqtt", "")


class HomeAssistantDriver(Driver):
    name = "home_assistant"
    description = "Devices reached through Home Assistant"
    hops = 2

    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._login: tuple[str, str] | None = None
        self._keeper: asyncio.Task[None] | None = None
        self.mirror: Mirror | None = None
        """While it is connected, and its devices are listed."""
        self.problem: str | None = None
        self.version = ""

    @property
    def address(self) -> str:
        return self._login[0] if self._login else ""

    @property
    def connected(self) -> bool:
        return self.mirror is not None

    async def start(self) -> None:
        self._commands = Commands(self._sdk, self.link)
        self.link.set_offline(_AWAY)

    async def send(self, key: str, changes: State) -> None:
        if not self.mirror:
            raise UnavailableError(_AWAY)
        await self._commands.send(self.mirror, key, changes)

    def follow(self, login: tuple[str, str] | None) -> None:
        """The settings have changed. With no login, its devices go."""
        if login == self._login:
            if self.mirror:
                self.mirror.stale.set()
            return
        self._login = login
        if self._keeper:
            self._keeper.cancel()
        self._drop(None)
        self._keeper = self._sdk.spawn(self._keep(*login)) if login else None
        if not login:
            self.link.sync(())
            self.link.sync_areas(())

    def retry(self) -> None:
        """A token that was refused has been found to work."""
        if self._login and self._keeper and self._keeper.done():
            self._keeper = self._sdk.spawn(self._keep(*self._login))

    def _drop(self, problem: str | None) -> None:
        self.mirror, self.problem = None, problem
        self.link.set_offline(_AWAY)
        if problem:
            self._sdk.status.warn("connection", problem)
        else:
            self._sdk.status.clear("connection")

    async def _keep(self, address: str, token: str) -> None:
        pause, clock = FIRST_RETRY_SECONDS, self._sdk.clock
        while True:
            began = clock.monotonic()
            try:
                async with connect(address, token) as connection:
                    await self._serve(connection)
            except BadTokenError as error:
                return self._drop(str(error))
            except HubError as error:
                self._drop(str(error))
            except Exception:
                self._sdk.log.exception("could not follow Home Assistant")
                self._drop("the hub could not follow Home Assistant; see its log")
            if clock.monotonic() - began > 2 * MAX_RETRY_SECONDS:
                pause = FIRST_RETRY_SECONDS
            await clock.sleep(pause)
            pause = min(2 * pause, MAX_RETRY_SECONDS)

    async def _serve(self, connection: Connection) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(connection.run())
                group.create_task(self._mirror(connection))
        except ExceptionGroup as errors:
            self._drop(self.problem)  # at once: closing the connection may take a while
            raise errors.exceptions[0] from None

    async def _mirror(self, connection: Connection) -> None:
        sdk, self.version = self._sdk, connection.version
        # While it starts, entities are missing and states are restored ones.
        while (await connection.ask("get_config", Config)).state != "RUNNING":
            self._drop("Home Assistant is starting")
            await sdk.clock.sleep(1)
        mirror = Mirror(connection, self.link, sdk.clock)
        await mirror.subscribe()
        while True:
            await mirror.refresh(self._choice)
            for entry in mirror.entries.values():
                self._commands.code_reader(entry)
            if not self.mirror:
                self.mirror, self.problem = mirror, None
                self.link.set_offline(None)
                sdk.status.clear("connection", f"connected to Home Assistant at {self.address}")
            await mirror.stale.wait()
            await sdk.clock.sleep(GATHER_SECONDS)

    def _choice(self) -> Choice:
        settings = self._sdk.settings
        only, leave_out = (
            tuple(filter(None, (name.strip().casefold() for name in settings.get(setting))))
            for setting in (ONLY, LEAVE_OUT)
        )
        return Choice(only, leave_out, settings.get(_ZIGBEE_BASE, "zigbee2mqtt"))

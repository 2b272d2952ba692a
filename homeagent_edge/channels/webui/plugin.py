"""Starts the server and says where it is. It requires nothing, so that it outlives any plugin."""

import contextlib
import ipaddress

from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.sdk import Plugin, Sdk, Setting, UnavailableError

from .allowed_hosts import HOSTNAMES, own_name
from .event_stream import EventStream
from .favourites import Favourites
from .https import Https
from .openai_routes import Completions
from .server import HttpServer
from .site import Dispatcher

EXTRA_PORT = Setting(
    "extra_port", 0, "Second port", maximum=65535, env="HOMEAGENT_EXTRA_PORT", env_only=True
)
"""A second plain port, such as 80."""


class WebUiPlugin(Plugin):
    _server: HttpServer | None = None

    async def start(self, sdk: Sdk) -> None:
        EventStream(sdk).start()
        Completions(sdk).start()
        Favourites(sdk).start()
        sdk.settings.define(HOSTNAMES, EXTRA_PORT)
        https = Https(sdk)
        self._server = HttpServer(Dispatcher(sdk, https), sdk)
        main = self._server.listener()
        await main.open(sdk.launch.port)
        https.start(self._server.listener())
        if extra := sdk.settings.get(EXTRA_PORT):
            try:
                await self._server.listener().open(extra, option=str(EXTRA_PORT.env))
            except UnavailableError as error:
                sdk.status.warn("extra_port", str(error))
        everywhere = _is_every_address(sdk.launch.host)
        host = own_name() if everywhere else sdk.launch.host
        address = f"http://[{host}]:{main.port}" if ":" in host else f"http://{host}:{main.port}"
        sdk.status.section(lambda: {"address": address})
        # Not logged, since a link signs the owner in. A closed stdout is no reason to stop.
        with contextlib.suppress(OSError):
            print(_welcome(sdk, address), flush=True)
            if everywhere:
                print(f"If {host} is not found, use this machine's IP address.", flush=True)

    async def stop(self) -> None:
        if self._server:
            await self._server.stop()


def _is_every_address(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return not host


def _welcome(sdk: Sdk, address: str) -> str:
    auth = sdk.services.get(AUTH)
    if sdk.launch.demo:
        code = auth.new_link(lasting=True)
        return (
            "HomeAgent Edge is running a simulated home: no real device is touched.\n"
            f"Open this link to sign in:\n\n    {address}/login?code={code}\n"
        )
    if auth.claimed:
        return f"HomeAgent Edge is running at {address}"
    return (
        "HomeAgent Edge is running. Open this link to sign in and choose a password:\n\n"
        f"    {address}/login?code={auth.new_link()}\n\n"
        "It works once, within an hour. `homeagent link` makes another."
    )

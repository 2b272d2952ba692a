"""A whole hub, in this process or as a child, reached over real HTTP."""

import asyncio
import os
import sys
from urllib.parse import quote

import aiohttp

from homeagent_edge.app import Hub
from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.host.discovery import Candidate
from homeagent_edge.sdk import Launch, Manifest, Plugin
from homeagent_edge.sdk.testing import FakeClock, FakeDriver
from tests.support import eventually, free_port

KEY = "owner-key-for-tests"


def plugin(name, start=None, *, stop=None, permissions=("*",), requires=("agent", "home"), **more):
    """A throwaway plugin made of plain async functions."""

    class Throwaway(Plugin):
        async def start(self, sdk):
            if start:
                await start(sdk)

        async def stop(self):
            if stop:
                await stop()

    manifest = Manifest(name, "", permissions=permissions, requires=requires, **more)
    return Candidate(manifest, factory=Throwaway)


class Client:
    """Paths other than `/v1...`, `/mcp`, `/hooks`, `/healthz` are under `/api/v1`."""

    check_reply = None
    """Set by `pytest --check-replies`."""

    def __init__(self, data_dir):
        self.data_dir = data_dir
        self.port, self.plugin_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    async def request(self, method, path, body=None, *, key=KEY, headers=None):
        """Return the status, and the reply as JSON where it is JSON."""
        prefix = (
            "" if path == "/mcp" or path.startswith(("/v1", "/healthz", "/hooks")) else "/api/v1"
        )
        headers = ({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {})
        payload = {"data" if isinstance(body, bytes) else "json": body}
        url = self.url + prefix + path
        async with aiohttp.request(method, url, headers=headers, **payload) as response:
            is_json = response.content_type == "application/json"
            reply = await (response.json() if is_json else response.text())
        if Client.check_reply:
            Client.check_reply(
                method, response.url.raw_path, response.status, response.content_type, reply
            )
        return response.status, reply

    async def api(self, method, path, body=None, *, key=KEY):
        status, reply = await self.request(method, path, body, key=key)
        assert status < 300, f"{method} {path}: {status} {reply}"
        return reply

    async def chat(self, message, *, key=KEY, **fields):
        return await self.api("POST", "/chat", {"message": message, **fields}, key=key)

    async def devices(self):
        return (await self.api("GET", "/devices"))["devices"]

    async def device(self, name):
        return next((device for device in await self.devices() if device["name"] == name), None)

    async def path(self, name):
        """The route of the device with this name, once there is one."""
        device = await eventually(lambda: self.device(name))
        return f"/devices/{quote(device['id'], safe='')}"

    async def set(self, name, *, key=KEY, **changes):
        return await self.api("POST", f"{await self.path(name)}/set", changes, key=key)

    async def tool(self, name, /, **arguments):
        return (await self.request("POST", f"/tools/{name}", {"arguments": arguments}))[1]

    async def add_user(self, name, role):
        """Return a key of the new user's."""
        user = await self.api("POST", "/users", {"name": name, "role": role})
        return (await self.api("POST", "/keys", {"user": user["id"], "label": "test"}))["key"]


class RunningHub(Client):
    """`sdk` belongs to a plugin with every permission; `driver` holds the fake `devices`."""

    def __init__(self, data_dir, *, devices=(), plugins=(), env=None, demo=False, clock=None):
        super().__init__(data_dir)
        self.clock = clock or FakeClock()
        self.driver = FakeDriver(devices)
        self.env = {"HOMEAGENT_API_KEY": KEY, "HOMEAGENT_MODEL_DIR": str(data_dir / "models")}
        self.env |= {"HOMEAGENT_NIGHTLY_BACKUP": "false"} | (env or {})  # tests skip through days
        self.plugins, self.demo, self.hub = plugins, demo, None

    async def start(self):
        async def probe(sdk):
            self.sdk = sdk
            await sdk.devices.add_driver(self.driver)

        launch = Launch(self.data_dir, port=self.port, plugin_port=self.plugin_port, demo=self.demo)
        extra = [plugin("probe", probe), *self.plugins]
        hub = Hub(launch, env=self.env, clock=self.clock, extra_plugins=extra)
        await hub.start()
        self.hub = hub

    async def stop(self):
        if self.hub:
            hub, self.hub = self.hub, None
            await hub.stop()

    async def restart(self):
        await self.stop()
        await self.start()

    async def settle(self):
        """Let whatever has been set off run its course, so that silence means something."""
        for _ in range(4):
            for _ in range(30):
                await asyncio.sleep(0)
            await self.sdk.services.get(STORE).query("SELECT 1")

    async def wait(self, seconds, stride=None):
        while seconds > 0:
            await self.settle()
            self.clock.advance(passed := min(seconds, stride or seconds))
            seconds -= passed
        await self.settle()

    def record(self, pattern):
        """A list that fills with the events of this type."""
        events = []
        self.sdk.events.subscribe(pattern, events.append)
        return events


class HubProcess(Client):
    """`homeagent run` as a user starts it."""

    def __init__(self, data_dir, *flags, env=None, command=None):
        super().__init__(data_dir)
        self.command = command or [sys.executable, "-m", "homeagent_edge"]
        self.flags, self.process = flags, None
        self.log = data_dir.parent / f"{data_dir.name}-{self.port}.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("HOMEAGENT_")}
        self.env |= {"HOMEAGENT_API_KEY": KEY, "HOMEAGENT_MODEL_DIR": str(data_dir / "models")}
        self.env |= env or {}

    @property
    def arguments(self):
        ports = ["--port", str(self.port), "--plugin-port", str(self.plugin_port)]
        return ["run", "--data-dir", self.data_dir, *ports, *self.flags]

    async def spawn(self, **options):
        with self.log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self.command, *self.arguments, env=self.env, stdout=log, stderr=log, **options
            )

    async def start(self, **options):
        await self.spawn(**options)
        await eventually(self._ready, 60)

    async def _ready(self):
        assert self.process.returncode is None, self.log.read_text()
        try:
            return (await self.request("GET", "/healthz"))[0] == 200
        except aiohttp.ClientError:
            return False

    async def stop(self, *, kill=False):
        if self.process and self.process.returncode is None:
            (self.process.kill if kill else self.process.terminate)()
            await self.process.wait()

"""The test kit: a plugin's own tests run it here, with no hub to set up, start or reach."""

import asyncio
import contextlib
import dataclasses
import hashlib
import json
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Coroutine, Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import msgspec

from homeagent_edge.app import Hub
from homeagent_edge.contracts.installed import GRANTABLE, RUNNERS, InstalledManifest
from homeagent_edge.contracts.packages import PACKAGES, Order, Source
from homeagent_edge.host.discovery import Candidate, built_ins
from homeagent_edge.host.packages.package import Package, this_architecture, this_python
from homeagent_edge.host.profile import Profile, write_profile
from homeagent_edge.sdk import (
    DeviceInfo,
    Event,
    HubError,
    Launch,
    Manifest,
    Origin,
    Plugin,
    Request,
    Sdk,
)
from homeagent_edge.sdk.testing import FakeClock, FakeDriver
from homeagent_edge.support.zips import open_zip

from .build import build
from .project import read_project

__all__ = ["Bench"]

T = TypeVar("T")

_CHANNEL = "bench"
_KEPT = {"agent", "home", "language", "memory", "models", "outbound"}
"""The other built-ins would listen on ports or look for hardware."""


class Bench:
    """Runs a project's folder or a `.hmap` as a hub would: same runner, same permissions.

    Use it in a `with` block. It opens no port, and keeps its data in a temporary folder.
    `grant` defaults to what the plugin declares. `devices` come from `sdk.testing.fake_device`.
    Whatever the plugin or a hub would refuse raises `HubError`.
    """

    def __init__(
        self,
        plugin: str | Path = ".",
        *,
        grant: Iterable[str] | None = None,
        settings: Mapping[str, object] | None = None,
        devices: Iterable[DeviceInfo] = (),
    ) -> None:
        self._plugin, self._grant, self._settings = Path(plugin), grant, dict(settings or {})
        self._driver, self._clock = FakeDriver(devices), FakeClock()
        self._taken: Counter[str] = Counter()
        self.name = ""
        self.events: list[Event] = []
        """Every event so far, the plugin's own among them."""
        self.sent = self._driver.sent
        """The commands that reached the devices, as `(key, changes)`."""

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hmapdev-")))
            file = self._package(folder)
            with open_zip(file) as archive:
                manifest = Package(archive).manifest
            self.name = manifest.name
            self._loop = stack.enter_context(contextlib.closing(asyncio.new_event_loop()))
            thread = threading.Thread(target=self._loop.run_forever, daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            self._run(self._start(folder))
            stack.callback(lambda: self._run(self._hub.stop()))
            self._run(self._install(file, manifest))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def tools(self) -> list[str]:
        """The names of the plugin's tools."""
        plugins = self.request("GET", "/v1/plugins")["plugins"]
        return [tool for it in plugins if it["name"] == self.name for tool in it["tools"]]

    def call(self, tool: str, /, **arguments: object) -> Any:
        """A tool's result, after the same checks and hooks as a model's call."""
        path = f"/api/v1/tools/{quote(tool, safe='')}"
        return self.request("POST", path, {"arguments": arguments})["result"]

    def chat(self, message: str) -> dict[str, Any]:
        """Say something as the owner. There is no model, so intents and hooks answer."""
        return dict(self.request("POST", "/api/v1/chat", {"message": message}))

    def set(self, key: str, value: object) -> None:
        """Change one of the plugin's settings while it runs."""
        change = {"key": f"plugin.{self.name}.{key}", "value": value}
        self.request("PUT", "/api/v1/settings", change)

    def widgets(self) -> dict[str, Any]:
        """The content of each widget that the plugin shows now, by id."""
        shown = self.request("GET", "/api/v1/plugins/ui")["widgets"]
        return {widget["id"]: widget["content"] for widget in shown}

    def press(self, widget: str, action: str) -> None:
        """Press an action of a widget or an overlay."""
        self.request("POST", f"/api/v1/plugins/{self.name}/actions/{widget}/{action}", {})

    def log(self) -> list[str]:
        """What the plugin has logged or printed, and why a callback of its failed."""
        lines = self.request("GET", f"/api/v1/plugins/{self.name}/log")["lines"]
        return [line["text"] for line in lines]

    def advance(self, seconds: float) -> None:
        """Move the clock that cron jobs run by. The plugin's own process keeps real time."""

        async def move() -> None:
            self._clock.advance(seconds)

        self._run(move())

    def wait_for(self, event_type: str, seconds: float = 20) -> Event:
        """The first event of this type that no earlier wait has returned."""
        deadline, taken = time.monotonic() + seconds, self._taken[event_type]
        while len(found := [it for it in self.events if it.type == event_type]) <= taken:
            if time.monotonic() >= deadline:
                raise HubError(f"no event {event_type} came within {seconds:g} s")
            time.sleep(0.01)
        self._taken[event_type] += 1
        return found[taken]

    def restart(self) -> None:
        """Stop the plugin and start it again, with its settings and storage."""
        self._run(self._hub.kernel.services.get(RUNNERS).load(self.name))

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Any route of the API, as the owner."""
        kernel = self._hub.kernel

        async def read_body(limit: int) -> bytes:
            return b"" if body is None else msgspec.json.encode(body)

        request = Request(method, path, kernel.auth.owner(), _CHANNEL)
        response = self._run(kernel.router.dispatch(request, read_body))
        if not isinstance(response.body, bytes):
            raise HubError(f"{path} is a stream, which the test kit cannot read")
        reply = json.loads(response.body)
        if response.status >= 400:
            raise HubError(str(reply.get("error", reply)))
        return reply

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _package(self, folder: Path) -> Path:
        if self._plugin.is_file():
            return self._plugin
        project = read_project(self._plugin)
        here = f"linux/{this_architecture()}"
        options = msgspec.structs.replace(project.options, targets=here, python=(this_python(),))
        [(name, content)] = build(dataclasses.replace(project, options=options)).items()
        (folder / name).write_bytes(content)
        return folder / name

    async def _start(self, folder: Path) -> None:
        driver, events = self._driver, self.events

        class Surroundings(Plugin):
            async def start(self, sdk: Sdk) -> None:
                sdk.events.subscribe("*", events.append)
                await sdk.devices.add_driver(driver)

        off = tuple({candidate.manifest.name for candidate in built_ins()} - _KEPT)
        write_profile(folder, Profile(off))
        manifest = Manifest("hmapdev.bench", "", requires=("agent", "home"), permissions=("*",))
        self._hub = Hub(
            Launch(folder),
            env={"HOMEAGENT_MODEL_DIR": str(folder / "models")},
            clock=self._clock,
            extra_plugins=[Candidate(manifest, factory=Surroundings)],
        )
        await self._hub.start()
        await self._hub.kernel.settings.load({self.name: self._settings})

    async def _install(self, file: Path, manifest: InstalledManifest) -> None:
        kernel = self._hub.kernel
        declared = [name for name in manifest.permissions or () if name in GRANTABLE]
        declared.append("hooks.register")  # which a plugin asks for by using a hook
        order = Order(
            origin=Origin(kernel.auth.owner(), _CHANNEL),
            # Running one's own code on the bench is word enough for it to have no sandbox.
            grant=(*(declared if self._grant is None else self._grant), "unsandboxed"),
            sha256=hashlib.sha256(await asyncio.to_thread(file.read_bytes)).hexdigest(),
        )
        await kernel.services.get(PACKAGES).install(file, Source("path"), order, lambda stage: None)
        [state] = kernel.services.get(RUNNERS).installed()
        if not state.running:
            raise HubError(f"{self.name} is not running: {state.reason}")

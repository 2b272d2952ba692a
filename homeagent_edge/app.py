"""Builds the hub from the kernel, the host and the plugins, and runs it."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

from .contracts.kernel import HOST
from .contracts.packages import PACKAGES
from .host.discovery import Candidate, built_ins, entry_points
from .host.lifecycle import Host
from .host.packages.installer import Installer
from .host.profile import read_profile_for_start
from .host.routes import HostRoutes
from .kernel import folder_lock, restore
from .kernel.core import Kernel
from .kernel.database import migrations_in
from .kernel.routes.accounts import AccountRoutes
from .kernel.routes.activity import ActivityRoutes
from .kernel.secrets import RedactingFormatter
from .sdk import Clock, HubError, Launch
from .support.data_folder import finish_swap
from .upkeep import releases
from .upkeep.process import crashes
from .upkeep.process.systemd import Systemd


class Hub:
    def __init__(
        self,
        launch: Launch,
        *,
        env: Mapping[str, str] = os.environ,
        clock: Clock | None = None,
        extra_plugins: Sequence[Candidate] = (),
        count_crashes: bool = False,
    ) -> None:
        self._count_crashes, self._env = count_crashes, env
        self.kernel = Kernel(launch, env, clock or Clock())
        self.lifecycle = self.kernel.lifecycle
        self._extra_plugins = extra_plugins
        self._running = contextlib.AsyncExitStack()

    async def start(self) -> None:
        """Raises `HubError`, leaving nothing running, if the hub cannot start."""
        kernel, data_dir = self.kernel, self.kernel.launch.data_dir
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(folder_lock.hold(data_dir))
            finish_swap(data_dir)
            if self._count_crashes:
                self._watch_for_crashes(stack)
            self.lifecycle.on_trial = self._is_on_trial()
            profile, fault = read_profile_for_start(data_dir)
            if fault and not self.lifecycle.safe_mode:
                self.lifecycle.safe_mode = fault
            added = [] if self.lifecycle.safe_mode else entry_points()
            candidates = [*built_ins(), *added, *self._extra_plugins]
            await kernel.open(
                stack,
                {c.manifest.name: migrations_in(c.folder) for c in candidates if c.folder},
                {name: entry.config for name, entry in profile.entries.items()},
            )
            if not kernel.launch.demo:
                self.lifecycle.restored = await restore.adopt_restored(data_dir, kernel.store)
            host = Host(kernel, candidates, profile)
            kernel.services.provide(HOST, host)
            if self.lifecycle.safe_mode:
                host.runners.add_gate(lambda name: "the hub is in safe mode")
            AccountRoutes(kernel)
            ActivityRoutes(kernel)
            HostRoutes(kernel, host)
            kernel.services.provide(PACKAGES, installer := Installer(kernel, host))
            installer.open()
            stack.push_async_callback(host.stop)
            stack.push_async_callback(installer.close)
            await host.start()
            if self.lifecycle.restored:
                self.lifecycle.restored = False
                await asyncio.to_thread(restore.finish_adopting, data_dir)
            self._running = stack.pop_all()

    async def stop(self) -> None:
        await self._running.aclose()

    def _is_on_trial(self) -> bool:
        launch, folder = self.kernel.launch, self._env.get(releases.FOLDER_VARIABLE)
        trial = releases.read(Path(folder)).trial if folder and not launch.demo else None
        ours = trial and trial.started and trial.data_dir == str(launch.data_dir)
        return bool(ours) and releases.snapshot_of(launch.data_dir).exists()

    def _watch_for_crashes(self, stack: contextlib.AsyncExitStack) -> None:
        data_dir = self.kernel.launch.data_dir
        if crashing := crashes.begin_run(data_dir):
            self.lifecycle.safe_mode = "the hub crashed several times in a row"

        async def settle() -> None:
            await self.kernel.clock.sleep(crashes.SETTLED_SECONDS)
            if not crashing:
                crashes.forget(data_dir)

        def ended(kind: object, error: BaseException | None, trace: object) -> None:
            settling.cancel()
            if error is None or isinstance(error, HubError):  # a refusal to start is no crash
                crashes.forget(data_dir)

        settling = asyncio.create_task(settle())
        stack.push(ended)


async def serve(launch: Launch, systemd: Systemd) -> bool:
    """Run a hub until it is told to stop. Return whether the caller is to start it again."""
    hub = Hub(launch, count_crashes=not launch.demo)
    log = logging.StreamHandler()
    log.setFormatter(RedactingFormatter(hub.kernel.secrets))
    logging.basicConfig(handlers=[log])
    logging.getLogger("homeagent").setLevel(logging.INFO)

    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, hub.lifecycle.ending.set)
    await hub.start()
    gc.freeze()  # what start-up made lives for good, so collections need not visit it
    gc.enable()
    systemd.tell("READY=1\nSTATUS=" + ("In safe mode" if hub.lifecycle.safe_mode else "Running"))
    feeding = asyncio.create_task(systemd.feed_watchdog())
    try:
        await hub.lifecycle.ending.wait()
    finally:
        systemd.tell("STOPPING=1")
        await hub.stop()
        feeding.cancel()
    return hub.lifecycle.restarting

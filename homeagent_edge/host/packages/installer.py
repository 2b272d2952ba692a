"""Installing, updating and removing, one change at a time."""

import asyncio
import contextlib
import shutil
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

from homeagent_edge.contracts.installed import (
    RUNNERS,
    InstalledManifest,
    InstalledState,
    Runners,
    expanded,
)
from homeagent_edge.contracts.manifest import data_folder, installed_folder
from homeagent_edge.contracts.packages import (
    AlreadyInstalledError,
    Order,
    Outcome,
    Provenance,
    Removal,
    RolledBackError,
    Source,
)
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import (
    ConflictError,
    DeniedError,
    HubError,
    NotFoundError,
    Origin,
    StorageError,
    UnavailableError,
    new_id,
)
from homeagent_edge.support.errors import PackageError

from ..lifecycle import Host
from . import verify
from .blocklist import Blocklist
from .plugin_folder import PluginFolder

T = TypeVar("T")


class Installer:
    def __init__(self, kernel: Kernel, host: Host) -> None:
        self._kernel, self._host = kernel, host
        self._plugin_folder = PluginFolder(installed_folder(kernel.launch))
        self._removals = Blocklist(self._plugin_folder.folder / ".removed.json")
        self._changing = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._held: str | None = None
        """May not start, as its folder is being changed."""
        self._trying: dict[str, Provenance] = {}
        self._closing = False

    @property
    def _runners(self) -> Runners:
        return self._kernel.services.get(RUNNERS)

    def open(self) -> None:
        """Call before any plugin starts."""
        self._runners.add_gate(self._refusal)
        try:
            for name in self._plugin_folder.recover():
                self._warn(name, f"Installing {name} was cut short, so it was undone.")
        except OSError as error:
            self._warn("", f"An unfinished install could not be undone: {error}")

    async def close(self) -> None:
        self._closing = True
        if self._tasks:
            await asyncio.wait(self._tasks)

    def incoming(self) -> Path:
        self._plugin_folder.incoming.mkdir(parents=True, exist_ok=True)
        return self._plugin_folder.incoming / new_id()

    def provenance(self, name: str) -> Provenance | None:
        return self._trying.get(name) or self._plugin_folder.record(name)

    def removal(self, name: str, source: Source, sha256: str | None) -> Removal | None:
        return self._removals.find(name, source, sha256)

    async def install(
        self, file: Path, source: Source, order: Order, progress: Callable[[str], None]
    ) -> Outcome:
        return await self._whole(self._install(file, source, order, progress))

    async def remove(self, name: str, origin: Origin, *, purge: bool = False) -> None:
        await self._whole(self._remove(name, origin, purge))

    async def reload(self) -> None:
        await self._whole(self._host.reload())

    async def set_removals(self, removals: Sequence[Removal]) -> None:
        if tuple(removals) != self._removals.entries:
            await self._whole(self._set_removals(removals))

    async def _whole(self, change: Coroutine[Any, Any, T]) -> T:
        """A caller that gives up must not leave a change half made."""

        async def in_turn() -> T:
            with contextlib.closing(change):
                async with self._changing:
                    if self._closing or not self._host.ready:
                        raise UnavailableError("the hub is starting or stopping: try again soon")
                    try:
                        return await change
                    except OSError as error:
                        raise StorageError(f"cannot change the plugins folder: {error}") from None

        self._tasks.add(task := asyncio.create_task(in_turn()))
        task.add_done_callback(self._tasks.discard)
        return await asyncio.shield(task)

    async def _install(
        self, file: Path, source: Source, order: Order, progress: Callable[[str], None]
    ) -> Outcome:
        expanded(order.grant)
        progress("checking")
        digest = await asyncio.to_thread(verify.checksum, file, order)
        manifest = await asyncio.to_thread(_read_manifest, file)
        name, current = manifest.name, self._state(manifest.name)
        record = await self._admit(file, manifest, source, digest, order)
        try:
            progress("unpacking")
            await asyncio.to_thread(self._stage, file, name, record)
            progress("starting")
            self._trying[name] = record
            await self._put_in_place(name, current, order)
        finally:
            self._trying.clear()
            await asyncio.to_thread(self._plugin_folder.undo, name)
        self._kernel.status.clear("packages", name)
        summary = f"installed the plugin {name} {manifest.version} (SHA-256 {digest})"
        if record.removal_overridden:
            summary += f", overriding the removal list: {record.removal_overridden}"
        await self._kernel.audit.admin(order.origin, summary)
        return Outcome(manifest, record, current.manifest.version if current else None)

    async def _admit(
        self, file: Path, manifest: InstalledManifest, source: Source, digest: str, order: Order
    ) -> Provenance:
        name = manifest.name
        if order.name and order.name != name:
            raise PackageError(f"it calls itself {name}, not {order.name}")
        if self._runners.is_built_in(name):
            raise ConflictError(f"{name} is the name of a built-in plugin, which would hide it")
        current = self._state(name)
        there = current or (self._plugin_folder.folder / name).exists()
        if there and not order.overwrite:
            version = current.manifest.version if current else ""
            raise AlreadyInstalledError(name, manifest.version, version)
        removal = self.removal(name, source, digest)
        if removal and not order.allow_removed:
            raise DeniedError(f"{name} is on the removal list: {removal.reason}")
        before = self._plugin_folder.record(name) if there else None
        return Provenance(
            version=manifest.version,
            sha256=digest,
            source=source,
            installed_at=self._kernel.clock.local().isoformat(timespec="seconds"),
            installed_by=order.origin.actor.name,
            channel=order.origin.channel,
            signed_by=await asyncio.to_thread(verify.signer, file, order, before),
            removal_overridden=removal.reason if removal else None,
        )

    def _stage(self, file: Path, name: str, record: Provenance) -> None:
        from homeagent_edge.support.zips import open_zip

        from . import package

        folder, architecture = self._plugin_folder.begin(name), package.this_architecture()
        with open_zip(file) as archive:
            package.Package(archive).extract(folder, architecture)
        package.check_python(folder, architecture)
        if modules := package.unpack_python(folder, package.this_python()):
            package.byte_compile(modules)
        self._plugin_folder.prepare(name, record)

    async def _put_in_place(self, name: str, current: InstalledState | None, order: Order) -> None:
        runners, had = self._runners, self._runners.rights(name)
        try:
            self._held = name
            await runners.unload(name)
            if had.granted and not current:  # left by an earlier plugin of this name
                await runners.revoke(name, had.granted, order.origin)
            elif had.granted and not order.by_owner:
                await runners.suspend(name)
            await asyncio.to_thread(self._plugin_folder.swap, name)
            if order.grant:
                await runners.grant(name, order.grant, order.origin)
            if order.switched_off:
                await self._load(name)  # listed, so that it can be disabled, but held back
                with contextlib.suppress(ConflictError):
                    await self._host.disable(name, order.origin)
            self._held = None
            # A first version that fails stays, since a grant or a setting may be all it lacks.
            if (problem := await self._load(name)) and current:
                raise RolledBackError(
                    f"the update of {name} did not start, so version "
                    f"{current.manifest.version} is back: {problem}"
                )
            await asyncio.to_thread(self._plugin_folder.commit, name)
        except Exception:
            await self._roll_back(name, current, order, had.granted, had.suspended)
            raise
        finally:
            self._held = None

    async def _roll_back(
        self,
        name: str,
        current: InstalledState | None,
        order: Order,
        granted: list[str],
        suspended: bool,
    ) -> None:
        runners, self._held = self._runners, name
        await runners.unload(name)
        await asyncio.to_thread(self._plugin_folder.undo, name)
        self._trying.clear()
        if added := set(runners.rights(name).granted) - set(granted):
            await runners.revoke(name, added, order.origin)
        if suspended:
            await runners.suspend(name)
        elif runners.rights(name).suspended:
            await runners.grant(name, (), order.origin)
        self._held = None
        if current:
            await self._load(name)

    async def _remove(self, name: str, origin: Origin, purge: bool) -> None:
        if not self._state(name):
            raise NotFoundError(f"there is no installed plugin called {name}")
        try:
            self._held = name
            await self._runners.unload(name)
            await asyncio.to_thread(self._plugin_folder.remove, name)
        except OSError:
            self._held = None
            await self._load(name)
            raise
        finally:
            self._held = None
        # Before the list of plugins changes, or its tools would seem to have gone missing.
        self._kernel.bus.announce("plugin_removed", {"name": name})
        await self._runners.unload(name, forget=True)
        if purge and not self._runners.is_built_in(name):  # or the data is the built-in's
            await self._kernel.store.execute("DELETE FROM plugin_values WHERE plugin = ?", (name,))
            data = data_folder(self._kernel.launch, name)
            await asyncio.to_thread(shutil.rmtree, data, ignore_errors=True)
        self._kernel.status.clear("packages", name)
        await self._kernel.audit.admin(origin, f"removed the plugin {name}")

    async def _set_removals(self, removals: Sequence[Removal]) -> None:
        before = {state.name: self._refusal(state.name) for state in self._runners.installed()}
        await asyncio.to_thread(self._removals.replace, removals)
        for name, refusal in before.items():
            if self._refusal(name) != refusal:
                await self._load(name)

    async def _load(self, name: str) -> str | None:
        """Why it did not start."""
        try:
            await self._runners.load(name)
        except HubError as error:
            return str(error)
        return None

    def _refusal(self, name: str) -> str | None:
        if name == self._held:
            return "it is being installed or removed"
        if not self._removals.entries:
            return None
        if record := self.provenance(name):
            removal = self.removal(name, record.source, record.sha256)
        else:
            removal = self.removal(name, Source("path"), None)
        if removal and not (record and record.removal_overridden == removal.reason):
            return f"it is on the removal list: {removal.reason}"
        return None

    def _state(self, name: str) -> InstalledState | None:
        return next((state for state in self._runners.installed() if state.name == name), None)

    def _warn(self, key: str, text: str) -> None:
        self._kernel.status.warn("packages", key, text)


def _read_manifest(file: Path) -> InstalledManifest:
    from homeagent_edge.support.zips import open_zip

    from .package import Package, this_architecture  # an idle hub needs no zip files

    with open_zip(file) as archive:
        package = Package(archive)
        package.entry_for(this_architecture())
        return package.manifest

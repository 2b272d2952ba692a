"""Fetches a package for the installer, and describes what is installed."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import structs
from yarl import URL

from homeagent_edge.contracts.installed import RUNNERS, InstalledState, expanded
from homeagent_edge.contracts.manifest import installed_folder
from homeagent_edge.contracts.packages import (
    MAX_PACKAGE_BYTES,
    PACKAGES,
    InstallRequest,
    Order,
    Outcome,
    Source,
)
from homeagent_edge.sdk import (
    BusyError,
    DeniedError,
    HubError,
    InvalidError,
    NotFoundError,
    Origin,
    Sdk,
    StorageError,
    new_id,
)
from homeagent_edge.support import download

from . import settings
from .catalogue import Catalogue

MAX_AT_ONCE = 4
PROGRESS_SECONDS = 0.25
MAX_FILES_LISTED = 1000


class Manager:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self.packages = sdk.services.get(PACKAGES)
        self.runners = sdk.services.get(RUNNERS)
        self.catalogue = Catalogue(sdk)
        self._under_way = 0

    async def install(
        self,
        wish: InstallRequest,
        origin: Origin,
        *,
        upload: download.Chunks | None = None,
        by_owner: bool = True,
        bundled: bool = False,
    ) -> Outcome:
        if wish.bundled:
            from . import sources

            upload, bundled = sources.package(wish.bundled), True
        order = self._order(wish, origin, by_owner, bundled)
        if self._under_way >= MAX_AT_ONCE:
            raise BusyError(f"{MAX_AT_ONCE} plugins are being installed: wait for one to finish")
        install_id = new_id()

        def progress(stage: str, **more: object) -> None:
            payload = {"id": install_id, "stage": stage, **more}
            with contextlib.suppress(DeniedError):  # an install outlives this plugin
                self._sdk.events.publish("plugin_install", payload, audience=origin.actor.id)

        self._under_way += 1
        try:
            outcome = await self._bring(wish, order, upload, bundled, progress)
        except HubError as error:
            progress("failed", error=str(error))
            raise
        finally:
            self._under_way -= 1
        progress("installed", name=outcome.manifest.name, version=outcome.manifest.version)
        return outcome

    def _order(self, wish: InstallRequest, origin: Origin, by_owner: bool, bundled: bool) -> Order:
        sha256 = (wish.sha256 or "").strip().lower().removeprefix("sha256:")
        if wish.sha256 is not None and not re.fullmatch("[0-9a-f]{64}", sha256):
            raise InvalidError("sha256 must be 64 hex digits")
        if wish.allow_removed and origin.channel != "cli":
            raise DeniedError("the removal list can be overridden only in the hub's terminal")
        return Order(
            origin=origin,
            by_owner=by_owner,
            overwrite=bool(wish.overwrite),
            sha256=sha256 or None,
            grant=tuple(expanded(wish.grant or ())) if by_owner else (),
            trusted_keys=self._sdk.settings.get(settings.TRUSTED_KEYS),
            require_signature=self._sdk.settings.get(settings.REQUIRE_SIGNATURE) and not bundled,
            switched_off=wish.disabled or not by_owner,
            allow_removed=wish.allow_removed,
        )

    async def _bring(
        self,
        wish: InstallRequest,
        order: Order,
        upload: download.Chunks | None,
        bundled: bool,
        progress: Callable[..., None],
    ) -> Outcome:
        url, path = wish.url, wish.path
        source = Source("bundled" if bundled else "upload" if upload else "url" if url else "path")
        if upload or url or path:
            await self.catalogue.try_read()
        else:
            entry = await self.catalogue.find(wish.name or "")
            if order.sha256 not in (None, entry.sha256.lower()):
                raise InvalidError(f"checksum mismatch: the catalogue pins {entry.sha256}")
            order = structs.replace(order, name=entry.name, sha256=entry.sha256)
            source = Source("catalogue")
            url, path = (None, entry.url) if entry.url.startswith("/") else (entry.url, None)
        locations: list[str] = []

        def visit(address: URL) -> None:
            locations.append(str(address.with_user(None).with_fragment(None)))
            removal = self.packages.removal(order.name or "", Source("url", (*locations,)), None)
            if removal and not order.allow_removed:
                where = order.name or download.shown(address)
                raise DeniedError(f"{where} is on the removal list: {removal.reason}")

        if upload:
            chunks = upload
        elif url:
            chunks = download.from_url(download.web_url(url), visit)
        else:
            locations.append(str(Path.cwd() / (path or "")))
            chunks = download.from_file(Path(locations[0]))
        file = await self._receive(chunks, progress)
        try:
            source = structs.replace(source, locations=tuple(locations))
            return await self.packages.install(file, source, order, progress)
        finally:
            file.unlink(missing_ok=True)

    async def _receive(self, chunks: download.Chunks, progress: Callable[..., None]) -> Path:
        """Even a local file is copied, so that what is checked is what gets installed."""
        clock, size, told = self._sdk.clock, 0, -PROGRESS_SECONDS
        pieces = download.bounded(chunks, MAX_PACKAGE_BYTES, clock, "the package")
        try:
            with contextlib.ExitStack() as unless_whole:
                path = self.packages.incoming()
                unless_whole.callback(path.unlink, missing_ok=True)
                with path.open("wb") as file:
                    async with contextlib.aclosing(pieces):
                        async for chunk, total in pieces:
                            size += await asyncio.to_thread(file.write, chunk)
                            if size == total or clock.monotonic() - told >= PROGRESS_SECONDS:
                                told = clock.monotonic()
                                progress("receiving", received=size, total=total)
                unless_whole.pop_all()
        except OSError as error:
            raise StorageError(f"cannot save the package: {error.strerror}") from None
        return path

    def state(self, name: str) -> InstalledState:
        for state in self.runners.installed():
            if state.name == name:
                return state
        raise NotFoundError(f"there is no installed plugin called {name}")

    def summary(self, state: InstalledState) -> dict[str, Any]:
        return {
            "name": state.name,
            **_fields(state, "version description author entry deprecated"),
            "loaded": state.running,
            "alive": state.running,
            "disabled": state.disabled,
            "channel": state.channel,
            **({"pid": state.pid} if state.pid else {}),
            **({"crash_count": state.crash_count} if state.crash_count else {}),
            **({"reason": state.reason} if state.reason else {}),
        }

    async def details(self, name: str) -> dict[str, Any]:
        state = self.state(name)
        folder = installed_folder(self._sdk.launch) / name
        return {
            **self.summary(state),
            **_fields(state, "license homepage repository min_version"),
            "tags": state.manifest.tags or (),
            "files": await asyncio.to_thread(_files, folder),
            "permissions": self.runners.rights(name),
        }

    def reply(self, outcome: Outcome) -> dict[str, Any]:
        """The original's fields. No reload is needed here, but its clients look for the word."""
        manifest, before = outcome.manifest, outcome.previous_version
        state, rights = self.state(manifest.name), self.runners.rights(manifest.name)
        reply: dict[str, Any] = {
            "status": "installed",
            "name": manifest.name,
            "version": manifest.version,
            "entry": manifest.entry,
            "checksum": outcome.record.sha256,
            "action": "reload_required",
            "running": state.running,
            "reason": state.reason,
            "requested": rights.requested,
            "suspended": rights.suspended,
            "signed_by": outcome.record.signed_by,
        }
        if outcome.record.source.kind in ("url", "catalogue"):
            reply["source"] = outcome.record.source.kind
        if before is not None:
            old, new = _rank(before), _rank(manifest.version)
            action = "upgraded" if new > old else "downgraded" if new < old else "reinstalled"
            reply |= {"action": action, "previous_version": before}
            reply |= {"reload_required": True, "config_kept": True}
        return reply


def _fields(state: InstalledState, names: str) -> dict[str, object]:
    return {name: getattr(state.manifest, name) for name in names.split()}


def _files(folder: Path) -> list[str]:
    tops = [top for top in sorted(folder.glob("*")) if not top.name.startswith(".")]
    paths = (path for top in tops for path in (top, *sorted(top.glob("**/*"))) if path.is_file())
    return [str(path.relative_to(folder)) for path in itertools.islice(paths, MAX_FILES_LISTED)]


def _rank(version: str) -> tuple[list[int], bool, list[int]]:
    """1.10 is after 1.9, 1.0 is 1.0.0, and 1.0-rc1 is before both."""
    release, _, early = version.partition("+")[0].partition("-")
    numbers = [int(number) for number in re.findall(r"\d{1,18}", release)]
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers, not early, [int(number) for number in re.findall(r"\d{1,18}", early)]

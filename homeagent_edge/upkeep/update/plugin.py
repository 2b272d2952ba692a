"""The routes for updating the hub. `process/launcher.py` switches versions, and goes back."""

import asyncio
import os
import sys
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge import __version__
from homeagent_edge.contracts.kernel import HOST
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.sdk import (
    Clock,
    ConflictError,
    Plugin,
    Request,
    Sdk,
    Setting,
    UnavailableError,
    parse_json,
)
from homeagent_edge.support import files
from homeagent_edge.support.signatures import KEY_PREFIX
from homeagent_edge.upkeep import releases, root_helper
from homeagent_edge.upkeep.releases import Trial

from . import card, trial
from .checker import ADDRESS, Checker

MAX_BUNDLE_BYTES = 400 * 1024 * 1024
KEY_VARIABLE = "HOMEAGENT_UPDATE_KEY"

FOLDER = Setting("folder", "", "Releases", env=releases.FOLDER_VARIABLE, env_only=True)
"""The folder in which installed versions are kept."""
KEY_FILE = Setting("key_file", "", "Trusted keys", env=KEY_VARIABLE, env_only=True)
"""The file of public keys, one of which must have signed an update."""
PROBATION = Setting(
    "probation", 60.0, "Trial", maximum=600, env="HOMEAGENT_UPDATE_PROBATION", env_only=True
)
"""The seconds for which a new version must run before it is kept."""


class _Link(Struct, frozen=True, forbid_unknown_fields=True):
    url: str


class UpdatePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._busy = asyncio.Lock()
        self._state = releases.State()
        sdk.settings.define(FOLDER, KEY_FILE, PROBATION, ADDRESS, card.SOCKET, root_helper.SOCKET)
        self._checker = Checker(sdk)
        self._folder = Path(sdk.settings.get(FOLDER))
        sdk.routes.add("GET", "/api/v1/update", self._describe)
        sdk.routes.add("POST", "/api/v1/update/check", self._check)
        sdk.routes.add(
            "POST", "/api/v1/update", self._install, max_body=MAX_BUNDLE_BYTES, streamed=True
        )
        if sdk.settings.get(FOLDER) and not sdk.launch.demo:
            self._state = await asyncio.to_thread(releases.read, self._folder)
            sdk.spawn(self._settle())
            sdk.spawn(self._checker.every_day())

    async def _settle(self) -> None:
        sdk, tried = self._sdk, self._state.trial
        async with self._busy:
            if tried and tried.data_dir == str(sdk.launch.data_dir):
                if tried.started and releases.snapshot_of(sdk.launch.data_dir).exists():
                    seconds = sdk.settings.get(PROBATION)
                    self._state = await trial.judge(sdk, self._folder, self._state, tried, seconds)
                else:  # it is over, but a full disk kept the launcher from recording that
                    reason = tried.problem or "the disk was full"
                    last = releases.Result(tried.version, "failed", sdk.clock.time(), reason)
                    self._state = replace(self._state, trial=None, last=last)
            if not self._state.trial:
                sdk.services.get(LIFECYCLE).on_trial = False
                try:
                    await self._tidy()
                finally:
                    await self._tell_once()

    async def _tell_once(self) -> None:
        last = self._state.last
        if last and last.outcome == "installed":
            await self._checker.forget(last.version)
        if (
            last
            and last.outcome != "installed"
            and await self._sdk.storage.get("told", float) != last.at
        ):
            text = f"The update to {last.version} was taken back: {last.reason}."
            self._sdk.status.warn("taken_back", text)
            await self._sdk.storage.set("told", last.at)

    async def _tidy(self) -> None:
        data, now = self._sdk.launch.data_dir, self._sdk.clock.time()
        with files.explained("clear away old versions"):
            await asyncio.to_thread(trial.tidy, self._folder, data, self._state.current, now)

    def _why_not(self) -> str | None:
        if self._sdk.launch.demo or not self._sdk.settings.get(FOLDER):
            return (
                "this hub was not installed as an appliance, so update it the way that it was"
                " installed, with git or pip"
            )
        keys = Path(self._sdk.settings.get(KEY_FILE))
        if not keys.is_file() or KEY_PREFIX.encode() not in keys.read_bytes():
            return "this hub was installed with no key to check updates against"
        return None

    async def _describe(self, request: Request) -> object:
        """The version, and how the last update went."""
        idle = "installing" if self._busy.locked() else "idle"
        return {
            "available": not self._why_not(),
            "reason": self._why_not(),
            "version": __version__,
            "state": "trial" if self._state.trial else idle,
            "last": self._state.last,
            "whole_card": bool(self._sdk.settings.get(card.SOCKET)),
            "check": self._checker.described(),
        }

    async def _check(self, request: Request) -> object:
        """Ask the owner's address for a newer version."""
        if reason := self._why_not():
            raise UnavailableError(reason)
        await self._checker.look()
        return await self._describe(request)

    async def _install(self, request: Request) -> object:
        """Install a signed bundle, from a URL or as the body, and restart."""
        sdk = self._sdk
        if reason := self._why_not():
            raise UnavailableError(reason)
        if self._busy.locked() or self._state.trial:
            raise ConflictError("an update is under way: wait until it has been judged")
        async with self._busy:
            version, whole = await self._unpack(request)
            failing = tuple(p.name for p in sdk.services.get(HOST).plugins() if p.failed)
            await sdk.audit(request.origin(), f"updated the hub to {version}")
            zigbee = whole and await card.zigbee_runs(sdk, card.RETAINED_SECONDS)
            tried = Trial(version, str(sdk.launch.data_dir), failing, card=whole, zigbee=zigbee)
            await card.begin(sdk.settings.get(card.SOCKET), self._folder, self._state, tried)
            self._state = replace(self._state, trial=tried)
        sdk.services.get(LIFECYCLE).restart()
        return {"version": version, "restarting": True}

    async def _unpack(self, request: Request) -> tuple[str, bool]:
        from homeagent_edge.support.child_job import run_job
        from homeagent_edge.upkeep.uploads import receive

        file, clock, jobs = self._folder / trial.INCOMING, self._sdk.clock, f"{__package__}.install"
        try:
            if await receive(request, file) < 8192 and (body := file.read_bytes())[:2] != b"PK":
                url = parse_json(body, _Link, "what was sent is no bundle, and as {url} it").url
                await _download(url, file, clock)
            return await run_job(
                "the update",
                f"{jobs}:install",
                tuple[str, bool],
                clock,
                file=file,
                key_file=self._sdk.settings.get(KEY_FILE),
                folder=self._folder,
                running=__version__,
                card_socket=self._sdk.settings.get(card.SOCKET),
                base_python=os.environ.get(releases.BASE_VARIABLE, sys.executable),
            )
        finally:
            file.unlink(missing_ok=True)


async def _download(url: str, file: Path, clock: Clock) -> None:
    """The signature vouches for the bytes, so it does not matter where they come from."""
    from homeagent_edge.support import download

    await asyncio.to_thread(file.unlink)
    chunks = download.from_url(download.web_url(url))
    try:
        await download.append(download.bounded(chunks, MAX_BUNDLE_BYTES, clock, "the update"), file)
    except download.UnreadableError as error:
        raise UnavailableError(str(error)) from None

"""The routes for backups. All are for owners."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from msgspec import Struct

from homeagent_edge.contracts.first_owner import CLAIM, FIRST_RUN
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.sdk import (
    ConflictError,
    HubError,
    InvalidError,
    NotFoundError,
    Plugin,
    Request,
    Response,
    Sdk,
    StorageError,
    UnavailableError,
)
from homeagent_edge.support import files
from homeagent_edge.support.data_folder import Backup
from homeagent_edge.upkeep import root_helper
from homeagent_edge.upkeep.uploads import receive

from .retention import MANUAL, SEALED_SUFFIX, check_passphrase, size_of
from .service import COPY_TO, EVERY_NIGHT, NIGHTS, PASSPHRASE, BackupService
from .sticks import STICK, copies_in

PATH = "/api/v1/backups"
MAX_UPLOAD_BYTES = 16 * 1024**3
IN_DEMO = "a simulated home is not backed up"


class _Download(Struct, frozen=True, forbid_unknown_fields=True):
    passphrase: str


def _shown(backup: Backup) -> dict[str, object]:
    return {"name": backup.name, "kind": backup.kind, "created": backup.created}


class BackupPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        sdk.settings.define(EVERY_NIGHT, NIGHTS, COPY_TO, STICK, PASSPHRASE, root_helper.SOCKET)
        self._service = BackupService(sdk)
        self._store, self._sticks = self._service.store, self._service.sticks
        add = sdk.routes.add
        add("GET", PATH, self._list)
        add("POST", PATH, self._make)
        add("GET", f"{PATH}/sticks", self._list_sticks)
        add("GET", f"{PATH}/offer", self._offers)
        add("DELETE", f"{PATH}/offer", self._decline)
        add("POST", f"{PATH}/restore", self._restore, max_body=MAX_UPLOAD_BYTES, streamed=True)
        add("POST", PATH + "/{name}/download", self._download)
        add("DELETE", PATH + "/{name}", self._delete)
        if not sdk.launch.demo:
            await self._service.look_for_damage()
            sdk.spawn(self._service.every_night())
            sdk.spawn(self._sticks.offer_each())

    def _need_real(self) -> None:
        """The demo shares its folder with real data, which its visitors must not reach."""
        if self._sdk.launch.demo:
            raise UnavailableError(IN_DEMO)

    async def _record(self, request: Request, summary: str) -> None:
        try:
            await self._sdk.audit(request.origin(), summary)
        except StorageError:  # a full or dying card is when these are needed most
            self._sdk.log.warning("%s %s", request.actor.name, summary)

    async def _list(self, request: Request) -> object:
        """The backups that the hub keeps."""

        def described() -> list[object]:
            return [_shown(backup) | {"size": size_of(backup)} for backup in self._store.all()]

        if self._sdk.launch.demo:
            return {"available": False, "reason": IN_DEMO, "backups": [], "offer": None}
        return await self._offer(request) | {
            "available": True,
            "reason": None,
            "backups": await asyncio.to_thread(described),
            "copy_to": self._sdk.settings.get(COPY_TO),
        }

    async def _offer(self, request: Request) -> dict[str, object]:
        offer = self._service.offer
        return {"offer": offer and _shown(offer)}

    async def _offers(self, request: Request) -> object:
        """The last good backup, after the database was damaged."""
        found = []
        for stick in await self._sticks.plugged_in():
            with contextlib.suppress(HubError):
                copies = await self._sticks.backups(stick.id)
                found += [_shown(copy) | {"stick": stick.id} for copy in copies]
        return await self._offer(request) | ({"on_sticks": found} if found else {})

    async def _list_sticks(self, request: Request) -> object:
        """The USB sticks that are plugged in."""
        chosen = self._sdk.settings.get(STICK) or None
        return {"sticks": await self._sticks.plugged_in(), "chosen": chosen}

    async def _decline(self, request: Request) -> object:
        """Decline the backup that is offered after damage."""
        await self._service.decline_offer()
        return {"offer": None}

    async def _make(self, request: Request) -> object:
        """Make a backup now."""
        self._need_real()
        return _shown(await self._service.make(MANUAL))

    async def _delete(self, request: Request) -> object:
        """Delete a backup."""
        self._need_real()
        with self._store.turn():
            backup = self._store.find(request.params["name"])
            await asyncio.to_thread(self._store.delete, backup)
        if not self._service.offer:
            self._sdk.status.clear("offer")
        await self._record(request, f"deleted the backup {backup.name}")
        return {"deleted": backup.name}

    async def _download(self, request: Request) -> Response:
        """A backup, encrypted with a passphrase."""
        self._need_real()
        check_passphrase(passphrase := request.json(_Download).passphrase)
        backup = self._store.find(request.params["name"])
        await self._record(request, f"downloaded the backup {backup.name}")
        from .encrypt import sealed, sealed_size

        file = await self._open(backup)
        headers = {
            "Content-Disposition": f'attachment; filename="{backup.name}{SEALED_SUFFIX}"',
            "Content-Length": str(sealed_size(file)),
        }
        return Response(sealed(file, passphrase), 200, "application/octet-stream", headers)

    async def _open(self, backup: Backup) -> IO[bytes]:
        with files.explained("read the backup"):
            if not backup.path.is_dir():
                return backup.path.open("rb")
            with self._store.bench() as bench:
                packed = await self._service.job("packed", str, source=backup.path, bench=bench)
                return await asyncio.to_thread(Path(packed).open, "rb")

    @contextlib.asynccontextmanager
    async def _source(self, request: Request, bench: Path) -> AsyncIterator[Path]:
        name = request.query.get("name")
        if stick := request.query.get("stick"):
            async with self._sticks.folder(stick) as folder:
                copies = {it.name: it.path for it in await asyncio.to_thread(copies_in, folder)}
                if name not in copies:
                    raise NotFoundError(f"the USB stick holds no backup called {name}")
                yield copies[name]
        elif name:
            yield self._store.find(name).path
        elif await receive(request, bench / "upload"):
            yield bench / "upload"
        else:
            raise InvalidError("send a backup file, or name one of the hub's own with ?name=")

    async def _restore(self, request: Request) -> object:
        """Restore the file in the body (with X-Passphrase), or the backup ?name=, and restart."""
        self._need_real()
        with self._store.bench() as bench:
            async with self._source(request, bench) as source:
                label = await self._service.job(
                    "stage",
                    dict[str, object],
                    data=self._store.data,
                    source=source,
                    bench=bench,
                    passphrase=unquote(request.headers.get("x-passphrase", "")),
                    root_socket=self._sdk.settings.get(root_helper.SOCKET),
                )
            # An upload takes a while, in which the hub may have found an owner.
            if request.channel == FIRST_RUN and self._sdk.services.get(CLAIM).state == "claimed":
                raise ConflictError("this hub already has an owner: sign in instead")
            self._store.decide_restore(bench)
        self._sdk.log.info("restoring a backup, as asked on %s", request.channel)
        self._sdk.services.get(LIFECYCLE).restart()
        return {"restarting": True, "created": label["created"]}

"""Packages that come with an SD image. Each is installed once, switched off."""

import asyncio
import hashlib
from pathlib import Path

from msgspec import Struct

from homeagent_edge.contracts.packages import AlreadyInstalledError, InstallRequest
from homeagent_edge.sdk import Actor, HubError, Origin, Role, Sdk

from .manager import Manager

_IMAGE = Actor("image", "the system image", Role.GUEST)


class _Seen(Struct, frozen=True):
    sha256: str
    name: str


async def install_bundled(sdk: Sdk, manager: Manager, folder: Path) -> None:
    """A newer image updates them, but not those that an owner has removed or replaced."""
    for file in await asyncio.to_thread(lambda: sorted(folder.glob("*.hmap"))):
        try:
            await _offer(sdk, manager, file)
        except (HubError, OSError) as error:
            sdk.status.warn(file.name, f"The bundled {file.name} was not installed: {error}")


async def _offer(sdk: Sdk, manager: Manager, file: Path) -> None:
    key, digest = f"bundled/{file.name}", await asyncio.to_thread(_sha256, file)
    seen = await sdk.storage.get(key, _Seen)
    if seen:
        record = manager.packages.provenance(seen.name)
        if seen.sha256 == digest or not record or record.source.kind != "bundled":
            return
    wish = InstallRequest(path=str(file), sha256=digest, overwrite=bool(seen), disabled=not seen)
    try:
        name = (await manager.install(wish, Origin(_IMAGE, sdk.name), bundled=True)).manifest.name
    except AlreadyInstalledError as error:
        name = error.name
    await sdk.storage.set(key, _Seen(digest, name))


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()

"""The catalogue that an owner chose: plugins by name, each pinned, and the removal list."""

import asyncio
import contextlib
from pathlib import Path

from msgspec import Struct, structs
from yarl import URL

from homeagent_edge.contracts.packages import PACKAGES, Removal, Sha256
from homeagent_edge.sdk import HubError, InvalidError, NotFoundError, Sdk, parse_json
from homeagent_edge.support import download

from . import settings

MAX_BYTES = 2 * 1024 * 1024
REFRESH_SECONDS = 24 * 3600
RETRY_SECONDS = 900


class CatalogueEntry(Struct, frozen=True):
    name: str
    url: str
    sha256: Sha256
    version: str = ""
    description: str = ""
    permissions: tuple[str, ...] = ()


class Listing(Struct, frozen=True):
    plugins: tuple[CatalogueEntry, ...]
    removed: tuple[Removal, ...] = ()

    def __post_init__(self) -> None:
        seen: set[str] = set()
        for entry in self.plugins:
            if entry.name in seen:
                raise ValueError(f"{entry.name} is listed twice")
            seen.add(entry.name)


class Catalogue:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._reading = asyncio.Lock()

    async def keep_fresh(self) -> None:
        """So that a withdrawn plugin stops without anyone asking."""
        changed = asyncio.Event()
        self._sdk.settings.watch(changed.set)
        while True:
            changed.clear()
            wait = REFRESH_SECONDS if await self.try_read() else RETRY_SECONDS
            with contextlib.suppress(TimeoutError):
                async with self._sdk.clock.timeout(wait):
                    await changed.wait()

    async def try_read(self) -> bool:
        try:
            await self.read()
        except HubError as error:
            text = f"The plugin catalogue cannot be read, so its last removal list holds: {error}"
            self._sdk.status.warn("catalogue", text)
            return False
        return True

    async def read(self) -> Listing:
        async with self._reading:
            location = self._sdk.settings.get(settings.CATALOGUE)
            listing = await self._fetch(location) if location else Listing(())
            await self._sdk.services.get(PACKAGES).set_removals(listing.removed)
        self._sdk.status.clear("catalogue")
        return listing

    async def find(self, name: str) -> CatalogueEntry:
        if not self._sdk.settings.get(settings.CATALOGUE):
            raise NotFoundError(
                f"no catalogue is set in which to find {name[:100]}: give a URL or a file, "
                "or choose a catalogue under Plugins"
            )
        for entry in (await self.read()).plugins:
            if entry.name == name:
                return entry
        raise NotFoundError(f"the catalogue has no plugin called {name}")

    async def _fetch(self, location: str) -> Listing:
        base = Path(location) if location.startswith("/") else download.web_url(location)
        chunks = download.from_file(base) if isinstance(base, Path) else download.from_url(base)
        pieces = download.bounded(chunks, MAX_BYTES, self._sdk.clock, "the catalogue")
        raw = b"".join([chunk async for chunk, _ in pieces])
        listing = parse_json(raw, Listing, "the catalogue")
        entries = (structs.replace(e, url=_absolute(e, base)) for e in listing.plugins)
        return structs.replace(listing, plugins=tuple(entries))


def _absolute(entry: CatalogueEntry, base: Path | URL) -> str:
    """Only a catalogue that is itself a file can name files."""
    try:
        if isinstance(base, URL):
            return str(download.web_url(str(base.join(URL(entry.url)))))
        return str(download.web_url(entry.url) if "://" in entry.url else base.parent / entry.url)
    except (InvalidError, ValueError):
        raise InvalidError(f"the catalogue's URL for {entry.name} is not http or https") from None

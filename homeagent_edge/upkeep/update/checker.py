"""Asks the owner's address for the newest version. It only tells: an owner installs."""

import contextlib

from msgspec import Struct

from homeagent_edge import __version__
from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.sdk import HubError, InvalidError, Role, Sdk, Setting, parse_json
from homeagent_edge.upkeep import releases

FIRST_SECONDS = 10 * 60
DAY_SECONDS = 24 * 3600
MAX_ANSWER_BYTES = 64 * 1024


def _check_address(text: str) -> None:
    if text:
        from homeagent_edge.support import download

        download.web_url(text)


ADDRESS = Setting(
    "check_url",
    "",
    "Address to check for updates",
    description="The URL of a homeagent-update.json. The hub asks daily, and installs nothing",
    check=_check_address,
)


class Announcement(Struct, frozen=True):
    version: str
    url: str


class _Answer(Struct, frozen=True):
    address: str
    at: float | None = None
    newer: Announcement | None = None
    problem: str | None = None


class Checker:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._last = _Answer("")

    def described(self) -> object:
        address = self._sdk.settings.get(ADDRESS)
        return self._last if self._last.address == address else _Answer(address)

    async def every_day(self) -> None:
        await self._sdk.clock.sleep(FIRST_SECONDS)
        while True:
            await self.look()
            await self._sdk.clock.sleep(DAY_SECONDS)

    async def forget(self, installed: str) -> None:
        if await self._sdk.storage.get("announced", str) == installed:
            self._sdk.status.clear("newer")

    async def look(self) -> None:
        sdk, newer, problem = self._sdk, None, None
        if address := sdk.settings.get(ADDRESS):
            try:
                newer = await self._newer(address)
            except HubError as error:
                problem = str(error)
        self._last = _Answer(address, sdk.clock.time() if address else None, newer, problem)
        # Once for each version, so that an owner who would rather wait can dismiss it.
        if newer and await sdk.storage.get("announced", str) != newer.version:
            text = f"Version {newer.version} of the hub is out. Install it under System, Update."
            sdk.services.get(STATUS).report(sdk.name, "newer", text, Role.OWNER)
            with contextlib.suppress(HubError):
                await sdk.storage.set("announced", newer.version)
        elif not newer and not problem:
            sdk.status.clear("newer")

    async def _newer(self, address: str) -> Announcement | None:
        """Nothing vouches for the answer. Installing checks the bundle's signature."""
        from yarl import URL

        from homeagent_edge.support import download

        url, what = download.web_url(address), "the answer from that address"
        chunks = download.bounded(download.from_url(url), MAX_ANSWER_BYTES, self._sdk.clock, what)
        found = parse_json(b"".join([chunk async for chunk, _ in chunks]), Announcement, what)
        if not releases.VERSION.fullmatch(found.version):
            raise InvalidError(f"{what} holds no version, such as 1.2.0")
        if releases.ordinal(found.version) <= releases.ordinal(__version__):
            return None
        try:
            return Announcement(found.version, str(download.web_url(str(url.join(URL(found.url))))))
        except ValueError:
            raise InvalidError(f"{what} holds no usable URL") from None

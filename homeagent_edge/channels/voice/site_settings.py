"""Stores each voice site's settings, such as its room."""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from homeagent_edge.sdk import ConflictError, InvalidError, Sdk

from .settings import MAX_SITES, check_site

_KEY = "site:"
Text = Annotated[str, Meta(max_length=200)]


class SiteSettings(Struct, frozen=True, omit_defaults=True):
    area: str | None = None
    """None leaves it to the site's name; blank is no room."""
    role: Literal["full", "text"] = "full"
    listen_topic: Text = ""
    """A message on it starts the listening."""
    listen_payload: Text = ""
    """If given, only a message that contains this does."""


_USUAL = SiteSettings()


class SiteSettingsStore:
    def __init__(self, sdk: Sdk, changed: Callable[[], None]) -> None:
        self._storage, self._changed = sdk.storage, changed
        self.all: dict[str, SiteSettings] = {}

    async def load(self) -> None:
        stored = await self._storage.items(SiteSettings, _KEY)
        self.all = {key.removeprefix(_KEY): choice for key, choice in stored.items()}

    def get(self, site: str) -> SiteSettings:
        return self.all.get(site, _USUAL)

    async def set(self, site: str, choice: SiteSettings | None) -> None:
        if choice is None:
            await self._storage.delete(_KEY + site)
            self.all.pop(site, None)
        else:
            self._check(site, choice.listen_topic)
            await self._storage.set(_KEY + site, choice)
            self.all[site] = choice
        self._changed()

    def _check(self, site: str, topic: str) -> None:
        if check_site(site) not in self.all and len(self.all) >= MAX_SITES:
            raise ConflictError(f"there can be at most {MAX_SITES} voice sites: remove one")
        own = topic.startswith(("hermes/", "homeagent/"))  # the hub could set itself off
        if own or not topic.isprintable() or "+" in topic or "#" in topic:
            raise InvalidError(
                "listen_topic is one topic, with no + or #, outside hermes/ and homeagent/"
            )

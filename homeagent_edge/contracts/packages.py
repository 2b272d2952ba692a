"""Installing and removing packages. The host serves this, so no manifest lists it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal, Protocol

from msgspec import Meta, Struct

from homeagent_edge.support.errors import ConflictError, HubError

from .identity import Origin
from .installed import InstalledManifest
from .services import Service

MAX_PACKAGE_BYTES = 100 * 1024 * 1024
KEYLESS = "the plugin port"
"""Who installed, and so disabled, a plugin that no owner has agreed to yet."""

Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-fA-F]{64}\Z")]


class AlreadyInstalledError(ConflictError):
    def __init__(self, name: str, version: str, current: str) -> None:
        super().__init__(f"{name} {current} is already installed")
        self.name, self.version, self.current = name, version, current


class RolledBackError(HubError):
    """The new version did not start, and the old one is back."""

    status = 422


class Source(Struct, frozen=True, omit_defaults=True):
    kind: Literal["url", "path", "upload", "catalogue", "bundled"]
    locations: tuple[str, ...] = ()
    """The path, or the URL and each one that it redirected to. None holds a password."""


class Provenance(Struct, frozen=True):
    """Written by the installer, and kept outside the plugin's folder."""

    version: str
    sha256: str
    source: Source
    installed_at: str
    installed_by: str
    channel: str
    signed_by: str | None = None
    removal_overridden: str | None = None
    """The reason on the removal list that an owner chose to ignore."""


class Removal(Struct, frozen=True, omit_defaults=True):
    """Matches a plugin by any of the three that it gives."""

    name: str = ""
    url: str = ""
    sha256: Sha256 | None = None
    reason: str = "no reason is given"

    def __post_init__(self) -> None:
        if not (self.name or self.url or self.sha256):
            raise ValueError("a removal needs a name, a url or a sha256")


class InstallRequest(Struct, frozen=True):
    """What to install. Of `bundled`, `url`, `path` and `name`, the first that is given counts."""

    url: str | None = None
    path: str | None = None
    name: str | None = None
    overwrite: bool | None = None
    sha256: str | None = None
    grant: tuple[str, ...] | None = None
    disabled: bool = False
    allow_removed: bool = False
    bundled: str | None = None
    """The name of one that comes with the hub."""


class Order(Struct, frozen=True, kw_only=True):
    origin: Origin
    by_owner: bool = True
    """False where nobody vouches for the code, so it may not use an earlier version's grants."""
    overwrite: bool = False
    sha256: str | None = None
    name: str | None = None
    """What the package must call itself."""
    grant: tuple[str, ...] = ()
    trusted_keys: tuple[str, ...] = ()
    require_signature: bool = False
    switched_off: bool = False
    allow_removed: bool = False


class Outcome(Struct, frozen=True):
    manifest: InstalledManifest
    record: Provenance
    previous_version: str | None


class Packages(Protocol):
    def incoming(self) -> Path:
        """A fresh path to receive a package at. The caller deletes it, or the next start does."""

    async def install(
        self, file: Path, source: Source, order: Order, progress: Callable[[str], None]
    ) -> Outcome:
        """Once begun, it runs to its end even if the caller is cancelled."""

    async def remove(self, name: str, origin: Origin, *, purge: bool = False) -> None: ...

    async def reload(self) -> None:
        """Load what is new or changed in the plugins folder."""

    def provenance(self, name: str) -> Provenance | None: ...

    def removal(self, name: str, source: Source, sha256: str | None) -> Removal | None:
        """The entry of the removal list that matches."""

    async def set_removals(self, removals: Sequence[Removal]) -> None:
        """Replace the removal list, and stop or start the plugins for which that matters."""


PACKAGES = Service[Packages]("packages")

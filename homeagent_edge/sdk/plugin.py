"""What a plugin is, and how it describes itself."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from .api import Sdk


class Plugin:
    async def start(self, sdk: "Sdk") -> None:
        """Register things and return. Long work belongs in `sdk.spawn`."""

    async def stop(self) -> None:
        """Release what the SDK does not know of. Registrations and tasks end by themselves."""


class Manifest(Struct, frozen=True):
    """A plugin's `plugin.json`. Unknown keys are ignored."""

    name: str
    entry: str
    """For a plugin that runs in the hub's process, `module:Class`."""
    version: str = ""
    description: str = ""
    requires: tuple[str, ...] = ()
    """Services that must be running first. When one stops, so does this plugin."""
    provides: tuple[str, ...] = ()
    permissions: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    """Path prefixes that answer "not configured" while the plugin is off."""
    commands: dict[str, str] = {}
    """`homeagent` subcommands: a name, and the `module:attribute` of a click command."""
    critical: bool = False
    """Private: if this built-in cannot start at boot, the hub exits with its error."""
    demo_only: bool = False
    """Private: this built-in runs only with `--demo`."""


class Launch(Struct, frozen=True):
    """How the hub was started."""

    data_dir: Path
    host: str = "127.0.0.1"
    port: int = 8080
    plugin_port: int = 9876
    demo: bool = False
    """Everything is simulated: no real broker, pin or port may be touched."""

"""A plugin's manifest, how the hub was started, and the folders that follow from that."""

from pathlib import Path

from msgspec import Struct

from .identity import Role

EVERYTHING = "*"
"""The permission that built-ins hold."""


class Screen(Struct, frozen=True):
    name: str
    title: str
    icon: str
    role: Role
    place: str | None = None
    """`tab`, a group of the menu, or None for neither."""
    order: int = 1000
    file: str = ""
    """A module and a style sheet in the page's `screens` folder; by default `NAME/index`."""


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
    checks: tuple[str, ...] = ()
    """For the doctor, even while the hub is down: each is the `module:function` of a generator of
    `Finding`s. It is given a `DoctorContext`, and the plugin's stored settings."""
    screens: tuple[Screen, ...] = ()
    """Private: this built-in's screens on the page."""
    critical: bool = False
    """Private: if this built-in cannot start at boot, the hub exits with its error."""
    slow_imports: tuple[str, ...] = ()
    """Private: modules that a thread imports first. Devices and rules start ahead of it."""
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


def installed_folder(launch: Launch) -> Path:
    """Holds a folder for each installed plugin."""
    return _root(launch) / "plugins"


def data_folder(launch: Launch, plugin: str) -> Path:
    return _root(launch) / "plugin_data" / plugin


def _root(launch: Launch) -> Path:
    """A demo has folders of its own, as it has its own database."""
    return launch.data_dir / "demo" if launch.demo else launch.data_dir

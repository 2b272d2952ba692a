"""Installed plugins: their manifest, their permissions, and the host's service for them."""

import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Literal, Protocol

from msgspec import Struct

from homeagent_edge.support.errors import InvalidError

from .events import Undo
from .identity import Origin
from .services import Service

NAME = re.compile(r"(?!\.|.*\.\.)[A-Za-z0-9_.-]{1,128}")
ENTRIES = ("plugin.bin", "main.lua", "main.py", "SKILL.md")

BASELINE = {
    "tools.register": "offer tools",
    "channels": "add channels",
    "input": "send messages to the agent",
    "bus.read": "follow events",
    "bus.write": "publish its own events",
    "memory": "use the household's memory",
    "config": "keep settings",
    "storage": "store data",
    "rules": "add triggers, conditions and actions for rules to use",
    "cron": "run on a schedule",
    "ui.contribute": "add widgets and translations to the page",
    "ui.themes": "offer themes",
}
"""Held without asking, each with what it lets a plugin do."""
GRANTABLE = {
    "hooks.register": "read and edit conversations",
    "network": "use the network",
    "devices.read": "see devices and their state",
    "devices.control": "control devices",
    "devices.provide": "add devices",
    "settings.cross": "read and change other settings",
    "memory.private": "read people's private memories",
    "tools.call": "use other plugins' tools",
    "alerts": "carry alerts, with the private ones of those who link it, and speak for them",
    "providers": "stand in for a model, memory or image generator",
    "unsandboxed": "run with no sandbox, and so reach all that the hub can",
}
"""Held only by an owner's grant."""


class ConfigField(Struct, frozen=True, omit_defaults=True):
    type: Literal["boolean", "string", "number", "select", "multiselect"] = "string"
    label: str = ""
    description: str = ""
    default: Any = None
    options: tuple[str | dict[str, Any], ...] = ()
    """Values, or `{value, label}`."""
    section: str = ""
    secret: bool = False
    placeholder: str = ""
    required: bool = False
    minimum: float | None = None
    maximum: float | None = None


class Configuration(Struct, frozen=True, omit_defaults=True):
    title: str = ""
    properties: dict[str, ConfigField] = {}


class Contributes(Struct, frozen=True, omit_defaults=True):
    configuration: Configuration = Configuration()
    widgets: tuple[dict[str, Any], ...] = ()
    overlays: tuple[dict[str, Any], ...] = ()
    themes: tuple[dict[str, Any], ...] = ()
    languages: tuple[dict[str, Any], ...] = ()


class InstalledManifest(Struct, frozen=True, omit_defaults=True):
    """The `plugin.json` of a package. Unknown keys are ignored; Go writes null for no list."""

    name: str = ""
    version: str = ""
    entry: str = ""
    name_zh: str = ""
    name_en: str = ""
    description: str = ""
    author: str = ""
    license: str = ""
    homepage: str = ""
    repository: str = ""
    min_version: str = ""
    deprecated: bool = False
    tags: tuple[str, ...] | None = None
    platforms: tuple[str, ...] | None = None
    capabilities: tuple[str, ...] | None = None
    permissions: tuple[str, ...] | None = None
    python: tuple[str, ...] | None = None
    """The Python versions that a bundle holds wheels for, such as `3.13`."""
    contributes: Contributes = Contributes()


class Rights(Struct, frozen=True):
    name: str
    held: list[str]
    """What is in force now."""
    granted: list[str]
    requested: list[str]
    """Declared or reached for, and waiting for an owner's answer."""
    suspended: bool
    """The grants do not count until an owner approves them again."""


class InstalledState(Struct, frozen=True):
    name: str
    """Its folder's name."""
    manifest: InstalledManifest
    channel: str
    """`proc`, `lua`, `skill` or `unknown`."""
    running: bool
    disabled: bool
    reason: str | None
    pid: int | None
    crash_count: int


class Runners(Protocol):
    def installed(self) -> list[InstalledState]: ...

    def is_built_in(self, name: str) -> bool:
        """Whether an installed plugin of this name would be hidden."""

    async def load(self, name: str) -> None:
        """Stop it if it runs, read its folder anew and start it, unless it is disabled.

        Raises `HubError` with the cause if it does not start.
        """

    async def unload(self, name: str, *, forget: bool = False) -> None:
        """Stop and unlist it. `forget` also drops its settings, grants and log."""

    def rights(self, name: str) -> Rights: ...

    async def grant(self, name: str, permissions: Iterable[str], origin: Origin) -> None:
        """Add grants and end a suspension. It need not be loaded; if it is, it restarts."""

    async def revoke(self, name: str, permissions: Iterable[str], origin: Origin) -> None: ...

    async def suspend(self, name: str) -> None: ...

    def denied(self, name: str, permission: str) -> None:
        """Show the owner a request for it."""

    def add_gate(self, refusal: Callable[[str], str | None]) -> Undo:
        """Asked with a plugin's name before each start. Text refuses it, for that reason."""


RUNNERS = Service[Runners]("runners")
TableCall = Callable[[str, dict[str, Any]], Awaitable[Any]]
TABLE = Service[Callable[[Any], TableCall]]("table")
"""Given a built-in's `Sdk`, its way to the table of calls."""


def expanded(permissions: Iterable[str]) -> set[str]:
    """Without shorthand. Raises for a name that no installed plugin can hold."""
    names = set(permissions)
    if "bus.plugin" in names:
        names = names - {"bus.plugin"} | {"bus.read", "bus.write"}
    if unknown := sorted(names - BASELINE.keys() - GRANTABLE.keys()):
        known = ", ".join([*BASELINE, *GRANTABLE])
        raise InvalidError(f"{unknown[0]!r} is not a permission; there are: {known}")
    return names

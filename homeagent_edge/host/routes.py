"""Routes for switching plugins, for settings, and the hub's status."""

import re
from typing import Any

from msgspec import Struct

from homeagent_edge import __version__
from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.kernel.settings import CORE
from homeagent_edge.sdk import InvalidError, Request, Role

from .lifecycle import Host
from .original.profile_routes import ProfileRoutes
from .permission_routes import PermissionRoutes

_PLUGIN_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9_.-]{1,128}")


def _plugin_name(request: Request) -> str:
    if not _PLUGIN_NAME.fullmatch(request.params["name"]):
        raise InvalidError("invalid plugin name")
    return request.params["name"]


class SettingChange(Struct):
    key: str
    value: Any


class HostRoutes:
    def __init__(self, kernel: Kernel, host: Host) -> None:
        self._kernel, self._host = kernel, host
        self._started = kernel.clock.monotonic()
        screens = (screen for manifest in host.manifests() for screen in manifest.screens)
        self._screens = sorted(screens, key=lambda screen: screen.order)
        add = kernel.router.add
        add("GET", "/api/v1/status", self.status, Role.GUEST)
        add("GET", "/api/v1/settings", self.settings)
        add("PUT", "/api/v1/settings", self.change_setting)
        add("GET", "/api/v1/plugins/disabled", self.disabled)
        add("POST", "/api/v1/plugins/reload", self.reload)
        add("POST", "/api/v1/plugins/{name}/disable", self.disable)
        add("POST", "/api/v1/plugins/{name}/enable", self.enable)
        ProfileRoutes(kernel, host)
        PermissionRoutes(kernel, host.runners)

    async def status(self, request: Request) -> object:
        """Version, uptime and standing notices."""
        clock, board = self._kernel.clock, self._kernel.status
        uptime = clock.monotonic() - self._started
        return {
            "memory": {"pending": 0, "vectors": False},  # as it is while that plugin is off
            **board.sections(),
            "status": "running",
            "uptime": round(uptime),
            "startedAt": clock.local(clock.time() - uptime).isoformat(timespec="seconds"),
            "agents": 1 if self._kernel.services.find(AGENT) else 0,
            "version": __version__,
            "sdk_version": __version__,
            # The original's clients expect these; a Python package has no build to name.
            "commit": "",
            "build_time": "",
            "demo": self._kernel.launch.demo,
            "screens": self._screens,
            "notices": board.visible_to(request.actor),
        }

    async def settings(self, request: Request) -> object:
        """Settings, with their types and ranges."""
        values, meta = self._kernel.settings.describe(request.query.get("prefix", ""))
        for name, hints in self._host.runners.plugin_settings.hints().items():
            if isinstance(described := meta.get(name), dict):
                described.update(hints)
        plugins = self._host.plugins()
        return {
            "settings": values,
            "meta": meta,
            "plugins": [CORE, *(plugin.name for plugin in plugins)],
            "plugin_meta": {
                plugin.name: {"version": plugin.version, "description": plugin.description}
                for plugin in plugins
            },
            "disabled_plugins": sorted({*self._host.disabled, *self._host.profile.disabled}),
        }

    async def change_setting(self, request: Request) -> object:
        """Change a setting."""
        change = request.json(SettingChange)
        key = change.key if change.key.startswith(("plugin.", "core.")) else f"core.{change.key}"
        await self._kernel.settings.change(key, change.value, request.origin())
        return {"status": "ok"}

    async def disabled(self, request: Request) -> object:
        """The plugins that are switched off, with who did it and when."""
        return {"disabled": list(self._host.disabled.values())}

    async def reload(self, request: Request) -> object:
        """Look for plugins again, and retry those that failed."""
        await self._host.reload()
        return {"status": "reloaded"}

    async def disable(self, request: Request) -> object:
        """Switch a plugin off."""
        await self._host.disable(_plugin_name(request), request.origin())
        return {"status": "disabled"}

    async def enable(self, request: Request) -> object:
        """Switch a plugin on."""
        await self._host.enable(_plugin_name(request), request.origin())
        return {"status": "enabled"}

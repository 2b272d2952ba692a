"""Routes for plugins, their profile and settings, and the hub's status."""

import asyncio
import re
from typing import Any

from msgspec import Struct, structs

from .. import __version__
from ..kernel.core import Kernel
from ..kernel.secrets import MASK
from ..kernel.settings import CORE
from ..sdk import ConflictError, InvalidError, Request, Role
from ..sdk._hub.agent import AGENT
from .lifecycle import Host
from .permission_routes import PermissionRoutes
from .profile import Entry, Profile, read_profile, write_profile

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
        add = kernel.router.add
        add("GET", "/api/v1/status", self.status, Role.GUEST)
        add("GET", "/api/v1/settings", self.settings)
        add("PUT", "/api/v1/settings", self.change_setting)
        add("GET", "/v1/plugins", self.plugins, Role.MEMBER)
        add("GET", "/v1/plugins/profile", self.profile)
        add("PUT", "/v1/plugins/profile", self.replace_profile)
        add("GET", "/api/v1/plugins/disabled", self.disabled)
        add("POST", "/api/v1/plugins/reload", self.reload)
        add("POST", "/api/v1/plugins/{name}/disable", self.disable)
        add("POST", "/api/v1/plugins/{name}/enable", self.enable)
        PermissionRoutes(kernel, host.runners)

    async def status(self, request: Request) -> object:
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
            "notices": board.visible_to(request.actor),
        }

    async def settings(self, request: Request) -> object:
        values, meta = self._kernel.settings.describe(request.query.get("prefix", ""))
        for name, hints in self._host.runners.forms.hints().items():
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
        change = request.json(SettingChange)
        key = change.key if change.key.startswith(("plugin.", "core.")) else f"core.{change.key}"
        await self._kernel.settings.change(key, change.value, request.origin())
        return {"status": "ok"}

    async def plugins(self, request: Request) -> object:
        return {
            "plugins": self._host.plugins(),
            "warnings": self._host.warnings(self._host.profile),
        }

    async def disabled(self, request: Request) -> object:
        return {"disabled": list(self._host.disabled.values())}

    async def reload(self, request: Request) -> object:
        await self._host.reload()
        return {"status": "reloaded"}

    async def disable(self, request: Request) -> object:
        await self._host.disable(_plugin_name(request), request.origin())
        return {"status": "disabled"}

    async def enable(self, request: Request) -> object:
        await self._host.enable(_plugin_name(request), request.origin())
        return {"status": "enabled"}

    async def profile(self, request: Request) -> object:
        return self._masked(await asyncio.to_thread(read_profile, self._kernel.launch.data_dir))

    async def replace_profile(self, request: Request) -> object:
        if self._kernel.launch.demo:
            raise ConflictError("a demo does not change plugins.json, which the real hub reads too")
        if not request.body:
            raise InvalidError("the request body is empty; send {} to clear the profile")
        profile = await asyncio.to_thread(self._save, request.json(Profile))
        await self._kernel.audit.admin(request.origin(), "replaced the plugin profile")
        return {
            **structs.asdict(self._masked(profile)),
            "warnings": self._host.warnings(profile),
            "restartRequired": profile != self._host.profile,
        }

    def _save(self, profile: Profile) -> Profile:
        """A value that comes back masked, as it was shown, keeps what the file has."""
        folder = self._kernel.launch.data_dir
        for name, entry in profile.entries.items():
            for key in [key for key, value in entry.config.items() if value == MASK]:
                saved = read_profile(folder).entries.get(name, Entry()).config
                if key not in saved:
                    raise InvalidError(f"{name}.{key} is masked, but no value is saved for it")
                entry.config[key] = saved[key]
        write_profile(folder, profile)
        return profile

    def _masked(self, profile: Profile) -> Profile:
        """A plugin that is off has not said which settings are secret, so we guess."""

        def shown(plugin: str, key: str, value: object) -> object:
            secret = self._kernel.settings.is_secret(plugin, key)
            if secret is None:
                secret = bool(re.search("key|token|secret|pass|pin|url", key, re.IGNORECASE))
            return MASK if secret else value

        entries = {
            name: Entry({key: shown(name, key, value) for key, value in entry.config.items()})
            for name, entry in profile.entries.items()
        }
        return structs.replace(profile, entries=entries)

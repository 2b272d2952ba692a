"""The original's routes under `/v1/plugins`: the list of plugins, and their profile."""

import asyncio
import re

from msgspec import structs

from homeagent_edge.kernel.core import Kernel
from homeagent_edge.kernel.secrets import MASK
from homeagent_edge.sdk import ConflictError, InvalidError, Request, Role

from ..lifecycle import Host
from ..profile import Profile, ProfileEntry, read_profile, write_profile


class ProfileRoutes:
    def __init__(self, kernel: Kernel, host: Host) -> None:
        self._kernel, self._host = kernel, host
        add = kernel.router.add
        add("GET", "/v1/plugins", self.plugins, Role.MEMBER)
        add("GET", "/v1/plugins/profile", self.profile)
        add("PUT", "/v1/plugins/profile", self.replace_profile)

    async def plugins(self, request: Request) -> object:
        """Every plugin, in start order."""
        return {
            "plugins": self._host.plugins(),
            "warnings": self._host.warnings(self._host.profile),
        }

    async def profile(self, request: Request) -> object:
        """Read plugins.json."""
        return self._masked(await asyncio.to_thread(read_profile, self._kernel.launch.data_dir))

    async def replace_profile(self, request: Request) -> object:
        """Replace plugins.json."""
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
                saved = read_profile(folder).entries.get(name, ProfileEntry()).config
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
            name: ProfileEntry(
                {key: shown(name, key, value) for key, value in entry.config.items()}
            )
            for name, entry in profile.entries.items()
        }
        return structs.replace(profile, entries=entries)

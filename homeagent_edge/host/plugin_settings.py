"""Installed plugins' settings. They stay defined while a plugin is down, to be corrected."""

from typing import Any

import msgspec

from homeagent_edge.contracts.installed import ConfigField
from homeagent_edge.contracts.manifest import installed_folder
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.kernel.settings import full_key
from homeagent_edge.sdk import InvalidError, Origin, Setting, TooLargeError, Undo

from .configuration import as_setting, as_text

MAX_SETTINGS = 200


class PluginSettings:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._defined: dict[str, dict[str, tuple[ConfigField, Setting[Any], Undo]]] = {}
        self._stored: dict[str, dict[str, object]] = {}
        """What was stored in an earlier run, under keys that may never be defined."""

    async def open(self, plugin: str, fields: dict[str, ConfigField]) -> None:
        self.close(plugin)
        self._stored[plugin] = await self._read(plugin)
        for key, field in fields.items():
            self.define(plugin, key, field)

    def close(self, plugin: str) -> None:
        self._stored.pop(plugin, None)
        for _, _, undo in self._defined.pop(plugin, {}).values():
            undo()

    async def forget(self, plugin: str) -> None:
        self.close(plugin)
        for key in await self._read(plugin):
            await self._kernel.settings.erase(full_key(plugin, key))

    def define(self, plugin: str, key: str, field: ConfigField) -> None:
        setting, defined = as_setting(key, field), self._defined.setdefault(plugin, {})
        if self._is_anothers(plugin, key):
            raise InvalidError(f"{full_key(plugin, key)} is a setting of another plugin")
        if key in defined:
            defined.pop(key)[2]()
        if len(defined) >= MAX_SETTINGS:
            raise TooLargeError(f"a plugin may have at most {MAX_SETTINGS} settings")
        defined[key] = field, setting, self._kernel.settings.define(plugin, setting)

    def fields(self, plugin: str) -> dict[str, ConfigField]:
        return {key: field for key, (field, _, _) in self._defined.get(plugin, {}).items()}

    def owner(self, name: str) -> str | None:
        """The installed plugin that has the setting of this full key."""
        for plugin, defined in self._defined.items():
            if name.startswith(prefix := full_key(plugin, "")) and name[len(prefix) :] in defined:
                return plugin
        return None

    def values(self, plugin: str) -> dict[str, object]:
        get, defined = self._kernel.settings.get, self._defined.get(plugin, {})
        current = {key: get(plugin, setting) for key, (_, setting, _) in defined.items()}
        return self._stored.get(plugin, {}) | current

    async def set(self, plugin: str, key: str, value: object, origin: Origin) -> None:
        if key not in self.fields(plugin):
            self.define(plugin, key, ConfigField())
        if value is not None and isinstance(self._defined[plugin][key][1].default, str):
            value = as_text(value)
        if value is None or value != self.values(plugin)[key]:  # some set it at every start
            await self._kernel.settings.set(plugin, key, value, origin)

    def hints(self) -> dict[str, dict[str, object]]:
        """What a form needs besides the kernel's description, by full key."""
        return {
            full_key(plugin, key): {
                "position": position,
                "section": field.section,
                "placeholder": field.placeholder,
                "required": field.required,
                "option_labels": {
                    as_text(option.get("value")): option.get("label")
                    for option in field.options
                    if isinstance(option, dict)
                },
            }
            for plugin in self._defined
            for position, (key, field) in enumerate(self.fields(plugin).items())
        }

    def _is_anothers(self, plugin: str, key: str) -> bool:
        """`b.c` of the plugin `a` is spelt like `c` of the plugin `a.b`."""
        folders = installed_folder(self._kernel.launch).glob(f"{plugin}.*")
        return any(f"{plugin}.{key}".startswith(f"{folder.name}.") for folder in folders)

    async def _read(self, plugin: str) -> dict[str, object]:
        prefix = full_key(plugin, "")
        rows = await self._kernel.store.query(
            "SELECT substr(key, ?1 + 1), value FROM settings WHERE substr(key, 1, ?1) = ?2",
            (len(prefix), prefix),
        )
        return {k: msgspec.json.decode(v) for k, v in rows if not self._is_anothers(plugin, k)}

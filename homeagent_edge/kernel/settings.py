"""Settings: defined by their owner, checked when set, and applied at once."""

import dataclasses
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import msgspec

from homeagent_edge.sdk import ConflictError, InvalidError, NotFoundError, Origin, Setting, Undo

from .audit import Audit
from .bus import Bus
from .callbacks import Callbacks
from .secrets import MASK, Secrets
from .status import StatusBoard
from .store import Store

T = TypeVar("T")

CORE = "core"
_TYPE_NAMES = {bool: "boolean", int: "number", float: "number", str: "string", tuple: "multiselect"}
_LOG = logging.getLogger("homeagent.settings")


def full_key(plugin: str, key: str) -> str:
    return f"{CORE}.{key}" if plugin == CORE else f"plugin.{plugin}.{key}"


def _range(low: float | None, high: float | None) -> str:
    if low is None:
        return "" if high is None else f" up to {high:.12g}"
    return f" of at least {low:.12g}" if high is None else f" from {low:.12g} to {high:.12g}"


def _checked(setting: Setting[T], given: object) -> T:
    """Text such as "true" or "30" is taken too, as the environment can give nothing else."""
    kind, name = type(setting.default), f"“{setting.label}”"
    shape = tuple[str, ...] if kind is tuple else kind
    try:
        value: Any = msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        from homeagent_edge.support.mismatches import explain

        raise InvalidError(explain(error, shape, name)) from None
    if kind in (int, float):
        low = -math.inf if setting.minimum is None else setting.minimum
        high = math.inf if setting.maximum is None else setting.maximum
        if not low <= value <= high or abs(value) == math.inf:
            raise InvalidError(f"{name} must be a number{_range(setting.minimum, setting.maximum)}")
    if setting.options and not set(value if kind is tuple else [value]) <= set(setting.options):
        raise InvalidError(f"{name} must be among: {', '.join(setting.options)}")
    if setting.check:
        setting.check(value)
    return cast(T, value)


class Settings:
    def __init__(
        self,
        env: Mapping[str, str],
        store: Store,
        bus: Bus,
        secrets: Secrets,
        status: StatusBoard,
        audit: Audit,
    ) -> None:
        self._env = env
        self._store = store
        self._bus = bus
        self._secrets = secrets
        self._status = status
        self._audit = audit
        self._stored: dict[str, object] = {}
        self._profile: dict[str, object] = {}
        self._secret: set[str] = set()
        """Every setting that has ever been defined as secret."""
        self._defined: dict[str, tuple[str, Setting[Any]]] = {}
        self._values: dict[str, Any] = {}
        self._watchers: defaultdict[str, Callbacks] = defaultdict(lambda: Callbacks(_LOG))

    async def load(self, profile: Mapping[str, Mapping[str, object]]) -> None:
        """`profile` holds each plugin's `config` from `plugins.json`."""
        rows = await self._store.query("SELECT key, value FROM settings")
        self._stored = {key: msgspec.json.decode(value) for key, value in rows}
        self._secret = {
            key for (key,) in await self._store.query("SELECT key FROM secret_settings")
        }
        self._profile = {
            full_key(plugin, key): value
            for plugin, config in profile.items()
            for key, value in config.items()
        }
        for source in (self._stored, self._profile):
            for name in self._secret & source.keys():
                self._secrets.protect(str(source[name]))

    def define(self, plugin: str, setting: Setting[Any]) -> Undo:
        name = full_key(plugin, setting.key)
        if name in self._defined:
            raise ConflictError(f"the setting {name} is defined twice")
        if name in self._secret:
            setting = dataclasses.replace(setting, secret=True)
        elif setting.secret:
            self._secret.add(name)
            self._store.defer("INSERT OR IGNORE INTO secret_settings VALUES (?)", (name,))
        self._defined[name] = plugin, setting
        self._resolve(name)

        def forget() -> None:
            del self._defined[name], self._values[name]

        return forget

    def get(self, plugin: str, setting: Setting[T]) -> T:
        return cast(T, self._values.get(full_key(plugin, setting.key), setting.default))

    async def set(self, plugin: str, key: str, value: object, origin: Origin) -> None:
        await self.change(full_key(plugin, key), value, origin)

    async def change(self, name: str, value: object, origin: Origin) -> None:
        if name not in self._defined:
            raise NotFoundError(f"there is no setting called {name}, or its plugin is off")
        plugin, setting = self._defined[name]
        if setting.env_only or self._from_env(setting):
            fixed = f"“{setting.label}” is fixed by the environment variable {setting.env}"
            raise ConflictError(fixed)
        if setting.secret and value == MASK:
            return  # a form sent back what it was shown
        if value is None:
            await self.erase(name)
        else:
            value = _checked(setting, value)
            if setting.check_new:
                setting.check_new(value)
            await self._store.execute(
                "INSERT OR REPLACE INTO settings VALUES (?, ?)",
                (name, msgspec.json.encode(value).decode()),
            )
            self._stored[name] = value
        if name in self._defined:  # its plugin may have stopped meanwhile
            self._resolve(name)
        self._watchers[plugin].call()
        self._bus.announce("settings_changed", {"key": name})
        await self._audit.admin(origin, f"changed the setting {name}")

    async def erase(self, name: str) -> None:
        await self._store.execute("DELETE FROM settings WHERE key = ?", (name,))
        self._stored.pop(name, None)

    def watch(self, plugin: str, callback: Callable[[], None]) -> Undo:
        return self._watchers[plugin].add(callback)

    def is_secret(self, plugin: str, key: str) -> bool | None:
        """None where the setting is not defined, as when its plugin is off."""
        if full_key(plugin, key) in self._secret:
            return True
        defined = self._defined.get(full_key(plugin, key))
        return defined[1].secret if defined else None

    def defined(self) -> dict[str, Setting[Any]]:
        """By full key."""
        return {name: setting for name, (_, setting) in self._defined.items()}

    def describe(self, prefix: str = "") -> tuple[dict[str, object], dict[str, object]]:
        """Values and definitions by full key, fit to be shown."""
        values: dict[str, object] = {}
        meta: dict[str, object] = {}
        for name, (_, setting) in sorted(self._defined.items()):
            if setting.env_only or not name.startswith(prefix):
                continue
            kind = type(setting.default)
            values[name] = MASK if setting.secret and self._values[name] else self._values[name]
            meta[name] = {
                "type": "select" if setting.options and kind is str else _TYPE_NAMES[kind],
                "label": setting.label,
                "description": setting.description,
                "default": setting.default,
                "options": setting.options,
                "minimum": setting.minimum,
                "maximum": setting.maximum,
                "secret": setting.secret,
                "fixed_by": setting.env if self._from_env(setting) else None,
            }
        return values, meta

    def _from_env(self, setting: Setting[Any]) -> str | None:
        return self._env.get(setting.env or "", "").strip() or None

    def _resolve(self, name: str) -> None:
        plugin, setting = self._defined[name]
        sources = (
            (setting.env, self._from_env(setting)),
            ("the stored settings", self._stored.get(name)),
            ("plugins.json", self._profile.get(name)),
        )
        self._values[name] = setting.default
        self._status.clear(plugin, name)
        for source, given in sources[:1] if setting.env_only else sources:
            if given is None:
                continue
            if setting.secret:
                self._secrets.protect(str(given))
            try:
                self._values[name] = _checked(setting, given)
            except InvalidError as error:
                # Falling back on another source could mean another broker than was asked for.
                self._status.warn(plugin, name, f"The value from {source} is not used: {error}")
            return

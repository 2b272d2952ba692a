"""The parts of the SDK that the kernel serves."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from homeagent_edge.contracts.events import Event, EventHandler, Undo
from homeagent_edge.contracts.http import MAX_BODY_BYTES, RouteHandler
from homeagent_edge.contracts.identity import Actor, Origin, Role
from homeagent_edge.contracts.kernel import (
    BUS,
    CLOCK,
    ROUTER,
    SECRETS,
    SETTINGS,
    STATUS,
    STORE,
    Bus,
    Check,
)
from homeagent_edge.contracts.scope import Scope
from homeagent_edge.contracts.services import Service
from homeagent_edge.contracts.settings import Setting
from homeagent_edge.support.clock import Clock
from homeagent_edge.support.parsing import parse_json

T = TypeVar("T")


class Part:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def _use(self, service: Service[T], permission: str | None = None) -> T:
        if permission:
            self._scope.need(permission)
        return self._scope.services.get(service)

    def _actor(self) -> Actor:
        return Actor(f"plugin:{self._scope.plugin}", self._scope.plugin, Role.GUEST)

    def _origin(self, cause: Origin | None = None) -> Origin:
        """A plugin acts as itself, or for `cause`, but never counts as a person's own hand."""
        return self._scope.lend(cause or Origin(self._actor(), self._scope.plugin))


class Settings(Part):
    """The plugin's own settings, which owners see as `plugin.NAME.KEY`."""

    def define(self, *settings: Setting[Any]) -> None:
        for setting in settings:
            self._scope.own(self._use(SETTINGS, "config").define(self._scope.plugin, setting))

    def get(self, setting: Setting[T], plugin: str | None = None) -> T:
        """With `plugin`, that one's setting, which takes `settings.cross`."""
        settings = self._use(SETTINGS, "settings.cross" if plugin else "config")
        return settings.get(plugin or self._scope.plugin, setting)

    async def set(self, setting: Setting[T], value: T | None) -> None:
        """Store a value; None goes back to the default."""
        settings = self._use(SETTINGS, "config")
        await settings.set(self._scope.plugin, setting.key, value, self._origin())

    def watch(self, callback: Callable[[], None], plugin: str | None = None) -> Undo:
        """Be called after any of them has changed, or any of that `plugin`'s."""
        settings = self._use(SETTINGS, "settings.cross" if plugin else "config")
        return self._scope.own(settings.watch(plugin or self._scope.plugin, callback))


class Secrets(Part):
    def protect(self, secret: str) -> None:
        """Keep this text out of logs, replies and prompts. Secret settings are already."""
        self._use(SECRETS, "config").protect(secret)


class Storage(Part):
    """JSON values under the plugin's own keys. A write has reached the disk when it returns."""

    async def get(self, key: str, shape: type[T]) -> T | None:
        rows = await self._use(STORE, "storage").query(
            "SELECT value FROM plugin_values WHERE plugin = ? AND key = ?",
            (self._scope.plugin, key),
        )
        return parse_json(rows[0][0], shape, f"the stored {key}") if rows else None

    async def items(self, shape: type[T], prefix: str = "") -> dict[str, T]:
        rows = await self._use(STORE, "storage").query(
            "SELECT key, value FROM plugin_values WHERE plugin = ? AND substr(key, 1, ?) = ?"
            " ORDER BY key",
            (self._scope.plugin, len(prefix), prefix),
        )
        return {key: parse_json(value, shape, f"the stored {key}") for key, value in rows}

    async def set(self, key: str, value: object) -> None:
        await self._use(STORE, "storage").execute(
            "INSERT INTO plugin_values VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
            " SET value = excluded.value WHERE value != excluded.value",  # spares the card
            (self._scope.plugin, key, msgspec.json.encode(value).decode()),
        )

    async def delete(self, key: str) -> None:
        await self._use(STORE, "storage").execute(
            "DELETE FROM plugin_values WHERE plugin = ? AND key = ?", (self._scope.plugin, key)
        )


class Events(Part):
    @cached_property
    def _kernel(self) -> tuple[Bus, Clock]:
        """Looked up once, since every report is an event."""
        return self._use(BUS), self._use(CLOCK)

    def subscribe(self, pattern: str, handler: EventHandler) -> Undo:
        """`pattern` is a type, or `*`. A handler that falls far behind loses its oldest events."""
        bus = self._use(BUS, "bus.read")
        return self._scope.own(bus.subscribe(pattern, handler, self._scope.plugin))

    def publish(
        self, event_type: str, payload: Mapping[str, Any], *, audience: str | None = None
    ) -> None:
        """Types that start with `plugin.NAME.` take `bus.write`; all others, `bus.kernel`."""
        scope, (bus, clock) = self._scope, self._kernel
        own = event_type.startswith(f"plugin.{scope.plugin}.")
        scope.need("bus.write" if own else "bus.kernel")
        bus.publish(Event(event_type, scope.plugin, payload, clock.time(), audience))


class StatusApi(Part):
    def warn(self, key: str, text: str) -> None:
        """Show a standing problem in the status and on the page. It is logged once."""
        self._use(STATUS).warn(self._scope.plugin, key, text)

    def clear(self, key: str, text: str = "") -> None:
        """End a problem. If there was one, `text` is logged."""
        self._use(STATUS).clear(self._scope.plugin, key, text)

    def add_check(self, check: Check) -> Undo:
        """Have the doctor ask this plugin what it finds wrong."""
        checks, entry = self._use(STATUS).checks, (self._scope.plugin, check)
        checks.append(entry)
        return self._scope.own(lambda: checks.remove(entry))

    def section(self, provider: Callable[[], object]) -> Undo:
        """Add JSON data to `GET /status`, under the plugin's name."""
        return self._scope.own(self._use(STATUS).add_section(self._scope.plugin, provider))


class Routes(Part):
    def add(
        self,
        method: str,
        path: str,
        handler: RouteHandler,
        *,
        role: Role = Role.OWNER,
        max_body: int = MAX_BODY_BYTES,
        streamed: bool = False,
    ) -> Undo:
        """Serve a path such as `/api/v1/things/{id}` to signed-in users of `role` or above.

        A `streamed` route takes a large upload from `request.pieces()`, as it arrives.
        """
        router = self._use(ROUTER, "routes")
        return self._scope.own(router.add(method, path, handler, role, max_body, streamed))


class Services(Part):
    """How built-ins reach each other. The protocols are private, so installed plugins do not."""

    def provide(self, service: Service[T], provider: T) -> None:
        self._scope.need("services")
        self._scope.own(self._scope.services.provide(service, provider))

    def get(self, service: Service[T]) -> T:
        """For services in the manifest's `requires`, and the kernel's."""
        return self._use(service, "services")

    def find(self, service: Service[T]) -> T | None:
        """For an optional service. Ask at each use: it may be switched off at any time."""
        self._scope.need("services")
        return self._scope.services.find(service)

"""Widgets, overlays, themes and language packs: data that the page draws, never markup or code."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from homeagent_edge.kernel.bus import Bus
from homeagent_edge.sdk import NotFoundError, Origin, Role, TooLargeError, parse_value

MAX_ITEMS = 32
MAX_BYTES = 256 * 1024

Id = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,64}\Z")]
Colour = Annotated[str, Meta(pattern=r"^#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})\Z")]
OnAction = Callable[[str, str, Origin], Awaitable[object]]


class Item(Struct, kw_only=True):
    id: Id
    plugin: str = ""


class Button(Struct):
    id: Id
    label: str


class Overlay(Item, kw_only=True):
    title: str = ""
    content: Any = ""
    actions: tuple[Button, ...] = ()
    role: Role = Role.GUEST
    """The least that sees it."""


class Widget(Overlay, kw_only=True):
    zone: Id = "home"
    priority: int = 0


class Theme(Item, kw_only=True):
    name: str = ""
    colors: dict[Id, Colour]


class Language(Item, kw_only=True):
    name: str = ""
    strings: dict[str, str]


KINDS: dict[str, type[Item]] = {
    "widgets": Widget,
    "overlays": Overlay,
    "themes": Theme,
    "languages": Language,
}


def _sees(role: Role, item: Item) -> bool:
    return not isinstance(item, Overlay) or role.covers(item.role)


class Contributions:
    def __init__(self, bus: Bus) -> None:
        self.on_action: dict[str, OnAction] = {}
        self._bus = bus
        self._items: dict[str, dict[str, Item]] = {}

    def put(self, plugin: str, kind: str, given: Mapping[str, Any]) -> None:
        data = {key: value for key, value in given.items() if value not in ({}, None)}
        item = parse_value(data | {"plugin": plugin}, KINDS[kind], f"one of its {kind}")
        items = self._items.get(plugin, {}) | {item.id: item}
        if len(items) > MAX_ITEMS or len(msgspec.json.encode(items)) > MAX_BYTES:
            raise TooLargeError(f"a plugin may show {MAX_ITEMS} items of {MAX_BYTES} bytes in all")
        self._replace(plugin, items)

    def remove(self, plugin: str, item_id: str | None = None) -> None:
        """One item, or all."""
        items = self._items.get(plugin, {})
        self._replace(plugin, {key: items[key] for key in items if item_id not in (None, key)})

    def listing(self, role: Role) -> dict[str, list[Item]]:
        """The highest priority first."""
        every = [
            item for items in self._items.values() for item in items.values() if _sees(role, item)
        ]
        every.sort(key=lambda item: (-getattr(item, "priority", 0), item.plugin))
        return {name: [it for it in every if type(it) is kind] for name, kind in KINDS.items()}

    async def press(self, plugin: str, item_id: str, action: str, origin: Origin) -> object:
        item = self._items.get(plugin, {}).get(item_id)
        buttons = (
            item.actions if isinstance(item, Overlay) and _sees(origin.actor.role, item) else ()
        )
        if plugin not in self.on_action or action not in [button.id for button in buttons]:
            raise NotFoundError(f"{plugin} has no such action")
        return await self.on_action[plugin](item_id, action, origin)

    def _replace(self, plugin: str, items: dict[str, Item]) -> None:
        if items != self._items.get(plugin, {}):
            self._items[plugin] = items
            self._bus.announce("plugin_ui_changed", {"plugin": plugin})

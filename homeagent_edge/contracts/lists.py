"""The `lists` service. It only reads: every change goes through a tool.

    list_add     {list?, items}          makes the list if it is new
    list_remove  {list?, items}
    list_tick    {list?, items, done?}   `done: false` unticks
    list_replace {list?, items, old}     adds, and then removes `old`, which is {list?, items}
    list_read    {list?}
    list_clear   {list, done_only?}      a named list that is left empty goes; two always stay

`list` is a name such as `shopping`, `to-do` or `packing`; a trailing "list" and the usual other
words for the first two ("groceries", "todo", "tasks") are understood. Without it, `list_add`
means shopping, `list_read` every list, and the others whichever list holds the item.
"""

from typing import Protocol

from msgspec import Struct

from .services import Service


class Item(Struct, frozen=True):
    id: str
    text: str
    done: bool = False


class ItemList(Struct, frozen=True):
    name: str
    items: tuple[Item, ...] = ()


class Lists(Protocol):
    def all(self) -> list[ItemList]:
        """`shopping` and `to-do` are always there."""

    def named(self, name: str) -> ItemList | None: ...


LISTS = Service[Lists]("lists")

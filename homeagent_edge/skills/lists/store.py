"""Stores the lists: in memory, and on the disk before a change is acknowledged."""

import asyncio
import re
from collections.abc import Callable, Sequence

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.lists import Item, ItemList
from homeagent_edge.sdk import ConflictError, NotFoundError, Origin, Sdk
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

MAX_LISTS = 50
MAX_ITEMS = 500
_NAMED = 5
STANDING = ("shopping", "to-do")

_OTHER_WORDS = dict.fromkeys(("groceries", "grocery", "shop"), "shopping") | dict.fromkeys(
    ("todo", "todos", "to dos", "task", "tasks"), "to do"
)

Items = tuple[Item, ...]


def item_key(text: str) -> str:
    """Equal for the same item. A mark within a number counts: 1/2 kg is not 1.2 kg."""
    return names.fold(re.sub(r"(?<=\d)[^\w\s](?=\d)", lambda mark: f"mark{ord(mark[0])}x", text))


def _bare(name: str) -> str:
    words = name.split()
    if len(words) > 1 and words[0].lower() in ("the", "my", "our"):
        del words[0]
    if len(words) > 1 and words[-1].lower() == "list":
        del words[-1]
    return " ".join(words)


def _key(name: str) -> str:
    folded = names.fold(_bare(name))
    return _OTHER_WORDS.get(folded, folded)


class ListStore:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._lists = {_key(name): ItemList(name) for name in STANDING}
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        for stored in (await self._sdk.storage.items(ItemList, "list/")).values():
            self._lists[_key(stored.name)] = stored

    def all(self) -> list[ItemList]:
        return list(self._lists.values())

    def named(self, name: str) -> ItemList | None:
        return self._lists.get(_key(name))

    def get(self, name: str) -> ItemList:
        if not (found := self.named(name)):
            known = listed([item.name for item in self.all()])
            raise NotFoundError(f"there is no {_bare(name)[:100]} list; there are {known}")
        return found

    async def change(self, name: str, edit: Callable[[Items], Items], origin: Origin) -> ItemList:
        """Makes the list if it is new, and drops it if it is left empty."""
        async with self._changing:
            before = self.named(name) or self._new(name)
            after = ItemList(before.name, edit(before.items))
            if len(after.items) > MAX_ITEMS:
                raise ConflictError(f"a list holds at most {MAX_ITEMS} items; clear some first")
            if after != before:
                await self._keep(after)
            self._offer_undo(before, after, origin)
            return after

    def _new(self, name: str) -> ItemList:
        if len(self._lists) >= MAX_LISTS:
            raise ConflictError(f"there are {MAX_LISTS} lists already; clear one first")
        return ItemList(names.checked(_bare(name), "a list's name"))

    async def _keep(self, changed: ItemList) -> None:
        key = _key(changed.name)
        if changed.items or changed.name in STANDING:
            await self._sdk.storage.set(f"list/{key}", changed)
            self._lists[key] = changed
        else:
            await self._sdk.storage.delete(f"list/{key}")
            del self._lists[key]
        self._sdk.events.publish("lists_changed", {"list": changed.name})

    def _offer_undo(self, before: ItemList, after: ItemList, origin: Origin) -> None:
        async def undo(by: Origin) -> str:
            found = self.named(before.name) or ItemList(before.name)
            left = await self.change(before.name, lambda now: _taken_back(before, after, now), by)
            if left == found:
                return f"The {before.name} list has been changed since, so I left it."
            return f"I have {_undone(left, found)} the {before.name} list."

        if home := self._sdk.services.find(HOME):
            home.on_undo(origin, undo if after != before else None)


def _undone(restored: ItemList, found: ItemList) -> str:
    kept = {item.id for item in restored.items}
    if gone := [item.text for item in found.items if item.id not in kept]:
        return f"taken {listed(gone, most=_NAMED)} off"
    back = [item.text for item in restored.items if item not in found.items]
    return f"restored {listed(back, most=_NAMED)} on"


def _taken_back(before: ItemList, after: ItemList, now: Sequence[Item]) -> Items:
    """What others have changed since then stays."""
    earlier, later = ({item.id: item for item in one.items} for one in (before, after))
    items = {item.id: item for item in now if item.id in earlier or item.id not in later}
    texts = {item_key(item.text) for item in items.values()}
    for key, item in earlier.items():
        added_anew = key not in items and item_key(item.text) in texts
        if items.get(key) == later.get(key) and not added_anew:
            items[key] = item
    place = {key: number for number, key in enumerate(earlier)}
    return tuple(sorted(items.values(), key=lambda item: place.get(item.id, len(place))))

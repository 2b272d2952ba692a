"""Adds, ticks, removes and reads list items, and words each reply."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.lists import Item, ItemList
from homeagent_edge.sdk import InvalidError, NotFoundError, Origin, new_id
from homeagent_edge.text import names
from homeagent_edge.text.words import listed, sentence

from .store import Items, ListStore, item_key

_READ_OUT = 40
_SMALL_WORDS = frozenset({"the", "some", "a", "an", "my", "to", "do", "doing"})

_PRIVATE = re.compile(r"\b(?:private|secret|confidential)\b", re.IGNORECASE)


class Which(Struct, forbid_unknown_fields=True, kw_only=True):
    list: str = ""


class Entries(Which):
    items: Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)]


class Replacement(Entries):
    old: Entries


class Ticks(Entries):
    done: bool = True


class Clearing(Struct, forbid_unknown_fields=True):
    list: str
    done_only: bool = False


def _likeness(text: str) -> str:
    """The same for "the tomatoes" and "Tomato"."""
    words = [word for word in item_key(text).split() if word not in _SMALL_WORDS]
    return " ".join(map(_root, words or item_key(text).split()))


def is_part_of(text: str, item: str) -> bool:
    return set(_likeness(text).split()) <= set(_likeness(item).split())


def _root(word: str) -> str:
    """The same for "tomatoes" and "tomato", and for "mopping" and "mop"."""
    return re.sub(r"(?<=\w\w)(?:ies|es|s|e|y|(?<=\w{3})ing)$|(?<=(\w))\1(?:ing)?$", "", word)


def matching(items: Sequence[Item], text: str) -> list[Item]:
    same = [item for item in items if item_key(item.text) == item_key(text)]
    return same or [item for item in items if _likeness(item.text) == _likeness(text)]


def _texts(items: Sequence[Item]) -> str:
    return listed([item.text for item in items], most=_READ_OUT)


class ListService:
    def __init__(self, store: ListStore) -> None:
        self._store = store

    async def add(self, asked: Entries, origin: Origin) -> str:
        texts = [names.checked(text, "an item") for text in asked.items]
        if _PRIVATE.search(asked.list or "") and not self._store.named(asked.list or ""):
            raise InvalidError("all lists are shared, so I added nothing: say “remember privately”")
        added: list[Item] = []
        there: list[Item] = []

        def edit(items: Items) -> Items:
            for text in texts:
                same = [item for item in items if item_key(item.text) == item_key(text)]
                if same and not same[0].done:
                    there.extend(item for item in same if item not in added)
                else:
                    added.append(Item(new_id(), text))
                    items = (*(item for item in items if item not in same), added[-1])
            return items

        name = (await self._store.change(asked.list or "shopping", edit, origin)).name
        said = [f"Added {_texts(added)} to the {name} list."] if added else []
        return " ".join(said + [f"The {name} list already has {_texts(there)}."] * bool(there))

    async def remove(self, asked: Entries, origin: Origin) -> str:
        return await self._mark(asked, None, origin)

    async def replace(self, asked: Replacement, origin: Origin) -> str:
        """The old items go only once the new ones are on."""
        source = self._store.get(asked.old.list or "shopping")
        old = [item.text for text in asked.old.items for item in matching(source.items, text)]
        said = await self.add(asked, origin)
        if self._store.get(asked.list or "shopping").name == source.name:
            old = [text for text in old if item_key(text) not in map(item_key, asked.items)]
        if not old:
            return said
        return f"{said} {await self.remove(Entries(tuple(old), list=source.name), origin)}"

    async def tick(self, asked: Ticks, origin: Origin) -> str:
        return await self._mark(asked, asked.done, origin)

    async def read(self, asked: Which, origin: Origin) -> str:
        if asked.list:
            return _read_out(self._store.get(asked.list))
        used = [found for found in self._store.all() if found.items]
        return " ".join(map(_read_out, used)) or "Your lists are empty."

    async def clear(self, asked: Clearing, origin: Origin) -> str:
        def edit(items: Items) -> Items:
            return tuple(item for item in items if asked.done_only and not item.done)

        name = (await self._store.change(self._store.get(asked.list).name, edit, origin)).name
        return f"Cleared the {'ticked items from the ' * asked.done_only}{name} list."

    async def _mark(self, asked: Entries, done: bool | None, origin: Origin) -> str:
        """None removes them."""
        found, absent = self._find(asked)
        verb = {None: "Removed {} from", True: "Ticked off {} on", False: "Put {} back on"}[done]
        said = []
        for name, items in found.items():
            await self.mark(name, {item.id for item in items}, done, origin)
            said.append(f"{verb.format(_texts(items))} the {name} list.")
        if absent:
            where = f"the {self._store.get(asked.list).name} list" if asked.list else "any list"
            problem = f"I did not find {listed(absent, 'or')} on {where}"
            if not said:
                raise NotFoundError(problem)
            said.append(sentence(problem))
        return " ".join(said)

    async def mark(self, name: str, ids: set[str], done: bool | None, origin: Origin) -> ItemList:
        def edit(items: Items) -> Items:
            if done is None:
                return tuple(item for item in items if item.id not in ids)
            return tuple(structs.replace(i, done=done) if i.id in ids else i for i in items)

        return await self._store.change(name, edit, origin)

    def _find(self, asked: Entries) -> tuple[dict[str, list[Item]], list[str]]:
        lists = [self._store.get(asked.list)] if asked.list else self._store.all()
        found: dict[str, list[Item]] = {}
        absent = []
        for text in map(names.tidy, asked.items):
            hits = {one.name: items for one in lists if (items := matching(one.items, text))}
            if len(hits) > 1:
                raise InvalidError(f"{text} is on the {listed(list(hits))} lists. Which one?")
            for name, items in hits.items():
                found.setdefault(name, []).extend(items)
            absent += [text] * (not hits)
        return found, absent


def _read_out(one: ItemList) -> str:
    if left := [item for item in one.items if not item.done]:
        return f"The {one.name} list has {_texts(left)}."
    return f"The {one.name} list is {'all ticked off' if one.items else 'empty'}."

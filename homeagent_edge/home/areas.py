"""Rooms and floors, and guessing a room from a device's name."""

import string
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from homeagent_edge.contracts.kernel import Store
from homeagent_edge.sdk import Area, ConflictError
from homeagent_edge.text import names

if TYPE_CHECKING:
    from apsw import Connection

_USUAL_ROOMS = {
    *"attic balcony basement bathroom bedroom cellar closet conservatory corridor den".split(),
    *"driveway ensuite entrance foyer garage garden greenhouse gym hall hallway kitchen".split(),
    *"landing laundry library loft lounge nursery office pantry patio playroom porch".split(),
    *"shed stairs studio study terrace toilet workshop yard backyard".split(),
    *(f"{kind} room" for kind in "dining family guest laundry living sitting utility".split()),
    *(f"{kind} room" for kind in "boiler games kids spare".split()),
}
# "Guest bedroom" is another room than "bedroom", and mixing them up would wake someone.
_QUALIFIERS = {
    *"baby back big boys childrens downstairs front girls guest kids main master".split(),
    *"second small spare upstairs".split(),
}
_MAX_NAME_WORDS = 4
_KEPT_SUGGESTIONS = 16_384


class Areas:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._saved: dict[str, Area] = {}
        self._offered: dict[str, tuple[Area, ...]] = {}
        """By the driver that knows of them."""
        self._removed: set[str] = set()
        self._spellings: dict[str, str] = {}
        """Of the rooms that only devices tell of. Like the next, by folded name."""
        self.order: list[str] = []
        self._all: list[Area] = []
        self._by_name: dict[str, Area] = {}
        self.suggest = lru_cache(_KEPT_SUGGESTIONS)(self._suggest)
        """Drivers list all their devices again whenever one of them changes."""

    async def load(self) -> None:
        rows = await self._store.query("SELECT name, area FROM home_areas")
        self._saved = {name: msgspec.json.decode(area, type=Area) for name, area in rows}
        rows = await self._store.query("SELECT name FROM home_area_order ORDER BY position")
        self.order = [name for (name,) in rows]
        rows = await self._store.query("SELECT name FROM home_removed_areas")
        self._removed = {name for (name,) in rows}
        self._index()

    def all(self) -> list[Area]:
        return list(self._all)

    def named(self, name: str) -> Area | None:
        return self._by_name.get(names.fold(name)) if self._by_name else None

    def spelt(self, name: str) -> str:
        """The one spelling that the room of this name goes by."""
        key = names.fold(name)
        return area.name if (area := self._by_name.get(key)) else self._spellings.get(key, name)

    def note_spelling(self, name: str) -> bool:
        """Returns whether it has replaced another."""
        known = self._spellings.setdefault(key := names.fold(name), name)
        self._spellings[key] = names.better_spelling(known, name)
        return self._spellings[key] != known

    def offer(self, driver: str, areas: tuple[Area, ...]) -> bool:
        """Returns whether anything has changed."""
        if areas == self._offered.get(driver, ()):
            return False
        self._offered[driver] = areas
        self._index()
        return True

    async def save(self, area: Area, instead_of: Sequence[Area]) -> None:
        """It takes the place of the first of those. A name wins over another room's alias."""
        replaced, key = {old.name for old in instead_of}, names.fold(area.name)
        for alias in area.aliases:
            if (other := self.named(alias)) and other.name not in replaced:
                raise ConflictError(f"{alias} already means the room {other.name}")
        saved = {area.name: area}
        if (other := self.named(area.name)) and other.name not in replaced:
            left = tuple(alias for alias in other.aliases if names.fold(alias) != key)
            saved[other.name] = Area(other.name, other.floor, left)
        former = [names.fold(old.name) for old in instead_of]
        order = [
            key if name in former[:1] else name for name in self.order if name not in former[1:]
        ]
        removed = (self._removed | {*former}) - {names.fold(n) for n in (area.name, *area.aliases)}
        await self._write(replaced - saved.keys(), saved, order, removed)

    async def remove(self, area: Area) -> None:
        gone = {names.fold(name) for name in (area.name, *area.aliases)}
        order = [name for name in self.order if name not in gone]
        await self._write({area.name}, {}, order, self._removed | gone)

    async def set_order(self, rooms: Sequence[str]) -> None:
        order = list(dict.fromkeys([*map(names.fold, rooms), *self.order]))
        await self._write(set(), {}, order, self._removed)

    async def _write(
        self, dropped: set[str], saved: dict[str, Area], order: list[str], removed: set[str]
    ) -> None:
        def write(db: "Connection") -> None:
            db.executemany("DELETE FROM home_areas WHERE name = ?", [(name,) for name in dropped])
            rows = [(name, msgspec.json.encode(area).decode()) for name, area in saved.items()]
            db.executemany("INSERT OR REPLACE INTO home_areas VALUES (?, ?)", rows)
            db.execute("DELETE FROM home_area_order; DELETE FROM home_removed_areas")
            db.executemany("INSERT INTO home_area_order VALUES (?, ?)", enumerate(order))
            db.executemany("INSERT INTO home_removed_areas VALUES (?)", [(n,) for n in removed])

        await self._store.write(write)
        self._saved = {name: a for name, a in self._saved.items() if name not in dropped} | saved
        self.order, self._removed = order, removed
        self._index()

    def _suggest(self, device_name: str) -> str | None:
        words = names.fold(device_name).split()
        for size in range(_MAX_NAME_WORDS, 0, -1):
            for start in range(len(words) - size + 1):
                end = start + size
                phrase = " ".join(words[start:end])
                if phrase in self._by_name or phrase in _USUAL_ROOMS:
                    if start and words[start - 1] in _QUALIFIERS:
                        start -= 1
                    if end + 1 < len(words) and words[end].isdigit():  # "bedroom 2 lamp"
                        end += 1
                    return string.capwords(" ".join(words[start:end]))
        return None

    def _index(self) -> None:
        self.suggest.cache_clear()
        self._by_name = {
            names.fold(name): area
            for area in self._saved.values()
            for name in (area.name, *area.aliases)
        }
        merged = dict(self._saved)
        offered = [area for areas in self._offered.values() for area in areas]
        offered = [area for area in offered if names.fold(area.name) not in self._removed]
        for area in offered:  # names first, as another area's alias must not hide one
            own = self._by_name.setdefault(names.fold(area.name), Area(area.name))
            merged.setdefault(own.name, own)
        for area in offered:
            own = merged[self._by_name[names.fold(area.name)].name]
            free = tuple(name for name in area.aliases if names.fold(name) not in self._by_name)
            own = merged[own.name] = Area(own.name, own.floor or area.floor, own.aliases or free)
            self._by_name |= {names.fold(name): own for name in (own.name, *own.aliases)}
        self._all = list(merged.values())

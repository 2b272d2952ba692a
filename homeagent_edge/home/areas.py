"""Rooms and floors, and guessing a room from a device's name."""

import string
from functools import lru_cache

import msgspec

from homeagent_edge.contracts.kernel import Store
from homeagent_edge.sdk import Area, ConflictError
from homeagent_edge.text import names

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
        self._all: list[Area] = []
        self._by_name: dict[str, Area] = {}
        self.suggest = lru_cache(_KEPT_SUGGESTIONS)(self._suggest)
        """Drivers list all their devices again whenever one of them changes."""

    async def load(self) -> None:
        rows = await self._store.query("SELECT name, area FROM home_areas")
        self._saved = {name: msgspec.json.decode(area, type=Area) for name, area in rows}
        self._index()

    def all(self) -> list[Area]:
        return list(self._all)

    def named(self, name: str) -> Area | None:
        return self._by_name.get(names.fold(name)) if self._by_name else None

    def offer(self, driver: str, areas: tuple[Area, ...]) -> bool:
        """Returns whether anything has changed."""
        if areas == self._offered.get(driver, ()):
            return False
        self._offered[driver] = areas
        self._index()
        return True

    async def save(self, area: Area) -> None:
        for name in (area.name, *area.aliases):
            if (other := self.named(name)) and other.name != area.name:
                raise ConflictError(f"{name} already means the area {other.name}")
        await self._store.execute(
            "INSERT OR REPLACE INTO home_areas VALUES (?, ?)",
            (area.name, msgspec.json.encode(area).decode()),
        )
        self._saved[area.name] = area
        self._index()

    async def remove(self, area: Area) -> None:
        await self._store.execute("DELETE FROM home_areas WHERE name = ?", (area.name,))
        self._saved.pop(area.name, None)
        for driver, areas in self._offered.items():
            self._offered[driver] = tuple(one for one in areas if one.name != area.name)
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
        for area in offered:  # names first, as another area's alias must not hide one
            own = self._by_name.setdefault(names.fold(area.name), Area(area.name))
            merged.setdefault(own.name, own)
        for area in offered:
            own = merged[self._by_name[names.fold(area.name)].name]
            free = tuple(name for name in area.aliases if names.fold(name) not in self._by_name)
            own = merged[own.name] = Area(own.name, own.floor or area.floor, own.aliases or free)
            self._by_name |= {names.fold(name): own for name in (own.name, *own.aliases)}
        self._all = list(merged.values())

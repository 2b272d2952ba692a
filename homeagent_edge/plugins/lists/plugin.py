"""The lists' tools and routes."""

from functools import partial

from msgspec import Struct, structs

from homeagent_edge.sdk import NotFoundError, Plugin, Request, Role, Sdk
from homeagent_edge.sdk._hub.lists import LISTS, ItemList
from homeagent_edge.sdk._hub.typed_tools import typed_tool

from .errands import Clearing, Entries, Errands, Ticks, Which
from .shelf import Shelf


class Tick(Struct, forbid_unknown_fields=True):
    done: bool


class ClearQuery(Struct):
    done_only: bool = False


class ListsPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._shelf = Shelf(sdk)
        self._errands = errands = Errands(self._shelf)
        await self._shelf.load()
        sdk.services.provide(LISTS, self._shelf)

        tool = partial(typed_tool, on_demand=True, no_memory=True)
        member = Role.MEMBER
        for made in (
            tool("list_add", "Add to a list; by default, shopping.", errands.add, Entries),
            tool("list_read", "Read one list, or all.", errands.read, Which, read_only=True),
            tool("list_tick", "Tick items off, or untick them.", errands.tick, Ticks),
            tool("list_remove", "Take items off a list.", errands.remove, Entries, role=member),
            tool("list_clear", "Empty a list.", errands.clear, Clearing, role=member),
        ):
            sdk.tools.add(made)

        add = sdk.routes.add
        add("GET", "/api/v1/lists", self._all, role=Role.GUEST)
        add("DELETE", "/api/v1/lists/{name}", self._clear, role=member)
        add("POST", "/api/v1/lists/{name}/items", self._add, role=Role.GUEST)
        add("PATCH", "/api/v1/lists/{name}/items/{id}", self._tick, role=Role.GUEST)
        add("DELETE", "/api/v1/lists/{name}/items/{id}", partial(self._mark, None), role=member)

    async def _all(self, request: Request) -> object:
        return {"lists": self._shelf.all()}

    async def _add(self, request: Request) -> object:
        name = request.params["name"]
        await self._errands.add(structs.replace(request.json(Entries), list=name), request.origin())
        return self._shelf.get(name)

    async def _clear(self, request: Request) -> object:
        name, before = (found := self._shelf.get(request.params["name"])).name, found.items
        clearing = Clearing(name, request.options(ClearQuery).done_only)
        await self._errands.clear(clearing, request.origin())
        left = self._shelf.named(name) or ItemList(name)
        return structs.asdict(left) | {
            "removed": [item for item in before if item not in left.items]
        }

    async def _tick(self, request: Request) -> object:
        return await self._mark(request.json(Tick).done, request)

    async def _mark(self, done: bool | None, request: Request) -> object:
        found, item_id = self._shelf.get(request.params["name"]), request.params["id"]
        if all(item.id != item_id for item in found.items):
            raise NotFoundError(f"the {found.name} list has no item with the id {item_id}")
        return await self._errands.mark(found.name, {item_id}, done, request.origin())

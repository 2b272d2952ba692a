"""Routes for lists."""

from functools import partial

from msgspec import Struct, structs

from homeagent_edge.contracts.lists import ItemList
from homeagent_edge.sdk import NotFoundError, Request, Role, Sdk

from .service import Clearing, Entries, ListService
from .store import ListStore


class Tick(Struct, forbid_unknown_fields=True):
    done: bool


class ClearQuery(Struct):
    done_only: bool = False


class ListRoutes:
    def __init__(self, sdk: Sdk, store: ListStore, service: ListService) -> None:
        self._store, self._service = store, service
        add = sdk.routes.add
        add("GET", "/api/v1/lists", self._all, role=Role.GUEST)
        add("DELETE", "/api/v1/lists/{name}", self._clear, role=Role.MEMBER)
        add("POST", "/api/v1/lists/{name}/items", self._add, role=Role.GUEST)
        add("PATCH", "/api/v1/lists/{name}/items/{id}", self._tick, role=Role.GUEST)
        add(
            "DELETE", "/api/v1/lists/{name}/items/{id}", partial(self._mark, None), role=Role.MEMBER
        )

    async def _all(self, request: Request) -> object:
        """The lists and their items."""
        return {"lists": self._store.all()}

    async def _add(self, request: Request) -> object:
        """Add to a list."""
        name = request.params["name"]
        await self._service.add(structs.replace(request.json(Entries), list=name), request.origin())
        return self._store.get(name)

    async def _clear(self, request: Request) -> object:
        """Clear a list."""
        name, before = (found := self._store.get(request.params["name"])).name, found.items
        clearing = Clearing(name, request.options(ClearQuery).done_only)
        await self._service.clear(clearing, request.origin())
        left = self._store.named(name) or ItemList(name)
        return structs.asdict(left) | {
            "removed": [item for item in before if item not in left.items]
        }

    async def _tick(self, request: Request) -> object:
        """Tick or untick an item."""
        return await self._mark(request.json(Tick).done, request)

    async def _mark(self, done: bool | None, request: Request) -> object:
        """Remove an item."""
        found, item_id = self._store.get(request.params["name"]), request.params["id"]
        if all(item.id != item_id for item in found.items):
            raise NotFoundError(f"the {found.name} list has no item with the id {item_id}")
        return await self._service.mark(found.name, {item_id}, done, request.origin())

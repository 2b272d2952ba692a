"""Routes for devices, areas and actions."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, structs

from homeagent_edge.kernel.audit import Audit
from homeagent_edge.sdk import Request, Role, Sdk
from homeagent_edge.text import names

from .area_editor import AreaChange, checked_aliases, checked_place
from .registry import UserEdits
from .service import Home


class Merge(Struct, forbid_unknown_fields=True):
    into: str


class Order(Struct, forbid_unknown_fields=True):
    order: Annotated[tuple[str, ...], Meta(max_length=1000)]


class Replacement(Struct, forbid_unknown_fields=True):
    device: str


class HomeRoutes:
    def __init__(self, sdk: Sdk, home: Home, audit: Audit) -> None:
        self._home, self._registry, self._audit = home, home.registry, audit
        self._editor = home.area_editor
        add = sdk.routes.add
        add("GET", "/api/v1/devices", self.devices, role=Role.GUEST)
        add("GET", "/api/v1/devices/{id}", self.device, role=Role.GUEST)
        add("PATCH", "/api/v1/devices/{id}", self.change_device, role=Role.MEMBER)
        add("POST", "/api/v1/devices/{id}/set", self.set, role=Role.GUEST)
        add("GET", "/api/v1/devices/{id}/why", self.why, role=Role.MEMBER)
        add("GET", "/api/v1/devices/{id}/dependents", self.dependents, role=Role.MEMBER)
        add("POST", "/api/v1/devices/{id}/replace", self.replace, role=Role.MEMBER)
        add("POST", "/api/v1/actions/{id}/undo", self.undo, role=Role.GUEST)
        add("GET", "/api/v1/areas", self.areas, role=Role.GUEST)
        add("POST", "/api/v1/areas", self.add_area, role=Role.MEMBER)
        add("PATCH", "/api/v1/areas", self.order_areas, role=Role.MEMBER)
        add("POST", "/api/v1/areas/{name}/merge", self.merge_area, role=Role.MEMBER)
        add("PUT", "/api/v1/areas/{name}", self.put_area, role=Role.MEMBER)
        add("DELETE", "/api/v1/areas/{name}", self.remove_area, role=Role.MEMBER)

    async def devices(self, request: Request) -> object:
        """The devices and their state."""
        devices = self._home.devices(request.actor)
        in_use = {device.kind for device in devices}
        kinds = [kind for kind in self._home.kinds() if kind.name in in_use]
        return {"devices": devices, "kinds": kinds, "areas": self._registry.rooms_on_home()}

    async def device(self, request: Request) -> object:
        """One device."""
        return self._registry.record(request.params["id"], request.actor).device

    async def change_device(self, request: Request) -> object:
        """Name, place or guard a device."""
        change = request.json(UserEdits)
        change = structs.replace(
            change,
            name=UNSET if change.name is UNSET else names.checked(change.name, "a device's name"),
            area=UNSET if change.area is UNSET else checked_place(change.area, "a room's name"),
            aliases=UNSET if change.aliases is UNSET else checked_aliases(change.aliases),
        )
        device = await self._registry.choose(request.params["id"], change, unique=True)
        summary = f"changed {', '.join(change.given()) or 'nothing'} of {device.name}"
        entry = self._audit.entry("admin", summary, request.origin(), device.id, set=change.given())
        if change.guarded is UNSET:
            self._audit.note(entry)
        else:
            await self._audit.commit(entry)
        return device

    async def set(self, request: Request) -> object:
        """Set a device's properties, as in `{"on": true}`, and wait for its report."""
        changes = request.json(dict[str, Any])
        return await self._home.set(request.params["id"], changes, request.origin())

    async def why(self, request: Request) -> object:
        """Why a device last changed."""
        device = self._registry.record(request.params["id"]).device
        return await self._home.why(device, request.actor, request.query.get("property", ""))

    async def dependents(self, request: Request) -> object:
        """Name the rules, scenes and timers that use a device."""
        return {"dependents": self._home.dependencies.of(request.params["id"])}

    async def replace(self, request: Request) -> object:
        """Move what uses a device to another one."""
        old, new = request.params["id"], request.json(Replacement).device
        await self._home.dependencies.replace(old, new, request.origin())
        return self._registry.record(new).device

    async def undo(self, request: Request) -> object:
        """Restore what an action changed."""
        return await self._home.undoer.undo_action(request.params["id"], request.origin())

    async def areas(self, request: Request) -> object:
        """The rooms."""
        return {"areas": self._home.areas()}

    async def order_areas(self, request: Request) -> object:
        """Put the rooms in order."""
        await self._editor.order(request.json(Order).order)
        return await self.areas(request)

    async def add_area(self, request: Request) -> object:
        """Add a room."""
        return await self._editor.add(request.json(AreaChange), request.origin())

    async def put_area(self, request: Request) -> object:
        """Make or rename a room, or set its floor and aliases."""
        change = request.json(AreaChange)
        if change.name is not UNSET:
            self._editor.get(request.params["name"])
        return await self._editor.change(request.params["name"], change, request.origin())

    async def merge_area(self, request: Request) -> object:
        """Merge a room into another."""
        into = request.json(Merge).into
        return await self._editor.merge(request.params["name"], into, request.origin())

    async def remove_area(self, request: Request) -> object:
        """Remove a room."""
        await self._editor.remove(request.params["name"], request.origin())
        return {"status": "removed"}

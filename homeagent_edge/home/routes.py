"""Routes for devices, areas and actions."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType, structs

from homeagent_edge.kernel.audit import Audit
from homeagent_edge.sdk import Area, InvalidError, NotFoundError, Request, Role, Sdk
from homeagent_edge.text import names

from .registry import UserEdits
from .service import Home

MAX_ALIASES = 20


class AreaChange(Struct, forbid_unknown_fields=True):
    floor: str | UnsetType | None = UNSET
    aliases: tuple[str, ...] | UnsetType = UNSET


class Replacement(Struct, forbid_unknown_fields=True):
    device: str


def _aliases(aliases: tuple[str, ...]) -> tuple[str, ...]:
    if len(aliases) > MAX_ALIASES:
        raise InvalidError(f"at most {MAX_ALIASES} aliases are allowed")
    return tuple(dict.fromkeys(names.checked(alias, "an alias") for alias in aliases))


def _place(name: str | None, what: str) -> str | None:
    """A field left empty in a form means none."""
    return names.checked(name, what) if name and name.strip() else None


class HomeRoutes:
    def __init__(self, sdk: Sdk, home: Home, audit: Audit) -> None:
        self._home, self._registry, self._audit = home, home.registry, audit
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
        add("PUT", "/api/v1/areas/{name}", self.put_area, role=Role.MEMBER)
        add("DELETE", "/api/v1/areas/{name}", self.remove_area, role=Role.MEMBER)

    async def devices(self, request: Request) -> object:
        devices = self._home.devices(request.actor)
        in_use = {device.kind for device in devices}
        return {"devices": devices, "kinds": [k for k in self._home.kinds() if k.name in in_use]}

    async def device(self, request: Request) -> object:
        return self._registry.record(request.params["id"], request.actor).device

    async def change_device(self, request: Request) -> object:
        change = request.json(UserEdits)
        change = structs.replace(
            change,
            name=UNSET if change.name is UNSET else names.checked(change.name, "a device's name"),
            area=UNSET if change.area is UNSET else _place(change.area, "an area's name"),
            aliases=UNSET if change.aliases is UNSET else _aliases(change.aliases),
        )
        device = await self._registry.choose(request.params["id"], change)
        summary = f"changed {', '.join(change.given()) or 'nothing'} of {device.name}"
        entry = self._audit.entry("admin", summary, request.origin(), device.id, set=change.given())
        if change.guarded is UNSET:
            self._audit.note(entry)
        else:
            await self._audit.commit(entry)
        return device

    async def set(self, request: Request) -> object:
        changes = request.json(dict[str, Any])
        return await self._home.set(request.params["id"], changes, request.origin())

    async def why(self, request: Request) -> object:
        device = self._registry.record(request.params["id"]).device
        return await self._home.why(device, request.actor, request.query.get("property", ""))

    async def dependents(self, request: Request) -> object:
        return {"dependents": self._home.dependencies.of(request.params["id"])}

    async def replace(self, request: Request) -> object:
        old, new = request.params["id"], request.json(Replacement).device
        await self._home.dependencies.replace(old, new, request.origin())
        return self._registry.record(new).device

    async def undo(self, request: Request) -> object:
        return await self._home.undoer.undo_action(request.params["id"], request.origin())

    async def areas(self, request: Request) -> object:
        return {"areas": self._home.areas()}

    async def put_area(self, request: Request) -> object:
        change = request.json(AreaChange)
        name = names.checked(request.params["name"], "an area's name")
        area = self._home.area(name) or Area(name)
        area = Area(
            area.name,
            area.floor if change.floor is UNSET else _place(change.floor, "a floor's name"),
            area.aliases if change.aliases is UNSET else _aliases(change.aliases),
        )
        await self._registry.save_area(area)
        return area

    async def remove_area(self, request: Request) -> object:
        if not (area := self._home.area(request.params["name"])):
            raise NotFoundError(f"there is no area called {request.params['name']}")
        await self._registry.remove_area(area)
        return {"status": "removed"}

"""Routes for modes."""

from functools import partial

from msgspec import structs

from homeagent_edge.sdk import Request, Response, Role, Sdk

from .definition import Change, Mode
from .service import ModeService


def _view(device: str, mode: Mode) -> object:
    return {"id": device, **structs.asdict(mode)}


class ModeRoutes:
    def __init__(self, sdk: Sdk, service: ModeService) -> None:
        self._service = service
        add = partial(sdk.routes.add, role=Role.MEMBER)
        add("GET", "/api/v1/modes", self._all)
        add("POST", "/api/v1/modes", self._create)
        add("PATCH", "/api/v1/modes/{id}", self._change)
        add("DELETE", "/api/v1/modes/{id}", self._delete)

    async def _all(self, request: Request) -> object:
        """List the modes and stored values."""
        return {"modes": [_view(*one) for one in self._service.all().items()]}

    async def _create(self, request: Request) -> object:
        """Make a flag, choice, number or counter."""
        device = await self._service.create(request.json(Mode), request.origin())
        return Response.json(_view(device, self._service.all()[device]), 201)

    async def _change(self, request: Request) -> object:
        """Change a mode's name, options or range."""
        change = request.json(Change)
        device = await self._service.change(request.params["id"], change, request.origin())
        return _view(device, self._service.all()[device])

    async def _delete(self, request: Request) -> object:
        """Delete a mode."""
        await self._service.delete(request.params["id"], request.origin())
        return {"status": "removed"}

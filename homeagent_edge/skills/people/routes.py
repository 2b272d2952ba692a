"""Routes for people, and each person's secret address."""

from functools import partial

from msgspec import Struct

from homeagent_edge.contracts.people import HOUSEHOLD_DEVICE
from homeagent_edge.sdk import (
    DeniedError,
    Device,
    NotFoundError,
    Request,
    Response,
    Role,
    Sdk,
    UnavailableError,
)

from .person import whereabouts
from .service import Change, PeopleService

HOOK = "/hooks/people"
MAX_HOOK_BYTES = 64 * 1024


class NewPerson(Struct, forbid_unknown_fields=True):
    name: str | None = None
    """Without one, it is whoever asks."""


class PeopleRoutes:
    def __init__(self, sdk: Sdk, service: PeopleService) -> None:
        self._sdk, self._service = sdk, service
        add = partial(sdk.routes.add, role=Role.MEMBER)
        add("GET", "/api/v1/people", self._all)
        add("POST", "/api/v1/people", self._add)
        add("PATCH", "/api/v1/people/{id}", self._change)
        add("DELETE", "/api/v1/people/{id}", self._remove)
        add("POST", "/api/v1/people/{id}/address", self._new_address)
        add("DELETE", "/api/v1/people/{id}/address", self._end_address)
        hook = partial(sdk.routes.add, "POST", role=Role.GUEST, max_body=MAX_HOOK_BYTES)
        hook(HOOK + "/{secret}/home", partial(self._mark, True))
        hook(HOOK + "/{secret}/away", partial(self._mark, False))
        hook(HOOK + "/{secret}/owntracks", self._owntracks)

    async def _all(self, request: Request) -> object:
        """Who is home."""
        whole = self._sdk.devices.get(HOUSEHOLD_DEVICE)
        people = [self._view(device, request) for device in self._service.everyone()]
        return {"people": people, "home": whereabouts(whole)}

    async def _add(self, request: Request) -> object:
        """Track whether a person is home. With no name, that is you."""
        if (name := request.json(NewPerson).name) is None:
            device = await self._service.person_for(request.origin())
        elif request.actor.role is Role.OWNER:
            device = await self._service.add(name, request.origin())
        else:
            raise DeniedError("only an owner may add someone else")
        return Response.json(self._one(device, request), 201)

    async def _change(self, request: Request) -> object:
        """Change a person's name or sources."""
        await self._service.change(request.params["id"], request.json(Change), request.origin())
        return self._one(request.params["id"], request)

    async def _remove(self, request: Request) -> object:
        """Stop tracking whether a person is home."""
        await self._service.remove(request.params["id"], request.origin())
        return {"status": "removed"}

    async def _new_address(self, request: Request) -> object:
        """Make the secret addresses that a person's phone calls as they come and go."""
        secret = await self._service.set_secret(request.params["id"], request.origin(), wanted=True)
        paths = {name: f"{HOOK}/{secret}/{name}" for name in ("home", "away", "owntracks")}
        return Response.json(paths, 201)

    async def _end_address(self, request: Request) -> object:
        """Revoke a person's secret addresses."""
        await self._service.set_secret(request.params["id"], request.origin(), wanted=False)
        return {"status": "removed"}

    async def _mark(self, home: bool, request: Request) -> object:
        """Say that a person has come home, or has left."""
        action = await self._service.mark_by_secret(request.params["secret"], home)
        if action.status != "confirmed":
            raise UnavailableError(f"the hub could not note that: {action.detail or 'try again'}")
        return {"home": home}

    async def _owntracks(self, request: Request) -> object:
        """Take a message from OwnTracks."""
        await self._service.take_owntracks(request.params["secret"], request.body)
        return []  # the app takes the reply for a list of commands

    def _one(self, device_id: str, request: Request) -> object:
        if not (device := self._sdk.devices.get(device_id)):
            raise NotFoundError("that person has just been removed")
        return self._view(device, request)

    def _view(self, device: Device, request: Request) -> object:
        person, actor = self._service.all().get(device.id), request.actor
        shown = {
            "id": device.id,
            "name": device.name,
            "home": whereabouts(device),
            "source": (person.source or None) if person else device.id,
            "you": bool(person and person.user == actor.id),
        }
        if not (person and (shown["you"] or actor.role is Role.OWNER)):
            return shown
        sources = {name: getattr(person, name) for name in ("trackers", "owntracks", "phones")}
        return shown | sources | {"has_address": bool(person.secret)}

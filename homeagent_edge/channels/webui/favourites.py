"""Each person's own Home screen: the devices that they keep at the top, and those they hide."""

import asyncio

from msgspec import Struct

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import Event, NotFoundError, Request, Role, Sdk

MAX_KEPT = 2000
"""Devices that are gone may come back, so they stay listed until the oldest have to go."""


class Choices(Struct, frozen=True):
    """Device ids, in the order in which they were chosen. None is in both."""

    favourites: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()


class Placing(Struct, forbid_unknown_fields=True):
    favourite: bool = False
    hidden: bool = False


class Favourites:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._changing = asyncio.Lock()

    def start(self) -> None:
        self._sdk.routes.add("GET", "/api/v1/me/home", self._get, role=Role.GUEST)
        self._sdk.routes.add("PUT", "/api/v1/me/home/{id}", self._put, role=Role.GUEST)
        self._sdk.events.subscribe("user_removed", self._on_user_removed)

    async def _get(self, request: Request) -> Choices:
        """Your favourite and hidden devices."""
        return await self._sdk.storage.get(f"home/{request.actor.id}", Choices) or Choices()

    async def _put(self, request: Request) -> Choices:
        """Make a device one of your favourites, or hide it."""
        placing, device, user = request.json(Placing), request.params["id"], request.actor
        if all(one.id != device for one in self._sdk.services.get(HOME).devices(user)):
            raise NotFoundError(f"there is no device with the id {device[:100]}")

        def listed(ids: tuple[str, ...], wanted: bool) -> tuple[str, ...]:
            return (*(one for one in ids if one != device), *[device] * wanted)[-MAX_KEPT:]

        async with self._changing:
            before = await self._get(request)
            after = Choices(
                listed(before.favourites, placing.favourite and not placing.hidden),
                listed(before.hidden, placing.hidden),
            )
            await self._sdk.storage.set(f"home/{user.id}", after)
        self._sdk.events.publish("favourites_changed", {}, audience=user.id)
        return after

    async def _on_user_removed(self, event: Event) -> None:
        await self._sdk.storage.delete(f"home/{event.payload['id']}")

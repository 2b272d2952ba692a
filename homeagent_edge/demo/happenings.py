"""Lets a visitor do what people do in a home: ring the bell, walk past a sensor, spill water."""

from collections.abc import Awaitable, Callable, Mapping

from msgspec import Struct

from homeagent_edge.sdk import Device, NotFoundError, Request, Role, Sdk

Happening = Callable[[], Awaitable[None]]
Source = Callable[[Device], Mapping[str, Happening]]
"""What can happen to a device, by the words on its button."""


class _Wanted(Struct, forbid_unknown_fields=True):
    device: str
    happening: str


class Happenings:
    def __init__(self, sdk: Sdk, *sources: Source) -> None:
        self._sdk, self._sources = sdk, sources
        sdk.routes.add("GET", "/api/v1/demo/happenings", self._get, role=Role.MEMBER)
        sdk.routes.add("POST", "/api/v1/demo/happenings", self._post, role=Role.MEMBER)

    def _of(self, device: Device) -> dict[str, Happening]:
        return {name: run for source in self._sources for name, run in source(device).items()}

    async def _get(self, _request: Request) -> object:
        possible = {device.id: list(self._of(device)) for device in self._sdk.devices.all()}
        return {"happenings": {device: names for device, names in possible.items() if names}}

    async def _post(self, request: Request) -> object:
        wanted = request.json(_Wanted)
        device = self._sdk.devices.find(wanted.device)
        if not (happen := self._of(device).get(wanted.happening)):
            raise NotFoundError(f"“{wanted.happening[:100]}” cannot happen to {device.name}")
        await happen()
        return {"status": "done"}

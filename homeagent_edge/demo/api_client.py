"""Calls the hub's own API as the demo's owner."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from homeagent_edge.contracts.kernel import AUTH, ROUTER
from homeagent_edge.sdk import HubError, Request, Sdk

from .zigbee_devices import DEVICES


async def once(sdk: Sdk, key: str, work: Callable[[Sdk], Awaitable[None]]) -> None:
    """Begin `work`, unless an earlier start has finished it."""

    async def attempt() -> None:
        try:
            await work(sdk)
        except HubError as error:  # the hub is stopping, or a plugin was switched off
            sdk.log.info("the next start will finish setting the demo up: %s", error)
        else:
            await sdk.storage.set(key, True)

    if not await sdk.storage.get(key, bool):
        sdk.spawn(attempt())


async def all_joined(sdk: Sdk) -> None:
    changed = asyncio.Event()
    stop_watching = sdk.events.subscribe("devices_changed", lambda _event: changed.set())
    while not {thing.name for thing in DEVICES} <= {device.name for device in sdk.devices.all()}:
        await changed.wait()  # the driver may start after this plugin
        changed.clear()
    stop_watching()


async def as_owner(sdk: Sdk, method: str, path: str, body: object) -> Any:
    async def read_body(_limit: int) -> bytes:
        return msgspec.json.encode(body)

    request = Request(method, f"/api/v1{path}", sdk.services.get(AUTH).owner(), "demo")
    response = await sdk.services.get(ROUTER).dispatch(request, read_body)
    if response.status >= 400:
        raise HubError(f"{method} {path} gave {response.status}: {response.body!r}")
    return msgspec.json.decode(response.body) if isinstance(response.body, bytes) else None

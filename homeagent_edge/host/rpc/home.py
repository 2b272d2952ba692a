"""SDK calls for devices."""

import hashlib
import re

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import (
    HOUSEHOLD,
    Actor,
    ConflictError,
    DeviceInfo,
    DeviceKind,
    Driver,
    DriverLink,
    InvalidError,
    State,
)
from homeagent_edge.text.words import listed

from ..session import Json, Session, serves, shaped, tidied

MAX_DEVICES = 256
MAX_TEXT = 200


class _Provided(Driver):
    def __init__(self, session: Session) -> None:
        self.name = session.name
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,46}", self.name):
            self.name = f"plugin-{hashlib.sha256(self.name.encode()).hexdigest()[:12]}"
        self.description = f"Devices of the plugin {session.name}"
        self.callback = 0
        self._session = session

    async def send(self, key: str, changes: State) -> None:
        await self._session.call(self.callback, key, changes)


def _viewer(session: Session) -> Actor:
    """A plugin that answers a guest is shown only what that guest may see."""
    cause = session.cause
    return cause.actor if cause and cause.actor.id != f"plugin:{session.name}" else HOUSEHOLD


@serves("devices.list")
def every(session: Session) -> object:
    devices, home = session.sdk.devices.all(), session.scope.services.get(HOME)
    return [device for device in devices if home.shows(device.id, _viewer(session))]


@serves("devices.get")
def get(session: Session, device: str) -> object:
    session.scope.need("devices.read")
    area = session.cause.area if session.cause else None
    return session.scope.services.get(HOME).find(device, area, _viewer(session))


@serves("devices.set")
async def command(session: Session, device: str, changes: Json) -> object:
    found = session.sdk.devices.find(device, session.cause.area if session.cause else None)
    return await session.sdk.devices.set(found.id, changes, session.cause)


@serves("devices.declare_kind")
def declare_kind(session: Session, kind: Json) -> None:
    session.sdk.devices.declare_kind(shaped(tidied(kind), DeviceKind, "the kind"))


@serves("devices.provide")
async def provide(session: Session, devices: list[Json], callback: int) -> None:
    if len(devices) > MAX_DEVICES:
        raise InvalidError(f"a plugin may provide at most {MAX_DEVICES} devices")
    # Its addresses are its own, so that it cannot pose as part of another driver's device.
    kinds = {kind.name: kind for kind in session.scope.services.get(HOME).kinds()}
    given = [
        device | {"address": f"{session.name}:{device.get('address', device.get('key'))}"}
        for device in tidied(devices)
    ]
    infos = shaped(given, list[DeviceInfo], "a device")
    for number, info in enumerate(infos):
        if info.kind not in kinds:
            known = listed(list(kinds), "or", most=len(kinds))
            raise InvalidError(f"{info.kind[:50]} is no kind: declare it first, or use {known}")
        if not info.properties:
            infos[number] = structs.replace(info, properties=kinds[info.kind].properties)
    if not session.driver:
        await session.sdk.devices.add_driver(driver := _Provided(session))
        session.driver = driver

    def withdraw() -> None:
        if session.driver.callback == callback:
            session.driver.link.sync([])

    earlier, session.driver.callback = session.driver.callback, callback
    if earlier:
        session.drop(earlier)
    session.keep(callback, lambda: withdraw)
    session.driver.link.sync(infos)


def _link(session: Session) -> DriverLink:
    if not session.driver:
        raise ConflictError("the plugin has not provided any devices")
    link: DriverLink = session.driver.link
    return link


@serves("devices.report")
def report(session: Session, key: str, state: Json, replayed: bool = False) -> None:
    _link(session).report(key, state, live=not replayed)


@serves("devices.press")
def press(session: Session, key: str, action: str) -> None:
    _link(session).press(key, action[:MAX_TEXT])


@serves("devices.set_available")
def set_available(session: Session, key: str, available: bool) -> None:
    _link(session).set_available(key, available)


@serves("devices.set_offline")
def set_offline(session: Session, reason: str = "") -> None:
    _link(session).set_offline(reason[:MAX_TEXT] or None)


@serves("devices.fail")
def fail(session: Session, key: str, reason: str) -> None:
    _link(session).fail(key, reason[:MAX_TEXT] or "it went wrong")


@serves("devices.remove")
def remove(session: Session, key: str) -> None:
    _link(session).remove(key)

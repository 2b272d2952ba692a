"""SDK calls for devices."""

import hashlib
import re

from homeagent_edge.sdk import ConflictError, DeviceInfo, Driver, InvalidError, State

from ..session import Json, Session, serves, shaped, tidied

MAX_DEVICES = 256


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


@serves("devices.list")
def every(session: Session) -> object:
    return session.sdk.devices.all()


@serves("devices.get")
def get(session: Session, device: str) -> object:
    return session.sdk.devices.find(device, session.cause.area if session.cause else None)


@serves("devices.set")
async def command(session: Session, device: str, changes: Json) -> object:
    found = session.sdk.devices.find(device, session.cause.area if session.cause else None)
    return await session.sdk.devices.set(found.id, changes, session.cause)


@serves("devices.provide")
async def provide(session: Session, devices: list[Json], callback: int) -> None:
    if len(devices) > MAX_DEVICES:
        raise InvalidError(f"a plugin may provide at most {MAX_DEVICES} devices")
    # Its addresses are its own, so that it cannot pose as part of another driver's device.
    given = [
        device | {"address": f"{session.name}:{device.get('address', device.get('key'))}"}
        for device in tidied(devices)
    ]
    infos = shaped(given, list[DeviceInfo], "a device")
    if not session.driver:
        await session.sdk.devices.add_driver(driver := _Provided(session))
        session.driver = driver
    session.driver.callback = callback
    session.keep(callback, lambda: lambda: session.driver.link.sync([]))
    session.driver.link.sync(infos)


@serves("devices.report")
def report(session: Session, key: str, state: Json) -> None:
    if not session.driver:
        raise ConflictError("the plugin has not provided any devices")
    session.driver.link.report(key, state)

"""Keeps the described devices on their pins."""

import contextlib
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from homeagent_edge.sdk import (
    ConfiguredDevices,
    ConflictError,
    DeviceInfo,
    Driver,
    HubError,
    InvalidError,
    Sdk,
    State,
    UnavailableError,
)

from . import backends, configs, header, onewire
from .base import Hardware, Part
from .configs import Opener, Sensed, Shape, Switched, Thermometer

if TYPE_CHECKING:
    from .outputs import Interlock

RETRY_SECONDS = 15


class GpioDriver(Driver):
    name = "gpio"
    description = "Relays, lights, buttons and sensors on the Pi's pins"

    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._configured = ConfiguredDevices[Shape](sdk, Shape, self)
        self._backend: str | None = None
        self._factory: Any = None
        self._parts: dict[str, Part[Any]] = {}
        self._interlocks: dict[str, Interlock] = {}

    async def start(self) -> None:
        self._hardware = Hardware(
            self._sdk, self.link, lambda pin: self._pins().pin(pin), self._configured.set_outage
        )
        self._sdk.own(self._release)  # also if the start fails half way
        await self._configured.start(self)
        self._retrying = self._sdk.spawn(self._retry())

    async def stop(self) -> None:
        self._retrying.cancel()
        self._release()

    async def send(self, key: str, changes: State) -> None:
        if key not in self._parts:
            raise UnavailableError("its pin is not claimed")
        await self._parts[key].send(changes)

    def overview(self) -> dict[str, Any]:
        problem, held = None, {}
        try:
            held = {pin: holder for pin in header.PINS if (holder := self._holder(pin))}
        except HubError as error:
            problem = str(error)
        devices = {
            pin: (self.link.device_id(key), self._name(key))
            for key, config in self._configured.configs.items()
            for pin in configs.pins(config)
        }
        return {"backend": self._backend, "problem": problem, "pins": header.layout(devices, held)}

    def thermometers(self) -> list[dict[str, Any]]:
        used = {
            config.sensor: self.link.device_id(key)
            for key, config in self._configured.configs.items()
            if isinstance(config, Thermometer)
        }
        return [{"sensor": one, "device": used.get(one)} for one in onewire.sensors(self._sdk)]

    def describe(self, key: str, config: Shape) -> DeviceInfo:
        return configs.describe(key, config)

    def targets(self, config: Shape) -> Collection[str]:
        return [f"GPIO{config.pin}"] if isinstance(config, Switched | Opener) else []

    async def test(self, key: str, config: Shape, others: Mapping[str, Shape]) -> None:
        if isinstance(config, Thermometer):
            for other, known in others.items():
                if isinstance(known, Thermometer) and known.sensor == config.sensor:
                    raise ConflictError(f"{config.sensor} is already used by {self._name(other)}")
            await onewire.read(self._sdk, config.sensor)
            return
        _check_wiring(config)
        ours = {pin: other for other, known in others.items() for pin in configs.pins(known)}
        its_own = configs.pins(self._parts[key].config) if key in self._parts else []
        for pin in configs.pins(config):
            if pin in ours:
                raise ConflictError(
                    f"{header.name(pin)} is already used by {self._name(ours[pin])}"
                )
            if pin not in its_own and (holder := self._holder(pin)):
                raise ConflictError(f"{header.name(pin)} is held by {holder}, outside the hub")

    async def attach(self, key: str, config: Shape) -> None:
        if (part := self._parts.get(key)) and configs.same_wiring(part.config, config):
            part.update(config)  # a rename must not switch anything off
            return
        await self.detach(key)
        part = self._make(key, config)
        try:
            part.open()
        except BaseException:
            part.close()
            raise
        self._parts[key] = part

    async def detach(self, key: str) -> None:
        if part := self._parts.pop(key, None):
            part.close()

    def _make(self, key: str, config: Shape) -> Part[Any]:
        from .inputs import Input  # most hubs use no pin
        from .outputs import Interlock, Pulser, Switch

        match config:
            case Switched():
                name = (config.interlock or "").strip().casefold()
                interlock = self._interlocks.setdefault(name, Interlock()) if name else Interlock()
                return Switch(self._hardware, key, config, interlock)
            case Opener():
                return Pulser(self._hardware, key, config)
            case Thermometer():
                return onewire.Probe(self._hardware, key, config)
            case _:
                return Input(self._hardware, key, config)

    def _name(self, key: str) -> str:
        device = self._sdk.devices.get(self.link.device_id(key))
        return device.name if device else self._configured.configs[key].name

    def _pins(self) -> Any:
        if self._factory is None:
            self._backend, self._factory = backends.open_pins(self._sdk)
        return self._factory

    def _holder(self, pin: int) -> str | None:
        factory = self._pins()
        with backends.pin_errors(header.name(pin)):
            return factory.holder(pin) if hasattr(factory, "holder") else None

    async def _retry(self) -> None:
        """At boot, the hub may be up before it is allowed at the chip."""
        while self._configured.configs.keys() - self._parts.keys():
            await self._sdk.clock.sleep(RETRY_SECONDS)
            await self._configured.retry()

    def _release(self) -> None:
        while self._parts:
            try:
                self._parts.popitem()[1].close()
            except Exception:  # the others must still be made safe
                self._sdk.log.exception("could not release a pin")
        if factory := self._factory:
            self._factory = None
            with contextlib.suppress(OSError):
                factory.close()


def _check_wiring(config: Shape) -> None:
    if isinstance(config, Opener) and config.contact_pin == config.pin:
        raise InvalidError("an opener's contact_pin must differ from its pin")
    if isinstance(config, Sensed) and config.pin in header.ALWAYS_PULLED_UP and config.pull != "up":
        raise InvalidError(
            f"{header.name(config.pin)} has a resistor on the board: pull must be up"
        )

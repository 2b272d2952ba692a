"""Relays, LEDs, PWM and openers. Each is claimed at its off level, and left at it."""

import contextlib
import math
import time
from dataclasses import dataclass, field
from typing import Any, TypeVar

from homeagent_edge.sdk import BusyError, ConflictError, HubError, State, UnavailableError, Value

from . import header
from .backends import pin_errors
from .base import Hardware, Part
from .configs import Contact, Opener, Pwm, Switched, Wired
from .inputs import Input

W = TypeVar("W", bound=Wired)

RETRY_SECONDS = 1
SETTLE_SECONDS = 0.001
"""What a pin with a capacitor on it gets to reach its level."""
HUB_SECONDS = 0.2
"""How long a forced "off" may take by way of the hub, which records its cause."""


class Output(Part[W]):
    _pin: Any = None

    def open(self) -> None:
        with pin_errors(header.name(self.config.pin)):
            pin = self.hardware.pin(self.config.pin)
            pin.output_with_state(int(self.config.active_low))
        self._pin = pin

    def close(self) -> None:
        super().close()
        if self._pin:
            try:
                self._drive(0)
            except HubError as error:
                self.hardware.sdk.log.error("%s may still be on: %s", self.config.name, error)
            pin, self._pin = self._pin, None
            pin.close()

    def _drive(self, power: float) -> None:
        name = header.name(self.config.pin)
        if not self._pin:
            raise UnavailableError(f"{name} has been released")
        level = 1 - power if self.config.active_low else power
        with pin_errors(name):
            self._pin.state = level
            for _ in range(2):
                if math.isclose(self._pin.state, level, abs_tol=0.01):
                    return
                time.sleep(SETTLE_SECONDS)
        raise UnavailableError(f"{name} does not follow: check its wiring for a short")

    async def _insist_on_off(self) -> None:
        failed = False
        while True:
            try:
                self._drive(0)
                break
            except HubError as error:
                failed = True
                self.lose(f"it could not be switched off: {error}")
                await self.clock.sleep(RETRY_SECONDS)
        if failed:
            self.recover()


@dataclass
class Interlock:
    members: "list[Switch]" = field(default_factory=list)
    wanted: "Switch | None" = None
    """The only member that may come on."""
    last_off: tuple[str, float] = ("", -math.inf)
    """The key of the one that went off last, and when."""


class Switch(Output[Switched]):
    def __init__(
        self, hardware: Hardware, key: str, config: Switched, interlock: Interlock
    ) -> None:
        super().__init__(hardware, key, config)
        self._interlock = interlock
        self._on_since: float | None = None
        self._percent = 100.0

    def open(self) -> None:
        super().open()
        self._interlock.members.append(self)
        if isinstance(self.config, Pwm):
            with pin_errors(header.name(self.config.pin)):
                self._pin.frequency = self.config.frequency
        self._tell(live=False)

    def close(self) -> None:
        super().close()
        self._note_off()
        if self in self._interlock.members:
            self._interlock.members.remove(self)

    def update(self, config: Switched) -> None:
        super().update(config)
        self._limit_time()

    async def send(self, changes: State) -> None:
        if changes.get("on") is False:
            if self._interlock.wanted is self:
                self._interlock.wanted = None
            self._switch_off()
            return
        await self._make_way()
        asked = changes.get(self.config.level) if isinstance(self.config, Pwm) else None
        percent = asked if isinstance(asked, int | float) else self._percent
        try:
            self._drive(percent / 100)
        except HubError:
            self.run(self._force_off())  # what is reported as failed must not stay driven
            raise
        self._percent = percent
        if self._on_since is None:  # asking again does not buy more time
            self._on_since = self.clock.monotonic()
            self._limit_time()
        self._tell()

    async def _make_way(self) -> None:
        """Break before make, with a pause in which a relay's contacts part."""
        interlock = self._interlock
        interlock.wanted = self
        for other in list(interlock.members):
            if interlock.wanted is self and other is not self and other._on_since is not None:
                await other._ask_off()
            if interlock.wanted is self and other is not self and other._on_since is not None:
                try:
                    other._switch_off()
                except HubError as error:
                    raise ConflictError(f"{other.config.name} is still on: {error}") from error
        key, at = interlock.last_off
        pause = max((one.config.interlock_seconds for one in interlock.members), default=0)
        if key != self.key and (left := at + pause - self.clock.monotonic()) > 0:
            await self.clock.sleep(left)
        if interlock.wanted is not self:
            raise ConflictError("a later command took its place")

    def _switch_off(self) -> None:
        self._drive(0)
        self._note_off()
        self._tell()

    async def _ask_off(self) -> None:
        with contextlib.suppress(HubError, TimeoutError):
            async with self.clock.timeout(HUB_SECONDS):
                await self.hardware.sdk.devices.set(
                    self.hardware.link.device_id(self.key), {"on": False}
                )

    async def _force_off(self) -> None:
        await self._insist_on_off()
        self._note_off()
        self._tell()

    def _limit_time(self) -> None:
        if self._on_since is not None:
            limit = self.config.max_on_seconds
            self.run(self._expire(self._on_since + limit) if limit else None)

    async def _expire(self, due: float) -> None:
        await self.clock.sleep(due - self.clock.monotonic())
        self.hardware.sdk.log.info("%s has reached its maximum on-time", self.config.name)
        await self._ask_off()
        if self._on_since is not None and self._on_since < due:
            await self._force_off()

    def _note_off(self) -> None:
        self.run(None)
        if self._on_since is not None:
            self._on_since = None
            self._interlock.last_off = (self.key, self.clock.monotonic())

    def _tell(self, *, live: bool = True) -> None:
        state: dict[str, Value] = {"on": self._on_since is not None}
        if isinstance(self.config, Pwm):
            state[self.config.level] = round(self._percent)
        self.report(state, live=live)


class Pulser(Output[Opener]):
    _contact: Input | None = None
    _pressing = False

    def open(self) -> None:
        super().open()
        config = self.config
        if config.contact_pin:
            contact = Contact(
                name=config.name, pin=config.contact_pin, active_low=config.contact_active_low
            )
            self._contact = Input(self.hardware, self.key, contact)
            self._contact.open()

    def close(self) -> None:
        super().close()
        if self._contact:
            self._contact.close()

    async def send(self, changes: State) -> None:
        if self._pressing:
            raise BusyError("its button is still being pressed")
        self._pressing, due = True, self.clock.monotonic()
        try:
            self._drive(1)
            due = self.clock.monotonic() + self.config.pulse_seconds
        finally:
            self.run(self._let_go(due))

    async def _let_go(self, due: float) -> None:
        await self.clock.sleep(due - self.clock.monotonic())
        await self._insist_on_off()
        self._pressing = False

"""gpiozero's mock pins, with a record of what was driven, and shorthand for the routes."""

import asyncio

from gpiozero.pins.mock import MockFactory, MockPWMPin

DEVICES = "/drivers/gpio/devices"


class RecordedPin(MockPWMPin):
    stuck = None

    def _set_state(self, value):
        super()._set_state(value)
        self.factory.driven.append((self._number, value))

    def _get_state(self):
        return super()._get_state() if self.stuck is None else self.stuck


class Board(MockFactory):
    def __init__(self):
        super().__init__("a02082", RecordedPin)
        self.driven = []

    def levels(self, pin):
        return [level for number, level in self.driven if number == pin]

    async def drive(self, pin, *levels):
        """From another thread, as the real libraries call back."""

        def work():
            for level in levels:
                (self.pin(pin).drive_high if level else self.pin(pin).drive_low)()

        await asyncio.to_thread(work)


async def add(hub, name, kind_of, pin=None, **more):
    """Returns the route of the new device's description."""
    config = {"name": name, "type": kind_of, **({"pin": pin} if pin else {}), **more}
    return f"{DEVICES}/{(await hub.api('POST', DEVICES, config))['id']}"


async def refusal(hub, **config):
    status, reply = await hub.request("POST", DEVICES, {"name": "New", **config})
    return status, reply.get("error")


def state(hub, name):
    return hub.sdk.devices.find(name).state

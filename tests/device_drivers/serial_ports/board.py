"""The far end of a real pseudo-terminal, with links to it as udev would make them."""

import asyncio
import os
import tty

from tests.support import eventually

DEVICES = "/drivers/serial/devices"
RELAY = {"kind": "switch", "properties": {"on": {"key": "relay", "command": "RELAY {value}"}}}
THERMOMETER = {"properties": {"temperature": {}}}


class Board:
    def __init__(self, dev):
        (dev / "serial/by-id").mkdir(parents=True)
        self.dev, self.port = dev, str(dev / "serial/by-id/usb-Arduino_Uno_7573-if00")
        self.received, self.answers = b"", {}
        self.fd = None

    def plug(self, name="ttyACM0"):
        self.fd, self.terminal = os.openpty()
        tty.setraw(self.terminal)
        self._links = [self.dev / name, self.dev / self.port]
        self._links[0].symlink_to(os.ttyname(self.terminal))
        self._links[1].symlink_to(self._links[0])
        self.listen()

    def unplug(self):
        if self.fd is not None:
            for link in self._links:  # first, as the terminal's number will be used again
                link.unlink()
            self.stop_listening()
            os.close(self.fd)
            os.close(self.terminal)
            self.fd = None

    def listen(self):
        asyncio.get_running_loop().add_reader(self.fd, self._read)

    def stop_listening(self):
        asyncio.get_running_loop().remove_reader(self.fd)

    def _read(self):
        self.received += (data := os.read(self.fd, 65536))
        for line in data.splitlines():
            if answer := self.answers.get(line.decode()):
                self.say(answer)

    def say(self, *lines):
        for line in lines:
            os.write(self.fd, line if isinstance(line, bytes) else f"{line}\r\n".encode())


async def opened(hub, *, booted=True):
    """Wait until the hub has its port open, and then until the board has had time to start."""

    async def is_open():
        return any(row["open"] for row in (await hub.api("GET", "/drivers/serial/ports"))["ports"])

    await eventually(is_open)
    if booted:
        hub.clock.advance(2.1)


async def add(hub, board, name, config, **more):
    entry = await hub.api("POST", DEVICES, {"name": name, "port": board.port, **config, **more})
    await opened(hub)
    return f"{DEVICES}/{entry['id']}"


def device(hub, name):
    return hub.sdk.devices.find(name)

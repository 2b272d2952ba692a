"""systemd's notification protocol. Without `NOTIFY_SOCKET`, nothing is sent."""

import asyncio
import contextlib
import os
import socket

RESTART_STATUS = 75
"""The exit status with which the hub asks for a new start."""


class Systemd:
    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for the hub.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        period = os.environ.pop("WATCHDOG_USEC", "")
        ours = os.environ.pop("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._watchdog_seconds = int(period) / 1e6 if period.isdigit() and ours else 0

    @property
    def present(self) -> bool:
        return bool(self._address)

    def tell(self, message: str) -> None:
        if self._address:
            kind = socket.SOCK_DGRAM
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, kind) as channel:
                channel.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)

    async def feed_watchdog(self) -> None:
        """On the event loop, so that a loop that has stalled gets the hub restarted."""
        while self._watchdog_seconds:
            self.tell("WATCHDOG=1")
            await asyncio.sleep(self._watchdog_seconds / 4)

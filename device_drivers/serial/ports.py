"""Finding serial ports, naming them for good, and opening them."""

import contextlib
import errno
import os
import re
import termios
from pathlib import Path
from typing import TYPE_CHECKING

from homeagent_edge.sdk import ConflictError, InvalidError, Sdk, UnavailableError

from .configs import Speed

if TYPE_CHECKING:
    from serial import Serial

DEV = Path("/dev")
_BEST_NAME_FIRST = ("serial/by-id/*", "serial[0-9]", "ttyUSB*", "ttyACM*", "ttyAMA*")
# Merely opening some other devices does harm: the watchdog would restart the Pi.
_TERMINAL = re.compile(r"/dev/(tty[A-Za-z]+\d+|rfcomm\d+|pts/\d+)")
_ADVICE = {
    errno.ENOENT: "it is not plugged in",
    errno.EACCES: "the hub's user may not use it; add that user to the group dialout",
}


def present(sdk: Sdk) -> dict[str, str]:
    """Each port's best name, and the terminal that it leads to just now."""
    if sdk.launch.demo:
        return dict(sdk.simulated_hardware.ports())
    names: dict[str, str] = {}
    for pattern in _BEST_NAME_FIRST:
        for path in sorted(DEV.glob(pattern)):
            if path.exists():
                names.setdefault(os.path.realpath(path), str(path))
    return {name: terminal for terminal, name in names.items()}


def stable_name(sdk: Sdk, port: str) -> str:
    """`ttyUSB0` may be another board after a replug. A link that the owner chose is kept."""
    if not port.startswith("/"):
        raise InvalidError("a port is a path, such as /dev/ttyUSB0")
    if sdk.launch.demo or not re.fullmatch(r"tty(USB|ACM)\d+", Path(port).name):
        return port
    names = {terminal: name for name, terminal in present(sdk).items()}
    return names.get(os.path.realpath(port), port)


def locate(sdk: Sdk, port: str) -> str:
    if not sdk.launch.demo:
        return port
    if terminal := present(sdk).get(port):
        return terminal
    raise UnavailableError(f"the demo has only simulated ports, and {port} is not one")


def connect(path: str, speed: Speed) -> "Serial":
    """Blocks, for as long as a USB adapter likes."""
    import serial

    try:
        terminal = os.path.realpath(path, strict=True)
        if not _TERMINAL.fullmatch(terminal):
            raise InvalidError(f"{path} is not a serial port")
        bits, parity, stop = tuple(speed.framing)
        port = serial.Serial(terminal, speed.baud, int(bits), parity, int(stop), 0, exclusive=True)
    except (OSError, termios.error, ValueError) as error:
        code = getattr(error, "errno", None) or 0
        if code in (errno.EAGAIN, errno.EBUSY):
            raise ConflictError(f"{path} is in use by another program") from None
        raise UnavailableError(f"{path} cannot be opened: {_ADVICE.get(code, error)}") from None
    # With DTR left up at closing, an Arduino does not reset each time that the hub restarts.
    with contextlib.suppress(termios.error):
        modes = termios.tcgetattr(port.fileno())
        modes[2] &= ~termios.HUPCL
        termios.tcsetattr(port.fileno(), termios.TCSANOW, modes)
    return port


def discard_unsent(port: "Serial") -> None:
    with contextlib.suppress(OSError, termios.error):
        if port.is_open:
            port.reset_output_buffer()


def disconnect(port: "Serial") -> None:
    discard_unsent(port)  # or closing would wait for it, and it would arrive late
    with contextlib.suppress(OSError):
        port.close()

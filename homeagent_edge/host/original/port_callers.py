"""Whether a connection to the plugin port comes from outside the plugins' sandboxes, from /proc."""

import contextlib
import os
import socket
import sys
from pathlib import Path

Address = tuple[str, int]


def is_outsider(caller: Address, port: Address) -> bool:
    """Blocks. False for a caller that cannot be found, since a plugin could hide or hang up."""
    if not (found := _socket(caller, port)):
        return False
    user, inode = found
    if user != os.geteuid():  # plugins run as the hub's user
        return True
    newest_first = sorted((int(path.name) for path in Path("/proc").glob("[0-9]*")), reverse=True)
    for pid in newest_first:
        with contextlib.suppress(OSError):
            if _holds(pid, f"socket:[{inode}]"):
                return not _is_sandboxed(pid)
    return False


def _socket(local: Address, remote: Address) -> tuple[int, int] | None:
    """Its user and inode, while it is open. An IPv6 socket shows IPv4 as the end of its address."""
    ours, theirs = _spelt(local), _spelt(remote)
    for table in ("tcp", "tcp6"):
        with contextlib.suppress(OSError), Path("/proc/net", table).open() as lines:
            for fields in map(str.split, lines):
                if fields[1].endswith(ours) and fields[2].endswith(theirs) and int(fields[9]):
                    return int(fields[7]), int(fields[9])
    return None


def _spelt(address: Address) -> str:
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"


def _holds(pid: int, target: str) -> bool:
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if str(descriptor.readlink()) == target:
                return True
    return False


def _is_sandboxed(pid: int) -> bool:
    """A descendant of the hub's in a PID namespace of its own, which nothing in it can leave."""
    hub = os.getpid()
    if len(_status(pid, "NSpid")) <= len(_status(hub, "NSpid")):
        return False
    while pid not in (0, hub):
        pid = int(_status(pid, "PPid")[0])
    return pid == hub


def _status(pid: int, key: str) -> list[bytes]:
    lines = Path(f"/proc/{pid}/status").read_bytes().split(b"\n")
    return next((line.split()[1:] for line in lines if line.startswith(f"{key}:".encode())), [])

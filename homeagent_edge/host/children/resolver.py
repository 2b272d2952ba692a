"""A copy of /etc/resolv.conf for a sandbox. A bind mount of the file itself would keep the old
one, since NetworkManager replaces it by renaming."""

import contextlib
import os
import tempfile
from pathlib import Path

from homeagent_edge.sdk import Sdk

SOURCE = Path("/etc/resolv.conf")
CHECK_SECONDS = 5


def follow_resolver(sdk: Sdk) -> str:
    """The copy's path. It is rewritten in place for as long as the plugin runs."""
    copy = tempfile.NamedTemporaryFile()  # noqa: SIM115 (closed with the plugin)
    sdk.own(copy.close)

    def refresh() -> None:
        with contextlib.suppress(OSError):
            if (text := SOURCE.read_bytes()) != os.pread(copy.fileno(), 65536, 0):
                copy.truncate(os.pwrite(copy.fileno(), text, 0))

    async def follow() -> None:
        while True:
            await sdk.clock.sleep(CHECK_SECONDS)
            refresh()

    refresh()
    sdk.spawn(follow())
    return copy.name

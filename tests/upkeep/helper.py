"""The appliance's real root helper, acting on a folder, behind a socket as systemd gives it one."""

import asyncio
import contextlib
import json
import sys
import tempfile
from pathlib import Path

from tests.support import ROOT

STICK = "usb-Nabu_Casa_SkyConnect_v1.0_1234-if00-port0"


class Card:
    def __init__(self, root):
        self.root, self.broken, self._serving = root, False, []
        self.asked = []
        self.zigbee = root / "var/lib/zigbee2mqtt/configuration.yaml"
        self.zigbee.parent.mkdir(parents=True)
        (root / "dev/serial/by-id" / STICK).mkdir(parents=True)

    async def __aenter__(self):
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.env = {"HOMEAGENT_ROOT_SOCKET": str(Path(self._folder.name, "s"))}
        self._server = await asyncio.start_unix_server(self._serve, *self.env.values())
        return self

    async def __aexit__(self, *error):
        self._server.close()
        await asyncio.gather(*self._serving, return_exceptions=True)
        self._folder.cleanup()

    async def _serve(self, reader, writer):
        self._serving.append(asyncio.current_task())
        with contextlib.closing(writer):
            request, pipe = await reader.readline(), asyncio.subprocess.PIPE
            self.asked.append(json.loads(request or "{}").get("op"))
            if not self.broken:
                command = [
                    sys.executable,
                    "-S",
                    ROOT / "systemd/homeagent_root",
                    "--root",
                    self.root,
                ]
                child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
                writer.write((await child.communicate(request))[0])

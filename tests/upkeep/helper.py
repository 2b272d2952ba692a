"""The appliance's real root helper, acting on a folder, behind a socket as systemd gives it one."""

import asyncio
import contextlib
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.image.standin import Root
from tests.support import ROOT

STICK = "usb-Nabu_Casa_SkyConnect_v1.0_1234-if00-port0"
USB_ID = "1A2B-3C4D"
# A mount is a link to the folder that stands in for the USB stick.
SYSTEMD_MOUNT = """
for place; do :; done
if [ "$1" = --umount ]; then rm -f ".$place"; else mkdir -p media; ln -s ../usb ".$place"; fi
"""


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
        self.update_socket = str(Path(self._folder.name, "u"))
        self._servers = [
            await asyncio.start_unix_server(self._serve, *self.env.values()),
            await asyncio.start_unix_server(partial(self._serve, card=True), self.update_socket),
        ]
        return self

    async def __aexit__(self, *error):
        for server in self._servers:
            server.close()
        await asyncio.gather(*self._serving, return_exceptions=True)
        self._folder.cleanup()

    def plug_in(self, folder):
        """A USB stick that holds what the folder does, or none."""
        part = {"name": "/dev/sda1", "uuid": USB_ID, "label": "KEYRING", "fstype": "vfat"}
        part |= {"size": 16 * 10**9, "mountpoints": [None]}
        disks = [{"tran": "usb", "model": "Cruzer", "children": [part]}] if folder else []
        Root(self.root).program("lsblk", f"echo '{json.dumps({'blockdevices': disks})}'")
        Root(self.root).program("systemd-mount", SYSTEMD_MOUNT)
        (self.root / "usb").unlink(missing_ok=True)
        if folder:
            folder.mkdir(exist_ok=True)
            (self.root / "usb").symlink_to(folder)

    async def _serve(self, reader, writer, card=False):
        self._serving.append(asyncio.current_task())
        with contextlib.closing(writer):
            request, pipe = await reader.readline(), asyncio.subprocess.PIPE
            self.asked.append(json.loads(request or "{}").get("op"))
            if not self.broken:
                command = [sys.executable, "-S", ROOT / "systemd/homeagent_root"]
                command += ["--root", self.root, *(["--card"] if card else [])]
                child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
                writer.write((await child.communicate(request))[0])

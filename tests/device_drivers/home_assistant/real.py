"""A real Home Assistant with its demo integration, on loopback."""

import asyncio
import contextlib
import os

import aiohttp
import pytest

from tests.support import eventually, free_port

VARIABLE = "HOME_ASSISTANT_PYTHON"
# It loads these three whatever its configuration says, and they call outside services.
LAUNCH = """
import sys
from homeassistant import __main__, bootstrap
for names in (bootstrap.DEFAULT_INTEGRATIONS, bootstrap.DEFAULT_INTEGRATIONS_RECOVERY_MODE):
    names -= {"analytics", "cloud", "marketplace"}
sys.exit(__main__.main())
"""
CONFIGURATION = """
homeassistant: {{time_zone: UTC, unit_system: metric, country: GB}}
http: {{server_host: 127.0.0.1, server_port: {port}}}
api:
frontend:
demo:
input_boolean:
  guest_mode: {{name: Guest Mode}}
light:
  - {{platform: group, name: Both Lights, entities: [light.bed_light, light.ceiling_lights]}}
"""


class RealHomeAssistant:
    def __init__(self, folder):
        if not (python := os.environ.get(VARIABLE)):
            pytest.skip(f"{VARIABLE} does not name a Python that has Home Assistant")
        self.python, self.folder, self.process, self.token = python, folder, None, ""
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        folder.mkdir()
        (folder / "configuration.yaml").write_text(CONFIGURATION.format(port=port))

    async def start(self):
        with (self.folder / "output.log").open("ab") as log:
            command = [self.python, "-P", "-c", LAUNCH, "--skip-pip", "--config", self.folder]
            self.process = await asyncio.create_subprocess_exec(*command, stdout=log, stderr=log)
        if self.token:
            await self._wait_for("/api/config", "RUNNING")
        else:
            await self._onboard()

    async def stop(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            await self.process.wait()

    async def _wait_for(self, path, text):
        async def answers():
            await asyncio.sleep(0.2)
            with contextlib.suppress(aiohttp.ClientError):
                return text in str(await self.rest(path))

        await eventually(answers, 240)

    async def _onboard(self):
        await self._wait_for("/api/onboarding", "user")
        client = {"client_id": f"{self.url}/"}
        user = {"name": "Owner", "username": "owner", "password": "for tests", "language": "en"}
        code = (await self.rest("/api/onboarding/users", json=user | client))["auth_code"]
        grant = {"grant_type": "authorization_code", "code": code}
        self.token = (await self.rest("/auth/token", data=grant | client))["access_token"]
        await self._wait_for("/api/config", "RUNNING")
        await self.ask("http/config/promote")  # or it soon listens on every address
        self.token = await self.ask("auth/long_lived_access_token", client_name="hub", lifespan=1)

    async def rest(self, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        method, url = "POST" if body else "GET", self.url + path
        async with aiohttp.request(
            method, url, headers=headers, raise_for_status=True, **body
        ) as reply:
            return await reply.json()

    async def ask(self, kind, **fields):
        async with (
            aiohttp.ClientSession() as web,
            web.ws_connect(f"{self.url}/api/websocket") as ws,
        ):
            await ws.send_json({"type": "auth", "access_token": self.token})
            await ws.receive(), await ws.receive()
            await ws.send_json({"id": 1, "type": kind, **fields})
            answer = await ws.receive_json()
        assert answer["success"], answer
        return answer["result"]

    async def state(self, entity_id):
        found = await self.rest(f"/api/states/{entity_id}")
        return found["attributes"] | {"state": found["state"]}

"""The hub and Home Assistant as processes, each set up through its own API."""

import asyncio
import contextlib
import json
import os
import secrets
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlencode

import aiohttp

from tests.benchmarks._compared_home import LIGHT, MOTION, Home, entity_name
from tests.support import ROOT, eventually, free_port
from tests.support.broker import Broker

HOST = "127.0.0.1"
SENSOR = "Kitchen Sensor"


class Product:
    """With a folder, a broker and a home of its own."""

    def __init__(self, folder, python):
        self.folder, self.python, self.port = folder, python, free_port()
        self.url, self.key, self.process = f"http://{HOST}:{self.port}", secrets.token_hex(), None
        self.broker = Broker(folder / "broker", config=["max_queued_messages 0"])
        self.data, self.log = folder / "data", folder / "output.log"
        self.data.mkdir()
        # Bytecode of its own, whatever the install and the environment are like.
        self.env = {"PATH": os.environ["PATH"], "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}

    @contextlib.asynccontextmanager
    async def installed(self):
        async with self.broker:
            self.home = Home(self.broker.port)
            try:
                await self.home.start()
                yield self
            except Exception:
                print(f"{self.name} printed:", self.log.read_text()[-3000:], file=sys.stderr)
                raise
            finally:
                await self.stop()
                self.home.peer.close()

    async def spawn(self):
        with self.log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                self.python, "-P", *map(str, self.arguments()), env=self.env, stdout=log, stderr=log
            )

    async def restart(self):
        """Give the seconds from starting its process to its rule's first command."""
        await self.stop()
        began = time.perf_counter()
        await self.spawn()
        seconds = await self.home.first_rule() - began
        await self.settle()
        return seconds

    async def settle(self):
        await self.until(self.is_ready)
        self.home.report_all()
        await asyncio.sleep(1)

    async def stop(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            await self.process.wait()

    async def until(self, check):
        async def passes():
            assert self.process.returncode is None, f"{self.name} has stopped"
            with contextlib.suppress(aiohttp.ClientError):
                return await check()

        return await eventually(passes, 300)

    async def api(self, path, body=None, **form):
        sent = {"data": form} if form else {"json": body}
        method = "POST" if form or body is not None else "GET"
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        async with aiohttp.request(
            method, self.url + path, headers=headers, raise_for_status=True, **sent
        ) as response:
            return await response.json()

    async def typed_command(self):
        """The seconds from connecting to the reply, and to the command. The client is bare."""
        text, device, state = self.home.sentence()
        path, body = self.chat(text)
        request = (
            f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {self.key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        ).encode()
        commands, loop = self.home.commands, asyncio.get_running_loop()
        commands.clear()
        with socket.socket() as connection:
            began = time.perf_counter()
            connection.connect((HOST, self.port))
            connection.sendall(request)
            connection.setblocking(False)
            reply = await asyncio.wait_for(loop.sock_recv(connection, 65536), 60)
            seconds = time.perf_counter() - began
        with contextlib.suppress(AssertionError):
            await eventually(lambda: commands, 2)
        moved = [(name, changes.get("state")) for name, changes in commands]
        assert moved == [(device, state)], f"{self.name} answered {text!r} with {reply}"
        return seconds, self.home.commanded_at - began


class Hub(Product):
    name = "This hub"

    def arguments(self):
        ports = "--port", self.port, "--plugin-port", 0
        return "-m", "homeagent_edge", "run", "--data-dir", self.data, *ports

    async def set_up(self):
        self.env |= self.broker.env | {"HOMEAGENT_API_KEY": self.key}
        self.env["PYTHONPATH"] = str(ROOT)
        self.env["HOMEAGENT_MODEL_DIR"] = str(self.folder / "models")
        await self.spawn()
        await self.until(self.is_ready)
        for seen in (True, False):
            when = {"device": MOTION, "property": "occupancy", "equals": seen}
            rule = {"when": when, "then": [{"device": LIGHT, "set": {"on": seen}}]}
            await self.api("/api/v1/rules", rule)
        plugins = await self.api("/api/v1/plugins")
        assert all(plugin["enabled"] for plugin in plugins), plugins

    async def is_ready(self):
        return len((await self.api("/api/v1/devices"))["devices"]) == len(self.home.devices)

    def chat(self, text):
        return "/api/v1/chat", json.dumps({"message": text})

    async def readings_kept(self):
        query = urlencode({"device": SENSOR, "property": "temperature", "limit": 10_000})
        return len((await self.api(f"/api/v1/history/points?{query}"))["points"])


class HomeAssistant(Product):
    """Without `default_config`, whose two dozen integrations would only add to its figures."""

    name = "Home Assistant"

    def arguments(self):
        main = Path(__file__).with_name("_home_assistant_main.py")
        return main, "--skip-pip", "--config", self.data

    def _configure(self):
        def rule(state):
            sensor = f"binary_sensor.{entity_name(MOTION, 'occupancy')}"
            light = {"entity_id": f"light.{entity_name(LIGHT, 'state')}"}
            return {
                "triggers": [{"trigger": "state", "entity_id": sensor, "to": state}],
                "actions": [{"action": f"light.turn_{state}", "target": light}],
            }

        config = {name: {} for name in ("api", "conversation", "frontend", "history", "recorder")}
        config["http"] = {"server_host": HOST, "server_port": self.port}
        config["automation"] = [rule("on"), rule("off")]
        (self.data / "configuration.yaml").write_text(json.dumps(config))

    async def set_up(self):
        self._configure()
        self.home.announce_entities()
        await self.spawn()
        await self._sign_up()
        await self.until(self.is_ready)
        await self._keep_address()
        flows = "/api/config/config_entries/flow"
        flow = await self.api(flows, {"handler": "mqtt"})
        plain = {"transport": "tcp", "set_ca_cert": "off", "set_client_cert": False}
        broker = {"broker": HOST, "port": self.broker.port, "other_settings": plain}
        added = await self.api(f"{flows}/{flow['flow_id']}", broker)
        assert added["type"] == "create_entry", added
        self.name += " " + (await self.api("/api/config"))["version"]

    async def _sign_up(self):
        self.key, client = None, {"client_id": f"{self.url}/"}
        await self.until(lambda: self.api("/api/onboarding"))
        owner = {"name": "Owner", "username": "owner", "password": secrets.token_hex()}
        made = await self.api("/api/onboarding/users", owner | client | {"language": "en"})
        grant = {"grant_type": "authorization_code", "code": made["auth_code"]}
        self.key = (await self.api("/auth/token", **grant, **client))["access_token"]

    async def _keep_address(self):
        """It goes back to its usual address after five minutes, unless the new one is confirmed."""
        async with aiohttp.ClientSession(self.url) as web, web.ws_connect("/api/websocket") as link:
            await link.send_json({"type": "auth", "access_token": self.key})
            await link.send_json({"id": 1, "type": "http/config/promote"})
            answers = [await link.receive_json() for _ in range(3)]
        assert answers[-1]["success"], answers

    async def is_ready(self):
        return (await self.api("/api/config"))["state"] == "RUNNING"

    def chat(self, text):
        return "/api/conversation/process", json.dumps({"text": text, "language": "en"})

    async def readings_kept(self):
        query = f"filter_entity_id=sensor.{entity_name(SENSOR, 'temperature')}&minimal_response"
        return sum(map(len, await self.api(f"/api/history/period?{query}")))

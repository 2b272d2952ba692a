"""A real Mosquitto on loopback, and a client that records what it carries.

Import the fixtures where they are wanted: `from tests.support.broker import broker, peer`.
"""

import asyncio
import getpass
import json
import signal
import socket
import subprocess
from dataclasses import dataclass

import paho.mqtt.client as mqtt
import pytest

from tests.support import eventually, free_port, is_listening, program


class Broker:
    """Keeps its port, and nothing else, through a restart. `config` is extra lines for it."""

    def __init__(self, folder, *, users=None, config=()):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.env = {"HOMEAGENT_MQTT_URL": self.url}
        self.peers = []
        folder.mkdir(parents=True, exist_ok=True)
        lines = [f"user {getpass.getuser()}", "set_tcp_nodelay true"]
        lines += [f"listener {self.port} 127.0.0.1", *config]
        lines.append(f"password_file {self._passwords(users)}" if users else "allow_anonymous true")
        self.config = folder / "mosquitto.conf"
        self.config.write_text("\n".join(lines) + "\n")

    def _passwords(self, users):
        path = self.folder / "passwords"
        path.touch(0o600)
        for user, password in users.items():
            subprocess.run([program("mosquitto_passwd"), "-b", path, user, password], check=True)
        return path

    async def start(self):
        with (self.folder / "mosquitto.log").open("ab") as log:
            command = [program("mosquitto"), "-c", self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        await eventually(self._listening)

    def _listening(self):
        assert self.process.poll() is None, (self.folder / "mosquitto.log").read_text()
        return is_listening(self.port)

    async def stop(self):
        """As a power cut would: retained messages and subscriptions are gone."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    async def restart(self):
        await self.stop()
        await self.start()

    def freeze(self):
        """Stop running, while the kernel keeps its sockets open and goes on taking bytes."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    async def peer(self, *filters):
        """A new client, already subscribed to `filters`. It is closed with the broker."""
        self.peers.append(peer := Peer(self.port, filters))
        await peer.ready()
        return peer

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        for peer in self.peers:
            peer.close()
        await self.stop()


@dataclass
class Received:
    topic: str
    payload: bytes
    retained: bool

    @property
    def json(self):
        return json.loads(self.payload)


class Peer:
    """Another client of the broker. It reconnects by itself. `handler` runs on the event loop."""

    def __init__(self, port, filters=(), login=None):
        self.messages, self.handler = [], None
        self._filters = [(topic_filter, 0) for topic_filter in filters or ["nothing"]]
        self._subscribed = False
        self._loop = asyncio.get_running_loop()
        self.client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_subscribe = lambda *_: setattr(self, "_subscribed", True)
        client.on_disconnect = lambda *_: setattr(self, "_subscribed", False)
        client.reconnect_delay_set(0.05, 0.05)
        if login:
            client.username_pw_set(*login)
        client.connect("127.0.0.1", port)
        client.loop_start()

    def _on_connect(self, client, *_):
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe(self._filters)

    def _on_message(self, _client, _data, message):
        received = Received(message.topic, message.payload, message.retain)
        self._loop.call_soon_threadsafe(self._record, received)

    def _record(self, received):
        self.messages.append(received)
        if self.handler:
            self.handler(received)

    async def ready(self):
        """Wait until it is connected and subscribed, as after a restart of the broker."""
        await eventually(lambda: self._subscribed)

    def publish(self, topic, payload=b"", *, retain=False):
        """Bytes and text go as they are; anything else as JSON."""
        data = payload if isinstance(payload, bytes | str) else json.dumps(payload)
        self.client.publish(topic, data, retain=retain)

    async def flush(self):
        """Wait until the broker has dealt with all that was published so far."""
        await eventually(self.client.publish("flush", qos=1).is_published)

    def on(self, topic_filter):
        return [m for m in self.messages if mqtt.topic_matches_sub(topic_filter, m.topic)]

    async def take(self, topic_filter):
        """Wait for the oldest message that matches, and remove it from the record."""
        message = (await eventually(lambda: self.on(topic_filter)))[0]
        self.messages.remove(message)
        return message

    async def hub_online(self):
        """Wait until a hub is listening. The peer must be subscribed to `homeagent/status`."""
        while (await self.take("homeagent/status")).payload != b"online":
            pass

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@pytest.fixture
async def broker(tmp_path):
    """A running broker. Start a hub on it with `start_hub(env=broker.env)`."""
    async with Broker(tmp_path / "broker") as running:
        yield running


@pytest.fixture
async def peer(broker):
    """A client that records everything."""
    return await broker.peer("#")

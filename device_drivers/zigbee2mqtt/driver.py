"""The driver: follows the bridge's topics and sends commands."""

import asyncio
from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.sdk import (
    Driver,
    HubError,
    Mqtt,
    MqttMessage,
    NotFoundError,
    Sdk,
    State,
    UnavailableError,
    Undo,
    parse_json,
)

from .bridge_requests import BridgeRequests
from .failures import failed_command, note_sent
from .network import Network
from .nodes import Node, Outline
from .readback import ReadBack
from .refresh import Refresher
from .reports import Reports, is_online

REPLAY_SECONDS = 10
BRIDGE_OFFLINE = "Zigbee2MQTT is offline"


class _LogLine(Struct):
    message: str


class ZigbeeDriver(Driver):
    name = "zigbee2mqtt"
    description = "Zigbee devices"

    def __init__(self, sdk: Sdk, mqtt: Mqtt, base: str) -> None:
        self._sdk, self._mqtt, self.base = sdk, mqtt, base
        self.network = Network()
        self.manager = BridgeRequests(sdk, self.publish)
        self.bridge_online: bool | None = None
        self._refresher = Refresher(sdk, self._ask)
        self._undos: list[Undo] = []
        self._announced: dict[Node, Outline] = {}
        self._announcing: asyncio.Handle | None = None
        self._replay_due = 0.0

    async def start(self) -> None:
        self._listen()

    async def stop(self) -> None:
        self._stop_listening()

    def move(self, base: str) -> None:
        """Follow another base topic. Nothing known of the last bridge carries over."""
        if base != self.base:
            self._stop_listening()
            self.base, self.network, self.bridge_online = base, Network(), None
            self._announced, self._replay_due = {}, 0
            self.link.sync([])
            self._listen()

    async def send(self, key: str, changes: State) -> None:
        if key not in self.network.by_key:
            raise NotFoundError("Zigbee2MQTT does not list the device")
        node, entry = self.network.by_key[key]
        payload = entry.encode(changes)
        self.publish(f"{node.target()}/set", payload)
        note_sent(entry, tuple(payload), self._sdk.clock.monotonic())
        self._readback.sent(node, entry, changes, tuple(payload))
        node.answer_due = node.replay_due = 0  # its next report is the one that confirms

    def publish(self, path: str, payload: dict[str, Any]) -> None:
        if self.bridge_online is False and self._mqtt.connected:
            raise UnavailableError(BRIDGE_OFFLINE)
        self._mqtt.publish(f"{self.base}/{path}", msgspec.json.encode(payload))

    def _ask(self, node: Node, key: str) -> None:
        self.publish(f"{node.target()}/get", {key: ""})

    def _read_back(self, node: Node, key: str) -> None:
        self._ask(node, key)
        node.answer_due = node.replay_due = 0

    def _listen(self) -> None:
        self._readback = ReadBack(self._sdk, self.link, self.network, self._read_back)
        self._reports = Reports(self._sdk, self.link, self.network, self._readback)
        self._undos = [
            self._mqtt.subscribe(f"{self.base}/#", self._on_message),
            self._mqtt.watch(lambda _connected: self._on_reach()),
            self._reports.close,
            self._readback.close,
            self._refresher.stop,
        ]
        self._on_reach()

    def _stop_listening(self) -> None:
        while self._undos:
            self._undos.pop()()
        if self._announcing:
            self._announcing.cancel()
            self._announcing = None
        for key in ("bridge", "list"):
            self._sdk.status.clear(key)

    def _on_reach(self) -> None:
        """The broker or the bridge has come or gone."""
        self._refresher.stop()
        if not self._mqtt.connected:
            self.link.set_offline("the MQTT broker is not connected")
        elif self.bridge_online is False:
            self.link.set_offline(BRIDGE_OFFLINE)
        else:
            self.link.set_offline(None)
            self._refresher.start(self.network.devices.values())

    def _on_message(self, message: MqttMessage) -> None:
        path = message.topic[len(self.base) + 1 :]
        if path.startswith("bridge/") and path not in self.network.by_name:
            self._on_bridge(path.removeprefix("bridge/"), message)
            return
        if self._announcing:
            self._announce()
        node = self.network.by_name.get(path.removesuffix("/availability"))
        was_away = node and not node.online
        self._reports.receive(path, message)
        if node and was_away and node.online:
            self._refresher.start([node])

    def _on_bridge(self, topic: str, message: MqttMessage) -> None:
        if topic == "state":
            self._on_bridge_state(message)
        elif topic in ("devices", "groups"):
            self._on_list(topic, message.payload)
        elif topic == "logging" and not message.retained:
            self._on_log(message.payload)
        else:
            self.manager.receive(topic, message)
            self.network.config = self.manager.config

    def _on_bridge_state(self, message: MqttMessage) -> None:
        if (online := is_online(message.payload)) is None:
            return
        if online:
            self._sdk.status.clear("bridge", "Zigbee2MQTT is back")
        else:
            self._sdk.status.warn("bridge", BRIDGE_OFFLINE)
        self.bridge_online = online
        if online and (message.late or not message.retained):
            self._expect_replay(self._sdk.clock.monotonic() + REPLAY_SECONDS)
            for node in self.network.nodes():
                node.speaks_json = False  # it may have restarted with another kind of output
        self._on_reach()

    def _expect_replay(self, until: float) -> None:
        """A bridge that starts republishes each device's cached state, once and unmarked."""
        self._replay_due = until
        for node in self.network.nodes():
            node.replay_due = until

    def _on_log(self, payload: bytes) -> None:
        # At the usual log level every message that the bridge sends is logged here too.
        if b"MQTT publish" in payload:
            return
        try:
            line = parse_json(payload, _LogLine).message
        except HubError:
            return
        if line.endswith("Zigbee2MQTT started!"):
            self._reports.finish_gathering()  # the last replay, which must not count as news
            self._expect_replay(0)
        elif failure := failed_command(line, self.network, self._sdk.clock.monotonic()):
            self.link.fail(*failure)

    def _on_list(self, what: str, payload: bytes) -> None:
        network = self.network
        try:
            changed = (network.read_devices if what == "devices" else network.read_groups)(payload)
        except HubError as error:
            self._sdk.status.warn("list", f"{error}, so the last one stays in use")
            return
        if network.unreadable:
            self._sdk.status.warn(
                "list",
                f"{len(network.unreadable)} of Zigbee2MQTT's devices cannot be read from its list",
            )
        else:
            self._sdk.status.clear("list")
        # The two lists come back to back. Told in between, the hub would drop every group.
        if changed and network.listed and not self._announcing:
            self._announcing = asyncio.get_running_loop().call_soon(self._announce)

    def _announce(self) -> None:
        if self._announcing:
            self._announcing.cancel()
            self._announcing = None
        nodes, before = self.network.nodes(), self._announced
        now = self._announced = {node: node.outline() for node in nodes}
        if before and self.link.known() <= self.network.by_key.keys():  # none has gone
            for node in nodes:
                for info in node.describe() if before.get(node) != now[node] else ():
                    self.link.add(info)
        else:
            self.link.sync([info for node in nodes for info in node.describe()])
        for node in nodes:
            if node not in before:
                node.replay_due = self._replay_due
            for entry in node.entries:
                self.link.set_available(entry.key, node.online and not node.disabled)
        self._reports.catch_up(first_list=not before)
        devices = self.network.devices.values()
        new = [n for n in devices if n not in before or before[n].entries is not n.entries]
        if new and self.bridge_online is not False:
            self._refresher.start(new)

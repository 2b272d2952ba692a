"""Handles devices' state, presses and availability, and tells live reports from replays."""

import asyncio
import re
from typing import Any

import msgspec

from homeagent_edge.sdk import DriverLink, HubError, MqttMessage, Sdk, parse_json, parse_text

from .network import Network
from .nodes import Node
from .readback import ReadBack

MAX_REPORT_BYTES = 64 * 1024
MAX_EARLY_BYTES = 1024 * 1024
MAX_EARLY_TOPICS = 4096
EARLY_SECONDS = 60
MAX_ATTRIBUTES = 256
GATHER_SECONDS = 0.02
REPLAY_GATHER_SECONDS = 2
"""Nobody waits for a replay, and the rest of one that was cut in two would pass for news."""
SAME_PRESS_SECONDS = 0.5
MAX_PRESS_CHARS = 100

_COMMAND = re.compile(r"/(set|get)(/[^/]+)?$")
_decode_report = msgspec.json.Decoder(dict[str, Any]).decode


class _Presence(msgspec.Struct):
    state: str


def is_online(payload: bytes) -> bool | None:
    """1.x sends a bare word, 2.x an object."""
    try:
        state = parse_json(payload, _Presence).state if b"{" in payload else parse_text(payload)
    except HubError:
        return None
    return {"online": True, "offline": False}.get(state)


class Reports:
    def __init__(self, sdk: Sdk, link: DriverLink, network: Network, readback: ReadBack) -> None:
        self._link, self._network, self._readback = link, network, readback
        self._log, self._now = sdk.log, sdk.clock.monotonic
        self._early: dict[str, tuple[float, MqttMessage]] = {}
        self._early_bytes = 0
        self._gathered: dict[Node, tuple[dict[str, Any], bool]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._garbled: set[str] = set()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def receive(self, path: str, message: MqttMessage) -> None:
        """`path` is the topic without its base. A name may hold slashes, so it is tried whole."""
        if node := self._network.by_name.get(path):
            self._on_json(node, message)
        elif command := _COMMAND.search(path):
            if command[1] == "set" and message.retained and not message.late:
                self._log.warning(
                    "the broker has a retained command on %r, which Zigbee2MQTT repeats whenever"
                    " it connects: clear it",
                    message.topic,
                )
        elif not self._on_subtopic(path, message):
            self.keep(path, message)

    def keep(self, path: str, message: MqttMessage) -> None:
        """Hold the last word on a topic whose device the list has not named yet."""
        self._drop_early(path)
        if 0 < len(message.payload) <= MAX_REPORT_BYTES:
            self._early[path] = (
                self._now(),
                MqttMessage(message.topic, message.payload, True, True),
            )
            self._early_bytes += len(path) + len(message.payload)
        while self._early_bytes > MAX_EARLY_BYTES or len(self._early) > MAX_EARLY_TOPICS:
            self._drop_early(next(iter(self._early)))

    def catch_up(self, *, first_list: bool) -> None:
        """Apply what came ahead of the list. Later on, an old name may be another device's."""
        for path, (kept_at, message) in list(self._early.items()):
            if not first_list and self._now() - kept_at > EARLY_SECONDS:
                self._drop_early(path)
            elif node := self._network.by_name.get(path):
                self._on_json(node, message)
                self._drop_early(path)
            elif self._on_subtopic(path, message):
                self._drop_early(path)

    def _drop_early(self, path: str) -> None:
        if kept := self._early.pop(path, None):
            self._early_bytes -= len(path) + len(kept[1].payload)

    def _on_json(self, node: Node, message: MqttMessage) -> None:
        payload = message.payload
        if not payload:  # the bridge clears the topic of a device that is renamed or removed
            return
        try:
            if len(payload) > MAX_REPORT_BYTES:
                raise ValueError(f"it is larger than {MAX_REPORT_BYTES // 1024} KiB")
            many = payload.count(b"{") + payload.count(b"[") > 16
            report = parse_json(payload, dict[str, Any], "it") if many else _decode_report(payload)
        except (HubError, ValueError, msgspec.DecodeError) as error:
            if node.address not in self._garbled:
                self._garbled.add(node.address)
                self._log.warning("dropped an unreadable report of %r: %s", node.name, error)
            return
        if not message.retained:
            node.speaks_json = True
        self._apply(node, report, message.retained, gathered=False)

    def _on_subtopic(self, path: str, message: MqttMessage) -> bool:
        name, _, attribute = path.rpartition("/")
        if (node := self._network.by_name.get(name)) is None:
            return False
        if attribute == "availability":
            node.online = is_online(message.payload) is not False
            for entry in node.entries:
                self._link.set_available(entry.key, node.online and not node.disabled)
            return True
        key = attribute.partition("-")[0] if attribute.startswith("color") else attribute
        fields = (field for entry in node.entries for field in entry.function.fields.values())
        if key not in ("action", "color_mode") and all(field.key != key for field in fields):
            return False
        if not node.speaks_json and len(message.payload) <= MAX_REPORT_BYTES:
            self._gather(node, attribute, message)
        return True

    def _gather(self, node: Node, attribute: str, message: MqttMessage) -> None:
        """In attribute output a report comes as one message a value. Put it together again."""
        try:
            text = message.payload.decode()
        except UnicodeDecodeError:
            return
        values, retained = self._gathered.get(node, ({}, message.retained))
        if attribute in values or retained != message.retained or len(values) > MAX_ATTRIBUTES:
            self._apply_gathered(node)
            values = {}
        values[attribute] = text or None
        self._gathered[node] = (values, message.retained)
        if self._timer:
            self._timer.cancel()
        if len(self._gathered) > 1:  # the bridge has moved on to another device
            self._apply_gathered(next(other for other in self._gathered if other is not node))
        wait = REPLAY_GATHER_SECONDS if self._now() < node.replay_due else GATHER_SECONDS
        self._timer = asyncio.get_running_loop().call_later(wait, self._apply_gathered, node)

    def finish_gathering(self) -> None:
        for node in list(self._gathered):
            self._apply_gathered(node)

    def _apply_gathered(self, node: Node) -> None:
        values, retained = self._gathered.pop(node, ({}, True))
        report: dict[str, Any] = {}
        for attribute, text in values.items():
            key, nested, part = attribute.partition("-")
            if not (nested and key.startswith("color")):
                report[attribute] = text
            elif isinstance(report.setdefault(key, {}), dict):
                report[key][part] = text
        if self._network.by_name.get(node.name) is node:
            self._apply(node, report, retained, gathered=True)

    def _apply(self, node: Node, report: dict[str, Any], retained: bool, *, gathered: bool) -> None:
        live = may_press = not retained
        action = report.get("action")
        if live and (node.replay_due or node.answer_due):
            now = self._now()
            may_press = now >= node.replay_due
            live = may_press and (now >= node.answer_due or bool(action))
            node.replay_due = node.answer_due = 0
        if node.unasked and not retained:
            node.unasked = tuple(key for key in node.unasked if key not in report)
        for entry in node.entries:
            if state := entry.decode(report):
                entry.unanswered = 0
                self._readback.report(entry, state, live=live)
        if action and not retained and isinstance(action, str | int) and node.entries:
            self._press(node, str(action)[:MAX_PRESS_CHARS], may_press, gathered)

    def _press(self, node: Node, action: str, is_news: bool, gathered: bool) -> None:
        """One press may come both in a report and on `/action`, in either order."""
        now, last, node.last_press = self._now(), node.last_press, None
        if gathered:
            if node.speaks_json:
                return
            node.last_press = (action, now)
        elif last and last[0] == action and now - last[1] < SAME_PRESS_SECONDS:
            return
        if is_news:
            self._link.press(node.entries[0].key, action)

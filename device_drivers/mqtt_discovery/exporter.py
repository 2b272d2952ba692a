"""Announces the hub's own devices to Home Assistant and to other hubs."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import msgspec

from homeagent_edge.sdk import HOUSEHOLD, Device, Event, HubError, Kind, MqttMessage, Origin, Sdk

from . import export_mapping
from .presence import HUBS, SHARED_STATUS, identity_prefix

MAX_COMMANDS = 64
MAX_COMMAND = 1000
MAX_ACTIONS = 32
MAX_COMPLAINTS = 500
USUAL_ACTIONS = ("single", "double", "long")


@dataclass
class _Offered:
    name: str
    """Its topic level: the driver, and a digest of the device's id."""
    announced: bytes = b""
    actions: list[str] = field(default_factory=list)
    """Those that it has sent, though they were not expected."""


def _expected_actions(device: Device) -> tuple[str, ...]:
    """A receiver drops an action that comes right behind its announcement."""
    return device.actions or (USUAL_ACTIONS if device.kind == Kind.BUTTON else ())


class Exporter:
    def __init__(self, sdk: Sdk, hub: str, prefix: str, drivers: Collection[str]) -> None:
        self._sdk, self._mqtt = sdk, sdk.mqtt
        self._hub, self.prefix, self.drivers = hub, prefix, drivers
        self._base = f"{HUBS}/{hub}"
        self._offered: dict[str, _Offered] = {}
        self._devices: dict[str, str] = {}
        """Ids, by topic level."""
        self._on_broker: set[str] = set()
        """The levels of this hub's announcements, whichever run made them."""
        self._commands: set[asyncio.Task[None]] = set()
        self._complained: set[str] = set()
        events, mqtt = sdk.events, self._mqtt
        self._undos: list[Callable[[], object]] = [
            events.subscribe("*", self._on_event),
            mqtt.watch(self._on_connection),
            mqtt.subscribe(f"{self._base}/+/set/+", self._on_command),
            mqtt.subscribe(f"{prefix}/device/+/config", self._on_announcement),
            sdk.spawn(self._begin()).cancel,
        ]

    @property
    def count(self) -> int:
        return len(self._offered)

    def stop(self, *, withdraw: bool) -> None:
        while self._undos:
            self._undos.pop()()
        if withdraw:
            for name in {*self._on_broker, *self._devices}:
                self._withdraw(name)

    async def _begin(self) -> None:
        """Until every driver has started, a missing device is not a removed one."""
        await self._sdk.until_ready()
        self._sync()

    def _publish(self, topic: str, payload: bytes, *, retain: bool = True) -> None:
        with contextlib.suppress(HubError):  # everything is said again on connecting
            self._mqtt.publish(topic, payload, retain=retain)

    def _topic(self, name: str) -> str:
        return f"{self.prefix}/device/{identity_prefix(self._hub)}{name}/config"

    def _on_connection(self, connected: bool) -> None:
        if connected:
            for offered in self._offered.values():
                offered.announced = b""
            self._sync()

    def _on_event(self, event: Event) -> None:
        if event.type in ("devices_changed", "plugins_changed"):
            self._sync()
        elif event.type in ("device_state", "device_available", "device_raw_action"):
            payload = event.payload
            offered = self._offered.get(payload["device"])
            if not offered or not (device := self._sdk.devices.get(payload["device"])):
                return
            if event.type == "device_raw_action":
                self._press(device, offered, payload["action"])
            elif event.type == "device_available":
                self._tell_all(device, offered)
            else:
                # As it was then: a door that was opened and shut at once was still opened.
                then = msgspec.structs.replace(device, state={**device.state, **payload["changes"]})
                self._tell_state(then, offered, live=payload["live"])

    def _sync(self) -> None:
        """A device whose driver is not running is only out of reach. It keeps its place."""
        if not (self._sdk.ready and self._mqtt.connected):
            return
        wanted = {one.id: one for one in self._sdk.devices.all() if one.driver in self.drivers}
        for gone in self._offered.keys() - wanted.keys():
            name = self._offered.pop(gone).name
            del self._devices[name]
            self._publish(f"{self._base}/{name}/availability", b"offline")
        for device in wanted.values():
            if device.id not in self._offered:
                name = f"{device.driver}-{hashlib.sha256(device.id.encode()).hexdigest()[:12]}"
                self._offered[device.id] = _Offered(name)
                self._devices[name] = device.id
            self._announce(device, self._offered[device.id])
        running = {channel.name for channel in self._sdk.channels.all()}
        for name in self._on_broker - self._devices.keys():
            driver = name.rpartition("-")[0]
            if driver in running or driver not in self.drivers:
                self._withdraw(name)

    def _announce(self, device: Device, offered: _Offered) -> None:
        name, base = offered.name, f"{self._base}/{offered.name}"
        availability = (SHARED_STATUS, f"{self._base}/status", f"{base}/availability")
        identity = identity_prefix(self._hub) + name
        actions = list(dict.fromkeys((*_expected_actions(device), *offered.actions)))
        payload = export_mapping.announcement(device, identity, base, availability, actions)
        if payload != offered.announced:
            offered.announced = payload
            self._on_broker.add(name)
            self._tell_all(device, offered)
            self._publish(self._topic(name), payload)

    def _withdraw(self, name: str) -> None:
        self._on_broker.discard(name)
        self._publish(self._topic(name), b"")
        for leaf in ("state", "availability"):
            self._publish(f"{self._base}/{name}/{leaf}", b"")

    def _tell_all(self, device: Device, offered: _Offered) -> None:
        self._tell_state(device, offered, live=False)
        word = b"online" if device.available else b"offline"
        self._publish(f"{self._base}/{offered.name}/availability", word)

    def _tell_state(self, device: Device, offered: _Offered, *, live: bool) -> None:
        self._publish(
            f"{self._base}/{offered.name}/state", export_mapping.state_payload(device, live=live)
        )

    def _press(self, device: Device, offered: _Offered, action: str) -> None:
        is_new = action not in (*_expected_actions(device), *offered.actions)
        if is_new and len(offered.actions) < MAX_ACTIONS:
            offered.actions.append(action)
            self._announce(device, offered)
        payload = msgspec.json.encode({"event_type": action})
        self._publish(f"{self._base}/{offered.name}/press", payload, retain=False)

    def _on_announcement(self, message: MqttMessage) -> None:
        identity, ours = message.topic.split("/")[-2], identity_prefix(self._hub)
        name = identity.removeprefix(ours)
        if identity.startswith(ours) and message.payload and name not in self._on_broker:
            self._on_broker.add(name)
            self._sync()

    def _on_command(self, message: MqttMessage) -> None:
        name, _, path = message.topic.split("/")[-3:]
        device = self._sdk.devices.get(self._devices.get(name, ""))
        if message.retained:
            self._complain(message.topic[:200], "it was retained or held up, so it may be old")
        elif not (device and message.payload):
            return
        elif len(message.payload) > MAX_COMMAND or len(self._commands) >= MAX_COMMANDS:
            self._complain(device.name, "it is too long, or too many are waiting")
        else:
            task = self._sdk.spawn(self._obey(device, path, message.payload))
            self._commands.add(task)
            task.add_done_callback(self._commands.discard)

    async def _obey(self, device: Device, path: str, payload: bytes) -> None:
        """As the household, like any other word over MQTT: a guarded device waits for a person."""
        origin = Origin(
            HOUSEHOLD, "mqtt_discovery", "plugin", label="another controller, over MQTT"
        )
        before = dict(device.state)
        try:
            changes = export_mapping.command(device, path, payload.decode())
            action = await self._sdk.devices.set(device.id, changes, origin)
        except (HubError, UnicodeDecodeError) as error:
            self._complain(device.name, str(error))
            return
        self._complained.discard(device.name)
        offered = self._offered.get(device.id)
        if offered and action.status == "confirmed" and before == device.state:
            self._tell_state(device, offered, live=True)  # no change will say so

    def _complain(self, what: str, why: str) -> None:
        if what not in self._complained and len(self._complained) < MAX_COMPLAINTS:
            self._complained.add(what)
            self._sdk.log.warning("ignored a command for %r: %s", what, why)

"""The bridge's lists of devices and groups, as nodes."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from homeagent_edge.sdk import InvalidError

from .exposes import Expose
from .functions import Function
from .groups import group_function
from .mapping import map_definition
from .nodes import Entry, Node

T = TypeVar("T")

Name = Annotated[str, Meta(min_length=1, max_length=255)]
_UNREADABLE = (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError)
_IEEE = re.compile(r"0x[0-9A-Fa-f]{1,16}")


class _Option(Struct):
    name: str | None = None


class _Definition(Struct):
    exposes: Raw = Raw(b"[]")
    options: list[_Option] | None = None
    vendor: str | None = None
    model: str | None = None
    description: str | None = None


class _Endpoint(Struct):
    name: str | None = None


class _Identity(Struct):
    ieee_address: str = ""
    friendly_name: Any = None


# From zigbee-herdsman-converters 26: Tuya's datapoint devices, and makers that have a model with
# `disableDefaultResponse`. A model that is matched needlessly only costs a question.
_UNACKNOWLEDGED = re.compile(
    r"^(?:_TZE|TS0601|TS0003|TS0108|CTM Lyng|Dresden|ELKO|Gledopto|Halo Smart|Hampton Bay|Honyar"
    r"|Leviton|Livolo|Namron|ORVIBO|Third Reality|Woox)",
    re.MULTILINE,
)


class _Options(Struct):
    optimistic: bool | None = None


class BridgeConfig(Struct):
    device_options: _Options | None = None
    devices: dict[str, _Options] = {}


class _Device(Struct):
    ieee_address: str
    friendly_name: Name
    type: str | None = None
    disabled: bool | None = None
    supported: bool | None = None
    interview_state: str | None = None
    interview_completed: bool | None = None
    interviewing: bool | None = None
    """This and the last are what 1.x has for `interview_state`."""
    power_source: str | None = None
    manufacturer: str | None = None
    model_id: str | None = None
    definition: _Definition | None = None
    endpoints: dict[str, _Endpoint] = {}


class _Member(Struct):
    ieee_address: str
    endpoint: int | str = 1


class _Group(Struct):
    id: int
    friendly_name: Name
    members: list[_Member] = []


class Network:
    def __init__(self) -> None:
        self.config = BridgeConfig()
        self.devices: dict[str, Node] = {}
        self.by_name: dict[str, Node] = {}
        self.by_key: dict[str, tuple[Node, Entry]] = {}
        self.listed = False
        self.unreadable: dict[str, str] = {}
        """Entries of the device list, each with what is wrong with it."""
        self._unreadable_groups: dict[str, str] = {}
        self._unusable_groups: dict[str, str] = {}
        self._groups: dict[str, Node] = {}
        self._group_list: list[_Group] = []
        self._endpoints: dict[tuple[str, str], str] = {}
        self._mappings: dict[int, tuple[Function, ...]] = {}
        self._last: dict[str, int] = {}

    def nodes(self) -> list[Node]:
        return [*self.devices.values(), *self._groups.values()]

    def problems(self) -> dict[str, str]:
        """What the bridge lists and the hub has no device or group for, with the reasons."""
        return self.unreadable | self._unreadable_groups | self._unusable_groups

    def read_devices(self, payload: bytes) -> bool:
        """Whether the list differs from the last. Raises `InvalidError` if it is no list."""
        if (items := self._items("devices", payload)) is None:
            return False
        known, self.devices = self.devices, {}
        cached, self._mappings = self._mappings, {}
        self.listed, self.unreadable, self._endpoints = True, {}, {}
        names: set[str] = set()
        for place, item in enumerate(items, 1):
            try:
                device = msgspec.json.decode(item, type=_Device)
                if device.ieee_address in self.devices or device.friendly_name in names:
                    raise ValueError("an earlier entry has the same address or name")
                names.add(device.friendly_name)
                self._read_device(device, known, cached)
            except _UNREADABLE as error:
                self.unreadable[_label("Device", place, item)] = _why(error)
                identity = _try(item, _Identity)
                if identity and (node := known.get(identity.ieee_address)):
                    self.devices[node.address] = node
        self._index()
        return True

    def read_groups(self, payload: bytes) -> bool:
        if (items := self._items("groups", payload)) is None:
            return False
        groups, self._unreadable_groups = [], {}
        for place, item in enumerate(items, 1):
            try:
                groups.append(msgspec.json.decode(item, type=_Group))
            except _UNREADABLE as error:
                self._unreadable_groups[_label("Group", place, item)] = _why(error)
        self._group_list = [g for g in groups if g.friendly_name != "default_bind_group"]
        self._index()
        return True

    def _items(self, what: str, payload: bytes) -> list[Raw] | None:
        """The bridge resends up to a megabyte on every change, and so does each reconnect."""
        if not payload or self._last.get(what) == (digest := hash(payload)):
            return None
        if (items := _try(payload, list[Raw])) is None:
            raise InvalidError(f"Zigbee2MQTT's list of {what} is not a JSON array")
        self._last[what] = digest
        return items

    def echoes(self, node: Node) -> bool:
        """Whether the bridge repeats commands to this device as its state."""
        layers = (self.config.devices.get(node.address), self.config.device_options)
        return next((one.optimistic for one in layers if one and one.optimistic is not None), True)

    def _read_device(
        self, device: _Device, known: dict[str, Node], cached: dict[int, tuple[Function, ...]]
    ) -> None:
        address, definition = device.ieee_address, device.definition
        if device.type == "Coordinator":
            return
        if not _IEEE.fullmatch(address):
            raise ValueError("not an IEEE address")
        node = known.get(address) or Node(address, device.friendly_name)
        if definition:  # else it is unsupported, or being interviewed
            node.use(self._functions(definition, cached))
            node.model = " ".join(filter(None, (definition.vendor, definition.model)))
        node.name, node.disabled = device.friendly_name, bool(device.disabled)
        node.problem = _problem(device, node)
        node.sleeps = device.type == "EndDevice" and "Mains" not in (device.power_source or "")
        node.acknowledges = not _UNACKNOWLEDGED.search(
            f"{node.model}\n{device.manufacturer}\n{device.model_id}"
        )
        self.devices[address] = node
        for number, endpoint in device.endpoints.items():
            if endpoint.name:
                self._endpoints[address, number] = endpoint.name

    def _functions(
        self, definition: _Definition, cached: dict[int, tuple[Function, ...]]
    ) -> tuple[Function, ...]:
        # Only a converter that heeds `transition` offers it as an option.
        fades = any(option.name == "transition" for option in definition.options or ())
        digest = hash((bytes(definition.exposes), definition.description, fades))
        functions = self._mappings.get(digest) or cached.get(digest)
        if functions is None:
            exposes = msgspec.json.decode(definition.exposes, type=list[Expose])
            functions = map_definition(exposes, definition.description or "", fades=fades)
        self._mappings[digest] = functions
        return functions

    def _index(self) -> None:
        known, self._groups, self._unusable_groups = self._groups, {}, {}
        for group in self._group_list:
            members = list(dict.fromkeys(self._members(group)))
            if function := group_function([entry.function for entry in members]):
                address = f"group-{group.id}"
                node = self._groups[address] = known.get(address) or Node(address, "")
                node.name, node.model = group.friendly_name, "Zigbee group"
                node.members = tuple(entry.key for entry in members)
                node.use([function])
            elif members:
                self._unusable_groups[f"Group {group.friendly_name}"] = (
                    "a group must hold lights and relays, or else covers"
                )
        nodes = self.nodes()
        self.by_name = {node.name: node for node in reversed(nodes)}
        self.by_key = {entry.key: (node, entry) for node in nodes for entry in node.entries}

    def _members(self, group: _Group) -> Iterator[Entry]:
        """Where the bridge does not name an endpoint, every function of its device counts."""
        for member in group.members:
            if node := self.devices.get(member.ieee_address):
                name = self._endpoints.get((node.address, str(member.endpoint)), member.endpoint)
                exact = [entry for entry in node.entries if entry.function.endpoint == str(name)]
                yield from exact or node.entries


def _problem(device: _Device, node: Node) -> str | None:
    if device.disabled:
        return "it is disabled in Zigbee2MQTT"
    if device.interviewing or device.interview_state in ("PENDING", "IN_PROGRESS"):
        return "Zigbee2MQTT is still asking what it can do"
    if device.interview_state == "FAILED" or device.interview_completed is False:
        return "it stopped answering while it was paired: reset it and pair it again"
    if any(entry.function.is_usable() for entry in node.entries):
        return None
    if device.definition is None or device.supported is False:
        return "Zigbee2MQTT does not know this model: updating Zigbee2MQTT may help"
    return "it has no reading, button or control that the hub knows, only settings"


def _label(what: str, place: int, item: Raw) -> str:
    name = identity.friendly_name if (identity := _try(item, _Identity)) else None
    return f"{what} {place} ({name[:100]})" if isinstance(name, str) else f"{what} {place}"


def _why(error: Exception) -> str:
    return f"its entry in Zigbee2MQTT's list cannot be read: {str(error)[:200]}"


def _try(data: Any, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(data, type=shape)
    except _UNREADABLE:
        return None

"""The plugin SDK. The names listed here, in `sdk.testing` and in `sdk.wyoming` are the public API.

Their members are public too, unless a docstring starts with "Private".
"""

from homeagent_edge.contracts.chat import (
    MAX_MESSAGE_CHARS,
    Capability,
    ChannelInfo,
    InputChannel,
    Message,
    Output,
    OutputChannel,
    Reply,
    Usage,
)
from homeagent_edge.contracts.devices import (
    Action,
    Area,
    Device,
    DeviceInfo,
    Kind,
    Property,
    State,
    StateChange,
    Value,
)
from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.drivers import Driver, DriverLink, IoDevice
from homeagent_edge.contracts.events import Event, Undo
from homeagent_edge.contracts.http import Request, Response
from homeagent_edge.contracts.identity import HOUSEHOLD, Actor, Origin, Role, new_id
from homeagent_edge.contracts.kernel import Finding, Store
from homeagent_edge.contracts.kinds import DeviceKind, Verb
from homeagent_edge.contracts.manifest import Launch, Manifest
from homeagent_edge.contracts.memory_records import (
    Attachment,
    Document,
    Entity,
    Graph,
    Passage,
    Person,
    Relation,
    TextEvent,
    Tie,
    Triple,
)
from homeagent_edge.contracts.mqtt import Mqtt, MqttMessage
from homeagent_edge.contracts.satellites import Countdown, SatelliteListener, VoiceSatellite
from homeagent_edge.contracts.settings import Setting
from homeagent_edge.contracts.stages import Stage, StageContext
from homeagent_edge.contracts.tools import Cleaner, Tool, ToolCall, ToolResult
from homeagent_edge.support.clock import Clock
from homeagent_edge.support.errors import (
    BusyError,
    ConflictError,
    DeniedError,
    HubError,
    InvalidError,
    NotFoundError,
    StorageError,
    TimedOutError,
    TooLargeError,
    UnavailableError,
    VetoedError,
)
from homeagent_edge.support.parsing import parse_json, parse_text, parse_value

from . import color, entities
from .alarm_codes import AlarmCodes
from .api import Sdk
from .configured_devices import ConfiguredDevices, DeviceConfig, DeviceFactory, DeviceName
from .plugin import Plugin
from .typed_tools import typed_tool

__all__ = [
    "HOUSEHOLD",
    "MAX_MESSAGE_CHARS",
    "Action",
    "Actor",
    "AlarmCodes",
    "Area",
    "Attachment",
    "BusyError",
    "Capability",
    "ChannelInfo",
    "Cleaner",
    "Clock",
    "ConfiguredDevices",
    "ConflictError",
    "Countdown",
    "DeniedError",
    "Device",
    "DeviceConfig",
    "DeviceFactory",
    "DeviceInfo",
    "DeviceKind",
    "DeviceName",
    "DoctorContext",
    "Document",
    "Driver",
    "DriverLink",
    "Entity",
    "Event",
    "Finding",
    "Graph",
    "HubError",
    "InputChannel",
    "InvalidError",
    "IoDevice",
    "Kind",
    "Launch",
    "Manifest",
    "Message",
    "Mqtt",
    "MqttMessage",
    "NotFoundError",
    "Origin",
    "Output",
    "OutputChannel",
    "Passage",
    "Person",
    "Plugin",
    "Property",
    "Relation",
    "Reply",
    "Request",
    "Response",
    "Role",
    "SatelliteListener",
    "Sdk",
    "Setting",
    "Stage",
    "StageContext",
    "State",
    "StateChange",
    "StorageError",
    "Store",
    "TextEvent",
    "Tie",
    "TimedOutError",
    "TooLargeError",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Triple",
    "UnavailableError",
    "Undo",
    "Usage",
    "Value",
    "Verb",
    "VetoedError",
    "VoiceSatellite",
    "color",
    "entities",
    "new_id",
    "parse_json",
    "parse_text",
    "parse_value",
    "typed_tool",
]

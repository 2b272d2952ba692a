"""The plugin SDK. The names listed here and in `sdk.testing` are the public API; no others.

Their members are public too, unless a docstring starts with "Private".
"""

from .api import Sdk
from .chat import (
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
from .clock import Clock
from .devices import Action, Area, Device, DeviceInfo, Kind, Property, State, StateChange, Value
from .drivers import Driver, DriverLink, IoDevice
from .errors import (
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
from .events import Event, Undo
from .http import Request, Response
from .identity import HOUSEHOLD, Actor, Origin, Role, new_id
from .memories import (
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
from .parsing import parse_json, parse_text
from .plugin import Launch, Manifest, Plugin
from .settings import Setting
from .stages import Stage, StageContext
from .tools import Cleaner, Tool, ToolCall, ToolResult

__all__ = [
    "HOUSEHOLD",
    "MAX_MESSAGE_CHARS",
    "Action",
    "Actor",
    "Area",
    "Attachment",
    "BusyError",
    "Capability",
    "ChannelInfo",
    "Cleaner",
    "Clock",
    "ConflictError",
    "DeniedError",
    "Device",
    "DeviceInfo",
    "Document",
    "Driver",
    "DriverLink",
    "Entity",
    "Event",
    "Graph",
    "HubError",
    "InputChannel",
    "InvalidError",
    "IoDevice",
    "Kind",
    "Launch",
    "Manifest",
    "Message",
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
    "Sdk",
    "Setting",
    "Stage",
    "StageContext",
    "State",
    "StateChange",
    "StorageError",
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
    "VetoedError",
    "new_id",
    "parse_json",
    "parse_text",
]

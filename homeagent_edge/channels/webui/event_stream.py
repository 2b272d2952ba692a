"""Streams the hub's events to pages and programs, filtered by what each user may see."""

import asyncio
import random
import re
from collections import deque
from collections.abc import AsyncIterator, Mapping

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.alerts import PAGES
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import SECRETS
from homeagent_edge.contracts.visibility import SHARED_TURNS, may_see, shown_label
from homeagent_edge.sdk import Action, Actor, BusyError, Event, Origin, Request, Response, Role, Sdk

REPLAYED = frozenset(
    {"agent_output", "reasoning", "agent_error", "tool_call", "stage", "agent_llm_chain"}
)
LIVE_ONLY = frozenset(
    {"raw_input", "content_delta", "reasoning_delta", "chat.hook.vetoed"}
    | {"device_state", "device_action", "device_raw_action", "device_available", "devices_changed"}
    | {"action", "action_followed_up", "sensor_alert"}
    | {"approval", "notices_changed", "settings_changed", "plugins_changed", "plugin_install"}
    | {"plugin.zigbee2mqtt.pairing"}
    | {"rules_changed", "rule_ran", "timers_changed", "timer_rang", "alerts_changed"}
    | {"scenes_changed", "lists_changed", "plugin_ui_changed", "forgotten"}
    | {"favourites_changed"}
)
_STREAMED = REPLAYED | LIVE_ONLY
_TURN_EVENTS = REPLAYED | {"raw_input", "content_delta", "reasoning_delta", "chat.hook.vetoed"}
_READ_BY = dict.fromkeys(_TURN_EVENTS, SHARED_TURNS) | dict.fromkeys(
    ("rules_changed", "rule_ran", "sensor_alert"), Role.MEMBER
)
"""For events that are not one person's, the role that the routes ask for the same thing."""

REPLAY_EVENTS = 200
MAX_HELD_BYTES = 1024 * 1024
"""For the replay buffer, and for each listener that has fallen behind."""
MAX_STREAMS = 64
MAX_STREAMS_PER_USER = 16
HEARTBEAT_SECONDS = 15

HEARTBEAT = b": heartbeat\n\n"
_OPENING = b"retry: 2000\n\n"
_SYNC_REQUIRED = b"event: sync_required\ndata: {}\n\n"
_EVENT_ID = re.compile(r"[0-9]{1,20}-([0-9]{1,20})")
_PLAIN = frozenset({bool, int, float, type(None)})


class _Kept(Struct, frozen=True):
    number: int
    audience: str | None
    role: Role
    frame: bytes


class _Listener:
    def __init__(self, user: Actor) -> None:
        self.user = user
        self._unsent = bytearray()
        self._dropped = False
        self._wake = asyncio.Event()

    def offer(self, frame: bytes) -> None:
        if len(self._unsent) > MAX_HELD_BYTES:
            self._dropped = True
            self._unsent.clear()
        elif not self._dropped:
            self._unsent += frame
        self._wake.set()

    async def take(self) -> bytes:
        """Empty once it has fallen too far behind: a gap must not pass unnoticed."""
        if not self._dropped:
            await self._wake.wait()
        self._wake.clear()
        frames = bytes(self._unsent)
        self._unsent.clear()
        return frames


def _for_guest(event: Event, guest: Actor) -> Event:
    if not isinstance(cause := event.payload.get("cause"), Origin):
        return event
    cause = msgspec.structs.replace(cause, label=shown_label(guest, cause.label))
    return msgspec.structs.replace(event, payload={**event.payload, "cause": cause})


class EventStream:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._secrets = sdk.services.get(SECRETS)
        self._listeners: set[_Listener] = set()
        self._kept: deque[_Kept] = deque()
        self._kept_bytes = 0
        self._withheld: deque[str] = deque(maxlen=50)
        """Turns that asked for something to be forgotten, and so may still name it."""
        # A random start tells ids from before a restart apart, even if the clock went back.
        self._number = self._forgotten = random.randrange(1, 10**6) * 10**9

    def start(self) -> None:
        self._sdk.events.subscribe("*", self._publish)
        self._sdk.routes.add("GET", "/api/v1/chat/events", self._open, role=Role.GUEST)
        self._sdk.services.provide(PAGES, self)

    def is_open(self, user_id: str) -> bool:
        """A page ends its stream while it is hidden."""
        return any(listener.user.id == user_id for listener in self._listeners)

    def _publish(self, event: Event) -> None:
        if event.type == "forgotten":  # a page that reconnects then reads its chat anew
            self._kept.clear()
            self._kept_bytes, self._forgotten = 0, self._number
            self._withheld.append(event.payload["turn"])
        replayed = event.type in REPLAYED and event.payload.get("turn") not in self._withheld
        if not replayed and not (self._listeners and event.type in _STREAMED):
            return
        self._number += 1
        frame, role = self._frame(event), _READ_BY.get(event.type, Role.GUEST)
        if replayed:
            self._keep(_Kept(self._number, event.audience, role, frame))
        for listener in self._listeners:
            if may_see(listener.user, event.audience, role):
                if listener.user.role is not Role.GUEST:
                    listener.offer(frame)
                elif self._shows_device(event, listener.user):
                    listener.offer(self._frame(_for_guest(event, listener.user)))

    def _shows_device(self, event: Event, viewer: Actor) -> bool:
        action, home = event.payload.get("action"), self._sdk.services.find(HOME)
        device = action.device if isinstance(action, Action) else event.payload.get("device")
        return not (home and isinstance(device, str)) or home.shows(device, viewer)

    def _frame(self, event: Event) -> bytes:
        payload = dict(event.payload)
        if event.type == "approval":
            payload.pop("summary", None)  # not for everyone: GET /approvals knows who may see it
        data = {
            "type": event.type,
            "source": event.source,
            "payload": self._public(payload),
            "timestamp": event.timestamp,
        }
        head = f"id: {int(event.timestamp)}-{self._number}\nevent: {event.type}\ndata: "
        return head.encode() + msgspec.json.encode(data, enc_hook=str) + b"\n\n"

    def _public(self, value: object) -> object:
        """An origin holds a user's id, role and conversation: only the cause goes out."""
        if type(value) in _PLAIN:
            return value
        match value:
            case str():
                return self._secrets.redact(value)
            case Origin():
                cause = {"by": value.actor.name, "channel": value.channel, "via": value.via}
                if value.via == "undo" and value.chain:
                    cause["undoes"] = value.chain[-1]
                return cause | {"label": value.label, "turn": value.id}
            case Mapping():
                return {key: self._public(item) for key, item in value.items()}
            case Struct():
                return self._public(msgspec.to_builtins(value))
            case list() | tuple():
                return [self._public(item) for item in value]
        return value

    def _keep(self, kept: _Kept) -> None:
        self._kept.append(kept)
        self._kept_bytes += len(kept.frame)
        while len(self._kept) > REPLAY_EVENTS or self._kept_bytes > MAX_HELD_BYTES:
            oldest = self._kept.popleft()
            self._kept_bytes -= len(oldest.frame)
            self._forgotten = oldest.number

    def _missed(self, user: Actor, last_id: str) -> bytes:
        """Everything after `last_id`, or nothing if some of it may be lost."""
        known = _EVENT_ID.fullmatch(last_id)
        if not known or not self._forgotten <= (last := int(known[1])) <= self._number:
            return b""
        return b"".join(
            kept.frame
            for kept in self._kept
            if kept.number > last and may_see(user, kept.audience, kept.role)
        )

    def _has_room(self, user: Actor) -> bool:
        own = sum(listener.user.id == user.id for listener in self._listeners)
        return own < MAX_STREAMS_PER_USER and len(self._listeners) < MAX_STREAMS

    async def _open(self, request: Request) -> Response:
        """What happens in the hub, as a stream of server-sent events."""
        if not self._has_room(request.actor):
            raise BusyError(
                f"too many event streams are open ({MAX_STREAMS_PER_USER} for a user, "
                f"{MAX_STREAMS} in all): close a page or a client"
            )
        stream = self._stream(request.actor, request.headers.get("last-event-id"))
        return Response(stream, content_type="text/event-stream")

    async def _stream(self, user: Actor, last_id: str | None) -> AsyncIterator[bytes]:
        # Joining happens here, since a stream that is never started is never cleaned up either.
        if not self._has_room(user):
            return
        listener = _Listener(user)
        listener.offer(_OPENING)
        if last_id:
            listener.offer(self._missed(user, last_id) or _SYNC_REQUIRED)
        self._listeners.add(listener)
        heart = self._sdk.spawn(self._beat(listener))
        try:
            while frames := await listener.take():
                yield frames
        finally:
            heart.cancel()
            self._listeners.discard(listener)

    async def _beat(self, listener: _Listener) -> None:
        while True:
            await self._sdk.clock.sleep(HEARTBEAT_SECONDS)
            listener.offer(HEARTBEAT)

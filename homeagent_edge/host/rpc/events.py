"""SDK calls for events and cron."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK
from homeagent_edge.sdk import Event, InvalidError, TooLargeError, Undo

from ..cron import CronJob, Schedule
from ..session import Json, Session, serves

MAX_EVENT_BYTES = 16 * 1024
_TURN_EVENTS = (
    "raw_input stage agent_llm_chain reasoning reasoning_delta content_delta tool_call"
    " agent_output agent_error chat.hook.vetoed"
).split()
_DEVICE_EVENTS = (
    "device_state device_action device_raw_action device_available devices_changed"
).split()
Pattern = Annotated[str, Meta(max_length=200)]


def visible(session: Session, event: Event) -> Mapping[str, Any] | None:
    """Only events that are meant for plugins, and of those only what this one may know."""
    may, payload = session.scope.may, event.payload
    if event.type in _DEVICE_EVENTS and may("devices.read"):
        return {key: value for key, value in payload.items() if key != "cause"}
    common = event.type == "plugins_changed" or event.type.startswith("plugin.")
    if not (common or (event.type in _TURN_EVENTS and may("hooks.register"))):
        return None
    if not event.audience or may("memory.private"):
        return payload
    if payload.get("private"):
        return None
    recalled = event.type == "tool_call" and payload["plugin"] == "memory"
    return {**payload, "args": {}, "result": ""} if recalled else payload


@serves("events.subscribe")
def subscribe(session: Session, types: Pattern | list[Pattern], callback: int = 0) -> None:
    patterns = [types] if isinstance(types, str) else types[:32]
    if any(pattern.startswith("device") for pattern in patterns):
        session.scope.need("devices.read")
    hears = any(fnmatchcase(kind, pattern) for kind in _TURN_EVENTS for pattern in patterns)
    if hears and not session.scope.may("hooks.register"):
        session.scope.on_denied("hooks.register")

    async def deliver(event: Event) -> None:
        wanted = any(fnmatchcase(event.type, pattern) for pattern in patterns)
        if wanted and (payload := visible(session, event)) is not None:
            head = {"type": event.type, "source": event.source, "timestamp": int(event.timestamp)}
            await session.tell(callback, head | {"payload": payload})

    exact = patterns[0] if len(patterns) == 1 and "*" not in patterns[0] else "*"
    session.keep(callback, lambda: session.sdk.events.subscribe(exact, deliver))
    session.subscriptions = {n: p for n, p in session.subscriptions.items() if session.holds(n)}
    session.subscriptions[callback] = patterns


@serves("events.unsubscribe")
def unsubscribe(session: Session, types: str | list[str]) -> None:
    ended = {types} if isinstance(types, str) else set(types)
    for callback, patterns in session.subscriptions.items():
        patterns[:] = [pattern for pattern in patterns if pattern not in ended]
        if not patterns:
            session.drop(callback)


@serves("events.publish")
def publish(session: Session, topic: Pattern, payload: Json | None = None) -> None:
    if len(msgspec.json.encode(payload)) > MAX_EVENT_BYTES:
        raise TooLargeError(f"an event may hold at most {MAX_EVENT_BYTES} bytes")
    if not topic.isprintable():
        raise InvalidError("a topic must be one line of text")
    own = f"plugin.{session.name}."
    session.sdk.events.publish(own + topic.removeprefix(own), payload or {})


@serves("cron.add")
def add_job(session: Session, schedule: Pattern, callback: int) -> None:
    parsed, services = Schedule(schedule), session.scope.services

    def register() -> Undo:
        job = CronJob(session.sdk, services.get(SCHEDULER), parsed, partial(session.tell, callback))
        return job.start(services.get(WALL_CLOCK))

    session.keep(callback, register)

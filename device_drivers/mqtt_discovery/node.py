"""One physical device's subscriptions, reports and availability."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from homeagent_edge.sdk import (
    DriverLink,
    HubError,
    InvalidError,
    Mqtt,
    MqttMessage,
    Sdk,
    State,
    Undo,
    Value,
)

from .device_grouping import Entry
from .entity import FAILED, PRESSED, STALE, Entity
from .payload import Payload, RunawayError

_MAX_NAMED = 6
MAX_MESSAGE = 64 * 1024
REPLAY = b'"_replay":true'
"""In a hub's state message: it repeats what is known, and nothing has just happened."""
MESSAGE_SECONDS = 0.25
REST_SECONDS = 60
"""A reader whose template ran away is passed over for this long."""


@dataclass(eq=False)
class _Member:
    entry: Entry
    entity: Entity
    online: dict[str, bool] = field(default_factory=dict)
    """By topic, the latest last."""
    expired: bool = False
    timers: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    resting_until: float = 0

    @property
    def in_reach(self) -> bool:
        entity, said = self.entity, list(self.online.values())
        if self.expired or not entity.availability:
            return not self.expired
        if entity.availability_mode == "all":
            return all(self.online.get(topic) for topic, _ in entity.availability)
        return any(said if entity.availability_mode == "any" else said[-1:])


class Node:
    def __init__(self, sdk: Sdk, mqtt: Mqtt, link: DriverLink, described: bool) -> None:
        self._described = described
        """By a person, who needs to be told if the description reads nothing."""
        self._reported: set[Entry] = set()
        self._sdk, self._mqtt, self._link = sdk, mqtt, link
        self.entries: list[Entry] = []
        self.problem = ""
        """Why the latest message that could not be read could not."""
        self._members: dict[Entry, list[_Member]] = {}
        self._hearers: dict[str, list[_Member]] = {}
        self._undos: dict[str, Undo] = {}
        self._latest: dict[str, bytes] = {}
        self._away: dict[str, bool] = {}
        self._lost = self._replaying = False

    def run(self, entries: list[Entry]) -> None:
        """Take on these entries in place of the last. Topics that stay miss no message."""
        self._cancel_timers()
        self._reported.clear()
        self.entries, self.problem, self._hearers, self._away = entries, "", {}, {}
        self._members = {one: [_Member(one, entity) for entity in one.entities] for one in entries}
        for members in self._members.values():
            for member in members:
                for topic in member.entity.topics():
                    self._hearers.setdefault(topic, []).append(member)
        for topic in self._undos.keys() - self._hearers.keys():
            self._undos.pop(topic)()
            self._latest.pop(topic, None)
        self._replaying = True
        for topic, payload in list(self._latest.items()):
            self._hear(topic, MqttMessage(topic, payload, retained=True))
        self._replaying = False
        for entry in entries:
            self._judge(entry)
        for topic in self._hearers.keys() - self._undos.keys():
            self._undos[topic] = self._mqtt.subscribe(topic, partial(self._hear, topic))

    def _cancel_timers(self) -> None:
        for members in self._members.values():
            for member in members:
                for timer in member.timers.values():
                    timer.cancel()

    def _hear(self, topic: str, message: MqttMessage) -> None:
        try:
            if len(message.payload) > MAX_MESSAGE:
                raise InvalidError(f"it is over {MAX_MESSAGE} bytes")
            payload = Payload(message.payload.decode("utf-8-sig"))
        except (InvalidError, UnicodeDecodeError) as error:
            self._complain(topic, error)
            return
        self._latest.pop(topic, None)
        self._latest[topic] = message.payload
        live = not message.retained and REPLAY not in message.payload
        reports: dict[_Member, State] = {}
        deadline = time.thread_time() + MESSAGE_SECONDS
        for member in self._hearers[topic]:
            if time.thread_time() > deadline:
                self._complain(topic, RunawayError("its templates together take too long"))
                break
            if state := self._read(member, topic, payload):
                reports[member] = state
        for entry in {member.entry: None for member in reports}:
            own = {member: state for member, state in reports.items() if member.entry is entry}
            self._report(entry, own, live and not self._away.get(entry.info.key))
        if self._described:
            self._explain_silence(topic, payload, reports)
        self._ask(topic)

    def _explain_silence(self, topic: str, payload: Payload, reports: dict[_Member, State]) -> None:
        for member in self._hearers[topic]:
            entry = member.entry
            if any(value is not None for value in reports.get(member, {}).values()):
                self._reported.add(entry)
                self._link.set_problem(entry.info.key, None)
            elif entry not in self._reported and topic in dict(member.entity.readers):
                fields = ", ".join(islice(payload.fields(), _MAX_NAMED))[:200]
                advice = f"Name one of its fields: {fields}" if fields else "Check its description"
                why = f"it reports, but not a value that the hub is set to read. {advice}"
                self._link.set_problem(entry.info.key, why)

    def _ask(self, topic: str) -> None:
        online = (member for member in self._hearers[topic] if member.online.get(topic))
        for question in {member.entity.question for member in online}:
            if question:
                with contextlib.suppress(HubError):  # it is asked again on connecting
                    self._mqtt.publish(question.topic, question.payload.encode())

    def _read(self, member: _Member, topic: str, payload: Payload) -> State:
        state: State = {}
        if member.resting_until and self._sdk.clock.monotonic() < member.resting_until:
            return state
        try:
            for wanted, judge in member.entity.availability:
                if wanted == topic and (online := judge(payload)) is not None:
                    member.online.pop(topic, None)
                    member.online[topic] = online
                    self._judge(member.entry, member)
            for wanted, read in member.entity.readers:
                if wanted == topic:
                    state = {**state, **read(payload)}
        except InvalidError as error:
            if isinstance(error, RunawayError):
                member.resting_until = self._sdk.clock.monotonic() + REST_SECONDS
            self._complain(topic, error)
        return state

    def _report(self, entry: Entry, reports: dict[_Member, State], live: bool) -> None:
        key = entry.info.key
        state: dict[str, Value] = {}
        for member, report in reports.items():
            entity = member.entity
            state.update(report)
            if entity.expire_after > 0:
                self._later(member, "expiry", entity.expire_after, self._expire)
            if entity.off_delay > 0 and True in report.values():
                self._later(member, "off", entity.off_delay, partial(self._switch_off, live=live))
        live = not state.pop(STALE, None) and live
        pressed, failure = state.pop(PRESSED, None), state.pop(FAILED, None)
        if failure and live:
            self._link.fail(key, str(failure))
        self._link.report(key, state, live=live)
        if pressed and live:
            self._link.press(key, str(pressed))
        for member in reports:
            if member.expired:
                member.expired = False
                self._judge(entry)

    def _later(
        self, member: _Member, name: str, seconds: float, act: Callable[[_Member], None]
    ) -> None:
        due = self._sdk.clock.monotonic() + seconds

        async def wait() -> None:
            await self._sdk.clock.sleep(due - self._sdk.clock.monotonic())
            act(member)

        if timer := member.timers.get(name):
            timer.cancel()
        member.timers[name] = self._sdk.spawn(wait())

    def _expire(self, member: _Member) -> None:
        member.expired = True
        for topic, _ in member.entity.readers:
            self._latest.pop(topic, None)
        self._judge(member.entry, member)

    def _switch_off(self, member: _Member, *, live: bool) -> None:
        state = {item.name: False for item in member.entity.properties}
        for topic, _ in member.entity.readers:
            self._latest.pop(topic, None)
        self._link.report(member.entry.info.key, state, live=live)

    def _judge(self, entry: Entry, changed: _Member | None = None) -> None:
        """An entry is in reach if its function is or, with none, if any of its readings is."""
        if self._replaying:  # or it would flicker while its topics are gone through
            return
        members, key = self._members[entry], entry.info.key
        deciding = members[:1] if members[0].entity.kind else members
        away = not any(member.in_reach for member in deciding)
        if changed and not away and not changed.in_reach and self._on_its_own(changed):
            unknown = {item.name: None for item in changed.entity.properties}
            self._link.report(key, unknown, live=False)
        if away != self._away.get(key):
            went = away and key in self._away
            self._away[key] = away
            self._link.set_available(key, not away)
            if (went and not self._lost) or (self._lost and not any(self._away.values())):
                self._lost = went
                self._sdk.log.info("%r is %s", entry.info.name, "out of reach" if went else "back")

    def _on_its_own(self, member: _Member) -> bool:
        """Whether it can be out of reach while the rest of its entry is not."""
        topics = {topic for topic, _ in member.entity.availability}
        first = self._members[member.entry][0].entity
        return member.expired or topics != {topic for topic, _ in first.availability}

    def _complain(self, topic: str, error: Exception) -> None:
        problem = f"a message on {topic} was dropped: {error}"
        if not self.problem:
            self._sdk.log.warning("%s", problem)
        self.problem = problem

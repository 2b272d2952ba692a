"""Merges device reports into state, confirms commands by them, and notes each cause."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from homeagent_edge.kernel.audit import Audit, AuditEntry
from homeagent_edge.sdk import Action, Clock, Device, DeviceKind, Origin, State, Value

from . import values, wording
from .kinds import Kinds
from .registry import Record

AFTERMATH_SECONDS = 10
"""For this long after a command, changes that fit it are put down to it."""
_MAX_ECHOES = 4096


@dataclass(eq=False)
class PendingCommand:
    device: Device
    kind: DeviceKind
    changes: dict[str, Any]
    origin: Origin
    entry: AuditEntry
    action: Action
    """Its outcome so far."""
    awaited: set[str] = field(default_factory=set)
    """The properties that the device has yet to report as asked."""
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    failure: str = ""
    superseded: bool = False
    overruled: bool = False
    """Someone has since changed the device outside the hub, so it explains nothing more."""
    sent_at: float = 0
    fade_seconds: float = 0
    """How long the hub will be sending it in steps."""
    ending: "PendingCommand | None" = None
    """What is scheduled to change it back, if a person approves this."""

    @property
    def slow(self) -> bool:
        return self.kind.slow or bool(self.fade_seconds)

    @property
    def witnesses(self) -> set[str]:
        """Properties whose change confirms it, as a new title does a skipped track."""
        verbs = (verb for verb in self.kind.verbs if verb.set == self.changes)
        return {
            verb.changes for verb in verbs if verb.changes and self.device.state.get(verb.changes)
        }

    def is_met(self, device: Device, name: str, reported: Value) -> bool:
        """A vacuum that was sent home may be docked by the time that it reports."""
        return values.satisfies(device.properties.get(name), self.changes[name], reported) or any(
            name in verb.ends and verb.ends[name] == reported
            for verb in self.kind.verbs
            if verb.set.items() <= self.changes.items()
        )


class ReportTracker:
    def __init__(
        self,
        clock: Clock,
        audit: Audit,
        kinds: Kinds,
        publish: Callable[[str, dict[str, object]], None],
    ) -> None:
        self._kinds = kinds
        self._clock = clock
        self._audit = audit
        self._publish = publish
        self._waiting: dict[str, list[PendingCommand]] = {}
        self._echoes: dict[str, deque[PendingCommand]] = {}
        """Commands confirmed by the answer to one like them, whose own answer may still come."""
        self.latest: dict[str, PendingCommand] = {}

    def expect(self, command: PendingCommand) -> None:
        """Call just before sending: only what the device says from now on can confirm."""
        device = command.device
        command.awaited = {
            name for name in values.lasting(command.changes) if device.properties[name].reported
        }
        command.awaited = command.awaited or command.witnesses
        command.sent_at = self._clock.monotonic()
        waiting = self._waiting.setdefault(device.id, [])
        for earlier in waiting:
            earlier.superseded = True
        waiting.append(command)
        self.latest |= dict.fromkeys((device.id, *device.members), command)

    def release(self, command: PendingCommand) -> None:
        waiting = self._waiting[command.device.id]
        waiting.remove(command)
        if not waiting:
            del self._waiting[command.device.id]

    def failed(self, record: Record, reason: str) -> None:
        for command in self._waiting.get(record.device.id, ()):
            if not command.answered.is_set():
                command.failure = reason
                command.answered.set()

    def reported(
        self, record: Record, report: State, live: bool, cause: Origin | None = None
    ) -> None:
        device, state = record.device, record.state
        # Most reports come from sensors, which were never sent anything.
        commanded = live and device.id in self.latest
        confirmed = self._confirm(device, report) if commanded else None
        changes, previous, moved = {}, {}, []
        for name, value in report.items():
            if (before := state.get(name)) != value:
                changes[name], previous[name] = value, before
                if device.can_set(name):
                    moved.append(name)
        if not changes:
            return
        state.update(changes)
        if live and moved:
            if command := confirmed or self._explaining(device, changes):
                cause = command.origin
            elif known := {name: changes[name] for name in moved if previous[name] is not None}:
                self._note_outside_change(device, known)
        self._publish(
            "device_state",
            {
                "device": device.id,
                "changes": changes,
                "previous": previous,
                "live": live,
                "cause": cause,
            },
        )

    def _confirm(self, device: Device, report: State) -> PendingCommand | None:
        confirmed = None
        for command in self._waiting.get(device.id, ()):
            if command.answered.is_set() or not command.awaited:
                continue
            for name in command.awaited & report.keys() - command.changes.keys():
                if report[name] != device.state.get(name):
                    command.awaited.discard(name)
            for name in report.keys() & command.changes.keys():
                if command.is_met(device, name, report[name]):
                    command.awaited.discard(name)
                elif device.can_set(name) and device.properties[name].reported:
                    command.awaited.add(name)
            if not command.awaited:
                command.answered.set()
                if confirmed:
                    self._echoes.setdefault(device.id, deque(maxlen=_MAX_ECHOES)).append(confirmed)
                confirmed = command
        return confirmed or self._echoed(device, report)

    def _echoed(self, device: Device, report: State) -> PendingCommand | None:
        """Taken for an outside change, such an answer would let rules loop with no chain."""
        echoes = self._echoes.get(device.id)
        while echoes and self._clock.monotonic() - echoes[0].sent_at > AFTERMATH_SECONDS:
            echoes.popleft()
        for command in echoes or ():
            if all(
                values.satisfies(device.properties.get(name), wanted, report.get(name))
                for name, wanted in values.lasting(command.changes).items()
            ):
                self._echoes[device.id].remove(command)
                return command
        return None

    def _explaining(self, device: Device, changes: State) -> PendingCommand | None:
        command = self.latest.get(device.id)
        if command is None or command.failure or command.overruled:
            return None
        if command.slow and command in self._waiting.get(command.device.id, ()):
            return command  # still on its way
        if self._clock.monotonic() - command.sent_at > AFTERMATH_SECONDS:
            return None
        implied = {"on": True, **command.changes}
        fits = all(
            values.satisfies(device.properties.get(name), implied[name], changes[name])
            for name in changes.keys() & implied.keys()
        )
        return command if fits else None

    def _note_outside_change(self, device: Device, changes: dict[str, Any]) -> None:
        if changes := {name: value for name, value in changes.items() if value is not None}:
            if (command := self.latest.get(device.id)) and command.answered.is_set():
                command.overruled = True
            subject = wording.Subject(self._kinds.get(device.kind), device.properties)
            summary = wording.request(device.name, subject, changes)
            self._audit.note(self._audit.entry("outside", summary, None, device.id, set=changes))

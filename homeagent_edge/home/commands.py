"""Sends a command to a device: checks it, gets any approval, and waits for confirmation."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec import structs

from homeagent_edge.contracts.devices import Status
from homeagent_edge.contracts.home import guarded_by_default
from homeagent_edge.contracts.identity import NO_OPENING
from homeagent_edge.contracts.scope import contain
from homeagent_edge.contracts.units import in_fahrenheit
from homeagent_edge.kernel import roles
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import (
    HOUSEHOLD,
    Action,
    Actor,
    DeniedError,
    Device,
    HubError,
    Origin,
    Sdk,
    State,
)
from homeagent_edge.support.pacing import put_off_since
from homeagent_edge.text.words import listed

from . import values, wording
from .confirmation import AFTERMATH_SECONDS, PendingCommand, ReportTracker
from .driver_link import Link
from .fades import Fader
from .guarded_devices import needs_approval
from .kinds import is_safe
from .registry import Registry

CONFIRM_SECONDS = 2.8
"""Just short of three, so that the reply is out within three."""
SLOW_SECONDS = 120

_NOBODY = Origin(HOUSEHOLD, "", "rule")
_NOT_APPROVED = {
    "declined": "it was declined",
    "withdrawn": "the request was withdrawn",
    "expired": "nobody approved it in time",
    "replaced": "the request was withdrawn or replaced",
}


class Commands:
    def __init__(
        self,
        sdk: Sdk,
        kernel: Kernel,
        registry: Registry,
        links: Mapping[str, Link],
        tracker: ReportTracker,
    ) -> None:
        self._sdk = sdk
        self._kernel = kernel
        self._registry = registry
        self._links = links
        self._tracker = tracker
        self.fader = Fader(sdk, kernel, self.run, self.wish)
        self._ledgers: dict[str, dict[str, Action]] = {}
        self._held: dict[str, PendingCommand] = {}
        """Those that wait for a person, by the approval's id."""

    @contextlib.contextmanager
    def collect(self, turn: str) -> Iterator[dict[str, Action]]:
        self._ledgers[turn] = {}
        try:
            yield self._ledgers[turn]
        finally:
            del self._ledgers[turn]

    def describe(self, actions: Sequence[Action], to: Actor = HOUSEHOLD) -> str:
        return wording.outcome(
            actions,
            self._subject,
            pin=self._kernel.pin.is_set,
            fahrenheit=in_fahrenheit(self._kernel.settings),
            approver=roles.may_approve(to),
        )

    def wish(self, device_ids: Sequence[str], changes: State, *, past: bool = False) -> str:
        names = listed([self._registry.name_of(one) for one in device_ids], most=len(device_ids))
        subject = self._subject(device_ids[0])
        fahrenheit = in_fahrenheit(self._kernel.settings)
        return wording.request(names, subject, changes, past=past, fahrenheit=fahrenheit)

    def _subject(self, device_id: str) -> wording.Subject:
        known = self._registry.last_known(device_id)
        return wording.Subject(self._registry.kind_of(device_id), known.properties if known else {})

    async def run(self, device_id: str, changes: State, origin: Origin) -> Action:
        command = self._command(device_id, changes, origin)
        must_wait = self._must_wait(command.device, command.changes, origin)
        if NO_OPENING in origin.chain and self.opens_door(device_id, command.changes):
            raise DeniedError(f"this rule may not {command.entry.summary}")
        if self._overtaken(command):
            return self._settle(command, "failed", "a later request has already changed it")
        if must_wait and command.device.available:
            return self._hold(command)
        return await self._send(command)

    def schedule(
        self, device_id: str, changes: State, origin: Origin, when: str, approval: str | None = None
    ) -> Action:
        command = self._command(device_id, changes, origin)
        if held := self._held.get(approval or ""):
            held.ending = command
        if self.waits(device_id, command.changes):
            when += ", if a person approves it then"
        return self._settle(command, "scheduled", when)

    def note_unsent(
        self, device_id: str, changes: State, origin: Origin, status: Status, detail: str
    ) -> None:
        if device_id in self._registry.records:
            audit, summary = self._kernel.audit, self.wish([device_id], changes)
            audit.note(
                audit.entry(
                    "action", summary, origin, device_id, status, set=changes, reason=detail
                )
            )

    def checked(self, device_id: str, changes: State) -> dict[str, Any]:
        device = self._registry.record(device_id).device
        return values.checked(device, self._registry.kind_of(device_id), changes)

    def waits(self, device_id: str, changes: State) -> bool:
        return self._must_wait(self._registry.record(device_id).device, changes, _NOBODY)

    def opens_door(self, device_id: str, changes: State) -> bool:
        device = self._registry.record(device_id).device
        reached = [device, *filter(None, map(self._registry.last_known, device.members))]
        door = any(guarded_by_default(one, [self._registry.kind_of(one.id)]) for one in reached)
        return self.waits(device_id, changes) or (door and not self.is_safe(device_id, changes))

    def shuts(self, device_id: str, changes: State) -> bool:
        return self._registry.kinds.shuts(
            self._registry.kind_of(device_id).name, values.lasting(changes)
        )

    def is_safe(self, device_id: str, changes: State) -> bool:
        device = self._registry.last_known(device_id)
        kind, state = self._registry.kind_of(device_id), device.state if device else {}
        return is_safe(kind, values.lasting(changes), state)

    def restoring(self, device_id: str, changes: State) -> dict[str, Any]:
        device = self._registry.record(device_id).device
        return values.restoring(device, self._registry.kind_of(device_id), changes)

    def withdraw(self, action_id: str) -> bool:
        """Drop an action that is still waiting for approval."""
        held = [approval for approval, c in self._held.items() if c.action.id == action_id]
        for approval in held:
            self._kernel.approvals.drop(approval, "replaced")
        return bool(held)

    def withdraw_all(self) -> None:
        for approval in list(self._held):
            self._kernel.approvals.drop(approval, "replaced")

    def _command(self, device_id: str, changes: State, origin: Origin) -> PendingCommand:
        device = self._registry.record(device_id, origin.actor).device
        wanted = self.checked(device_id, changes)
        summary = self.wish([device_id], wanted)
        entry = self._kernel.audit.entry("action", summary, origin, device.id, set=wanted)
        action = Action(entry.id, device.id, device.name, wanted, "unconfirmed")
        return PendingCommand(
            device, self._registry.kind_of(device_id), wanted, origin, entry, action
        )

    def _must_wait(self, device: Device, wanted: State, origin: Origin) -> bool:
        wanted = values.lasting(wanted)
        reaches_others = device.members or any(device.properties[name].setting for name in wanted)
        related = self._registry.related(device) if reaches_others else ()
        return needs_approval(origin, device, self._registry.kind_of(device.id), wanted, related)

    def _overtaken(self, command: PendingCommand) -> bool:
        """Commands wait for neither a slow model nor a crowd, which must not then reverse them."""
        latest, origin = self._tracker.latest.get(command.device.id), command.origin
        if latest is None:
            return False
        if latest.origin.asked_at > put_off_since() and not latest.failure:
            return values.conflict(command.changes, latest.changes)
        return (
            origin.via == "model"
            and latest.origin.thread == origin.thread
            and latest.origin.asked_at > origin.asked_at
        )

    def _hold(self, command: PendingCommand) -> Action:
        async def approved(by: Origin) -> Action:
            del self._held[approval.id]
            command.entry.detail["approved_by"] = by.actor.name if by.via == "direct" else "the PIN"
            action = await self._send(command, guarded=True)
            if by.via == "direct":  # a PIN given in the conversation gets its own reply
                self._follow_up(command)
            return action

        def dropped(why: str) -> None:
            del self._held[approval.id]
            for never_sent in filter(None, (command, command.ending)):
                self._settle(never_sent, "failed", _NOT_APPROVED[why])
            if why != "replaced":
                self._follow_up(command)
            if why == "expired" and command.origin.via in ("rule", "timer"):
                key, text = f"unapproved {command.device.id}", self.describe([command.action])
                self._kernel.status.report(self._sdk.name, key, text)

        approval = self._kernel.approvals.request(
            command.origin, command.entry.summary, approved, dropped=dropped
        )
        self._held[approval.id] = command
        return self._settle(command, "awaiting_approval", approval=approval.id)

    async def _send(self, command: PendingCommand, *, guarded: bool = False) -> Action:
        device = command.device
        guarded = guarded or device.guarded
        # Only opening waits for the card.
        if guarded and not (self.is_safe(device.id, command.changes) or self._obstacle(command)):
            await self._kernel.audit.commit(structs.replace(command.entry, status="unconfirmed"))
        if obstacle := self._obstacle(command):
            return self._settle(command, "failed", obstacle)
        for approval, held in list(self._held.items()):
            # "Unlock", then "lock", of the door or of a group with it: the first is off.
            if {held.device.id, *held.device.members} & {device.id, *device.members}:
                self._kernel.approvals.drop(approval, "replaced")
        command.entry.detail["undo"] = values.restoring(device, command.kind, command.changes)
        if command.entry.detail["undo"] == {"on": False}:  # switching off keeps the new level
            levels = values.present(device, command.changes.keys() - {"on"})
            if levels and all(levels.values()) and not levels.items() <= command.changes.items():
                command.entry.detail["undo_first"] = levels
        self._tracker.expect(command)
        confirmable = bool(command.awaited)
        try:
            await self._transmit(command, wait=confirmable)
        finally:  # even if the caller is cancelled, it may have happened and must be on record
            self._conclude(command, confirmable)
        if guarded and command.action.status != "unconfirmed":
            await self._kernel.audit.commit(command.entry)
        return command.action

    def _obstacle(self, command: PendingCommand) -> str | None:
        record = self._registry.records.get(command.device.id)
        if record is None or not all(map(record.device.can_set, values.lasting(command.changes))):
            return "it has been removed"
        if not record.device.available:
            return self._links[record.device.driver].offline or "it is unavailable"
        return None

    async def _transmit(self, command: PendingCommand, *, wait: bool) -> None:
        record = self._registry.records[command.device.id]
        link, key = self._links[record.device.driver], record.info.key
        try:
            async with self._sdk.clock.timeout(CONFIRM_SECONDS):
                await contain(self.fader.send(command, partial(link.send, key)))
                if wait and not command.fade_seconds:
                    await command.answered.wait()
        except TimeoutError:
            pass  # it may still have got there, so this is unconfirmed and not failed
        except HubError as error:
            command.failure = str(error)
        except Exception:
            self._sdk.log.exception(
                "%s could not send to %s", link.driver.name, command.device.name
            )
            command.failure = "its driver went wrong; see the hub's log"

    def _conclude(self, command: PendingCommand, confirmable: bool) -> None:
        if command.failure:
            self._settle(command, "failed", command.failure)
        elif command.answered.is_set():
            self._settle(command, "confirmed")
        elif not confirmable:
            self._settle(command, "unconfirmed", "it does not report that")
        else:
            self._settle(command, "unconfirmed", started=command.slow)
            self._sdk.spawn(self._keep_listening(command))
            return
        self._tracker.release(command)

    async def _keep_listening(self, command: PendingCommand) -> None:
        limit = command.sent_at + (SLOW_SECONDS if command.slow else AFTERMATH_SECONDS)
        limit += command.fade_seconds
        with contextlib.suppress(TimeoutError):
            async with self._sdk.clock.timeout(limit - self._sdk.clock.monotonic()):
                await command.answered.wait()
        self._tracker.release(command)
        if command.failure:
            self._settle(command, "failed", command.failure)
        elif command.answered.is_set():
            self._settle(command, "confirmed")
        elif command.slow:
            self._settle(command, "unconfirmed")
        faded = command.fade_seconds and command.action.status == "confirmed"
        if command.slow and not (command.superseded or command.overruled or faded):
            self._follow_up(command)
        if command.device.guarded:
            await self._kernel.audit.commit(command.entry)

    def _settle(
        self,
        command: PendingCommand,
        status: Status,
        detail: str = "",
        *,
        started: bool = False,
        approval: str | None = None,
    ) -> Action:
        detail = self._kernel.secrets.redact(detail)
        # A group counts as on while any of its lights is, so its own state proves nothing.
        unchanged = status == "confirmed" and not command.device.members
        unchanged &= values.changes_nothing(command.changes, command.entry.detail.get("undo", {}))
        action = structs.replace(
            command.action,
            status=status,
            detail=detail,
            started=started,
            approval=approval,
            unchanged=unchanged,
        )
        command.action = action
        if (ledger := self._ledgers.get(command.origin.id)) is not None:
            ledger[action.id] = action
        if unchanged:
            command.entry.detail["unchanged"] = True
        if detail:
            command.entry.detail["reason"] = detail
        command.entry = structs.replace(command.entry, status=status)
        self._kernel.audit.note(command.entry)
        self._sdk.events.publish("action", {"action": action, "cause": command.origin})
        return action

    def _follow_up(self, command: PendingCommand) -> None:
        text = self.describe([command.action])
        self._sdk.events.publish(
            "action_followed_up", {"action": command.action, "cause": command.origin, "text": text}
        )

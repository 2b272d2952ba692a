"""Answers "why is it on?" from the audit trail."""

from msgspec import Struct

from homeagent_edge.contracts.devices import SWITCH_ON
from homeagent_edge.kernel.audit import Audit, AuditEntry, Cause
from homeagent_edge.sdk import HOUSEHOLD, Actor, Clock, Device, InvalidError, Value
from homeagent_edge.text.times import moment_in_words
from homeagent_edge.text.words import sentence

from . import values
from .commands import Commands
from .registry import Registry

_LOOKED_AT = 200
_MAIN = ("target_temperature", "on", "locked", "open", "position")


class Explanation(Struct, frozen=True):
    text: str
    entry: AuditEntry | None = None


class Explainer:
    def __init__(self, clock: Clock, audit: Audit, registry: Registry, commands: Commands) -> None:
        self._wish = commands.wish
        self._clock = clock
        self._audit = audit
        self._registry = registry

    async def explain(
        self, device: Device, asker: Actor, name: str = "", to: bool | None = None
    ) -> Explanation:
        """`name` is a property; by default, the one that the device is for.

        With `to`, it is about the latest change to that value, and not about how things are now.
        """
        if name and name not in device.properties:
            raise InvalidError(f"{device.name} has no {name[:50]}")
        settable = [item.name for item in device.properties.values() if item.settable]
        if not settable or (name and name not in settable):
            return Explanation(f"{device.name} reports that itself; the hub does not change it.")
        name = name or next((main for main in _MAIN if main in settable), settable[0])
        entries = [e for e in await self._changes(device) if _result(e, name) is not None]
        if not entries:
            return Explanation(f"I have no record of anyone or anything changing {device.name}.")
        if to is not None:
            made = [e for e in entries if _result(e, name) == to]
            if not (entry := next((e for e in made if not _was_so_already(e, name)), None)):
                deed = self._wish([device.id], {name: to}, past=True)
                return Explanation(f"I have no record that anyone or anything {deed}.")
            return Explanation(self._told(device, entry, asker), entry)
        # Neither a repeated command nor one that the device ignored is the reason.
        now, item = device.state.get(name), device.properties[name]
        reason = None
        for entry in entries:
            if now is None or values.satisfies(item, _result(entry, name), now):
                reason = entry
                if not _was_so_already(entry, name):
                    break
            elif entry.status != "unconfirmed":
                break
        if reason:
            return Explanation(self._told(device, reason, asker), reason)
        unseen = f"{device.name} was changed outside the hub, and I did not see when."
        if all(entry.status == "unconfirmed" for entry in entries):
            unseen = f"I have no record that {device.name} was changed."
        return Explanation(f"{unseen} My last record: {self._told(device, entries[0], asker)}")

    async def _changes(self, device: Device) -> list[AuditEntry]:
        """Newest first, with commands to the groups that it is in."""
        entries = await self._audit.recent(_LOOKED_AT, device=device.id)
        for group in self._registry.devices():
            if device.id in group.members:
                sent = await self._audit.recent(_LOOKED_AT, device=group.id)
                entries += [entry for entry in sent if entry.kind == "action"]
                entries.sort(key=lambda entry: -entry.time)
        return [e for e in entries if e.kind == "outside" or _was_sent(e)]

    def _told(self, device: Device, entry: AuditEntry, asker: Actor) -> str:
        when = moment_in_words(self._clock, entry.time)
        target = self._registry.records.get(entry.device or "")
        ids, changes = [(target.device if target else device).id], entry.detail["set"]
        deed = self._wish(ids, changes, past=True)
        if (cause := entry.cause) is None:
            means = "by hand, a remote or another app"
            return sentence(f"something outside the hub {deed} {when}: it was done {means}")
        if entry.status == "unconfirmed":
            deed = f"tried to {self._wish(ids, changes)}"
        approval = f", approved by {by}" if (by := entry.detail.get("approved_by")) else ""
        return sentence(f"{_subject(cause, asker)} {deed} {when}{_means(cause)}{approval}")


def _was_sent(entry: AuditEntry) -> bool:
    return entry.kind == "action" and entry.status in ("confirmed", "unconfirmed")


def _result(entry: AuditEntry, name: str) -> Value:
    """What the entry made of this property, if anything."""
    changes: dict[str, Value] = entry.detail["set"]
    if name in changes:
        return changes[name]
    if name == "on" and changes.keys() & SWITCH_ON and entry.kind == "action":
        return True
    if name == "on" and changes.get("mode") == "off":
        return False
    if name == "open" and "position" in changes:
        return bool(changes["position"])
    return None


def _was_so_already(entry: AuditEntry, name: str) -> bool:
    before = entry.detail.get("undo") or {}
    if name == "on" and _result(entry, name) and before:
        return before.get("on") is not False
    if name == "open" and "position" in before and "open" not in entry.detail["set"]:
        return bool(before["position"]) == _result(entry, name)
    return name in before and bool(before[name] == _result(entry, name))


def _unattended(cause: Cause) -> bool:
    return bool(cause.label) and cause.via not in ("direct", "local", "scene")


def _subject(cause: Cause, asker: Actor) -> str:
    if _unattended(cause):
        return cause.label
    if cause.user.startswith("plugin:"):
        return f"the plugin {cause.name}"
    if cause.user == HOUSEHOLD.id:
        return "someone"
    return "you" if cause.user == asker.id else cause.name


def _means(cause: Cause) -> str:
    if _unattended(cause) or cause.user.startswith("plugin:"):
        return ""
    if cause.label:
        return f", with {cause.label}"
    if cause.via == "undo":
        return ", by undoing an earlier change"
    if cause.via == "plugin":
        return ", through a plugin"
    return f", over {cause.channel}" if cause.user == HOUSEHOLD.id else ""

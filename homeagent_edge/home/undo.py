"""Undoes one action by its id, or a conversation's latest turn."""

import contextlib
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from msgspec import structs

from homeagent_edge.kernel.audit import Audit, AuditEntry
from homeagent_edge.sdk import (
    Action,
    Clock,
    ConflictError,
    HubError,
    InvalidError,
    NotFoundError,
    Origin,
    new_id,
)
from homeagent_edge.support.pacing import run_all
from homeagent_edge.text.words import sentence

from .commands import Commands
from .registry import Registry
from .values import changes_nothing

RECENT_SECONDS = 3600
_TURNS_KEPT = 10
_CONVERSATIONS_KEPT = 200

Step = Callable[[Origin], Awaitable[str]]


class _NoChangeError(ConflictError):
    """The device was already as it was told to be."""


@dataclass
class _Turn:
    id: str
    at: float
    steps: dict[object, list[Step]] = field(default_factory=dict)


class Undoer:
    def __init__(self, clock: Clock, audit: Audit, registry: Registry, commands: Commands) -> None:
        self._registry = registry
        self._clock = clock
        self._audit = audit
        self._commands = commands
        self._recent: OrderedDict[tuple[str, str, str], deque[_Turn]] = OrderedDict()

    def remember(self, origin: Origin, undo: Step | None, key: object = None) -> None:
        """Of steps that share a key, only one is taken: the first that has something to undo."""
        if origin.via in ("undo", "rule", "timer") or not origin.conversation:
            return  # "undo" means what the person just asked for, not what has run since
        turns = self._recent.setdefault(origin.thread, deque(maxlen=_TURNS_KEPT))
        self._recent.move_to_end(origin.thread)
        if len(self._recent) > _CONVERSATIONS_KEPT:
            self._recent.popitem(last=False)
        if not turns or turns[-1].id != origin.id:
            turns.append(_Turn(origin.id, self._clock.monotonic()))
        if undo:
            turns[-1].steps.setdefault(key or undo, []).append(undo)

    def remember_action(self, origin: Origin, action: Action) -> None:
        action_id, name = action.id, action.name

        async def step(by: Origin) -> str:
            if self._commands.withdraw(action_id):
                return f"I have withdrawn the request about {name}."
            await self.undo_action(action_id, by)
            return ""  # the new action speaks for itself

        self.remember(origin, step, (action.device, *action.set))

    async def undo_action(self, action_id: str, origin: Origin) -> Action:
        entry = await self._audit.get(action_id)
        shown = entry and entry.device and self._registry.shows(entry.device, origin.actor)
        if entry is None or entry.kind != "action" or entry.device is None or not shown:
            raise NotFoundError(f"there is no action with the id {action_id}")
        if entry.status not in ("confirmed", "unconfirmed"):
            raise ConflictError(f"I did not {entry.summary}, so there is nothing to undo")
        if not (before := entry.detail.get("undo")):
            raise ConflictError(f"I cannot undo “{entry.summary}”: the earlier state is not known")
        if changes_nothing(entry.detail.get("set", {}), before):
            raise _NoChangeError(f"“{entry.summary}” changed nothing, so there is nothing to undo")
        if entry.detail.get("undone"):
            raise ConflictError(f"“{entry.summary}” has been undone already")
        if await self._overtaken(entry, origin):
            name = self._registry.name_of(entry.device)
            raise ConflictError(f"{name} has been changed since, so I left it")
        undoing = structs.replace(origin, via="undo", chain=(*origin.chain, action_id))
        if levels := entry.detail.get("undo_first"):  # under another id, as no reply tells of it
            with contextlib.suppress(InvalidError):
                await self._commands.run(
                    entry.device, levels, structs.replace(undoing, id=new_id())
                )
        action = await self._commands.run(entry.device, before, undoing)
        if action.status in ("confirmed", "unconfirmed"):
            self._audit.note(structs.replace(entry, detail=entry.detail | {"undone": True}))
        return action

    async def _overtaken(self, entry: AuditEntry, origin: Origin) -> bool:
        """Whether someone or something else has changed the same thing since."""
        device = self._registry.record(entry.device or "").device
        reached = {device.id, *device.members}
        reached |= {group.id for group in self._registry.groups() if device.id in group.members}
        meant = {"on", *entry.detail["set"], *entry.detail["undo"]}
        for later in await self._audit.since(entry.id, reached):
            sent = later.kind == "outside" or later.status in ("confirmed", "unconfirmed")
            changes, cause = later.detail.get("set", {}), later.cause
            if not sent or later.detail.get("undone") or (cause and cause.via == "undo"):
                continue
            own = cause and cause.user == origin.actor.id and cause.via not in ("rule", "timer")
            same_turn = cause and entry.cause and entry.cause.turn in (cause.turn, *cause.chain)
            overlaps = meant & changes.keys() or entry.detail["undo"] == {"on": False}
            if overlaps and not (same_turn or (own and origin.actor.signed_in)):
                return True
        return False

    async def undo_latest(self, origin: Origin) -> str:
        turns = self._recent.get(origin.thread)
        if not turns or self._clock.monotonic() - turns[-1].at > RECENT_SECONDS:
            return "There is nothing recent to undo."

        async def take(steps: list[Step]) -> str | None:
            for step in steps:
                try:
                    return await step(structs.replace(origin, via="undo"))
                except _NoChangeError:
                    continue
                except HubError as error:
                    return sentence(str(error))
            return None

        steps = dict(reversed(turns.pop().steps.items()))
        said = await run_all(take, steps.values())
        if all(text is None for text in said):
            return "That changed nothing, so there is nothing to undo."
        moved = any(
            isinstance(key, tuple) and text == "" for key, text in zip(steps, said, strict=True)
        )
        whole = " ".join(dict.fromkeys(filter(None, said)))
        return whole if whole or moved else "I have taken that back. No device had to change."

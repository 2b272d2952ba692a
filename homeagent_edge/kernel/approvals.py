"""Requests that wait for a person. They live in memory: after a restart, none may still run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from homeagent_edge.contracts.kernel import Approval
from homeagent_edge.contracts.scope import Tasks
from homeagent_edge.sdk import (
    Actor,
    BusyError,
    Clock,
    DeniedError,
    NotFoundError,
    Origin,
    Role,
    new_id,
)

from . import roles
from .audit import Audit, AuditEntry
from .bus import Bus
from .pin import Pin

WAIT_SECONDS = 300
MAX_PENDING = 50


@dataclass
class _Pending:
    approval: Approval
    origin: Origin
    run: Callable[[Origin], Awaitable[object]]
    dropped: Callable[[str], None] | None
    deadline: float
    timer: asyncio.Task[None]
    passed_over: bool = False


class Approvals:
    def __init__(self, clock: Clock, bus: Bus, audit: Audit, pin: Pin) -> None:
        self._clock = clock
        self._bus = bus
        self._audit = audit
        self._pin = pin
        self._pending: dict[str, _Pending] = {}
        self._tasks = Tasks(logging.getLogger("homeagent.approvals"))

    def request(
        self,
        origin: Origin,
        summary: str,
        run: Callable[[Origin], Awaitable[object]],
        *,
        role: Role = Role.MEMBER,
        dropped: Callable[[str], None] | None = None,
    ) -> Approval:
        for earlier in self.asked_in(origin):
            if earlier.summary == summary and earlier.turn != origin.id:
                self.drop(earlier.id, "replaced")
        if len(self._pending) >= MAX_PENDING:
            raise BusyError(f"{MAX_PENDING} requests are already waiting for approval")
        expires = self._clock.time() + WAIT_SECONDS
        asker = origin.label or origin.actor.name
        approval = Approval(new_id(), summary, asker, origin.channel, origin.id, expires, role)
        deadline = self._clock.monotonic() + WAIT_SECONDS
        timer = self._tasks.spawn(self._expire(approval.id, deadline))
        self._pending[approval.id] = _Pending(approval, origin, run, dropped, deadline, timer)
        self._announce(approval, "pending")
        return approval

    def visible_to(self, actor: Actor) -> list[Approval]:
        return [
            pending.approval
            for pending in self._pending.values()
            if roles.may_approve(actor, pending.approval.role)
            or pending.origin.actor.id == actor.id
        ]

    def asked_in(self, origin: Origin) -> list[Approval]:
        """Those of one conversation, oldest first."""
        return [p.approval for p in self._pending.values() if p.origin.thread == origin.thread]

    def just_asked_in(self, origin: Origin) -> bool:
        """Whether the conversation's last message left a request waiting."""
        pending = self._pending.values()
        return any(p.origin.thread == origin.thread and not p.passed_over for p in pending)

    def pass_over(self, origin: Origin) -> None:
        """The conversation has moved on, so a PIN that follows may be meant for something else."""
        for pending in self._pending.values():
            if pending.origin.thread == origin.thread:
                pending.passed_over = True

    async def approve(self, approval_id: str, by: Origin, pin: str | None = None) -> object:
        role = self._get(approval_id).approval.role
        with_pin = not (by.via == "direct" and roles.may_approve(by.actor, role))
        if with_pin:
            if role is Role.OWNER:
                raise DeniedError("only a signed-in owner may approve this")
            if pin is None or by.via in ("rule", "timer", "scene"):  # stored words are no person
                raise DeniedError("approving takes an owner's or member's login, or the PIN")
            chain = self._get(approval_id).origin.chain
            if by.via != "direct" and any(link.startswith("plugin:") for link in chain):
                # Whoever spoke the PIN may have asked for something else.
                raise DeniedError("a plugin had a hand in this request, so approve it on the page")
            if by.via != "direct" and self._get(approval_id).passed_over:
                raise DeniedError("more has been said since that request, so ask for it again")
            await self._check_pin(pin, self._get(approval_id).approval, by)
        pending = self._take(approval_id, "approved")
        await self._audit.commit(self._entry(pending.approval, "approved", by, with_pin=with_pin))
        return await pending.run(by)

    async def decline(self, approval_id: str, by: Origin) -> None:
        approval = self._get(approval_id).approval
        if approval not in self.visible_to(by.actor):
            raise DeniedError("only whoever asked, or someone who could approve it, may decline it")
        declined = roles.may_approve(by.actor, approval.role)  # or else it is whoever asked
        self.drop(approval_id, "declined" if declined else "withdrawn")
        await self._audit.commit(self._entry(approval, "declined" if declined else "withdrawn", by))

    def drop(self, approval_id: str, why: str) -> None:
        if approval_id in self._pending and (dropped := self._take(approval_id, why).dropped):
            dropped(why)

    def drop_those_of(self, user_id: str) -> None:
        for pending in list(self._pending.values()):
            if pending.origin.actor.id == user_id:
                self.drop(pending.approval.id, "replaced")

    async def close(self) -> None:
        await self._tasks.close()

    async def _check_pin(self, pin: str, approval: Approval, by: Origin) -> None:
        try:
            await self._pin.verify(pin)
        except DeniedError:
            self._audit.note(self._entry(approval, "refused", by, with_pin=True))
            raise

    async def _expire(self, approval_id: str, deadline: float) -> None:
        await self._clock.sleep(deadline - self._clock.monotonic())
        self.drop(approval_id, "expired")

    def _get(self, approval_id: str) -> _Pending:
        pending = self._pending.get(approval_id)
        if not pending or pending.deadline < self._clock.monotonic():
            raise NotFoundError("that request is no longer waiting: it was decided or has expired")
        return pending

    def _take(self, approval_id: str, status: str) -> _Pending:
        if status == "approved":
            self._get(approval_id)  # someone else may have decided while the PIN was checked
        pending = self._pending.pop(approval_id)
        pending.timer.cancel()
        self._announce(pending.approval, status)
        return pending

    def _announce(self, approval: Approval, status: str) -> None:
        payload = {"id": approval.id, "status": status, "summary": approval.summary}
        self._bus.announce("approval", payload)

    def _entry(
        self, approval: Approval, status: str, by: Origin, with_pin: bool = False
    ) -> AuditEntry:
        return self._audit.entry(
            "approval", approval.summary, by, status=status, asked_in=approval.turn, pin=with_pin
        )

"""Routes for approvals, the audit trail, notices and the clock."""

from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.sdk import Request, Role

from ..core import Kernel


class Decision(Struct, forbid_unknown_fields=True):
    approve: bool
    pin: str | None = None


class AuditQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=500)] = 100
    device: str | None = None
    turn: str | None = None
    before: str | None = None


class ActivityRoutes:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._approvals, self._audit = kernel, kernel.approvals, kernel.audit
        kernel.router.add("GET", "/api/v1/approvals", self.pending, Role.GUEST)
        kernel.router.add("POST", "/api/v1/approvals/{id}", self.decide, Role.GUEST)
        kernel.router.add("GET", "/api/v1/audit", self.trail, Role.MEMBER)
        kernel.router.add("DELETE", "/api/v1/notices/{id}", self.dismiss, Role.GUEST)
        kernel.router.add("POST", "/api/v1/clock/trust", self.trust_clock)

    async def pending(self, request: Request) -> object:
        """Requests that wait for a person."""
        return {"approvals": self._approvals.visible_to(request.actor)}

    async def decide(self, request: Request) -> object:
        """Approve or decline a request."""
        decision, approval = request.json(Decision), request.params["id"]
        if decision.approve:
            return await self._approvals.approve(approval, request.origin(), decision.pin)
        await self._approvals.decline(approval, request.origin())
        return {"status": "declined"}

    async def trail(self, request: Request) -> object:
        """What happened and why, newest first."""
        query = request.options(AuditQuery)
        entries = await self._audit.recent(
            query.limit, device=query.device, turn=query.turn, before=query.before
        )
        return {"entries": [entry.shown_to(request.actor) for entry in entries]}

    async def dismiss(self, request: Request) -> object:
        """Dismiss a notice."""
        self._kernel.status.dismiss(request.params["id"], request.actor)
        await self._kernel.scheduler.flush()
        return {"status": "dismissed"}

    async def trust_clock(self, request: Request) -> object:
        """Accept the hub's clock as right."""
        self._kernel.wall_clock.accept()
        await self._audit.admin(request.origin(), "confirmed the hub's clock")
        return {"time": self._kernel.clock.local().isoformat(timespec="seconds")}

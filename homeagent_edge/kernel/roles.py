"""Role checks: what an actor may do, and who may approve."""

from homeagent_edge.sdk import Actor, DeniedError, Role

APPROVER = Role.MEMBER


def require(actor: Actor, role: Role, what: str) -> None:
    if not actor.role.covers(role):
        raise DeniedError(f"only {'an owner' if role is Role.OWNER else 'a member'} may {what}")


def may_approve(actor: Actor, role: Role = APPROVER) -> bool:
    return actor.signed_in and actor.role.covers(role)

"""Who may see a thing. Routes, sentences, streams, the audit, exports and plugins all ask here."""

from .identity import Actor, Role
from .kinds import DeviceKind

SHARED_TURNS = Role.OWNER
"""Who may read what was said at a shared speaker, over MQTT or by a plugin."""


def private_to(actor: Actor) -> str | None:
    """The audience of what this actor says or is told. None is everyone, as at a shared speaker."""
    return actor.id if actor.signed_in else None


def may_see(viewer: Actor, audience: str | None, role: Role = Role.GUEST) -> bool:
    """What has an audience is for that person's own login alone, even against an owner.

    Anything else is for `role` and above. A plugin that acts for a person counts as signed in
    only with the grant `memory.private`.
    """
    return audience == private_to(viewer) if audience else viewer.role.covers(role)


def may_see_kind(viewer: Actor | None, kind: DeviceKind) -> bool:
    """None stands for anyone at all."""
    return not kind.members_only or bool(viewer and may_see(viewer, None, Role.MEMBER))


def shown_label(viewer: Actor, label: str) -> str:
    """A rule's name or wording may tell who has come or gone, and rules are for members."""
    return label if may_see(viewer, None, Role.MEMBER) else label and "a rule or a scene"

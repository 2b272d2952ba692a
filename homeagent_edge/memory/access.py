"""Whose memories a caller may see and add to."""

from homeagent_edge.contracts.memory import User, user_of
from homeagent_edge.sdk import DeniedError, Origin, Role

SHARED = ""
Visibility = tuple[str, str]
"""The owners whose rows are visible: the values for `owner IN (?, ?)`."""


def visibility(user: User) -> Visibility:
    return SHARED, user or SHARED


def is_member(origin: Origin) -> bool:
    return origin.actor.role.covers(Role.MEMBER)


def conversation_owner(origin: Origin) -> str:
    """What is said aloud or over MQTT is the household's; any other talk is its speaker's."""
    return SHARED if is_member(origin) and not user_of(origin) else origin.actor.id


def sight_of(origin: Origin) -> Visibility:
    """Guests and plugins' channels recall only their own talk: shared memory holds door codes."""
    return visibility(user_of(origin)) if is_member(origin) else (origin.actor.id, origin.actor.id)


def owner(private: bool, user: User) -> str:
    if private and not user:
        raise DeniedError("only someone who is signed in can keep a private memory")
    return user if private and user else SHARED

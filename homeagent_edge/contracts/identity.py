"""Who is asking, on which channel, and by what means."""

import os
import time
from enum import StrEnum
from typing import Literal

from msgspec import Struct, field


class Role(StrEnum):
    GUEST = "guest"
    MEMBER = "member"
    OWNER = "owner"

    def covers(self, needed: "Role") -> bool:
        return _RANKS[self] >= _RANKS[needed]


_RANKS = {role: rank for rank, role in enumerate(Role)}


class Actor(Struct, frozen=True):
    id: str
    name: str
    role: Role
    signed_in: bool = False
    """True only for a person using their own login or key."""


HOUSEHOLD = Actor("household", "the household", Role.MEMBER)
"""Whoever speaks over MQTT or by voice: no administration, no approving, nothing private."""

NO_OPENING = "no opening"
"""In an origin's `chain`: it may not open a door, nor ask a person whether to."""

Via = Literal["direct", "local", "model", "undo", "rule", "timer", "scene", "plugin"]


def new_id() -> str:
    """A unique id that sorts by time, which keeps database indexes compact."""
    return f"{time.time_ns() // 1000:013x}{os.urandom(4).hex()}"


class Origin(Struct, frozen=True):
    """The cause of whatever follows. It travels with a turn, and no hook can change it."""

    actor: Actor
    channel: str
    via: Via = "direct"
    """`direct` is an exact request such as a button; `local` and `model` read a sentence."""
    id: str = field(default_factory=new_id)
    """The turn's id, where a sentence was the cause."""
    conversation: str = ""
    area: str | None = None
    label: str = ""
    """What to call the cause in words, such as `the rule “Porch”`."""
    chain: tuple[str, ...] = ()
    """What led here, oldest first: rules put their ids in it to find loops."""
    may_act: bool = True
    """False where no device may move: a question, or a plugin without `devices.control`."""
    asked_at: float = field(default_factory=time.monotonic)

    @property
    def thread(self) -> tuple[str, str, str]:
        """What identifies a conversation: one user's cannot be joined by another."""
        return self.actor.id, self.channel, self.conversation

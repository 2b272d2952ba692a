"""The `scenes` service. It only reads: every change goes through a tool.

    scene_save      {name, area? | devices? | everywhere?}   by default, the speaker's room
    scene_activate  {name}                                   its actions speak for themselves
    scene_list      {name?}
    scene_delete    {name}

Saving under a name that is taken replaces that scene. Guarded devices are left out unless they
are named in `devices`.
"""

from typing import Protocol

from msgspec import Struct

from .services import Service
from .timers import Command


class Scene(Struct, frozen=True):
    name: str
    commands: tuple[Command, ...]
    area: str | None = None


class Scenes(Protocol):
    def all(self) -> list[Scene]: ...

    def named(self, name: str) -> Scene | None:
        """Ignoring case, spaces and punctuation."""


SCENES = Service[Scenes]("scenes")

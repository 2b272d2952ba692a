"""The `language` service: understanding with no model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct

from .devices import Action
from .identity import Origin
from .services import Service
from .tools import ToolCall


class Plan(Struct, frozen=True):
    """A sentence that was understood in full.

    The reply is what came of the device actions, then the result of each call that returned
    text or failed, then `say`.
    """

    calls: Sequence[ToolCall] = ()
    say: str = ""
    needs_context: bool = False
    """It leans on earlier turns ("it", "undo"), so it is planned again once they have ended."""


class Unplaced(Struct, frozen=True):
    """A sentence that goes to the model."""

    say: str = ""
    """With no model, the honest reply, if there is a better one than "I did not understand"."""
    state_question: bool = False
    """It asks about the home, so the model gets read-only tools."""
    command: bool = False
    """It asks for a device to change, so if none does, the reply says so."""
    answered: bool = False
    """It was understood, and `say` answers it, though a model may do better."""


class SkillModule(Struct, frozen=True):
    """A module whose `SKILL` holds a plugin's intents. It is loaded when first needed."""

    name: str
    has_own_names: Callable[[], bool] | None = None
    """Whether the household has named something of its own there, such as a scene."""


class Language(Protocol):
    async def understand(self, text: str, origin: Origin) -> Plan | Unplaced:
        """Changes nothing, and may be called twice for one turn."""

    def accept(self, plan: Plan, origin: Origin) -> None:
        """This plan is the one being run: what "it" means from now on follows from it.

        A turn that a model or a plugin answers is accepted as an empty plan, so that "it" does
        not reach back past it.
        """

    def offer(
        self, text: str, origin: Origin, tools: Sequence[str], actions: Sequence[Action]
    ) -> str:
        """After a model has answered `text` with these tools: an offer to learn it, or nothing."""

    def examples(self) -> list[str]:
        """A few sentences that work in this home."""


LANGUAGE = Service[Language]("language")

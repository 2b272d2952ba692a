"""The `language` service: understanding with no model."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

from .devices import Action
from .identity import Actor, Origin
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


INTENT_CALL = "intent:"
"""Starts the name of a plan's call to an added intent. No tool can have such a name."""
SAY_AGAIN = f"{INTENT_CALL}again"
"""Names a call that gives the conversation's last reply."""
IntentHandler = Callable[[dict[str, Any], Origin], Awaitable[object]]
_Sentences = Annotated[list[Annotated[str, Meta(max_length=300)]], Meta(max_length=30)]
_Values = Annotated[
    list[Annotated[str, Meta(max_length=100)] | int | float], Meta(min_length=1, max_length=500)
]


class IntentDefinition(Struct, frozen=True, forbid_unknown_fields=True):
    """What a plugin gives `sdk.intents.add`. docs/reference/plugins.md explains each field."""

    sentences: _Sentences = []
    slots: Annotated[dict[str, str | _Values], Meta(max_length=10)] = {}
    examples: _Sentences = []
    sample: Annotated[str, Meta(max_length=100)] = ""
    read_only: bool = False
    no_memory: bool = False


class AddedIntent(Struct, frozen=True):
    plugin: str
    name: str
    definition: IntentDefinition
    handler: IntentHandler
    may: Callable[[str], bool]
    """Whether the plugin has a permission."""

    @property
    def key(self) -> str:
        return f"{INTENT_CALL}{self.plugin}:{self.name}"


class Expected(Struct, frozen=True):
    """What a speech recogniser should listen for."""

    words: frozenset[str]
    """All that the hub has a use for."""
    decisive: frozenset[str]
    """Those that settle what is done, and to what: verbs, names and numbers."""
    barriers: frozenset[str]
    """Those that take an order back or put it off: "not", "if", "tomorrow"."""
    phrases: tuple[str, ...]
    """Runs of words that are said together: names, samples, and added intents' wordings."""
    values: tuple[str, ...]
    """What added intents list for their slots."""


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

    def nearest(self, text: str, origin: Origin) -> str:
        """A sentence that works in this home and is like `text`, or nothing."""

    async def expected(self, viewer: Actor) -> Expected:
        """The same object for as long as no name or intent changes."""


LANGUAGE = Service[Language]("language")

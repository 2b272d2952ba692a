"""The `memory` service, and the two parts of it that another plugin can replace.

`user` is the id of the person whose private memories may be seen and added to; None sees only
what the household shares. Sentences reach memory through tools, each of which returns its reply:

    memory_remember  {text, private?}   a statement, with or without its "remember that"
    memory_ask       {question}         answers, or says that it does not know
    memory_forget    {text}             a thing or a statement, with or without its "forget"
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from .events import Undo
from .identity import Origin
from .memory_records import Attachment, Document, Graph, Passage, Person, TextEvent, Triple
from .services import Service
from .tools import Cleaner
from .visibility import private_to

User = str | None


def user_of(origin: Origin) -> User:
    """Only a person's own login opens private memories: a speaker is heard by the whole room."""
    return private_to(origin.actor)


class Facts(Protocol):
    async def recall(
        self, names: Sequence[str], depth: int, user: User, *, history: bool = False
    ) -> Graph: ...

    async def commit(self, triples: Sequence[Triple], user: User) -> int: ...

    async def introspect(self, user: User) -> dict[str, Any]: ...

    async def merge(self, source: str, target: str, user: User) -> int: ...

    async def purge(self, criteria: Mapping[str, Any], hard: bool, user: User) -> int: ...


class People(Protocol):
    async def get(self, name: str, user: User) -> Person | None: ...

    async def network(self, name: str, depth: int, user: User) -> list[Person]: ...

    async def names(self, user: User) -> list[str]: ...


class Documents(Protocol):
    async def search(
        self, text: str, limit: int, user: User, *, turns: bool = True
    ) -> list[Document]: ...

    async def add(self, documents: Sequence[Document], user: User) -> list[Document]: ...

    async def remove(self, document_id: str, user: User) -> bool: ...

    async def stats(self, user: User) -> dict[str, int]: ...


class Knowledge(Protocol):
    async def search(self, text: str, limit: int, category: str, user: User) -> list[Passage]: ...

    async def add(
        self, name: str, content: str, user: User, *, media: Sequence[Attachment] = ()
    ) -> list[Attachment]: ...

    async def names(self, user: User) -> list[str]: ...

    async def remove(self, name: str, user: User) -> bool: ...


class TextLog(Protocol):
    async def append(self, event: TextEvent, user: User) -> None: ...


class Source(Struct, frozen=True):
    """The tool or channel that a text came through."""

    plugin: str
    name: str
    cleaner: Cleaner | None = None
    no_memory: bool = False


class Said(Struct, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str
    source: Source


class Exchange(Struct, frozen=True):
    """A finished turn."""

    origin: Origin
    said: tuple[Said, ...]
    images: tuple[str, ...] = ()
    conversational: bool = True
    """False for a command that the hub handled by itself, which is not worth searching for."""
    private: bool = False
    """It was hidden from plugins that may not read private memories."""


class MemoryProvider(Protocol):
    """Long-term memory, as the agent uses it."""

    async def keep(self, exchange: Exchange) -> None:
        """Called in the background, with every turn that is not `no_memory`."""

    async def recall(self, text: str, origin: Origin) -> list[Document]:
        """What bears on `text` and may be shown to the speaker, best first."""


class ContextEngine(Protocol):
    async def notes(
        self, text: str, origin: Origin, provider: MemoryProvider, shown: Sequence[str], tokens: int
    ) -> list[str]:
        """Lines for the prompt, within `tokens`. `shown` are the recent turns' texts."""


class Memory(Protocol):
    @property
    def facts(self) -> Facts: ...
    @property
    def people(self) -> People: ...
    @property
    def documents(self) -> Documents: ...
    @property
    def knowledge(self) -> Knowledge: ...
    @property
    def log(self) -> TextLog: ...

    async def answer(self, question: str, origin: Origin) -> str | None:
        """The reply of `memory_ask`, or None where that would say that it does not know."""

    def confides(self, text: str, origin: Origin) -> bool:
        """Whether a sentence tells something private. If so, all that its turn stores is."""

    def tells_privately(self, text: str) -> bool:
        """Whether it asks for something to be remembered, and for that to be private."""

    def keep(self, exchange: Exchange) -> None:
        """Take a finished turn, without waiting."""

    async def notes(self, text: str, origin: Origin, shown: Sequence[str]) -> list[str]:
        """What the chosen context engine adds to a prompt."""

    def add_provider(self, name: str, provider: MemoryProvider) -> Undo:
        """Offer a replacement, which the setting `plugin.memory.provider` chooses by name."""

    def add_engine(self, name: str, engine: ContextEngine) -> Undo:
        """Likewise for `plugin.memory.context_engine`."""


MEMORY = Service[Memory]("memory")

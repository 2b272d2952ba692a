"""What a handler is given, and what a conversation keeps between turns."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.language import Plan, Unplaced
from homeagent_edge.sdk import Clock, Origin, Sdk

from .devices.changes import Change
from .devices.clauses import Command
from .devices.queries import Question
from .devices.sentence import Sentence, phrases_in
from .names import Names
from .spelling import correct
from .words import split

MAX_CHARS = 500
MAX_WORDS = 80
MAX_DEPTH = 2
MAX_CONVERSATIONS = 256
TOPIC_SECONDS = 300
PENDING_SECONDS = 60


Stakes = Literal["answers", "stores", "moves"]


class Pending(Struct, frozen=True):
    """Commands that wait for the answer to a question back."""

    commands: tuple[Command, ...]
    index: int
    """The command that was asked about. Each has one target."""
    choices: tuple[str, ...] = ()
    """The device ids on offer. With none, it is a value that is missing."""
    options: tuple[tuple[str, ...], ...] = ()
    """The ids behind each option that the question named, for "yes" and "the second"."""
    finish: "Callable[[Sequence[Command], Turn], Plan | Unplaced | None] | None" = None
    """What to do with the commands once they are whole, if they are not for now."""


class Topic(Struct, frozen=True):
    """What the last turn was about."""

    devices: tuple[str, ...] = ()
    thing: str = ""
    change: Change | None = None
    question: Question | None = None
    pending: Pending | None = None
    earlier: tuple[str, ...] = ()
    """After "the hall too", the devices before it: "them" takes these in, and "it" does not."""
    moved: bool = False
    """The turn sent commands, which a correction may take back."""
    postponed: bool = False
    """The turn left its commands to a rule or a timer."""
    about: str = ""
    """A skill's own word for it, such as `timer`, where it was no device."""
    which: str = ""
    """The id or name of that, if it is known."""
    items: tuple[str, ...] = ()
    """The ids or texts that "them" means, such as what has just been put on a list."""
    deed: str = ""
    """What was done to it, for a follow-up such as "and eggs"."""
    turn: str = ""
    """Its id, by which a skill knows what that turn made."""
    awaits: "Callable[[Turn], Plan | Unplaced | None] | None" = None
    """Reads the answer to a question back that is not about devices."""

    def is_new(self, id_: str) -> bool:
        """Whether the thing with this id was made since that turn began. Ids sort by time."""
        return bool(self.turn) and id_ > self.turn


class Understood(Plan, frozen=True):
    """A plan, and the topic that it leaves behind if it is accepted."""

    topic: Topic = Topic()
    stakes: Stakes = "moves"
    """Those of its intent."""
    step: dict[str, Any] | None = None
    """The same as a step of a rule, if a rule has a better way than to say the sentence again."""

    @property
    def comes_to_something(self) -> bool:
        """It does more than say that nothing can be done."""
        topic = self.topic
        return bool(self.calls or topic.question or topic.devices or topic.awaits or topic.pending)


class Sample(Struct, frozen=True):
    """A sentence to suggest."""

    text: str
    subject: str
    """Its skill or plugin."""
    intent: str = ""
    sure: bool = False
    """It works in any home."""
    added: bool = False


class Known(Protocol):
    """The registry, as handlers use it."""

    @property
    def words(self) -> set[str]:
        """All that any skill has a use for."""

    @property
    def correctable(self) -> set[str]:
        """Those that a typo may be corrected into."""

    @property
    def samples(self) -> list[Sample]: ...


class Reader(Hashable, Protocol):
    """The pipeline, as its own handlers use it."""

    @property
    def registry(self) -> Known: ...

    def read_part(self, turn: "Turn") -> Plan | None: ...

    def read_own_name(self, turn: "Turn") -> Plan | None: ...


class Turn(Struct, frozen=True):
    text: str
    phrases: Sentence
    names: Names
    area: str | None
    """The speaker's room."""
    topic: Topic
    origin: Origin
    sdk: Sdk
    reader: Reader
    depth: int = 0
    """Above 0, `text` is a part of what was said."""
    joins: bool = True
    """Whether it may itself have an "and", a "when" or a time around its requests."""
    added: bool = True
    """Whether plugins' intents may read it."""

    def saying(self, text: str) -> "Turn":
        """The turn, with this for its sentence."""
        text = " ".join(text.strip().replace("\n", " ; ").split())
        words = correct(split(text[:MAX_CHARS])[:MAX_WORDS], self.names)
        return replace(self, text=text, phrases=Sentence(phrases_in(words, self.names)))

    def read(self, text: str, *, joins: bool = False) -> Understood | None:
        """What a part of the sentence comes to by any grammar or template, never by likeness."""
        if self.depth > MAX_DEPTH or not text:
            return None
        depth = self.depth + 1
        part = replace(self, depth=depth, joins=joins and self.joins and depth < MAX_DEPTH)
        plan = self.reader.read_part(part.saying(text))
        return plan if isinstance(plan, Understood) else None


Result = Plan | Unplaced | None
Outcome = Result | Awaitable[Result]


class Topics:
    """The topics of the most recent conversations."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._topics: OrderedDict[Hashable, tuple[float, Topic]] = OrderedDict()

    def get(self, thread: Hashable) -> Topic:
        expires, topic = self._topics.get(thread, (0, Topic()))
        return topic if self._clock.monotonic() < expires else Topic()

    def set(self, thread: Hashable, topic: Topic) -> None:
        self._topics.pop(thread, None)
        if topic != Topic():
            seconds = PENDING_SECONDS if topic.pending or topic.awaits else TOPIC_SECONDS
            self._topics[thread] = self._clock.monotonic() + seconds, topic
        if len(self._topics) > MAX_CONVERSATIONS:
            self._topics.popitem(last=False)

"""What a reader is given, and what a conversation keeps between turns."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Sequence

from msgspec import Struct

from homeagent_edge.contracts.language import Plan, Unplaced
from homeagent_edge.sdk import Clock, Origin, Sdk

from .changes import Change
from .clauses import Command
from .names import Names
from .queries import Question
from .sentences import Sentence

MAX_CONVERSATIONS = 256
TOPIC_SECONDS = 300
PENDING_SECONDS = 60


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
    """`timer`, `rule` or `list`, where it was no device."""
    which: str = ""
    """The id or name of that, if it is known."""
    deed: str = ""
    """What was done to a list, for "and eggs"."""
    awaits: "Callable[[Turn], Plan | Unplaced | None] | None" = None
    """Reads the answer to a question back that is not about devices."""


class Understood(Plan, frozen=True):
    """A plan, and the topic that it leaves behind if it is accepted."""

    topic: Topic = Topic()


class Turn(Struct, frozen=True):
    text: str
    phrases: Sentence
    names: Names
    area: str | None
    """The speaker's room."""
    topic: Topic
    origin: Origin
    sdk: Sdk


Result = Plan | Unplaced | None
Reader = Callable[[Turn], Result | Awaitable[Result]]
"""Reads one family of sentences, and gives None for all others. Changes nothing."""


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

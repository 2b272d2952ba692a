"""The records that memory stores and returns. As JSON, they match the original HomeAgent's."""

from typing import Annotated

from msgspec import Meta, Struct


class Attachment(Struct, frozen=True, omit_defaults=True):
    digest: str = ""
    """The SHA-256 of `data`. Given alone, it names what is already stored."""
    mime: str = ""
    name: str = ""
    data: bytes = b""


class Document(Struct, frozen=True):
    id: str = ""
    """Made up if empty. Storing an id again replaces that document."""
    title: str = ""
    content: str = ""
    time: str = ""
    """ISO 8601; by default now."""
    thread: str = ""
    """Documents that share one are consecutive parts of one conversation."""
    private: bool = False
    score: float = 0
    media_digests: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()


class Triple(Struct, frozen=True):
    subject: str
    relation: str
    object: str
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1
    subject_type: str = ""
    object_type: str = ""
    sentence_text: str = ""
    media_digests: tuple[str, ...] = ()
    private: bool = False
    replaces: bool | None = None
    """Whether it supersedes the subject's other values. By default the relation decides."""


class Entity(Struct, frozen=True):
    name: str
    type: str = ""
    mention_count: int = 0


class Relation(Struct, frozen=True):
    source_name: str
    target_name: str
    relation_type: str
    confidence: float = 1
    id: int = 0
    sentence_text: str = ""
    time: str = ""
    private: bool = False
    ended: str | None = None
    """When it was superseded or withdrawn; None while it holds."""
    media_digests: tuple[str, ...] = ()
    speaker: str = ""
    """Whom "I" and "my" in the sentence stand for, if that is known."""


class Graph(Struct, frozen=True):
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()


class Tie(Struct, frozen=True):
    person: str
    relation: str


class Person(Struct, frozen=True):
    name: str
    traits: dict[str, str] = {}
    relations: tuple[Tie, ...] = ()


class Passage(Struct, frozen=True):
    """A part of a note or a manual."""

    name: str
    content: str
    category: str = ""
    source: str = ""
    """What to cite, as in "boiler.pdf, page 4"."""
    score: float = 0


class TextEvent(Struct, frozen=True):
    role: str = "user"
    content: str = ""
    timestamp: float | str = 0
    """Unix seconds or ISO 8601; by default now."""
    channel: str = ""
    attachments: tuple[Attachment, ...] = ()

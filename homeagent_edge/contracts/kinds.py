"""How a kind of device is declared. Language, wording, scenes, guards and tiles all read this."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from .devices import Property

Word = Annotated[str, Meta(min_length=1, max_length=60)]
Words = Annotated[tuple[Word, ...], Meta(max_length=60)]
Values = Annotated[dict[Word, Any], Meta(max_length=20)]


class Verb(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A command that has words of its own."""

    say: Annotated[tuple[Word, ...], Meta(min_length=1, max_length=60)]
    """As in "send {} home", where `{}` is the device. The hub uses the first in its replies.

    One with no `{}` is a whole sentence, to which a room or a device may be added.
    """
    set: Values
    done: Word | None = None
    """The first wording in the past tense, as in "sent {} home"."""
    ends: Values = {}
    """Where the device comes to rest afterwards. That confirms the command too."""
    changes: Word | None = None
    """For a command that is never reported, a property whose change confirms it."""
    button: Word | None = None
    """Its label on the tile. Without one, it has no button."""
    button_while: dict[Word, list[Any]] | None = None
    """The button shows only while the state has one of these values, or is not known."""
    icon: Word | None = None
    safe_while: dict[Word, list[Any]] | None = None
    """A guarded device takes it with no approval, while its state has one of these values."""


class DeviceKind(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}\Z")]
    nouns: Words = ()
    plurals: Words = ()
    icon: Annotated[str, Meta(max_length=2000)] = ""
    """One of the page's icons by name, or SVG path data on a grid of 24 by 24."""
    properties: Annotated[tuple[Property, ...], Meta(max_length=60)] = ()
    """The usual ones. A device may have only some of them, and others besides."""
    on: Values = {}
    """What "start" sends, and what "running" means. Without it, that is `on`."""
    off: Values = {}
    """What "stop" sends. It needs no approval, and is still sent when it is late."""
    verbs: Annotated[tuple[Verb, ...], Meta(max_length=40)] = ()
    states: Annotated[dict[Word, Values], Meta(max_length=60)] = {}
    """What a device can be said to be, in questions and rules, and the value that makes it so.

    The value is a flag, a choice, or a list of choices.
    """
    level: str = ""
    """The number that "up", "down" and "set it to 40" change."""
    more: Words = ()
    """Words that raise its level, such as "louder"."""
    less: Words = ()
    apart: Words = ()
    """Classes that go by their own name alone: "the humidifier" is never a dehumidifier."""
    shown: Words = ()
    """The properties that its tile tells."""
    scene: Words = ()
    """The properties that a scene keeps. Of "position|open", it keeps the first that is known.

    Without it, a scene keeps all that can be set.
    """
    in_scenes: bool = False
    """A scene of its room takes it in without its being named."""
    in_everything: bool = False
    """ "Turn everything off" reaches it."""
    guarded: bool = False
    members_only: bool = False
    """Guests are not shown its devices at all."""
    slow: bool = False
    """It may take up to two minutes to do as it is told."""

"""The standard kinds of device."""

import itertools
from collections.abc import Iterable, Iterator

from homeagent_edge.contracts.standard_kinds import STANDARD_KINDS
from homeagent_edge.sdk import DeviceKind, Property

from .markdown import code, limits, table

_TRAITS = {
    "guarded": "By default, opening or disarming one waits for a person's approval.",
    "members_only": "Guests do not see it.",
    "in_everything": '"Turn everything off" includes it.',
    "in_scenes": "Saving a scene of its room includes it.",
    "slow": "It may take two minutes to carry out a command.",
}


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(f'"{it.replace("{}", "…")}"' for it in words)


def _property(it: Property) -> str:
    values = code(it.choices) or f"{limits(it.minimum, it.maximum)} {it.unit}".strip()
    access = "read only" if not it.settable else "" if it.reported else "never reported"
    return f"`{it.name}` ({', '.join(filter(None, (values or it.type, access)))})"


def _words(kind: DeviceKind) -> Iterator[tuple[str, str]]:
    yield _quoted((*kind.nouns, *kind.plurals)), "Name it"
    yield _quoted(("start …",) * bool(kind.on)), f"Set {code([kind.on])}"
    yield _quoted(("stop …",) * bool(kind.off)), f"Set {code([kind.off])}"
    for verb in kind.verbs:
        yield _quoted(verb.say), f"Set {code([verb.set])}"
    if kind.level:
        yield _quoted(("up", "down", *kind.more, *kind.less)), f"Change `{kind.level}`"
    for values, some in itertools.groupby(kind.states, kind.states.get):
        yield _quoted(some), f"Test for {code([values])}"


def blocks() -> Iterator[str]:
    for kind in sorted(STANDARD_KINDS, key=lambda kind: kind.name):
        yield f"## {kind.name}"
        properties = ", ".join(map(_property, kind.properties))
        traits = [text for trait, text in _TRAITS.items() if getattr(kind, trait)]
        yield " ".join([f"Properties: {properties or 'none that all have'}.", *traits])
        if rows := [row for row in _words(kind) if row[0]]:
            yield table(("Words", "What they do"), rows)

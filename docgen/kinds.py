"""The standard kinds of device."""

from collections.abc import Iterable, Iterator

from homeagent_edge.contracts.standard_kinds import STANDARD_KINDS
from homeagent_edge.sdk import DeviceKind, Property

from .markdown import code, limits, table

_TRAITS = {
    "guarded": "Its devices start guarded.",
    "members_only": "Guests do not see it.",
    "in_everything": '"Everything off" reaches it.',
    "in_scenes": "A scene of its room takes it in.",
    "slow": "It may take two minutes to obey.",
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
    for word, values in kind.states.items():
        yield _quoted([word]), f"Ask for {code([values])}"


def blocks() -> Iterator[str]:
    for kind in sorted(STANDARD_KINDS, key=lambda kind: kind.name):
        yield f"## {kind.name}"
        properties = ", ".join(map(_property, kind.properties))
        traits = [text for trait, text in _TRAITS.items() if getattr(kind, trait)]
        yield " ".join([f"Properties: {properties or 'none as a rule'}.", *traits])
        if rows := [row for row in _words(kind) if row[0]]:
            yield table(("Words", "What they do"), rows)

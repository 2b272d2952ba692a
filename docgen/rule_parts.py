"""The parts of rules. The last paragraph of each class's docstring is an example in JSON."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any, cast

import msgspec

from homeagent_edge.app import Hub
from homeagent_edge.contracts.rules import RULES, Condition, Definition, Step, Trigger
from homeagent_edge.skills.rules.engine import Engine
from homeagent_edge.skills.rules.registry import PartType

from .markdown import code, table
from .schemas import Schemas


def _keys(shape: type) -> str:
    schemas = Schemas([shape])
    schema = schemas.resolved(schemas.of(shape))
    rows = (
        (f"`{key}`" + " (required)" * (key in schema["required"]), schemas.in_words(it), meaning)
        for key, it in schema["properties"].items()
        for meaning in [it.get("description", "").removesuffix(".")]
    )
    return table(("Key", "Takes", "Meaning"), rows)


def _row(part: PartType[Any], shape: type) -> tuple[str, str, str]:
    about, _, example = inspect.cleandoc(type(part).__doc__ or "").rpartition("\n\n")
    if not (about and part.claims(msgspec.json.decode(example, type=shape))):
        raise SystemExit(f"The docstring of {type(part).__name__} must end with an example of it")
    return code(part.keys), about.removesuffix("."), f"`{example}`"


def blocks(hub: Hub) -> Iterator[str]:
    registry = cast(Engine, hub.kernel.services.get(RULES)).registry
    sections: list[tuple[str, type, Sequence[PartType[Any]]]] = [
        ("Triggers", Trigger, registry.triggers),
        ("Conditions", Condition, registry.conditions),
        ("Actions", Step, registry.actions),
    ]
    yield "## A rule"
    yield _keys(Definition)
    for title, shape, parts in sections:
        yield f"## {title}"
        yield table(("Keys", "Meaning", "Example"), (_row(part, shape) for part in parts))
        yield f"### The keys of {title.lower()}"
        yield _keys(shape)

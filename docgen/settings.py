"""Each `Setting`. A docstring after its assignment adds to what the page says of it."""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from homeagent_edge.app import Hub
from homeagent_edge.sdk import Setting

from . import ROOT
from .markdown import code, limits, sentences, table
from .source import documented, tree_of


def _notes() -> dict[tuple[object, object], str]:
    """By each setting's key and label."""
    notes: dict[tuple[object, object], str] = {}
    for file in (*ROOT.glob("homeagent_edge/**/*.py"), *ROOT.glob("device_drivers/**/*.py")):
        if "Setting(" in file.read_text():
            for assignment, text in documented(tree_of(str(file)).body):
                match assignment.value:
                    case ast.Call(
                        ast.Name("Setting"), [ast.Constant(key), _, ast.Constant(label), *_]
                    ):
                        notes[key, label] = text
    return notes


def _default(value: object) -> str:
    return code(value if isinstance(value, tuple) else [value] * (value != ""))


def _takes(setting: Setting[Any]) -> str:
    if isinstance(setting.default, tuple):
        return f"a list of {code(setting.options) or 'texts'}"
    plain = {bool: "true or false", int: "a whole number", float: "a number"}
    takes = plain.get(type(setting.default), "secret text" if setting.secret else "text")
    return code(setting.options) or limits(setting.minimum, setting.maximum) or takes


def blocks(hub: Hub) -> Iterator[str]:
    notes, defined = _notes(), sorted(hub.kernel.settings.defined().items())

    def row(name: str, it: Setting[Any]) -> tuple[str, ...]:
        override = f"`{it.env}` overrides it" if it.env and not it.env_only else ""
        note = notes.get((it.key, it.label), "")
        meaning = sentences(it.label, it.description, note, override)
        return f"`{name}`", _default(it.default), _takes(it), meaning

    stored = [(name, it) for name, it in defined if not it.env_only]
    for prefix, some in itertools.groupby(stored, lambda pair: pair[0].rpartition(".")[0]):
        yield f"## {prefix.removeprefix('plugin.')}"
        yield table(("Setting", "Default", "Takes", "Meaning"), itertools.starmap(row, some))
    variables = {it.env: it for _, it in defined if it.env and it.env_only}
    yield "## Only from the environment"
    rows = itertools.starmap(row, sorted(variables.items()))
    yield table(("Variable", "Default", "Takes", "Meaning"), rows)

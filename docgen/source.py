"""What is read from the source text, because it does not exist in a running hub."""

import ast
import inspect
import itertools
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any


@cache
def tree_of(file: str) -> ast.Module:
    return ast.parse(Path(file).read_text())


def documented(body: list[ast.stmt]) -> Iterator[tuple[ast.Assign | ast.AnnAssign, str]]:
    """Each assignment that has a docstring after it."""
    for statement, following in itertools.pairwise(body):
        match statement, following:
            case ast.Assign() | ast.AnnAssign() as it, ast.Expr(ast.Constant(str(text))):
                yield it, " ".join(text.split())


def field_docs(shape: type) -> dict[str, str]:
    """The docstrings of a class's fields, with those that it inherits."""
    docs = {}
    for base in reversed(shape.__mro__):
        if base.__module__.startswith(("homeagent_", "device_drivers")):
            for node in tree_of(inspect.getfile(base)).body:
                if isinstance(node, ast.ClassDef) and node.name == base.__name__:
                    for it, text in documented(node.body):
                        if isinstance(it, ast.AnnAssign):
                            docs[ast.unparse(it.target)] = text
    return docs


@cache
def names_in(module: str) -> dict[str, Any]:
    """A module's names, with those that it has only under `if TYPE_CHECKING`."""
    names = dict(vars(sys.modules[module]))
    for node in tree_of(names["__file__"]).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(node.body, []), module, "exec"), names)
    return names

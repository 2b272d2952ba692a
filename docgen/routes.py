"""The table of routes, under the built-in that serves them."""

import itertools
import re
from collections.abc import Iterator, Sequence

from .markdown import sentences, table
from .operations import Operation
from .schemas import Schemas


def _row(it: Operation, schemas: Schemas) -> tuple[str, ...]:
    path = re.sub(r"{(\w+)}", lambda name: name[1].upper(), it.path.removeprefix("/api/v1"))
    query = it.query and "?" + schemas.outline(schemas.of(it.query))[1:-1].replace("?", "")
    body = it.body and schemas.outline(schemas.of(it.body))
    takes = " ".join(f"`{text}`" for text in (query and query.replace(", ", "&"), body) if text)
    return f"`{it.method} {path}`", it.role or "open", sentences(it.summary, it.details), takes


def blocks(operations: Sequence[Operation], schemas: Schemas) -> Iterator[str]:
    in_order = sorted(operations, key=lambda it: (it.owner != "core", it.owner))
    for owner, some in itertools.groupby(in_order, lambda it: it.owner):
        yield f"## {owner}"
        yield table(("Route", "Role", "Does", "Takes"), (_row(it, schemas) for it in some))

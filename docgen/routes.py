"""The table of routes, under the built-in that serves them."""

import itertools
import re
from collections.abc import Iterator, Sequence

from .markdown import sentences, table
from .operations import Operation
from .schemas import Schemas
from .shapes import Media, Shape


def _outline(shape: Shape, schemas: Schemas) -> str:
    if isinstance(shape, tuple):
        return " or ".join(filter(None, (_outline(it, schemas) for it in shape)))
    text = shape.type if isinstance(shape, Media) else shape and schemas.outline(schemas.of(shape))
    return f"`{text}`" if text else ""


def _reply(shape: Shape, schemas: Schemas) -> str:
    """Its first few keys. The description has them all."""
    return re.sub(r"({(?:[\w?]+, ){5})[^}]+", r"\1…", _outline(shape, schemas))


def _row(it: Operation, schemas: Schemas) -> tuple[str, ...]:
    path = re.sub(r"{(\w+)}", lambda name: name[1].upper(), it.path.removeprefix("/api/v1"))
    query = "&".join(name for name, _, _ in it.query_keys(schemas))
    takes = " ".join(filter(None, (query and f"`?{query}`", _outline(it.body, schemas))))
    done = {status: shape for status, shape in it.replies.items() if str(status).startswith("2")}
    gives = " or ".join(
        f"{status if status != 200 else ''} {_reply(shape, schemas)}"
        for status, shape in done.items()
    )
    does = sentences(it.summary, it.details)
    return f"`{it.method} {path}`", it.role or "open", does, takes, gives


def blocks(operations: Sequence[Operation], schemas: Schemas) -> Iterator[str]:
    in_order = sorted(operations, key=lambda it: (it.owner != "core", it.owner))
    for owner, some in itertools.groupby(in_order, lambda it: it.owner):
        yield f"## {owner}"
        yield table(("Route", "Role", "Does", "Takes", "Gives"), (_row(it, schemas) for it in some))

"""The OpenAPI description that the hub serves."""

import json
import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from homeagent_edge import __version__

from .operations import Operation
from .schemas import Schema, Schemas
from .shapes import Media, Shape

_ERROR, _FAILED = {"error": str}, "The cause, in words"


def schemas_of(operations: Sequence[Operation]) -> Schemas:
    taken = [shape for it in operations for shape in (it.body, it.query) if shape]
    return Schemas(taken, [_ERROR, *(it.replies for it in operations)])


def _content(shape: Shape, schemas: Schemas) -> Schema:
    choices = shape if isinstance(shape, tuple) else (shape,)
    content: Schema = {it.type: {} for it in choices if isinstance(it, Media)}
    if in_json := tuple(it for it in choices if not isinstance(it, Media)):
        content["application/json"] = {"schema": schemas.of(in_json if in_json[1:] else in_json[0])}
    return {"content": content} if content else {}


def _responses(it: Operation, schemas: Schemas) -> Schema:
    responses: Schema = {}
    for status, shape in it.replies.items():
        meaning = HTTPStatus(status).phrase if isinstance(status, int) else _FAILED
        responses[str(status)] = {"description": meaning, **_content(shape, schemas)}
    responses.setdefault("default", {"$ref": "#/components/responses/Error"})
    return responses


def _operation(it: Operation, schemas: Schemas) -> Schema:
    parameters: list[Schema] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", it.path)
    ]
    parameters += [
        {"name": name, "in": "query", "required": required, "schema": schema}
        for name, required, schema in it.query_keys(schemas)
    ]
    parameters += [
        {"name": name, "in": "header", "schema": {"type": "string"}} for name in it.headers
    ]
    return {
        "summary": it.summary,
        **({"description": it.details} if it.details else {}),
        "tags": [it.owner],
        **({"x-least-role": it.role} if it.role else {"security": []}),
        **({"parameters": parameters} if parameters else {}),
        **({"requestBody": _content(it.body, schemas)} if it.body else {}),
        "responses": _responses(it, schemas),
    }


def describe(operations: Sequence[Operation], schemas: Schemas) -> Schema:
    paths: dict[str, Schema] = {}
    for it in operations:
        paths.setdefault(it.path, {})[it.method.lower()] = _operation(it, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "HomeAgent Edge", "version": __version__},
        "security": [{"key": []}, {"session": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "key": {"type": "http", "scheme": "bearer"},
                "session": {"type": "apiKey", "in": "cookie", "name": "homeagent_session"},
            },
            "responses": {"Error": {"description": _FAILED, **_content(_ERROR, schemas)}},
            "schemas": dict(sorted(schemas.components.items())),
        },
    }


def as_text(node: Any, depth: int = 3) -> str:
    """An operation or a schema to a line, so that a change is easy to read."""
    if not (depth and isinstance(node, dict)):
        return json.dumps(node, separators=(",", ":"))
    lines = (f"{json.dumps(key)}: {as_text(value, depth - 1)}" for key, value in node.items())
    return "{\n" + ",\n".join(lines) + "\n}"

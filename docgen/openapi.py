"""The OpenAPI description that the hub serves."""

import json
import re
from collections.abc import Sequence
from typing import Any

from homeagent_edge import __version__

from .operations import Operation
from .schemas import Schema, Schemas

_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}


def schemas_of(operations: Sequence[Operation]) -> Schemas:
    return Schemas([shape for it in operations for shape in (it.body, it.query) if shape])


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(it: Operation, schemas: Schemas) -> Schema:
    parameters: list[Schema] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", it.path)
    ]
    if it.query:
        query = schemas.resolved(schemas.of(it.query))
        parameters += [
            {"name": name, "in": "query", "required": name in query["required"], "schema": value}
            for name, value in query["properties"].items()
        ]
    return {
        "summary": it.summary,
        **({"description": it.details} if it.details else {}),
        "tags": [it.owner],
        **({"x-least-role": it.role} if it.role else {"security": []}),
        **({"parameters": parameters} if parameters else {}),
        **({"requestBody": _json(schemas.of(it.body))} if it.body else {}),
        "responses": {
            "2XX": {"description": "Done"},
            "default": {"$ref": "#/components/responses/Error"},
        },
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
            "responses": {"Error": {"description": "The cause, in words", **_json(_ERROR)}},
            "schemas": dict(sorted(schemas.components.items())),
        },
    }


def as_text(node: Any, depth: int = 3) -> str:
    """An operation or a schema to a line, so that a change is easy to read."""
    if not (depth and isinstance(node, dict)):
        return json.dumps(node, separators=(",", ":"))
    lines = (f"{json.dumps(key)}: {as_text(value, depth - 1)}" for key, value in node.items())
    return "{\n" + ",\n".join(lines) + "\n}"

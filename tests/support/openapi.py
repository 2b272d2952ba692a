"""The OpenAPI description that the hub publishes. `make lint` holds it to the code."""

import json
import re
from fnmatch import fnmatch

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from homeagent_edge.channels.webui.page import FOLDER

DESCRIPTION = json.loads((FOLDER / "openapi.json").read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, operations in DESCRIPTION["paths"].items()
    for method, operation in operations.items()
}


def inlined(node, seen=()):
    """With each schema in the place of its reference. Inside itself, a schema allows anything."""
    if isinstance(node, list):
        return [inlined(item, seen) for item in node]
    if not isinstance(node, dict):
        return node
    if name := node.get("$ref", "").partition("/schemas/")[2]:
        schema = {} if name in seen else DESCRIPTION["components"]["schemas"][name]
        return inlined(schema, (*seen, name))
    return {key: inlined(value, seen) for key, value in node.items()}


def body_of(operation):
    """The schema of the JSON that it takes, if any."""
    content = operation.get("requestBody", {}).get("content", {})
    return inlined(content.get("application/json", {}).get("schema"))


def _closed(node):
    """The description lets an object gain keys. A test does not, so that each gets described."""
    if isinstance(node, list):
        return [_closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    closed = {key: _closed(value) for key, value in node.items()}
    return (
        closed | {"additionalProperties": False}
        if node.get("type") == "object" and "properties" in node
        else closed
    )


_COMPONENTS = _closed(DESCRIPTION["components"])
_PATTERNS = [
    (method, path, re.compile(re.sub(r"{\w+}", "[^/]+", path)))
    for method, path in OPERATIONS
    if "{" in path
]


def _route(method, path):
    if (method, path) in OPERATIONS:
        return method, path
    return next(((m, it) for m, it, re_ in _PATTERNS if m == method and re_.fullmatch(path)), None)


def check_reply(method, path, status, content_type, reply):
    if not (route := _route(method, path)):
        return
    said, responses = f"{' '.join(route)} gave {status}", OPERATIONS[route]["responses"]
    described = responses.get(str(status)) or (status >= 400 and responses["default"])
    assert described, f"{said}, which docgen/replies lacks"
    if "$ref" in described:
        described = DESCRIPTION["components"]["responses"]["Error"]
    if not (content := described.get("content")):
        assert not reply, f"{said} with a body"
        return
    assert any(fnmatch(content_type, it) for it in content), f"{said} as {content_type}"
    if schema := content.get(content_type, {}).get("schema"):
        validator = Draft202012Validator(_closed(schema) | {"components": _COMPONENTS})
        if error := best_match(validator.iter_errors(reply)):
            wrong = f"at {error.json_path}, {error.message:.300}"
            raise AssertionError(f"{said}, unlike docgen/replies: {wrong}")

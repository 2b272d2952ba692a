"""The OpenAPI description that the hub publishes. `make lint` holds it to the code."""

import json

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

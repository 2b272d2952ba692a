"""JSON schemas of the hub's types, and short forms of them for the pages."""

import typing
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from .markdown import code, limits
from .source import field_docs

Schema = dict[str, Any]
_PREFIX = "#/components/schemas/"
_WORDS = {"string": "text", "boolean": "true or false", "integer": "a whole number"}


def _classes(node: object, seen: set[type]) -> Iterator[type]:
    """Those with fields, anywhere in a description by `msgspec.inspect`."""
    if isinstance(node, msgspec.Struct):
        if hasattr(node, "fields") and (cls := getattr(node, "cls", None)):
            if cls in seen:
                return
            seen.add(cls)
            yield cls
        node = msgspec.structs.astuple(node)
    for item in node if isinstance(node, tuple) else ():
        yield from _classes(item, seen)


class Schemas:
    def __init__(self, shapes: Sequence[Any]) -> None:
        template = _PREFIX + "{name}"
        roots, self.components = msgspec.json.schema_components(shapes, ref_template=template)
        self._roots: dict[Any, Schema] = dict(zip(shapes, roots, strict=True))
        classes = list(_classes(msgspec.inspect.multi_type_info(shapes), set()))
        references = msgspec.json.schema_components(classes, ref_template=template)[0]
        for cls, reference in zip(classes, references, strict=True):
            self._describe(typing.get_origin(cls) or cls, self.resolved(reference))

    def _describe(self, cls: type, schema: Schema) -> None:
        del schema["title"]
        for name, text in field_docs(cls).items():
            if field := schema.get("properties", {}).get(name.removesuffix("_")):
                field["description"] = text

    def of(self, shape: Any) -> Schema:
        return self._roots[shape]

    def resolved(self, schema: Schema) -> Schema:
        name = schema.get("$ref", "").removeprefix(_PREFIX)
        return self.components[name] if name else schema

    def outline(self, schema: Schema, depth: int = 1) -> str:
        """An object's keys, as in `{name, area?}`, down to a depth."""
        schema = self.resolved(schema)
        if depth and (tag := schema.get("discriminator")):
            return f"{{{tag['propertyName']}: {' or '.join(tag['mapping'])}, …}}"
        if choices := schema.get("anyOf"):
            outlines = dict.fromkeys(self.outline(it, depth) for it in choices)
            return " or ".join(filter(None, outlines))
        if items := schema.get("items"):
            return f"[{inner}]" if (inner := self.outline(items, depth)) else ""
        if not depth or "properties" not in schema:
            return ""
        keys = []
        for key, value in schema["properties"].items():
            inner = self.outline(value, depth - 1)
            keys.append(key + "?" * (key not in schema["required"]) + f": {inner}" * bool(inner))
        return f"{{{', '.join(keys)}}}"

    def in_words(self, schema: Schema) -> str:
        if choices := schema.get("anyOf"):
            words = [self.in_words(it) for it in choices if it.get("type") != "null"]
            return "; ".join(it for it in words if it != _WORDS["integer"] or len(words) == 1)
        if name := schema.get("$ref", "").removeprefix(_PREFIX):
            small = len(self.components[name]["properties"]) < 6
            return f"`{self.outline(schema)}`" if small else f"a {name.lower()}"
        if items := schema.get("items"):
            return f"a list, each {self.in_words(items)}"
        if values := schema.get("additionalProperties"):
            return f"an object, each value {self.in_words(values)}"
        if choices := schema.get("enum"):
            return f"one of {code(choices)}"
        kind = schema.get("format") or schema["type"]
        plain = _WORDS.get(kind) or f"{'an' if kind == 'object' else 'a'} {kind}"
        return limits(schema.get("minimum"), schema.get("maximum")) or plain

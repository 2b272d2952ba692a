"""JSON schemas of the hub's types, and short forms of them for the pages."""

import typing
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from .markdown import code, limits
from .shapes import ByName, Named, Shape, types_in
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


def _classes_in(shapes: Sequence[Shape]) -> list[type]:
    return list(_classes(msgspec.inspect.multi_type_info([*types_in([*shapes])]), set()))


def _names(classes: Sequence[type]) -> Iterator[str]:
    """For a generated client's types: the class's name, after its folder's if several share it."""

    def choices(cls: type) -> list[str]:
        *_, folder, file = (it.title().replace("_", "") for it in cls.__module__.split("."))
        return [start + cls.__name__.lstrip("_") for start in ("", folder, folder + file)]

    uses = Counter(name for cls in classes for name in choices(cls))
    return (next(name for name in choices(cls) if uses[name] == 1) for cls in classes)


def _require_what_is_always_written(cls: type, schema: Schema) -> None:
    if issubclass(cls, msgspec.Struct) and not cls.__struct_config__.omit_defaults:
        fields = msgspec.structs.fields(cls)
        if "properties" in schema:
            schema["required"] = [
                it.encode_name for it in fields if it.default is not msgspec.UNSET
            ]


class Schemas:
    def __init__(self, taken: Sequence[Shape], answered: Sequence[Shape] = ()) -> None:
        template, shapes = _PREFIX + "{name}", [*types_in([*taken, *answered])]
        roots, self.components = msgspec.json.schema_components(shapes, ref_template=template)
        self._roots: dict[Any, Schema] = dict(zip(shapes, roots, strict=True))
        classes, read = _classes_in(shapes), _classes_in(taken)
        references = msgspec.json.schema_components(classes, ref_template=template)[0]
        for cls, reference in zip(classes, references, strict=True):
            self._describe(typing.get_origin(cls) or cls, schema := self.resolved(reference))
            if cls not in read:
                _require_what_is_always_written(cls, schema)
        self._rename(dict(zip((it["$ref"] for it in references), _names(classes), strict=True)))

    def _rename(self, names: dict[str, str]) -> None:
        def renamed(node: Any) -> Any:
            if isinstance(node, dict):
                return {key: renamed(value) for key, value in node.items()}
            if isinstance(node, list):
                return [renamed(item) for item in node]
            return _PREFIX + names[node] if isinstance(node, str) and node in names else node

        self._roots, parts = renamed(self._roots), renamed(self.components)
        self.components = {names.get(_PREFIX + name, name): it for name, it in parts.items()}

    def _describe(self, cls: type, schema: Schema) -> None:
        del schema["title"]
        for name, text in field_docs(cls).items():
            if field := schema.get("properties", {}).get(name.removesuffix("_")):
                field["description"] = text

    def of(self, shape: Shape) -> Schema:
        match shape:
            case dict():
                return self._object(shape)
            case [item] if isinstance(shape, list):
                return {"type": "array", "items": self.of(item)}
            case tuple():
                return {"anyOf": [self.of(it) for it in shape]}
            case ByName(value):
                return {"type": "object", "additionalProperties": self.of(value)}
            case Named(name, inner):
                if self.components.setdefault(name, schema := self.of(inner)) != schema:
                    raise SystemExit(f"Two shapes are called {name}")
                return {"$ref": _PREFIX + name}
        return self._roots[shape]

    def _object(self, shape: dict[Any, Shape]) -> Schema:
        base = self.resolved(self.of(shape[...])) if ... in shape else {}
        own = {key: self.of(value) for key, value in shape.items() if key is not ...}
        properties = base.get("properties", {}) | {k.removesuffix("?"): v for k, v in own.items()}
        required = {*base.get("required", ()), *own}
        return {
            "type": "object",
            "properties": properties,
            "required": [key for key in properties if key in required],
        }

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
            return ", or ".join(it for it in words if it != _WORDS["integer"] or len(words) == 1)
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

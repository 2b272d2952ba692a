"""Tools whose arguments are a struct, from which their schema is made."""

from collections.abc import Awaitable, Callable, Container
from typing import Any, TypeVar

from msgspec import Struct, ValidationError, convert, inspect

from homeagent_edge.contracts.identity import Origin
from homeagent_edge.contracts.tools import Tool
from homeagent_edge.support.errors import InvalidError
from homeagent_edge.support.parsing import parse_value

T = TypeVar("T")

_PLAIN: dict[type, str] = {
    inspect.BoolType: "boolean",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.StrType: "string",
    inspect.DateType: "string",
    inspect.BytesType: "string",
    inspect.DictType: "object",
}


class NoArguments(Struct):
    pass


def typed_tool(
    name: str,
    description: str,
    handler: Callable[[T, Origin], Awaitable[object]],
    shape: type[T],
    shown: Container[str] | None = None,
    **options: Any,
) -> Tool:
    """`options` are those of `Tool`. With `shown`, the schema names only those keys."""

    async def run(arguments: dict[str, Any], origin: Origin) -> object:
        if origin.via == "local":
            return await handler(_as_said(arguments, shape), origin)
        return await handler(parse_value(arguments, shape, f"the call to {name}"), origin)

    # What needs approval is refused for an unknown field before anyone is asked.
    schema = _schema(inspect.type_info(shape), shown, options.get("needs_approval", False))
    return Tool(name, description, run, schema, **options)


def _as_said(arguments: dict[str, Any], shape: type[T]) -> T:
    try:
        return convert(arguments, shape)
    except ValidationError as error:
        from homeagent_edge.support.mismatches import explain_to_speaker
        from homeagent_edge.text.times import length_in_words

        raise InvalidError(explain_to_speaker(error, length_in_words)) from None


def _schema(
    kind: inspect.Type,
    shown: Container[str] | None,
    closed: bool = False,
    within: tuple[type, ...] = (),
) -> dict[str, Any]:
    """Without references or limits: a prompt has little room, and `parse_value` checks the rest."""
    match kind:
        case inspect.StructType(cls=cls) if cls in within:  # one that holds others like it
            return {"type": "object"}
        case inspect.StructType(cls=cls, fields=fields):
            properties = {
                field.encode_name: _schema(field.type, shown, within=(*within, cls))
                for field in fields
                if shown is None or field.encode_name in shown
            }
            required = [field.encode_name for field in fields if field.required]
            schema = {"type": "object", "properties": properties}
            if kind.forbid_unknown_fields and closed:
                return schema | {"additionalProperties": False, "required": required}
            return schema | {"required": required} if required else schema
        case inspect.Metadata(type=inner, extra_json_schema=extra):
            return _schema(inner, shown, within=within) | (extra or {})
        case inspect.VarTupleType(item_type=item) | inspect.ListType(item_type=item):
            return {"type": "array", "items": _schema(item, shown, within=within)}
        case inspect.LiteralType(values=values):
            return {"type": "string", "enum": list(values)}
        case inspect.UnionType(types=types):
            options = [
                _schema(t, shown, within=within)
                for t in types
                if not isinstance(t, inspect.NoneType)
            ]
            if len(options) == 1:
                return options[0]
            names = {option["type"] for option in options} - {"integer"}
            return {"type": names.pop() if len(names) == 1 else sorted(names)}
    return {"type": _PLAIN[type(kind)]}

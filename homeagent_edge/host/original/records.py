"""The original's records that tools and channels share: definitions, cleaners and blocks."""

from typing import Any

from msgspec import Struct

from homeagent_edge.sdk import Cleaner, InvalidError, Role

from ..session import Json, Session, shaped, tidied

_LIST_KEYWORDS = ("required", "enum", "examples", "anyOf", "oneOf", "allOf")


class Definition(Struct):
    description: str = ""
    parameters: Json = {}
    no_memory: bool = False
    NoMemory: bool = False
    parallel_safe: bool = False
    serial: bool = False
    read_only: bool = False
    on_demand: bool = False
    needs_approval: bool = False
    role: Role = Role.GUEST


def read_definition(given: Json | None) -> Definition:
    known = {key: value for key, value in (given or {}).items() if value is not None}
    definition: Definition = shaped(known, Definition, "the definition")
    definition.no_memory |= definition.NoMemory
    return definition


def _without_blank_lists(schema: Any) -> Any:
    """Lua writes `{}` for an empty list and Go null, and a model's server would refuse either."""
    if isinstance(schema, list):
        return [_without_blank_lists(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: it for key, it in schema.items() if it or key not in _LIST_KEYWORDS}
    for key, value in kept.items():
        if key == "properties" and isinstance(value, dict):  # its keys are names, not keywords
            kept[key] = {name: _without_blank_lists(it) for name, it in value.items()}
        elif key in ("items", "anyOf", "oneOf", "allOf", "additionalProperties"):
            kept[key] = _without_blank_lists(value)
    return kept


def tool_schema(given: Json) -> Json:
    schema = {"type": "object"} | {key: it for key, it in _without_blank_lists(given).items() if it}
    schema["properties"] = shaped(schema.get("properties", {}), dict[str, Any], "properties")
    shaped(schema.get("required", []), list[str], "required")
    return schema


def cleaner_of(session: Session, scope: str, name: str, wanted: bool) -> Cleaner | None:
    async def clean(text: str) -> str:
        params = {"scope": scope, "name": name, "text": text}
        cleaned = (await session.ask("cleaner.invoke", params)).get("text", "")
        if not isinstance(cleaned, str):
            raise InvalidError(f"the cleaner of {name} gave no text")
        return cleaned

    return clean if wanted else None


def split_blocks(blocks: list[Json]) -> tuple[list[str], tuple[str, ...]]:
    """The texts and the images."""
    texts, images = [], []
    for block in tidied(blocks):
        if block.get("type") == "image_url":
            url = shaped(block.get("image_url"), Json, "image_url").get("url")
            if not (isinstance(url, str) and url.startswith(("data:image/", "https://"))):
                raise InvalidError("an image must be a data:image/ or https:// URL")
            images.append(url)
        elif block.get("type", "text") == "text":
            texts.append(str(block.get("text", "")))
        else:
            texts.append("[audio, which the model cannot hear]")
    return texts, tuple(images)

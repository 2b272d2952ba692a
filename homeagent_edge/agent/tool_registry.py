"""The registered tools, and the checking of their arguments."""

import contextlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NoReturn

import msgspec

from homeagent_edge.sdk import ConflictError, InvalidError, NotFoundError, Origin, Tool, Undo

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_SCALARS = {"boolean": bool, "integer": int, "number": int | float}
_TYPES: dict[str, Any] = {**_SCALARS, "string": str, "array": list, "object": dict}


class _NoFetching(dict[str, Any]):
    """Left alone, the validator would download whatever a schema's `$ref` names."""

    def __contains__(self, scheme: object) -> bool:
        return True

    def __missing__(self, scheme: str) -> Callable[[str], NoReturn]:
        def refuse(address: str) -> NoReturn:
            raise InvalidError(f"it refers to {address}")

        return refuse


@dataclass
class RegisteredTool:
    plugin: str
    tool: Tool

    @cached_property
    def _validate(self) -> Callable[[object], object]:
        if self.tool.loose:
            return partial(_check_loosely, self.tool.parameters)
        import fastjsonschema  # compiling is slow, so it waits for a tool's first call

        try:
            validate: Callable[[object], object] = fastjsonschema.compile(
                dict(self.tool.parameters), handlers=_NoFetching(), use_formats=False
            )
        except Exception as error:
            raise InvalidError(f"the schema of {self.tool.name} is unusable: {error}") from None
        return validate

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Models send blanks for what they mean to leave out, and numbers as text."""
        schemas = _fields(self.tool.parameters)
        tidied = {
            name: _loosely(value, schemas.get(name))
            for name, value in arguments.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }
        try:
            self._validate(tidied)
        except ValueError as error:
            problem = re.sub(r"^data\.?", "", str(error)).strip()
            raise InvalidError(f"wrong arguments for {self.tool.name}: {problem}") from None
        return tidied


def _fields(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    return fields if isinstance(fields := schema.get("properties"), Mapping) else {}


def _check_loosely(schema: Mapping[str, Any], arguments: Any) -> None:
    """A stranger's schema is neither compiled to code nor has its patterns run in the hub."""
    required = given if isinstance(given := schema.get("required"), list | tuple) else ()
    if missing := [name for name in required if isinstance(name, str) and name not in arguments]:
        raise ValueError(f"{missing[0]} is required")
    for name, value in arguments.items():
        if not isinstance(field := _fields(schema).get(name), Mapping):
            continue
        wanted, choices = field.get("type"), field.get("enum")
        if wanted == "string" and isinstance(value, int | float):
            value = arguments[name] = msgspec.json.encode(value).decode()
        elif wanted == "integer" and isinstance(value, float) and value.is_integer():
            value = arguments[name] = int(value)
        if isinstance(wanted, str) and not isinstance(value, _TYPES.get(wanted, object)):
            raise ValueError(f"{name} must be {wanted}")
        if isinstance(choices, list) and value not in choices:
            raise ValueError(f"{name} must be one of {choices}")


def _loosely(value: object, schema: object) -> object:
    wanted = schema.get("type") if isinstance(schema, Mapping) else None
    if isinstance(value, str) and isinstance(wanted, str) and wanted in _SCALARS:
        with contextlib.suppress(msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode(value.lower(), type=_SCALARS[wanted])
    return value


class ToolRegistry:
    def __init__(self) -> None:
        self._tools: dict[str, RegisteredTool] = {}

    def add(self, plugin: str, tool: Tool) -> Undo:
        if not _NAME.fullmatch(tool.name):
            raise InvalidError(f"{tool.name!r} is no tool name: use up to 64 of A-Z a-z 0-9 _ -")
        if taken := self._tools.get(tool.name):
            raise ConflictError(f"the plugin {taken.plugin} already has a tool called {tool.name}")
        self._tools[tool.name] = RegisteredTool(plugin, tool)

        def remove() -> None:
            del self._tools[tool.name]

        return remove

    def find(self, name: str) -> RegisteredTool | None:
        return self._tools.get(name)

    def get(self, name: str) -> RegisteredTool:
        if name not in self._tools:
            raise NotFoundError(f"there is no tool called {name[:100]}")
        return self._tools[name]

    def all(self) -> list[tuple[str, Tool]]:
        return [(item.plugin, item.tool) for item in self._tools.values()]

    def usable(self, origin: Origin, *, read_only: bool) -> list[Tool]:
        """Read-only ones first, so that a question's prompt starts like any other's."""
        tools = [
            tool
            for _, tool in self.all()
            if origin.actor.role.covers(tool.role) and (tool.read_only or not read_only)
        ]
        return sorted(tools, key=lambda tool: (not tool.read_only, tool.name))

"""Lets a plugin in the hub's own process make SDK calls by name."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import msgspec

from homeagent_edge.sdk import HubError, InvalidError, NotFoundError, Sdk
from homeagent_plugin.api import CALLS

from ..plugin_host import PluginHost
from ..session import Json, Session
from .dispatch import dispatch

_ROWS = {row.name: row for row in CALLS if row.method}


class InProcess:
    def __init__(self, sdk: Sdk, runners: PluginHost) -> None:
        self._session = Session(sdk, runners, self._serve)
        self._functions: dict[tuple[str, object], Callable[..., Any]] = {}
        self._numbers = itertools.count(1)

    async def call(self, name: str, params: Json) -> Any:
        if not (row := _ROWS.get(name)):
            raise NotFoundError(f"there is no SDK call {name}")
        params, number = row.defaults | params, next(self._numbers)
        params |= params.pop("opts", {})
        if function := params.pop("fn", None):
            if not callable(function):
                raise InvalidError(f"in {row.signature}, fn must be a function")
            kind = row.method.partition(".")[0]
            named = params.get("stage" if kind == "stage" else "name")
            key = (kind, named) if kind in ("tool", "stage", "output") else ("callback", number)
            self._functions[key] = function
            params["callback"] = number
        reply: Any = await dispatch(self._session, row.method, params)
        if function:
            return number
        return reply if row.result == "*" else reply.get(row.result)

    async def _serve(self, method: str, params: Json) -> Json:
        params, kind = msgspec.json.decode(msgspec.json.encode(params)), method.partition(".")[0]
        named = params[{"tool": "name", "output": "channel"}.get(kind, kind)]
        given = params.get("context") or params["args"]
        try:
            result = self._functions[kind, named](*(given if isinstance(given, list) else [given]))
            if inspect.isawaitable(result):
                result = await result
        except Exception as error:
            raise HubError(str(error)) from error
        if kind == "output":
            return result or {}
        return {"result": result, "context": params.get("context")}

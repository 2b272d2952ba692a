"""Checks a plugin's call against its permissions, and passes it to its handler."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any, get_origin

import msgspec

from homeagent_edge.sdk import InvalidError, NotFoundError
from homeagent_plugin.api import CALLS

# Importing a module registers the methods that it serves.
from ..original import injection  # noqa: F401
from ..original import settings as original_settings
from ..original.capabilities import check_capabilities
from ..session import CALL_CONTEXT, HANDLERS, Json, Session, shaped
from . import (  # noqa: F401
    alerts,
    channels,
    data,
    events,
    home,
    hooks,
    http,
    hub,
    intents,
    page,
    providers,
    rules,
    settings,
    tools,
)

_ROWS = {row.method: row for row in CALLS if row.method}


@functools.cache
def _parameters(handler: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(handler).parameters.values())[1:]


def _arguments(method: str, params: Json) -> Json:
    arguments = {}
    for parameter in _parameters(HANDLERS[method]):
        name, shape = parameter.name.rstrip("_"), parameter.annotation
        value = method if name == "called" else params.get(name)
        if value in ({}, None) and name in params and get_origin(shape) is list:
            value = []
        elif shape is str and type(value) in (int, float):  # Lua takes a number for text
            value = str(value)
        if value is not None:
            arguments[parameter.name] = shaped(value, shape, f"{name} in {method}")
        elif parameter.default is parameter.empty:
            raise InvalidError(f"{method} needs {name}")
    return arguments


async def dispatch(session: Session, method: str, params: Json) -> object:
    """Gives the reply as the wire has it."""
    if not (row := _ROWS.get(method)):
        raise NotFoundError(f"unknown method {method[:100]}")
    if original_settings.asks_for_data_dir(method, params):
        return {row.result: hub.data_dir(session)}
    own_tools = params.get("scope") == "own_tools" and "_toolcall" in str(params.get("stage"))
    if row.permission == "hooks.register":
        if not (own_tools or session.scope.may(row.permission)):
            # The hook waits for an owner's grant, and the rest of the plugin works meanwhile.
            session.scope.on_denied(row.permission)
            return {}
    elif row.permission:
        session.scope.need(row.permission)
    check_capabilities(session.installed, method, row.permission)
    token = CALL_CONTEXT.set(session.call_contexts.get(str(params.get("cause"))))
    try:
        async with session.at_store.get(row.permission) or contextlib.nullcontext():
            result = HANDLERS[method](session, **_arguments(method, params))
            if inspect.isawaitable(result):
                result = await result
    finally:
        CALL_CONTEXT.reset(token)
    result = msgspec.to_builtins(result)
    return result if row.result == "*" else {row.result: result} if row.result else {}

"""The `sdk` that a Python plugin is started with. The Lua binding is built on it."""

from __future__ import annotations

import itertools
import json
import threading
from functools import partial

from .api import Calls
from .calls import Call

TYPE_CHECKING = False  # importing `typing` would add to every plugin's memory
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar, overload

    Json = dict[str, Any]
    Function = Callable[..., Any]
    F = TypeVar("F", bound=Function)
else:
    globals()["overload"] = lambda function: function  # so that linters still see `typing`'s


class Error(Exception):
    """The hub refused a call. Raised in a tool, its message is that call's failure."""


class Sdk(Calls):
    """Has every call of `api.py`. `call(method, params)` reaches the hub."""

    def __init__(self, call: Callable[[str, Json], Any]) -> None:
        super().__init__(self._perform)
        self._send = call
        self._during = threading.local()
        self._numbers = itertools.count(1)
        self._handlers: dict[tuple[str, Any], Function] = {}
        self._stages: dict[str, list[tuple[Function, str]]] = {}
        self._middleware: list[Function] = []
        self.name = ""

    @overload
    def tool(self, function: F, /, **definition: Any) -> F: ...
    @overload
    def tool(self, /, **definition: Any) -> Callable[[F], F]: ...
    def tool(self, function: Function | None = None, /, **definition: Any) -> Any:
        """Make a tool of a function, from its name, docstring and annotations."""
        if function is None:
            return partial(self.tool, **definition)
        from .functions import as_tool

        described, handler = as_tool(function)
        name = definition.pop("name", function.__name__)
        self.register_tool(name, described | definition, handler)
        return function

    def _answer(self, method: str, params: Json) -> Any:
        """Answer one of the hub's requests."""
        before, self._during.cause = getattr(self._during, "cause", None), params.get("cause")
        try:
            return self._serve(method, params)
        finally:
            self._during.cause = before

    def _serve(self, method: str, params: Json) -> Any:
        if method == "tool.invoke":
            run = self._handler("tool", params["name"])
            for layer in reversed(self._middleware):
                run = partial(_through, layer, params["name"], run)
            return {"result": run(params.get("args") or {})}
        if method == "stage.invoke":
            return {"context": edits(partial(self._run_stage, params["stage"]), params["context"])}
        if method == "cleaner.invoke":
            clean = self._handler(f"{params['scope']} cleaner", params["name"])
            return {"text": clean(params["text"])}
        if method == "output.invoke":
            answer = self._handler("output", params["channel"])(params["args"])
            return answer if isinstance(answer, dict) else {"status": "sent"}
        if method == "callback.invoke":
            callback = self._handler("callback", params["callback"])
            if "context" in params:
                return {"context": edits(callback, params["context"])}
            result = callback(*params["args"])
            return {"result": result if params.get("wanted") else None}
        raise Error(f"unknown method {method}")

    def _handler(self, kind: str, name: Any) -> Function:
        if (kind, name) not in self._handlers:
            raise Error(f"there is no {kind} {name}")
        return self._handlers[kind, name]

    def _run_stage(self, stage: str, context: Json) -> None:
        for handler, scope in self._stages.get(stage, ()):
            narrowed = scope == "own_tools" and stage.endswith("_toolcall")
            if not narrowed or context["tool_calls"][0]["plugin"] == self.name:
                handler(context)

    def _call(self, method: str, params: Json) -> Any:
        if cause := getattr(self._during, "cause", None):
            params["cause"] = cause
        return self._send(method, params) or {}

    def _perform(self, row: Call, /, *values: Any, **named: Any) -> Any:
        params = _bind(row, values, named)
        if not row.method:
            return self._local(row.name, params)
        if row.method in ("tool.register", "output.register", "input.register"):
            return self._register(row.method, params)
        if row.method == "stage.register":
            return self._register_stage(params["stage"], params["fn"], params["scope"])
        if "fn" in params:
            return self._register_callback(row.method, params)
        try:
            reply = self._call(row.method, params)
        except Error as error:
            if row.name == "get_setting" and str(error).endswith("not found"):
                return None
            raise
        return reply if row.result == "*" else reply.get(row.result)

    def _local(self, name: str, params: Json) -> Any:
        if name == "use":
            return self._middleware.append(params["fn"])
        return json.loads(params["text"]) if name == "json.decode" else dumps(params["value"])

    def _register(self, method: str, params: Json) -> None:
        kind, name = method.partition(".")[0], params["name"]
        if not isinstance(params["def"], dict):
            raise Error(f"the definition of {name} must be a table of names and values")
        definition = params["def"] = dict(params["def"])
        handlers = {
            (kind, name): params.pop("fn", None),
            (f"{kind} cleaner", name): definition.pop("cleaner", None),
        }
        params["has_cleaner"] = callable(handlers[f"{kind} cleaner", name])
        # In place before the hub can call them, but never over those of a refused duplicate.
        given = {key: handler for key, handler in handlers.items() if handler}
        self._handlers = given | self._handlers
        self._call(method, params)
        self._handlers.update(given)

    def _register_stage(self, stage: str, handler: Function, scope: str) -> None:
        handlers = [*self._stages.get(stage, ()), (handler, scope)]
        own = all(scope == "own_tools" for _, scope in handlers)
        self._call("stage.register", {"stage": stage, "scope": "own_tools" if own else "global"})
        self._stages[stage] = handlers

    def _register_callback(self, method: str, params: Json) -> Callable[[], None]:
        number = next(self._numbers)
        self._handlers["callback", number] = params.pop("fn")
        self._call(method, params | {"callback": number})

        def cancel() -> None:
            if self._handlers.pop(("callback", number), None):
                self.cancel(number)

        return cancel


def dumps(value: object) -> str:
    return json.dumps(
        value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
    )


def edits(handler: Function, context: Json) -> Json:
    """What the handler changed."""
    draft = json.loads(dumps(context))
    handler(draft)
    return {key: value for key, value in draft.items() if value != context.get(key)}


def _plain(value: Any) -> object:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "__fspath__"):
        return str(value)
    raise Error(f"{type(value).__name__} is not JSON data")


def _through(layer: Function, name: str, rest: Function, args: Json) -> Any:
    return layer(name, args, rest)


def _bind(row: Call, values: tuple[Any, ...], named: Json) -> Json:
    given = dict(zip(row.params, values, strict=False))
    given |= {name.removesuffix("_"): value for name, value in named.items()}
    params = row.defaults | {
        key: value for key, value in given.items() if value is not None or key not in row.defaults
    }
    unknown = "opts" not in row.params and params.keys() - set(row.params)
    if len(values) > len(row.params) or unknown or set(row.params) - params.keys():
        raise Error(f"the call is sdk.{row.signature}")
    if "fn" in params and not callable(params["fn"]):
        raise Error(f"in sdk.{row.signature}, fn must be a function")
    if isinstance(params.get("mode"), bool):
        params["mode"] = "hard" if params["mode"] else "soft"
    options: Json = params.pop("opts", {})
    return options | params

"""Reads the table of SDK calls off the typed methods in `api.py`."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    F = TypeVar("F", bound=Callable[..., Any])
    Invoke = Callable[..., Any]

CALLS: list[Call] = []


class Call:
    """Its parameters are the wire's keys, but `fn` travels as the number `callback`, and `opts` is
    spread among the others. `method` is blank where the client needs no hub. `result` is the key
    of the reply that holds the value, `*` for all of it, or blank."""

    def __init__(self, function: Any, method: str, permission: str, result: str) -> None:
        code = function.__code__
        self.name: str = function.__name__
        self.params = [name.rstrip("_") for name in code.co_varnames[1 : code.co_argcount]]
        self.defaults = dict(
            zip(self.params[::-1], (function.__defaults__ or ())[::-1], strict=False)
        )
        self.method, self.permission, self.result = method, permission, result
        self.about = " ".join((function.__doc__ or "").split()).removesuffix(".")

    @property
    def signature(self) -> str:
        """As the manual writes it, for Python and Lua alike."""
        defaults = {name: f"={json.dumps(value)}" for name, value in self.defaults.items()}
        return f"{self.name}({', '.join(name + defaults.get(name, '') for name in self.params)})"

    def __get__(self, group: Group, owner: type) -> Invoke:
        return lambda *values, **named: group._invoke(self, *values, **named)


class Group:
    """Calls that share a prefix, as in `sdk.storage.get`."""

    def __init__(self, invoke: Invoke) -> None:
        self._invoke = invoke

    def __init_subclass__(cls, name: str = "") -> None:
        for row in vars(cls).values():
            if isinstance(row, Call):
                row.name = f"{name}.{row.name}" if name else row.name
                CALLS.append(row)


def call(method: str = "", permission: str = "", result: str = "") -> Callable[[F], F]:
    def define(function: F) -> Any:
        return Call(function, method, permission, result)

    return define

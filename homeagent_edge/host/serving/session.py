"""One running plugin's state, and the way from a method's name to the function that serves it."""

import asyncio
import contextlib
import functools
import inspect
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, get_origin

import msgspec

from homeagent_plugin.calls import CALLS, DEPRECATED

from ...sdk import (
    BusyError,
    DeniedError,
    HubError,
    InputChannel,
    InvalidError,
    NotFoundError,
    Origin,
    Sdk,
    TooLargeError,
    Undo,
)
from ..installed import Installed

if TYPE_CHECKING:
    from ..runners import Runners

Json = dict[str, Any]
Handler = TypeVar("Handler", bound=Callable[..., Any])

MOST_REGISTRATIONS = 256
HOOK_SECONDS = 1
_ROWS = {row.method: row for row in CALLS if row.method}
HANDLERS: dict[str, Callable[..., Any]] = {}
_CAPABILITIES = {
    "io": "io",
    "memory": "memory",
    "doc": "doc_memory",
    "knowledge": "knowledge",
    "textmemory": "text_memory",
    "llm": "llm",
    "social": "social",
    "events": "events",
    "plugin": "plugin_mgr",
}


@dataclass
class Visit:
    """A call into the plugin that is under way on someone's behalf."""

    origin: Origin
    blocks: list[Json] = field(default_factory=list)


VISIT: ContextVar[Visit | None] = ContextVar("visit", default=None)


class Session:
    def __init__(
        self,
        sdk: Sdk,
        commons: "Runners",
        request: Callable[[str, Json], Awaitable[Any]],
        installed: Installed | None = None,
    ) -> None:
        self.sdk, self.commons, self.installed = sdk, commons, installed
        self.scope = sdk._scope
        self.name = sdk.name
        self.log = commons.log_of(sdk.name)
        self.auto_restart = True
        self.warned_of: set[str] = set()
        self.visits: dict[str, Visit] = {}
        self.tool_visits: list[Visit] = []
        self.inputs: dict[str, InputChannel] = {}
        self.injected: dict[tuple[str, str], float] = {}
        self.allowed_tools: list[str] = []
        self.subscriptions: dict[int, list[str]] = {}
        self.driver: Any = None
        # One call of each kind at a time, so that no plugin can fill the store's queue.
        self.at_store = {kind: asyncio.Lock() for kind in ("storage", "config", "memory")}
        self._request = request
        self._kept: dict[object, Undo] = {}
        self._overdue: set[asyncio.Task[Any]] = set()

    @property
    def cause(self) -> Origin | None:
        """On whose behalf the call that is being served was made."""
        return visit.origin if (visit := VISIT.get()) else None

    def keep(self, key: object, register: Callable[[], Undo]) -> None:
        """A registration that `drop(key)` ends, as does another of the same key."""
        self.drop(key)
        if len(self._kept) >= MOST_REGISTRATIONS:
            raise TooLargeError(f"a plugin may register at most {MOST_REGISTRATIONS} things")
        self._kept[key] = register()

    def holds(self, key: object) -> bool:
        return key in self._kept

    def drop(self, key: object) -> None:
        if undo := self._kept.pop(key, None):
            undo()

    @contextlib.contextmanager
    def visit(self, origin: Origin) -> Iterator[tuple[str, Visit]]:
        """The plugin names a cause by a token that lasts as long as the call."""
        token = secrets.token_hex(8)
        self.visits[token] = Visit(origin)
        try:
            yield token, self.visits[token]
        finally:
            del self.visits[token]

    async def ask(self, method: str, params: Json, *, seconds: float | None = None) -> Json:
        """If the caller gives up, the request goes on, so that a stuck plugin is found out.

        With `seconds`, it is not even asked while it still owes an answer that came too late.
        """
        if seconds and self._overdue:
            raise BusyError("it has not finished an earlier call")

        async def attempt() -> Any:
            try:
                return await self._request(method, params)
            except HubError as error:
                return error
            except TimeoutError:
                return HubError(f"the plugin {self.name} did not answer")

        task = self.sdk.spawn(attempt())
        try:
            async with self.sdk.clock.timeout(seconds) if seconds else contextlib.nullcontext():
                await asyncio.wait([task])
        except TimeoutError:
            self._overdue.add(task)
            task.add_done_callback(self._overdue.discard)
            raise HubError(f"it took more than {seconds:g} s") from None
        if task.cancelled():
            raise HubError(f"the plugin {self.name} has stopped")
        if isinstance(answer := task.result(), HubError):
            raise answer
        return answer if isinstance(answer, dict) else {}

    async def call(self, callback: int, *args: object, origin: Origin | None = None) -> Any:
        params = {"callback": callback, "args": args, "wanted": True}
        if not origin:
            return (await self.ask("callback.invoke", params)).get("result")
        with self.visit(origin) as (token, _):
            return (await self.ask("callback.invoke", params | {"cause": token})).get("result")

    async def tell(self, callback: int, *args: object) -> None:
        """Nobody waits for this, so a failure goes to the plugin's log."""
        try:
            await self.ask("callback.invoke", {"callback": callback, "args": args})
        except HubError as error:
            self.log.add("error", f"a callback failed: {error}")


def serves(*methods: str) -> Callable[[Handler], Handler]:
    """The function's annotations are the shape that the parameters are checked against."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(methods, handler))
        return handler

    return register


def shaped(value: object, shape: Any, what: str) -> Any:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidError(f"{what} is not as expected: {error}") from None


def tidied(value: Any) -> Any:
    """A record without its blanks: Go writes null for them, and Lua `{}` for any empty list."""
    if isinstance(value, list):
        return [tidied(item) for item in value]
    if isinstance(value, dict):
        return {key: tidied(item) for key, item in value.items() if item not in (None, {})}
    return value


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
    own_tools = params.get("scope") == "own_tools" and "_toolcall" in str(params.get("stage"))
    if row.permission == "hooks.register":
        if not (own_tools or session.scope.may(row.permission)):
            # The hook waits for an owner's grant, and the rest of the plugin works meanwhile.
            session.scope.on_denied(row.permission)
            return {}
    elif row.permission:
        session.scope.need(row.permission)
    _check_capabilities(session.installed, method, row.permission)
    if row.name in DEPRECATED and row.name not in session.warned_of:
        session.warned_of.add(row.name)
        session.log.add("warning", f"sdk.{row.name} is deprecated: {DEPRECATED[row.name]}")
    visit = VISIT.set(session.visits.get(str(params.get("cause"))))
    try:
        async with session.at_store.get(row.permission) or contextlib.nullcontext():
            result = HANDLERS[method](session, **_arguments(method, params))
            if inspect.isawaitable(result):
                result = await result
    finally:
        VISIT.reset(visit)
    result = msgspec.to_builtins(result)
    return result if row.result == "*" else {row.result: result} if row.result else {}


def _check_capabilities(installed: Installed | None, method: str, permission: str) -> None:
    """The original's own way for a subprocess plugin to give up calls."""
    if not (installed and installed.channel == "proc" and installed.manifest.capabilities):
        return
    family = method.partition(".")[0]
    crosses = family == "settings" and permission == "settings.cross"
    needed = "settings_cross" if crosses else _CAPABILITIES.get(family)
    if needed and method != "io.setToolBlocks" and needed not in installed.manifest.capabilities:
        raise DeniedError(f"the plugin's manifest does not list the capability {needed}")

"""One running plugin's state, and the decorator that registers a handler of its calls."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from homeagent_edge.sdk import (
    BusyError,
    HubError,
    InputChannel,
    Origin,
    Sdk,
    TooLargeError,
    Undo,
    parse_value,
)

from .installed import Installed
from .plugin_host import PluginHost

Json = dict[str, Any]
Handler = TypeVar("Handler", bound=Callable[..., Any])

MAX_REGISTRATIONS = 256
HOOK_SECONDS = 1
HANDLERS: dict[str, Callable[..., Any]] = {}


@dataclass
class CallContext:
    """A call into the plugin that is under way on someone's behalf."""

    origin: Origin
    blocks: list[Json] = field(default_factory=list)


CALL_CONTEXT: ContextVar[CallContext | None] = ContextVar("visit", default=None)


class Session:
    def __init__(
        self,
        sdk: Sdk,
        runners: PluginHost,
        request: Callable[[str, Json], Awaitable[Any]],
        installed: Installed | None = None,
    ) -> None:
        self.sdk, self.runners, self.installed = sdk, runners, installed
        self.scope = sdk._scope
        self.name = sdk.name
        self.log = runners.log_of(sdk.name)
        self.auto_restart = True
        self.call_contexts: dict[str, CallContext] = {}
        self.tool_contexts: list[CallContext] = []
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
        return call_context.origin if (call_context := CALL_CONTEXT.get()) else None

    def keep(self, key: object, register: Callable[[], Undo]) -> None:
        """A registration that `drop(key)` ends, as does another of the same key."""
        self.drop(key)
        if len(self._kept) >= MAX_REGISTRATIONS:
            raise TooLargeError(f"a plugin may register at most {MAX_REGISTRATIONS} things")
        self._kept[key] = register()

    def holds(self, key: object) -> bool:
        return key in self._kept

    def drop(self, key: object) -> None:
        if undo := self._kept.pop(key, None):
            undo()

    @contextlib.contextmanager
    def call_context(self, origin: Origin) -> Iterator[tuple[str, CallContext]]:
        """The plugin names a cause by a token that lasts as long as the call."""
        token = secrets.token_hex(8)
        self.call_contexts[token] = CallContext(origin)
        try:
            yield token, self.call_contexts[token]
        finally:
            del self.call_contexts[token]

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
        with self.call_context(origin) as (token, _):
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
    return parse_value(value, shape, what, strict=False)


def tidied(value: Any) -> Any:
    """A record without its blanks: Go writes null for them, and Lua `{}` for any empty list."""
    if isinstance(value, list):
        return [tidied(item) for item in value]
    if isinstance(value, dict):
        return {key: tidied(item) for key, item in value.items() if item not in (None, {})}
    return value

"""One plugin's permissions, tasks and registrations, all released when it stops."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from msgspec.structs import replace

from homeagent_edge.support.errors import DeniedError

from .events import Undo
from .identity import Origin, Role
from .manifest import EVERYTHING
from .services import Registry

T = TypeVar("T")

STOP_SECONDS = 5


async def contain(work: Awaitable[T]) -> T:
    """Await a plugin's code. Its `sys.exit()` or stray cancellation becomes a plain error."""
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError(f"it tried to exit the hub (status {error.code})") from error
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("something that it waited for was cancelled") from error


class Tasks:
    """Tasks with an owner: held until done, logged if they fail, cancelled together."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(contain(work), name=getattr(work, "__qualname__", None))
        self._tasks.add(task)

        def finished(_: object) -> None:
            self._tasks.discard(task)
            work.close()  # cancelled before its first step, it was never started
            if not task.cancelled() and (error := task.exception()):
                self._log.error("%s failed: %s", task.get_name(), error, exc_info=error)

        task.add_done_callback(finished)
        return task

    async def close(self) -> None:
        """Ends all its tasks, even those that begin meanwhile, as when a job falls due."""
        loop, handled = asyncio.get_running_loop(), {asyncio.current_task()}
        deadline = loop.time() + STOP_SECONDS
        while (tasks := self._tasks - handled) and loop.time() < deadline:
            handled.update(tasks)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=deadline - loop.time())


class Scope:
    def __init__(self, plugin: str, permissions: frozenset[str], services: Registry) -> None:
        self.plugin = plugin
        self.services = services
        self.log = logging.getLogger(f"homeagent.{plugin}")
        self.tasks = Tasks(self.log)
        self.closers: list[Callable[[], Awaitable[None]]] = []
        self.on_denied: Callable[[str], None] = lambda permission: None
        self._permissions = permissions
        self._undos: dict[object, Undo] = {}
        self._closed = False

    @property
    def confined(self) -> bool:
        """Whether it holds less than a built-in does."""
        return EVERYTHING not in self._permissions

    def lend(self, origin: Origin) -> Origin:
        """`origin`, for something that this plugin had a hand in: with no more than its rights."""
        may_act = origin.may_act and self.may("devices.control")
        origin = replace(origin, via="plugin" if origin.via == "direct" else origin.via)
        if self.confined:
            actor = replace(
                origin.actor,
                role=Role.MEMBER if origin.actor.role is Role.OWNER else origin.actor.role,
                signed_in=origin.actor.signed_in and self.may("memory.private"),
            )
            origin = replace(origin, actor=actor, chain=(*origin.chain, f"plugin:{self.plugin}"))
        return replace(origin, may_act=may_act)

    def may(self, permission: str) -> bool:
        return permission in self._permissions or EVERYTHING in self._permissions

    def need(self, permission: str) -> None:
        if self._closed:
            raise DeniedError(f"the plugin {self.plugin} has stopped")
        if not self.may(permission):
            self.on_denied(permission)
            raise DeniedError(f"the plugin {self.plugin} lacks the permission {permission}")

    def own(self, undo: Undo) -> Undo:
        token = object()
        self._undos[token] = undo

        def once() -> None:
            if self._undos.pop(token, None):
                undo()

        return once

    async def close(self) -> None:
        while self.closers:
            try:
                await asyncio.wait_for(contain(self.closers.pop()()), STOP_SECONDS)
            except Exception:
                self.log.exception("did not stop cleanly")
        await self.tasks.close()
        self._closed = True
        while self._undos:
            try:
                self._undos.popitem()[1]()
            except Exception:
                self.log.exception("did not stop cleanly")

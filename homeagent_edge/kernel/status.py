"""Notices, and each plugin's section of the status.

A notice from `warn` is a standing problem, and goes when that ends. One from `report` tells of
something that was not done: it is stored, and stays until someone has seen it.
"""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from homeagent_edge.contracts.kernel import Check, Notice, Offer
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import Actor, NotFoundError, Role, Undo, new_id

from .bus import Bus
from .secrets import Secrets

if TYPE_CHECKING:
    from .store import Store

MAX_REPORTS = 200


def _log(plugin: str) -> logging.Logger:
    return logging.getLogger(f"homeagent.{plugin}")


class StatusBoard:
    def __init__(self, bus: Bus, secrets: Secrets) -> None:
        self._bus = bus
        self._secrets = secrets
        self._sections: dict[str, Callable[[], object]] = {}
        self._notices: dict[tuple[str, str], Notice] = {}
        self.checks: list[tuple[str, Check]] = []
        self._watcher: Callable[[Notice], None] | None = None
        self._unwatched: set[tuple[str, str]] = set()

    async def load(self, store: "Store", flush_soon: Callable[[], None]) -> None:
        self._store, self._flush_soon = store, flush_soon
        for (stored,) in await store.query("SELECT notice FROM notices ORDER BY id"):
            notice = msgspec.json.decode(stored, type=Notice)
            self._notices[notice.plugin, notice.key] = notice

    def add_section(self, name: str, provider: Callable[[], object]) -> Undo:
        self._sections[name] = provider

        def remove() -> None:
            self._sections.pop(name, None)

        return remove

    def sections(self) -> dict[str, object]:
        sections: dict[str, object] = {}
        for name, provider in self._sections.items():
            try:
                sections[name] = provider()
            except Exception:
                _log(name).exception("could not give its status")
        return sections

    def warn(
        self, plugin: str, key: str, text: str, role: Role = Role.GUEST, offer: Offer | None = None
    ) -> None:
        self._show(Notice(plugin, key, self._secrets.redact(text), role=role, offer=offer))

    def report(
        self,
        plugin: str,
        key: str,
        text: str,
        role: Role = Role.MEMBER,
        audience: str | None = None,
    ) -> None:
        self.clear(plugin, key)
        notice = Notice(plugin, key, self._secrets.redact(text), new_id(), role, audience)
        self._show(notice)
        row = notice.id, msgspec.json.encode(notice).decode()
        self._store.defer("INSERT INTO notices VALUES (?, ?)", row)
        self._flush_soon()
        for oldest in [one for one in self._notices.values() if one.id][:-MAX_REPORTS]:
            self.clear(oldest.plugin, oldest.key)
        if self._watcher:
            self._watcher(notice)
        else:
            self._unwatched.add((plugin, key))

    def watch_reports(self, watcher: Callable[[Notice], None]) -> Undo:
        self._watcher, missed, self._unwatched = watcher, self._unwatched, set()
        for notice in [notice for name, notice in self._notices.items() if name in missed]:
            watcher(notice)

        def stop() -> None:
            self._watcher = None

        return stop

    def clear(self, plugin: str, key: str, text: str = "") -> None:
        if notice := self._notices.pop((plugin, key), None):
            self._unwatched.discard((plugin, key))
            if notice.id:
                self._store.defer("DELETE FROM notices WHERE id = ?", (notice.id,))
                self._flush_soon()
            if text:
                _log(plugin).info("%s", text)
            self._bus.announce("notices_changed")

    def clear_all(self, plugin: str) -> None:
        """The plugin has stopped, which ends its standing problems."""
        self.clear_those(lambda notice: notice.plugin == plugin and not notice.id)

    def clear_those(self, unwanted: Callable[[Notice], bool]) -> None:
        for notice in list(filter(unwanted, self._notices.values())):
            self.clear(notice.plugin, notice.key)

    def dismiss(self, notice_id: str, viewer: Actor) -> None:
        found = [notice for notice in self.visible_to(viewer) if notice.id == notice_id]
        if not found:
            raise NotFoundError("that notice is gone: someone else may have seen it")
        self.clear(found[0].plugin, found[0].key)

    def notices(self) -> list[Notice]:
        return [notice for notice in self._notices.values() if not notice.audience]

    def visible_to(self, viewer: Actor) -> list[Notice]:
        return [one for one in self._notices.values() if may_see(viewer, one.audience, one.role)]

    def _show(self, notice: Notice) -> None:
        before = self._notices.get((notice.plugin, notice.key))
        if before is None and not notice.audience:
            _log(notice.plugin).warning("%s", notice.text)
        if before != notice:
            self._notices[notice.plugin, notice.key] = notice
            self._bus.announce("notices_changed")

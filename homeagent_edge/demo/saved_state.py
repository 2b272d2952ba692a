"""Keeps a simulated part's state through a restart, as real devices keep theirs."""

import asyncio
import contextlib
from collections.abc import Callable

from homeagent_edge.sdk import HubError, Sdk


class SavedState:
    def __init__(self, sdk: Sdk, key: str, snapshot: Callable[[], object]) -> None:
        self._sdk, self._key, self._snapshot = sdk, key, snapshot
        self._due = False

    def changed(self) -> None:
        """Changes that come together share one write."""
        if not self._due:
            self._due = True
            self._sdk.spawn(self._write())

    async def _write(self) -> None:
        self._due = False
        with contextlib.suppress(HubError):  # the hub tells of a full disk itself
            # A stop must not cancel a write that waits behind others.
            await asyncio.shield(self._sdk.storage.set(self._key, self._snapshot()))

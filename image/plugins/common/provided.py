"""Devices that only report. Without the grant `devices.provide` there are none, and no error."""

import contextlib
import threading
from typing import Any

from homeagent_plugin import Error, Sdk


class Provided:
    def __init__(self, sdk: Sdk, kind: dict[str, Any]) -> None:
        self._sdk, self._kind = sdk, kind
        self._declared = False
        self._names: dict[str, str] = {}
        self._states: dict[str, dict[str, Any]] = {}
        self._basis: object = None
        self._lock = threading.Lock()

    def show(self, names: dict[str, str], states: dict[str, dict[str, Any]], basis: object) -> None:
        """Both are by key, and what has no state is unknown.

        The first state, and the first on a new `basis` of settings, is no news and runs no rule.
        """
        unknown = dict.fromkeys(item["name"] for item in self._kind["properties"])
        with self._lock, contextlib.suppress(Error):
            if names != self._names:
                self._provide(names)
            for key in names:
                if (state := states.get(key, unknown)) != self._states.get(key):
                    old = basis != self._basis or self._states.get(key, unknown) == unknown
                    self._sdk.devices.report(key, state, replayed=old)
                    self._states[key] = state
            self._basis = basis

    def _provide(self, names: dict[str, str]) -> None:
        if not self._declared:
            self._sdk.devices.declare_kind(self._kind)
            self._declared = True
        kind = self._kind["name"]
        listed = [{"key": key, "name": name, "kind": kind} for key, name in names.items()]
        self._sdk.devices.provide(listed, _refuse)
        self._names, self._states = names, {}


def _refuse(key: str, changes: dict[str, Any]) -> None:
    raise Error("it only reports")

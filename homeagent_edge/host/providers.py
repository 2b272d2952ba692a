"""Model providers and image generators that plugins offer, of which an owner chooses by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from homeagent_edge.contracts.settings import one_of
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.kernel.settings import CORE
from homeagent_edge.sdk import ConflictError, Setting, Undo

_SETTINGS = {
    "model": Setting("model_provider", "", "Model provider", description="Blank is the hub's own."),
    "image": Setting("image_provider", "", "Image generator", description="Blank is none."),
}


class Providers:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._offers: dict[tuple[str, str], Callable[[], Undo]] = {}
        self._active: dict[tuple[str, str], Undo] = {}
        for kind, setting in _SETTINGS.items():
            check = one_of(partial(self._offered, kind))
            kernel.settings.define(CORE, replace(setting, check_new=check))
        kernel.settings.watch(CORE, self.choose)

    def offer(self, kind: str, name: str, activate: Callable[[], Undo]) -> Undo:
        if (kind, name) in self._offers:
            raise ConflictError(f"there is already a {kind} provider called {name}")
        self._offers[kind, name] = activate
        self.choose()

        def withdraw() -> None:
            del self._offers[kind, name]
            self.choose()

        return withdraw

    def _offered(self, kind: str) -> list[str]:
        return [name for own, name in self._offers if own == kind]

    def choose(self) -> None:
        settings, status = self._kernel.settings, self._kernel.status
        chosen = {(kind, settings.get(CORE, setting)) for kind, setting in _SETTINGS.items()}
        for key in self._active.keys() - (chosen & self._offers.keys()):
            self._active.pop(key)()
        for kind, name in chosen:
            if name and (kind, name) not in self._offers:
                status.warn("host", f"{kind} provider", f"No plugin offers the {kind} {name}.")
                continue
            status.clear("host", f"{kind} provider")
            if name and (kind, name) not in self._active:
                self._active[kind, name] = self._offers[kind, name]()

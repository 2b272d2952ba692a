"""Imports that are put off until they are needed, and would then hold up the event loop."""

import asyncio
import importlib
import threading

_loaded: set[str] = set()
"""Unlike `sys.modules`, this has no module that a thread is still importing."""
_one_at_a_time = threading.Lock()
"""Two threads that import a package and its part in opposite orders would deadlock."""


async def import_in_thread(*modules: str) -> None:
    """After this, an `import` of any of them costs nothing."""
    if missing := [module for module in modules if module not in _loaded]:
        await asyncio.to_thread(_import, missing)


def _import(modules: list[str]) -> None:
    with _one_at_a_time:
        for module in modules:
            importlib.import_module(module)
            _loaded.add(module)

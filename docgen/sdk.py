"""The calls of an installed plugin, from `homeagent_plugin/api.py`."""

from collections.abc import Iterator

from homeagent_plugin.api import CALLS

from .markdown import table


def blocks() -> Iterator[str]:
    rows = ((f"`{it.signature}`", it.about, it.permission, it.method) for it in CALLS)
    yield table(("`sdk.`", "Does", "Permission", "Method"), rows)

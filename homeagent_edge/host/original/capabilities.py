"""A manifest's `capabilities`, by which a subprocess plugin gives up calls."""

from homeagent_edge.sdk import DeniedError

from ..installed import Installed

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


def check_capabilities(installed: Installed | None, method: str, permission: str) -> None:
    if not (installed and installed.channel == "proc" and installed.manifest.capabilities):
        return
    family = method.partition(".")[0]
    crosses = family == "settings" and permission == "settings.cross"
    needed = "settings_cross" if crosses else _CAPABILITIES.get(family)
    if needed and method != "io.setToolBlocks" and needed not in installed.manifest.capabilities:
        raise DeniedError(f"the plugin's manifest does not list the capability {needed}")

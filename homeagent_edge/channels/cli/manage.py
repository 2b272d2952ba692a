"""Listing and switching plugins, for both `homeagent plugin` and `/plugin` in the chat."""

from urllib.parse import quote

import click
from msgspec import Struct

from homeagent_edge.contracts.kernel import PluginState

from .client import Client, RefusedError, say

_LIFELINES = {
    "webui": "The web page and the HTTP API will stop until `homeagent plugin enable webui`.",
    "cli": "These commands will stop working. Only the HTTP API can switch them back on.",
}


class _Plugins(Struct):
    plugins: list[PluginState]
    warnings: list[str] = []


def show(hub: Client) -> None:
    listing = _fetch(hub)
    width = max(len(plugin.name) for plugin in listing.plugins)
    for plugin in listing.plugins:
        state = "on" if plugin.enabled else "failed" if plugin.failed else "off"
        about = " ".join((plugin.reason or plugin.description).split())
        say(f"{plugin.name:{width}}  {state:6}  {about}".rstrip())
    for warning in listing.warnings:
        say(f"Warning: {warning}", err=True)


def enable(hub: Client, name: str) -> None:
    hub.call("POST", _path(name, "enable"), object)
    say(f"{name} is on.")


def disable(hub: Client, name: str, *, sure: bool = False) -> None:
    running = {plugin.name for plugin in _fetch(hub).plugins if plugin.enabled}
    if running & _LIFELINES.keys() == {name}:
        raise RefusedError(f"{name} is the last way to manage this hub, so it stays on")
    if name in _LIFELINES and name in running and not sure:
        say(_LIFELINES[name])
        if not click.confirm(f"Disable {name}?"):
            raise RefusedError(f"{name} was left on")
    hub.call("POST", _path(name, "disable"), object)
    say(f"{name} is off.")
    if name != "cli":
        stopped = {plugin.name for plugin in _fetch(hub).plugins if not plugin.enabled}
        if dependents := sorted(running & stopped - {name}):
            say(f"These need it, so they stopped too: {', '.join(dependents)}.")


def reload(hub: Client) -> None:
    hub.call("POST", "/api/v1/plugins/reload", object)
    if failed := [plugin for plugin in _fetch(hub).plugins if plugin.failed]:
        raise RefusedError("\n".join(f"{plugin.name}: {plugin.reason}" for plugin in failed))
    say("Plugins reloaded.")


def _fetch(hub: Client) -> _Plugins:
    return hub.call("GET", "/v1/plugins", _Plugins)


def _path(name: str, verb: str) -> str:
    return f"/api/v1/plugins/{quote(name, safe='', errors='replace')}/{verb}"

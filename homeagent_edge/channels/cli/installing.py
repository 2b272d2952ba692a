"""The `homeagent plugin` commands that install, remove and try plugins."""

import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click
import msgspec
from msgspec import Struct

from homeagent_edge.contracts.installed import GRANTABLE

from .client import Client, RefusedError, say, say_json
from .options import data_dir_option

_KEYS = "plugin.pluginmgr.trusted_keys"


class _Installed(Struct):
    error: str = ""
    details: str = ""
    name: str = ""
    version: str = ""
    current: str | None = None
    previous_version: str | None = None
    running: bool = False
    reason: str | None = None
    requested: list[str] = []
    suspended: bool = False


class _Entry(Struct):
    name: str
    version: str
    description: str


class _Catalogue(Struct):
    plugins: list[_Entry]


class _Request(Struct):
    plugin: str
    permission: str
    about: str


class _Requests(Struct):
    requests: list[_Request]


class _Line(Struct):
    level: str
    text: str


class _Log(Struct):
    lines: list[_Line]


class _Tool(Struct):
    name: str
    parameters: dict[str, Any] = {}


class _Tools(Struct):
    tools: list[_Tool]


@click.command()
@click.argument("source")
@click.option("--sha256", help="Refuse it unless this is its SHA-256.")
@click.option("--grant", multiple=True, metavar="PERMISSION", help="Such as network.")
@click.option("--overwrite", is_flag=True, help="Replace an installed version, keeping its data.")
@click.option("--disabled", is_flag=True, help="Leave it switched off.")
@click.option(
    "--dangerously-ignore-removal-list",
    "allow_removed",
    is_flag=True,
    help="Install it although it was withdrawn. This is recorded.",
)
@data_dir_option
def install(source: str, grant: tuple[str, ...], data_dir: Path, **options: object) -> None:
    """Install a plugin. SOURCE is a URL, a .hmap file, or a name in the catalogue."""
    if "://" in source:
        where = {"url": source}
    elif "/" in source or source.lower().endswith((".hmap", ".zip")):
        path = Path(source).expanduser().absolute()
        if os.path.isfile(path / "plg.json"):  # noqa: PTH113, as Path's raises where access is denied
            raise RefusedError(f"that is a project: install what `hmapdev build {source}` makes")
        where = {"path": str(path)}
    else:
        where = {"name": source}
    if options["allow_removed"]:
        say("WARNING: ignoring the removal list. A withdrawn plugin may be harmful.", err=True)
    body = {**where, **options, "grant": _names(grant)}
    done = Client(data_dir).call("POST", "/api/v1/plugins", _Installed, body)
    if done.current is not None:
        raise RefusedError(f"{done.name} {done.current} is installed: --overwrite replaces it")
    if done.error:
        raise RefusedError(f"{done.error}: {done.details}")
    was = "" if done.previous_version is None else f", in place of {done.previous_version}"
    say(f"Installed {done.name} {done.version}{was}.")
    if done.suspended:
        say("Its grants are suspended until you approve them again.")
    if done.requested:
        say(f"It asks to {' and '.join(GRANTABLE.get(name, name) for name in done.requested)}.")
        say(f"To allow that: homeagent plugin grant {done.name} {' '.join(done.requested)}")
    if not done.running:
        say(f"It is not running: {done.reason}", err=True)
        sys.exit(0 if options["disabled"] or (done.reason or "").startswith("disabled") else 1)


@click.command()
@click.argument("name")
@click.option("--purge", is_flag=True, help="Delete what it has stored too.")
@data_dir_option
def remove(name: str, purge: bool, data_dir: Path) -> None:
    """Remove an installed plugin. Its settings and grants go with it."""
    Client(data_dir).call("DELETE", _path(name), object, {"purge": purge})
    say(f"Removed {name}.")


@click.command()
@click.argument("name")
@data_dir_option
def info(name: str, data_dir: Path) -> None:
    """Show an installed plugin's permissions and origin."""
    details = Client(data_dir).call("GET", _path(name), object)
    say(msgspec.json.format(msgspec.json.encode(details)).decode())


@click.command()
@click.argument("name")
@data_dir_option
def log(name: str, data_dir: Path) -> None:
    """Show the last lines of an installed plugin's log."""
    for line in Client(data_dir).call("GET", f"{_path(name)}/log", _Log).lines:
        say(f"{line.level}: {line.text}")


@click.command()
@data_dir_option
def requests(data_dir: Path) -> None:
    """List the permissions that installed plugins ask for."""
    waiting = Client(data_dir).call("GET", "/api/v1/plugins/requests", _Requests).requests
    for request in waiting:
        say(f"{request.plugin} {request.permission}: asks to {request.about}")
    how = "Answer with `homeagent plugin grant NAME PERMISSION`, or `deny`."
    say(how if waiting else "No plugin is asking for anything.")


@click.command("grant")
@click.argument("name")
@click.argument("permissions", nargs=-1, required=True)
@data_dir_option
def grant_permissions(name: str, permissions: tuple[str, ...], data_dir: Path) -> None:
    """Give an installed plugin PERMISSIONS. This also ends a suspension of those that it has."""
    _decide(Client(data_dir), name, {"grant": _names(permissions)})


@click.command()
@click.argument("name")
@click.argument("permissions", nargs=-1, required=True)
@data_dir_option
def deny(name: str, permissions: tuple[str, ...], data_dir: Path) -> None:
    """Refuse an installed plugin PERMISSIONS, or take them back."""
    _decide(Client(data_dir), name, {"deny": _names(permissions)})


def _decide(hub: Client, name: str, decision: dict[str, list[str]]) -> None:
    held = hub.call("POST", f"{_path(name)}/permissions", dict[str, Any], decision)["held"]
    granted = [permission for permission in held if permission in GRANTABLE]
    say(f"Beyond the baseline, {name} holds: {', '.join(granted) or 'nothing'}.")


@click.command()
@data_dir_option
def catalogue(data_dir: Path) -> None:
    """List what can be installed by name."""
    entries = Client(data_dir).call("GET", "/api/v1/catalogue", _Catalogue).plugins
    for entry in entries:
        say(" ".join(f"{entry.name} {entry.version}: {entry.description}".split()))
    if not entries:
        say("The catalogue is empty, or plugin.pluginmgr.catalogue is not set.")


@click.command()
@click.argument("key", required=False)
@click.option("--remove", "distrust", is_flag=True, help="Stop trusting it.")
@data_dir_option
def trust(key: str | None, distrust: bool, data_dir: Path) -> None:
    """Trust packages that KEY has signed, and list the trusted keys."""
    hub = Client(data_dir)
    keys = hub.call("GET", "/api/v1/settings", dict[str, Any])["settings"].get(_KEYS, [])
    if key := (key or "").strip().lower():
        others = [other for other in keys if other.strip().lower() != key]
        if distrust and others == keys:
            raise RefusedError("that key is not among the trusted ones")
        keys = others if distrust else [*others, key]
        hub.call("PUT", "/api/v1/settings", object, {"key": _KEYS, "value": keys})
    say("\n".join(keys) or "No key is trusted.")


@click.command()
@click.argument("tool")
@click.argument("arguments", nargs=-1, metavar="[NAME=VALUE]...")
@data_dir_option
def call(tool: str, arguments: tuple[str, ...], data_dir: Path) -> None:
    """Call any plugin's TOOL. The policy is the same as for a model's call."""
    hub = Client(data_dir)
    tools = {it.name: it for it in hub.call("GET", "/api/v1/tools", _Tools).tools}
    parameters = tools.get(tool, _Tool(tool)).parameters
    schemas = parameters.get("properties") or {}
    given: dict[str, object] = {}
    for name, equals, text in (argument.partition("=") for argument in arguments):
        if not equals:
            raise RefusedError(f"write {name} as NAME=VALUE")
        if schemas and name not in schemas and not parameters.get("additionalProperties"):
            raise RefusedError(f"{tool} has no argument {name}; it takes {', '.join(schemas)}")
        is_text = isinstance(schemas.get(name), dict) and schemas[name].get("type") == "string"
        given[name] = text if is_text else _value(text)
    path = f"/api/v1/tools/{quote(tool, safe='', errors='replace')}"
    result = hub.call("POST", path, dict[str, Any], {"arguments": given})["result"]
    (say if isinstance(result, str) else say_json)(result)


def _value(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return text


def _names(given: tuple[str, ...]) -> list[str]:
    return re.findall(r"[^,\s]+", ",".join(given))


def _path(name: str) -> str:
    return f"/api/v1/plugins/{quote(name, safe='', errors='replace')}"


COMMANDS = (install, remove, info, log, requests, grant_permissions, deny, catalogue, trust, call)

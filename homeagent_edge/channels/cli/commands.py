"""`homeagent link` and `plugin`."""

from pathlib import Path

import click
from msgspec import Struct

from . import installing, manage
from .client import Client, RefusedError, say
from .options import data_dir_option
from .wire import LINK


class _Link(Struct):
    code: str


class _Web(Struct):
    address: str


class _Status(Struct):
    webui: _Web | None = None


@click.command()
@data_dir_option
def link(data_dir: Path) -> None:
    """Print a link that signs the owner in. It is for when the password is forgotten."""
    hub = Client(data_dir)
    if not (web := hub.call("GET", "/api/v1/status", _Status).webui):
        raise RefusedError("the web page is off: run `homeagent plugin enable webui` first")
    say(f"{web.address}/login?code={hub.call('POST', LINK, _Link).code}")
    say("It works once, within an hour.", err=True)


@click.group(commands=installing.COMMANDS)
def plugin() -> None:
    """List, install and switch the running hub's plugins."""


@plugin.command("list")
@data_dir_option
def list_plugins(data_dir: Path) -> None:
    """Show every plugin, and why any is not running."""
    manage.show(Client(data_dir))


@plugin.command()
@click.argument("name")
@data_dir_option
def enable(name: str, data_dir: Path) -> None:
    """Switch a plugin on."""
    manage.enable(Client(data_dir), name)


@plugin.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask before disabling webui or cli.")
@data_dir_option
def disable(name: str, yes: bool, data_dir: Path) -> None:
    """Switch a plugin off, along with those that need it."""
    manage.disable(Client(data_dir), name, sure=yes)


@plugin.command()
@data_dir_option
def reload(data_dir: Path) -> None:
    """Give the plugins that failed to start another try."""
    manage.reload(Client(data_dir))

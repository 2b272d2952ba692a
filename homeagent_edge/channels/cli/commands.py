"""`homeagent ask`, `link` and `plugin`."""

import sys
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import Struct

from homeagent_edge.sdk import Reply

from . import installing, manage
from .client import Client, RefusedError, say, say_json
from .options import data_dir_option
from .rooms import area_option, check_room
from .wire import LINK

NOT_DONE = 4
NOT_UNDERSTOOD = 5
AWAITING_APPROVAL = 6


class _Link(Struct):
    code: str


class _Web(Struct):
    address: str


class _Status(Struct):
    webui: _Web | None = None


@click.command()
@click.argument("text", nargs=-1, required=True)
@area_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole reply as JSON.")
@data_dir_option
def ask(text: tuple[str, ...], area: str | None, as_json: bool, data_dir: Path) -> None:
    """Say one thing to the running hub and print its reply.

    Exit status: 0 done or answered, 1 refused, 3 no hub, 4 a device failed or did not confirm,
    5 not understood, 6 waiting for approval.
    """
    check_room(hub := Client(data_dir), area)
    body = {"message": " ".join(text), "area": area}
    whole = hub.call("POST", "/api/v1/chat", dict[str, Any], body)
    reply = msgspec.convert(whole, Reply)
    status = _exit_status(reply)
    if as_json:
        say_json(whole)
    else:
        say(reply.response)
        if status == AWAITING_APPROVAL:
            say("Approve it on the page, or in `homeagent chat`.", err=True)
    sys.exit(status)


def _exit_status(reply: Reply) -> int:
    statuses = {action.status for action in reply.actions}
    if statuses & {"failed", "unconfirmed"}:
        return NOT_DONE
    if "awaiting_approval" in statuses:
        return AWAITING_APPROVAL
    return NOT_UNDERSTOOD if reply.route == "none" else 0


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

"""`homeagent ask`. Scripts call it, so it imports neither the SDK nor asyncio."""

import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from homeagent_edge.contracts.chat import Reply

from .client import Client, say, say_json
from .options import data_dir_option
from .rooms import area_option, check_room

NOT_DONE = 4
NOT_UNDERSTOOD = 5
AWAITING_APPROVAL = 6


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

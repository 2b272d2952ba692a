"""The `--area` of `homeagent ask` and `homeagent chat`."""

import click
from msgspec import Struct

from homeagent_edge.contracts.devices import Area
from homeagent_edge.text.names import fold
from homeagent_edge.text.words import listed

from .client import Client, RefusedError

area_option = click.option("--area", help='The room you are in, for "the lights" and "in here".')


class _Areas(Struct):
    areas: list[Area]


def check_room(hub: Client, name: str | None) -> None:
    """The hub takes an unknown room for none, and a typing error must not switch another's lamp."""
    if not name:
        return
    rooms = hub.call("GET", "/api/v1/areas", _Areas).areas
    if fold(name) not in {fold(known) for room in rooms for known in (room.name, *room.aliases)}:
        choice = listed([room.name for room in rooms]) or "no rooms"
        raise RefusedError(f"there is no room called {name}: this home has {choice}")

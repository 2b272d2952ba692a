"""The tools through which models and sentences make and change modes."""

from functools import partial

from msgspec import Struct

from homeagent_edge.sdk import Origin, Role, Sdk, typed_tool
from homeagent_edge.text.words import listed

from .definition import Amount, Change, Mode
from .service import ModeService


class Named(Struct, forbid_unknown_fields=True):
    mode: str


class NamedChange(Struct, forbid_unknown_fields=True):
    mode: str
    change: Change


class Addition(Named):
    amount: Amount = 1


def _told(mode: Mode) -> str:
    if mode.kind == "flag":
        return f"{mode.name}, which is {'on' if mode.value else 'off'}"
    if mode.kind == "choice":
        options = listed(mode.options, "or", most=len(mode.options))
        return f"{mode.name}, which can be {options}, and is {mode.value}"
    return f"{mode.name}, which is at {mode.value} {mode.unit}".strip()


def add_tools(sdk: Sdk, service: ModeService) -> None:
    async def create(mode: Mode, origin: Origin) -> str:
        device = await service.create(mode, origin)
        return f"Made {_told(service.all()[device])}."

    async def change(asked: NamedChange, origin: Origin) -> str:
        device = await service.change(asked.mode, asked.change, origin)
        return f"Changed {_told(service.all()[device])}."

    async def delete(asked: Named, origin: Origin) -> str:
        return f"Deleted {(await service.delete(asked.mode, origin)).name}."

    async def add(asked: Addition, origin: Origin) -> object:
        return await service.add(asked.mode, asked.amount, origin)

    tool = partial(typed_tool, on_demand=True, no_memory=True, role=Role.MEMBER)
    about = "Make a flag, choice, number or counter. It is a device: device_set sets it."
    for made in (
        tool("mode_create", about, create, Mode),
        tool("mode_change", "Change a mode's name, options or range.", change, NamedChange),
        tool("mode_delete", "Delete a mode.", delete, Named),
        tool(
            "mode_add", "Add to a counter or number, or subtract.", add, Addition, role=Role.GUEST
        ),
    ):
        sdk.tools.add(made)

"""The tools through which models and the local parser reach lists."""

from functools import partial

from homeagent_edge.sdk import Role, Sdk, typed_tool

from .service import Clearing, Entries, ListService, Replacement, Ticks, Which


def add_tools(sdk: Sdk, service: ListService) -> None:
    tool = partial(typed_tool, on_demand=True, no_memory=True)
    member = Role.MEMBER
    for made in (
        tool("list_add", "Add to a list; by default, shopping.", service.add, Entries),
        tool("list_read", "Read one list, or all.", service.read, Which, read_only=True),
        tool("list_tick", "Tick items off, or untick them.", service.tick, Ticks),
        tool("list_remove", "Take items off a list.", service.remove, Entries, role=member),
        tool("list_replace", "Swap or move items.", service.replace, Replacement, role=member),
        tool("list_clear", "Empty a list.", service.clear, Clearing, role=member),
    ):
        sdk.tools.add(made)

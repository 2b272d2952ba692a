"""A server made with the official package: on standard streams or, given a port, over HTTP."""

import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("pantry")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def count(item: str, shelves: int = 2, context: Context = None) -> str:
    """Count an item."""
    await context.report_progress(1, 2)
    return f"{shelves * 3} {item}"


@server.tool(name="order.now")
def order(item: str) -> str:
    """Order an item."""
    if item == "unicorn":
        raise ToolError("sold out")
    with Path(os.environ["ORDERS"]).open("a") as orders:
        orders.write(f"{item}\n")
    return f"ordered {item}"


@server.tool()
def surroundings() -> dict[str, object]:
    """Say where this runs."""
    return {"pid": os.getpid(), "env": sorted(os.environ)}


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run("stdio")

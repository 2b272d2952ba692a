"""Writes a large upload to the disk as it arrives."""

import asyncio
from pathlib import Path

from homeagent_edge.contracts.http import Request
from homeagent_edge.support import files


async def receive(request: Request, target: Path) -> int:
    """Return its size."""
    with files.explained("store the upload"), target.open("wb") as file:
        async for piece in request.pieces():
            await asyncio.to_thread(file.write, piece)
        return file.tell()

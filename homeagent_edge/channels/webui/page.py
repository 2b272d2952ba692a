"""The page's files. They hold no data, so they need no login."""

import asyncio
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from homeagent_edge.sdk import NotFoundError, Response

FOLDER = Path(__file__).parent / "static"

_TYPES = {
    "css": "text/css; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "json": "application/json",
    "png": "image/png",
    "svg": "image/svg+xml",
    "txt": "text/plain; charset=utf-8",
    "webmanifest": "application/manifest+json",
}
# With no dot before the ending, a name cannot climb out of the folder.
_NAME = re.compile(rf"/((?:[\w-]{{1,40}}/){{0,3}}[\w-]{{1,40}}\.({'|'.join(_TYPES)}))", re.ASCII)


async def serve(path: str, asked: Mapping[str, str]) -> Response:
    """Files are read for each request: the system caches them, and the idle hub holds none."""
    name = _NAME.fullmatch("/index.html" if path == "/" else path)
    body = await asyncio.to_thread(_read, name[1]) if name else None
    if not name or not body:
        raise NotFoundError("there is no such page; the API is under /api/v1")
    tag = f'W/"{zlib.crc32(body):x}-{len(body):x}"'
    headers = {"Cache-Control": "no-cache", "ETag": tag, "Vary": "Accept-Encoding"}
    if tag in asked.get("If-None-Match", ""):
        return Response(b"", 304, _TYPES[name[2]], headers)
    if "gzip" in asked.get("Accept-Encoding", ""):
        body = zlib.compress(body, wbits=zlib.MAX_WBITS | 16)
        headers["Content-Encoding"] = "gzip"
    return Response(body, 200, _TYPES[name[2]], headers)


def _read(name: str) -> bytes | None:
    file = FOLDER / name
    return file.read_bytes() if file.is_file() else None

"""Serves members the files that an installed plugin has put in its folder `shared`."""

import asyncio
import contextlib
import os
import stat
from pathlib import Path, PurePath
from urllib.parse import quote

from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.contracts.manifest import data_folder
from homeagent_edge.sdk import NotFoundError, Request, Response, Role, Sdk, TooLargeError

MAX_BYTES = 8 * 1024 * 1024
_SHOWN = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}
"""Anything else is a download, since a page served from here would act as whoever opened it."""


def add_route(sdk: Sdk) -> None:
    async def serve(request: Request) -> Response:
        """A file that a plugin shares."""
        name, path = request.params["name"], request.params["path"]
        known = name in [plugin.name for plugin in sdk.services.get(RUNNERS).installed()]
        folder = data_folder(sdk.launch, name)
        content = await asyncio.to_thread(_read, folder, path) if known else None
        if content is None:
            raise NotFoundError(f"{name} shares no such file")
        shown = _SHOWN.get(PurePath(path).suffix.lower())
        how = (
            f"{'inline' if shown else 'attachment'}; filename*=UTF-8''{quote(PurePath(path).name)}"
        )
        kind = shown or "application/octet-stream"
        return Response(content, content_type=kind, headers={"Content-Disposition": how})

    sdk.routes.add("GET", "/api/v1/plugins/{name}/shared/{path}", serve, role=Role.MEMBER)


def _read(folder: Path, path: str) -> bytes | None:
    """Step by step and following no link: the plugin writes here, and the hub can read more."""
    if {"", ".", ".."} & set(parts := path.split("/")):
        return None
    with contextlib.ExitStack() as opened, contextlib.suppress(OSError, ValueError):
        opened.callback(os.close, at := os.open(folder, os.O_RDONLY))
        for part in ("shared", *parts):
            at = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=at)
            opened.callback(os.close, at)
        if stat.S_ISREG((facts := os.fstat(at)).st_mode):
            if facts.st_size > MAX_BYTES:
                raise TooLargeError(f"a shared file may be at most {MAX_BYTES >> 20} MiB")
            return os.read(at, facts.st_size)
    return None

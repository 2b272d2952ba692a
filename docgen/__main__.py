"""Writes the generated files, or with `--check` fails if any is stale."""

import asyncio
import contextlib
import io
import sys
import tempfile
from pathlib import Path

from homeagent_edge.app import Hub
from homeagent_edge.sdk import Launch

from . import OPENAPI, PAGES, ROOT, intents, kinds, openapi, routes, rule_parts, sdk, settings
from .operations import operations

_NOTE = "<!-- Made by `make reference` from the code and docgen/prose. Do not edit. -->\n\n"


def _page(name: str, blocks: list[str]) -> str:
    prose = (ROOT / "docgen/prose" / name).read_text()
    return _NOTE + prose.replace("<!-- generated -->", "\n\n".join(filter(None, blocks)))


def _files(hub: Hub) -> dict[Path, str]:
    served = operations(hub)
    schemas = openapi.schemas_of(served)
    pages = {
        "intents.md": intents.blocks(hub),
        "kinds.md": kinds.blocks(),
        "routes.md": routes.blocks(served, schemas),
        "rule-parts.md": rule_parts.blocks(hub),
        "sdk.md": sdk.blocks(),
        "settings.md": settings.blocks(hub),
    }
    files = {PAGES / name: _page(name, list(blocks)) for name, blocks in pages.items()}
    return files | {OPENAPI: openapi.as_text(openapi.describe(served, schemas)) + "\n"}


async def _generate() -> dict[Path, str]:
    """Routes and settings are declared as plugins start, so this runs an empty hub."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        hub = Hub(Launch(Path(folder), port=0, plugin_port=0), env={})
        await hub.start()
        try:
            return _files(hub)
        finally:
            await hub.stop()


def main() -> None:
    files = asyncio.run(_generate())
    stale = [file for file, text in files.items() if not file.exists() or file.read_text() != text]
    if stale and "--check" in sys.argv:
        names = ", ".join(str(file.relative_to(ROOT)) for file in stale)
        sys.exit(f"Out of date: {names}. Run `make reference`.")
    for file in stale:
        file.write_text(files[file])


main()

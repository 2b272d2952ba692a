"""At a release, promise all that is public now: `python -m tests.surface`."""

import asyncio
import sys
import tempfile
from pathlib import Path

from tests.support.homes import SMALL_HOME
from tests.support.hub import RunningHub
from tests.surface.lines import broken
from tests.surface.snapshot import FILE, current, released

HEAD = """\
# The public surface as it was released. See "What is promised" in docs/api.md, and lines.py for
# how to read a line. `python -m tests.surface` adds to it. Never take anything out.
"""


async def main():
    with tempfile.TemporaryDirectory() as folder:
        await (hub := RunningHub(Path(folder) / "data", devices=SMALL_HOME)).start()
        try:
            lines = await current(hub)
        finally:
            await hub.stop()
    if problems := broken(released(), lines):
        return "\n".join(["Nothing was written, since this breaks what was released:", *problems])
    FILE.write_text(HEAD + "\n".join(lines) + "\n")
    return None


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))

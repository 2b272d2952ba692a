"""docs/writing-plugins.md, run as a newcomer would."""

import asyncio
import contextlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

from homeagent_edge.sdk import parse_json
from homeagent_edge.upkeep.plugin_manager.catalogue import Listing
from tests.docs.pages import example
from tests.support import eventually, free_port, is_listening


async def test_five_commands_lead_to_a_tool_that_answers(start_hub, tmp_path, monkeypatch):
    hub, port = await start_hub(), free_port()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("HOMEAGENT_DATA_DIR", str(hub.data_dir))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    commands = example("writing-plugins.md", "hmapdev init").replace("8000", str(port)).splitlines()
    assert len(commands) == 5
    with contextlib.ExitStack() as stack:
        for words in map(shlex.split, commands):
            if words[-1] == "&":
                stack.callback(stack.enter_context(subprocess.Popen(words[:-1])).kill)
                await eventually(lambda: is_listening(port))
            else:
                said = await asyncio.to_thread(subprocess.check_output, words, text=True)
    assert said == "Hello, Ada!\n"

    exec(example("writing-plugins.md", "Bench"), module := {})
    await asyncio.to_thread(module["test_it_greets"])
    debug = shlex.split(example("writing-plugins.md", "hmapdev debug"))
    assert "Hello, Ada!" in await asyncio.to_thread(subprocess.check_output, debug, text=True)


def test_the_example_catalogue_is_one():
    listing = parse_json(example("plugins.md", "removed"), Listing)
    assert (listing.plugins[0].name, listing.removed[0].reason) == ("greeter", "They leak keys.")

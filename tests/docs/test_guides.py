"""Each guide, followed from top to bottom."""

import re
import shlex
import sys

import pytest

from tests.docs.pages import WALKED_THROUGH, blocks, example, text
from tests.support import eventually, free_port
from tests.support.home_assistant import HomeAssistant
from tests.support.hub import KEY, Client


async def follow(terminal, console):
    """Run each `$ command` of a block, and compare what it prints with the lines below it."""
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", console, re.MULTILINE)
    assert steps
    for command, printed in steps:

        async def answered(command=command, printed=printed):
            return await terminal.run(command) == printed

        if command.startswith('homeagent ask "is '):
            await eventually(answered)  # a rule that was just set off may still be running
        else:
            assert await terminal.run(command) == printed


@pytest.mark.parametrize("page", WALKED_THROUGH)
async def test_a_plugin_guide_does_what_it_says(page, start_hub, shell, tmp_path):
    hub = await start_hub(demo=True)
    await hub.path("Kitchen Light")
    port = free_port()
    terminal = shell(hub, XDG_DATA_HOME=str(tmp_path))
    assert "console" in {block.language for block in blocks(page)}
    for block in blocks(page):
        if block.language == "sh":
            await terminal.run(block.code)
        elif block.language == "console":
            await follow(terminal, block.code)
        else:
            before = text(page).partition(block.code)[0]
            name = re.findall(r"`([\w/]+\.(?:py|lua))`", before)[-1]
            (tmp_path / name).write_text(block.code.replace("8000", str(port)))
            if "test_" in name:
                pytest_run = [sys.executable, "-m", "pytest", "-q", name]
                assert "1 passed" in await terminal.run(shlex.join(pytest_run))


async def test_beside_home_assistant(shell, tmp_path):
    async with HomeAssistant() as ha:
        ha.add("light.hall_light", "off", supported_color_modes=["onoff"])
        hub = Client(tmp_path / "data")
        swaps = {"http://homeassistant.local:8123": ha.env["HOMEAGENT_HA_URL"]}
        terminal = shell(hub, swaps, TOKEN=ha.env["HOMEAGENT_HA_TOKEN"], HOMEAGENT_API_KEY=KEY)
        await terminal.start_hub(example("beside-home-assistant.md", "homeagent run"))
        await hub.path("Hall Light")
        await follow(terminal, example("beside-home-assistant.md", "homeagent ask"))
        assert [service for _, service, _ in ha.calls] == ["turn_on", "turn_off"]

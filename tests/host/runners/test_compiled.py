"""The shared-memory data plane, against a Go plugin."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

from homeagent_edge.contracts.agent import AGENT
from tests.support import program
from tests.support.installed import install

NATIVE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine())
FOREIGN, EMULATOR = ("arm64", "qemu-aarch64") if NATIVE == "amd64" else ("amd64", "qemu-x86_64")

pytestmark = pytest.mark.timeout(400)  # an empty Go cache has the standard library to compile


def build(architecture, folder):
    env = os.environ | {"GOARCH": architecture, "CGO_ENABLED": "0", "GOTOOLCHAIN": "local"}
    source = Path(__file__).parent / "go_plugin/main.go"
    subprocess.run([program("go"), "build", "-o", folder / "built", source], env=env, check=True)
    return (folder / "built").read_bytes()


@pytest.mark.parametrize("architecture", [NATIVE, FOREIGN])
async def test_tools_stages_cleaners_and_channels(hub, tmp_path, architecture):
    files = {"plugin.bin": build(architecture, tmp_path)}
    if architecture == FOREIGN:
        launcher = f"#!/bin/sh\nexec {program(EMULATOR)} ./built"
        files = {"plugin.bin": launcher, "built": files["plugin.bin"]}
    go = await install(hub, "go", files, grant=["hooks.register"])
    assert (await go.state())["reason"] is None

    assert await hub.tool("go_echo", text="swap me é", times=1) == {
        "result": {"echo": "swapped é", "arch": architecture}
    }
    for _ in range(8):  # more in all than the arena holds, so blocks must be freed
        large = await hub.tool("go_echo", text="x" * 100_000, times=7)
        assert len(large["result"]["echo"]) == 700_000
    assert (await hub.chat("ping"))["response"] == 'pong from on_input on "webui" [go]'
    assert (await hub.chat("turn on the heater"))["response"] == "Turned on Heater. [go]"
    asked = await hub.tool("go_inject", text="ping")
    assert asked["result"] == {"reply": 'pong from on_input on "go" [go]'}
    assert await hub.tool("output_send__go", payload="hello") == {"result": "queued"}
    assert (await go.logs("sent hello")).endswith("go plugin started\nsent hello [go]")

    tools = {tool.name: tool for _, tool in hub.sdk.services.get(AGENT).tools()}
    assert await tools["go_echo"].cleaner("quiet é") == "QUIET É"
    assert tools["output_send__go"].no_memory

    assert await hub.tool("go_insert", text="The boiler is in the loft.") == {"result": ""}
    assert [found.id for found in await hub.sdk.memory.documents.query("boiler")] == ["from-go"]

    assert "operation not permitted" in (await hub.tool("go_scribble"))["error"]
    assert (await hub.chat("turn off the heater"))["actions"][0]["status"] == "confirmed"

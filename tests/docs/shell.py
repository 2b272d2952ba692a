"""Runs the manual's shell examples in bash, against the test's own hub and servers."""

import asyncio
import contextlib
import os
import re
import signal
import sys
from pathlib import Path

import aiohttp

from tests.support import eventually, program
from tests.support.hub import KEY

_HOST = re.compile(r"(?:://(?:\S+@)?|\b(?=localhost))([\w.-]+)(?::(\d+))?")
_USUAL_PORTS = {"", "1883", "8000", "8080", "9876", "11434"}


class Shell:
    """`swaps` puts the test's addresses in place of the manual's. Nothing else is changed."""

    def __init__(self, hub, folder, swaps=None, env=None):
        self.hub, self.folder, self._started = hub, folder, []
        self.swaps = {
            "localhost:8080": f"127.0.0.1:{hub.port}",
            "homeagent run": f"homeagent run --port {hub.port} --plugin-port {hub.plugin_port}",
            "homeagent doctor": f"homeagent doctor --port {hub.port}",
            "--host 0.0.0.0": "--host 127.0.0.1",
        } | (swaps or {})
        self.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "KEY": KEY,
            "HOMEAGENT_DATA_DIR": str(hub.data_dir),
        } | (env or {})

    def adapt(self, code):
        for theirs, ours in self.swaps.items():
            code = code.replace(theirs, ours)
        for host, port in _HOST.findall(code):
            assert host == "127.0.0.1" and port not in _USUAL_PORTS, f"swap {host}:{port}"
        assert not re.search(r"mosquitto_.ub(?! -p )", code), "swap in the test's broker"
        return code

    async def start(self, script):
        """For one that goes on. Returns the process, and the file that gets what it prints."""
        for name in re.findall(r"\b(?:curl|openssl|mosquitto_.ub)\b", script):
            program(name)
        output = self.folder / f"shell-{len(self._started)}.out"
        with output.open("wb") as out, output.with_suffix(".err").open("wb") as errors:
            process = await asyncio.create_subprocess_exec(
                *("bash", "-euc", self.adapt(script)),
                cwd=self.folder,
                env=self.env,
                start_new_session=True,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
            )
        self._started.append(process)
        return process, output

    async def run(self, script, statuses=(0,)):
        process, output = await self.start(script)
        status = await process.wait()
        assert status in statuses, output.read_text() + output.with_suffix(".err").read_text()
        return output.read_text()

    async def start_hub(self, script):
        async def ready():
            with contextlib.suppress(aiohttp.ClientError):
                return (await self.hub.request("GET", "/healthz", key=None))[0] == 200

        _, output = await self.start(script)
        await eventually(ready, 60)
        return output

    async def close(self):
        for process in self._started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


def mosquitto_swaps(broker):
    return {name: f"{name} -p {broker.port}" for name in ("mosquitto_pub", "mosquitto_sub")}

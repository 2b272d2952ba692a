"""An arm64 bundle with a compiled dependency, run by an arm64 Python under qemu-user.

It needs two folders, so it runs only where they are named:

    mmdebstrap --variant=extract --arch=arm64 --include=python3 trixie ROOT
    ln -s usr/lib ROOT/lib
    for python in 3.11 3.13; do
      pip download markupsafe --only-binary :all: --python-version $python \
        --platform manylinux2014_aarch64 --dest WHEELS
    done
    HOMEAGENT_TEST_ARM64_ROOT=ROOT HOMEAGENT_TEST_ARM64_WHEELS=WHEELS pytest tests/hmapdev
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

import homeagent_plugin
from homeagent_edge.host.packages.package import Package
from homeagent_edge.support.zips import open_zip
from tests.support import program
from tests.support.packages import edit_project

ROOT, WHEELS = (os.environ.get(f"HOMEAGENT_TEST_ARM64_{name}") for name in ("ROOT", "WHEELS"))
MAIN = """
import os
from markupsafe import _speedups, escape

def start(sdk):
    @sdk.tool
    def escaped(text: str):
        return [escape(text), os.uname().machine, _speedups.__file__]
"""


@pytest.mark.timeout(600)
@pytest.mark.skipif(not (ROOT and WHEELS), reason="no arm64 root and wheels are named")
def test_an_arm64_bundle_with_a_native_dependency_runs(hmapdev):
    hmapdev("init", "hi")
    Path("hi/main.py").write_text(MAIN)
    edit_project(Path("hi"), dependencies=["markupsafe"])
    hmapdev("build", "hi", "--target", "linux/arm64", "--wheels", WHEELS)
    with open_zip(Path("hi/dist/hi_bundle.hmap")) as archive:
        Package(archive).extract(Path("installed"), "arm64")
    boot = Path(homeagent_plugin.__file__).with_name("_boot.py")
    command = [
        program("qemu-aarch64-static"),
        "-L",
        ROOT,
        f"{ROOT}/usr/bin/python3",
        "-I",
        "-S",
        "-B",
    ]
    command += [boot, "python", Path("installed/plugin.bin").absolute()]

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def send(message):
            child.stdin.write(json.dumps(message).encode() + b"\n")
            child.stdin.flush()

        def ask(method, **params):
            send({"id": 1, "method": method, "params": params})
            while "method" in (message := json.loads(child.stdout.readline())):
                send({"id": message["id"], "result": {}})
            assert "error" not in message, message
            return message["result"]

        ask("handshake", plugin_name="hi")
        ask("plugin.start")
        text, machine, library = ask("tool.invoke", name="escaped", args={"text": "<b>"})["result"]
    assert (text, machine) == ("&lt;b&gt;", "aarch64")
    assert library.endswith("-aarch64-linux-gnu.so")

"""Runs what sends multicast in a network namespace that has nothing but loopback."""

import asyncio
import socket
import subprocess
import sys

import pytest

from tests.support import ROOT, program


def in_own_network(module, *arguments):
    """The command that runs the module there."""
    alone = [program("unshare"), "--net", "--map-root-user"]
    if subprocess.run([*alone, "true"], check=False).returncode:
        pytest.skip("this user may not make a network namespace")
    ip = program("ip")
    prepare = f'{ip} link set lo up multicast on && {ip} route add 224.0.0.0/4 dev lo && exec "$@"'
    return [*alone, "sh", "-c", prepare, "-", sys.executable, "-m", module, *arguments]


async def run_in_own_network(module, *arguments):
    """What the module printed. It must succeed."""
    command = in_own_network(module, *arguments)
    child = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=subprocess.PIPE)
    printed = (await child.communicate())[0].decode()
    assert child.returncode == 0, printed
    return printed


def check_is_own_network():
    assert not any(name.startswith(("e", "w")) for _, name in socket.if_nameindex())

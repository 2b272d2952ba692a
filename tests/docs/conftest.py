import pytest

from tests.docs.shell import Shell


@pytest.fixture
async def shell(tmp_path):
    """Make shells whose processes end with the test."""
    shells = []

    def make(hub, swaps=None, **env):
        shells.append(Shell(hub, tmp_path, swaps, env))
        return shells[-1]

    yield make
    for one in shells:
        await one.close()

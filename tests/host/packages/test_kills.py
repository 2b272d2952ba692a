"""A kill at any step leaves the old plugin or the new one, whole."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from homeagent_edge.app import Hub
from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.contracts.packages import PACKAGES
from homeagent_edge.host.discovery import built_ins
from homeagent_edge.sdk import Launch
from tests.support.packages import offer, package


def files(version):
    code = "error('no good')" if version == "broken" else "return {}"
    return {"main.lua": code, f"data/{version}.txt": version}


async def found_after_restart(folder):
    """The version that runs, having checked that every file and the record are its own."""
    await (hub := Hub(Launch(folder), env={})).start()
    try:
        runners = hub.kernel.services.get(RUNNERS)
        assert list(folder.glob("plugins/.work/*")) == []
        if not runners.installed():
            assert not (folder / "plugins/sample").exists()
            return None
        [state], place = runners.installed(), folder / "plugins/sample"
        version = state.manifest.version
        there = {str(p.relative_to(place)): p.read_text() for p in place.rglob("*") if p.is_file()}
        assert there.pop("plugin.json") and there == files(version)
        assert state.running
        assert hub.kernel.services.get(PACKAGES).provenance("sample").version == version
        assert version == "old" or "network" not in runners.rights("sample").held
        return version
    finally:
        await hub.stop()


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("before", "offered", "after"),
    [(None, "new", "new"), ("old", "new", "new"), ("old", "broken", "old"), ("old", None, None)],
)
async def test_a_kill_at_any_step_leaves_one_whole_version(hub, tmp_path, before, offered, after):
    if before:
        await offer(hub, package(version=before, files=files(before)), grant=["network"])
    await hub.stop()
    others = [c.manifest.name for c in built_ins() if c.manifest.name != "agent"]
    (hub.data_dir / "plugins.json").write_text(json.dumps({"disabled": others}))
    (file := tmp_path / "next.hmap").write_bytes(
        package(version=offered, files=files(f"{offered}"))
    )
    command = [sys.executable, Path(__file__).with_name("dying_hub.py"), hub.data_dir]
    command += ["install", file] if offered else ["remove"]
    steps = int(await asyncio.to_thread(subprocess.check_output, command))

    found = [await found_after_restart(Path(f"{hub.data_dir}-{n + 1}")) for n in range(steps)]
    assert steps > 10
    assert (found[0], found[-1]) == (before, after)
    assert found == [before] * found.index(after) + [after] * (steps - found.index(after))

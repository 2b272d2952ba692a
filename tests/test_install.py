"""The project as it is installed: outside the checkout, and with none of its extras."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import tomllib
import venv

import aiohttp
import pytest
from packaging.requirements import Requirement

from tests.support import ROOT, program


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def link_dependencies(requirements, folder):
    """Fill `folder` with just these packages and theirs, so that no registry is needed."""
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        package = importlib.metadata.distribution(requirement.name)
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))
        link_dependencies(package.requires or [], folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_the_demo_runs_from_an_installed_copy(tmp_path, hub_process, source):
    copy, git = tmp_path / "copy", program("git")
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    if source == "git":
        run(git, "init", copy)
        run(git, "add", ".", cwd=copy)
        run(git, "-c", "user.name=t", "-c", "user.email=t@t.invalid", "commit", "-m", ".", cwd=copy)
    pip = [sys.executable, "-m", "pip", "-q"]
    offline = ["--no-index", "--no-deps"]
    target = f"git+{copy.as_uri()}" if source == "git" else copy
    run(*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path / "dist", target)
    venv.create(tmp_path / "env", symlinks=True)
    [wheel] = tmp_path.glob("dist/homeagent_edge-*.whl")
    run(*pip, "--python", tmp_path / "env/bin/python", "install", *offline, wheel)
    project = tomllib.loads((copy / "pyproject.toml").read_text())["project"]
    link_dependencies(project["dependencies"], next(tmp_path.glob("env/lib/*/site-packages")))
    shutil.rmtree(copy)

    command = tmp_path / "env/bin/homeagent"
    hub = hub_process("--demo", command=[command])
    await hub.start(cwd=tmp_path)
    await hub.path("Kitchen Light")
    said = run(
        command, "ask", "--data-dir", hub.data_dir, "turn on the kitchen light", cwd=tmp_path
    )
    assert said == "Turned on Kitchen Light.\n"
    assert all(plugin["enabled"] for plugin in (await hub.api("GET", "/v1/plugins"))["plugins"])
    offered = (await hub.api("GET", "/catalogue/bundled"))["plugins"]
    projects = sorted(file.parent.name for file in ROOT.glob("image/plugins/*/plg.json"))
    assert [plugin["name"] for plugin in offered] == projects
    assert (await hub.api("POST", "/plugins", {"bundled": "web"}))["running"]
    assert (await hub.request("POST", "/plugins", {"bundled": "../web"}))[0] == 404
    async with aiohttp.request("GET", hub.url) as page:
        assert "<title>" in await page.text()
    await hub.stop()
    assert (hub.process.returncode, "Traceback" in hub.log.read_text()) == (0, False)


def test_the_locks_are_hashed_and_name_no_address():
    for lock in ("base", "all", "dev"):
        entries = (ROOT / f"requirements/{lock}.txt").read_text().replace("\\\n", "").splitlines()
        assert entries
        for entry in entries:
            assert re.fullmatch(r"[\w.-]+==[^:/]+(\s+--hash=sha256:[0-9a-f]{64})+", entry), entry


def test_the_public_sdk_is_small_to_import():
    heavy = "{'aiohttp', 'apsw', 'click', 'homeagent_edge.kernel'}"
    probe = f"import sys, homeagent_edge.sdk.testing; print({heavy} & sys.modules.keys())"
    assert run(sys.executable, "-c", probe) == "set()\n"

"""The bundled plugins' sources, which every install carries, and packages made of them."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from homeagent_edge.contracts.installed import InstalledManifest
from homeagent_edge.host.packages.package import this_python
from homeagent_edge.sdk import NotFoundError, UnavailableError, parse_json
from homeagent_edge.support import download, files

IN_CHECKOUT, WHEN_INSTALLED = "image/plugins", "homeagent_bundled_plugins"
_ROOT = Path(__file__).parents[3]


def _projects() -> dict[str, Path]:
    folder = _ROOT / (IN_CHECKOUT if (_ROOT / IN_CHECKOUT).is_dir() else WHEN_INSTALLED)
    return {file.parent.name: file for file in sorted(folder.glob("*/plg.json"))}


def listing() -> list[dict[str, str]]:
    manifests = (
        parse_json(it.read_bytes(), InstalledManifest, str(it)) for it in _projects().values()
    )
    return [
        {"name": it.name, "version": it.version, "description": it.description} for it in manifests
    ]


async def package(name: str) -> download.Chunks:
    """hmapdev builds it in a child process, and fetches any libraries that its lock file pins."""
    if not (project := (await asyncio.to_thread(_projects)).get(name)):
        raise NotFoundError(f"no plugin called {name[:100]} comes with the hub")
    with files.explained(f"build {name}"), tempfile.TemporaryDirectory() as scratch:
        copy = await asyncio.to_thread(_copy, project, Path(scratch, name))
        env = {key: text for key, text in os.environ.items() if not key.startswith("HOMEAGENT_")}
        env |= {"XDG_CACHE_HOME": scratch, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        command = sys.executable, "-m", "homeagent_edge.hmapdev", "build", copy
        pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        child = await asyncio.create_subprocess_exec(
            *command, stdin=nothing, stdout=nothing, stderr=pipe, env=env, cwd=scratch
        )
        try:
            _, said = await child.communicate()
        finally:
            if child.returncode is None:
                child.kill()
        if child.returncode:
            cause = " ".join(said.decode(errors="replace").split()).removeprefix("Error: ")
            raise UnavailableError(f"{name} could not be built: {cause[-400:]}")
        content = next(copy.glob("dist/*.hmap")).read_bytes()
    yield content, len(content)


def _copy(project: Path, folder: Path) -> Path:
    """One that has libraries gets them for the Python that runs here."""
    shutil.copytree(project.parent, folder, ignore=shutil.ignore_patterns("dist"))
    described = parse_json(project.read_bytes(), dict[str, Any], str(project))
    if described.get("dependencies"):
        described["python"] = [this_python()]
        (folder / project.name).write_bytes(msgspec.json.encode(described))
    return folder

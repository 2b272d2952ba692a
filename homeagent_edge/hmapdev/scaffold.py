"""A new project, with one tool and its test."""

import json
import re
import textwrap
from pathlib import Path

from homeagent_edge.contracts.installed import InstalledManifest
from homeagent_edge.host.discovery import built_ins
from homeagent_edge.host.packages.package import check_manifest
from homeagent_edge.host.profile import KERNEL_PARTS
from homeagent_edge.sdk import ConflictError, InvalidError
from homeagent_plugin.api import CALLS

from . import sdks
from .project import FILE_NAME

_TEMPLATES = Path(__file__).with_name("templates")
_RESERVED = re.compile(r"(memory|social|knowledge|doc|llm|output_send)_")


def check_free(name: str) -> None:
    if name in {"core", *KERNEL_PARTS, *(candidate.manifest.name for candidate in built_ins())}:
        raise ConflictError(f"{name} is the name of a built-in plugin, which would hide it")


def scaffold(folder: Path, *, lua: bool) -> None:
    name, entry = folder.name, "main.lua" if lua else "main.py"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise InvalidError("a name is a letter, then up to 39 letters, digits, '_' or '-'")
    check_manifest(InstalledManifest(name, "0.1.0", entry))
    check_free(name)
    if _RESERVED.match(f"{name}_"):
        raise InvalidError(f"tools whose names start with {name}_ are the hub's: pick another name")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} is already there, and is not an empty folder")
    project = {"name": name, "version": "0.1.0", "description": "Greets people.", "entry": entry}
    lists = ("permissions",) if lua else ("permissions", "dependencies")
    files = {
        FILE_NAME: json.dumps({**project, **dict.fromkeys(lists, ())}, indent=2) + "\n",
        ".gitignore": "dist/\n__pycache__/\n",
    }
    for file in (entry, "README.md", "test_plugin.py"):
        files[file] = (_TEMPLATES / f"{file}.txt").read_text().replace("{{name}}", name)
    if lua:
        files["sdk.lua"] = lua_mock(sdks.known()[sdks.current()])
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        (folder / file).write_text(text)


def lua_mock(client: Path) -> str:
    names = textwrap.fill(" ".join(call.name for call in CALLS), 100)
    mock = (client / "sdk.lua").read_text()
    return re.sub(r'local CALLS = "".*', f"local CALLS = [[\n{names}\n]]", mock)

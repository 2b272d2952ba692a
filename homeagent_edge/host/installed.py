"""Reads an installed plugin's folder, without running any of its code."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from homeagent_edge.contracts.installed import ENTRIES, NAME, InstalledManifest
from homeagent_edge.sdk import HubError, InvalidError, parse_json

from .plugin_log import PluginLog

_LEGACY = (".so", ".dylib", ".dll")
_CHANNELS = {"plugin.bin": "proc", "main.py": "proc", "main.lua": "lua", "SKILL.md": "skill"}


@dataclass
class Installed:
    folder: Path
    log: PluginLog
    manifest: InstalledManifest
    entry: Path | None = None
    problem: str | None = None
    """Why it cannot run."""
    digest: str = ""

    @property
    def channel(self) -> str:
        return _CHANNELS[self.entry.name] if self.entry else "unknown"

    def config(self) -> dict[str, Any]:
        file = self.folder / "skill.json"
        return parse_json(file.read_bytes(), dict[str, Any], file.name) if file.exists() else {}


def names_in(folder: Path) -> list[str]:
    folders = folder.glob("*")
    return sorted(path.name for path in folders if path.is_dir() and NAME.fullmatch(path.name))


def read_installed(folder: Path, log: PluginLog) -> Installed:
    """Blocks. What is wrong with it becomes its `problem`."""
    found = Installed(folder, log, InstalledManifest(folder.name))
    try:
        if (file := folder / "plugin.json").exists():
            found.manifest = parse_json(file.read_bytes(), InstalledManifest, file.name)
        found.entry = _entry(folder, found.manifest.entry)
        digest = hashlib.sha256(repr(found.manifest).encode())
        for source in sorted({found.entry, *folder.glob("*.py"), *folder.rglob("*.lua")}):
            with source.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
        found.digest = digest.hexdigest()
    except (HubError, OSError) as error:
        found.problem = str(error)
    return found


def _entry(folder: Path, named: str) -> Path:
    for name in [named] if named in ENTRIES else () if named.endswith(_LEGACY) else ENTRIES:
        if (folder / name).is_file():
            return folder / name
    for name in [named, *(path.name for path in folder.iterdir())]:
        if name.endswith(_LEGACY):
            raise InvalidError(f"{name} is a legacy library; rebuild the plugin with hmapdev")
    raise InvalidError(f"its folder has no {named if named in ENTRIES else ' or '.join(ENTRIES)}")

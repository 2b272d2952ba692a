"""Listing plugins without importing them, and putting them in order."""

import importlib
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from homeagent_edge import __version__
from homeagent_edge.contracts.manifest import EVERYTHING, Manifest
from homeagent_edge.support.built_ins import built_in_files
from homeagent_edge.support.errors import InvalidError
from homeagent_edge.support.parsing import parse_json

if TYPE_CHECKING:  # the terminal's commands are listed here too, and need no SDK
    from homeagent_edge.sdk import Plugin

ENTRY_POINTS = "homeagent_edge.plugins"


@dataclass(frozen=True)
class Candidate:
    manifest: Manifest
    folder: Path | None = None
    factory: Callable[[], "Plugin"] | None = None
    """Used in place of the manifest's `entry`."""

    def create(self) -> "Plugin":
        return (self.factory or load(self.manifest.entry))()


def load(entry: str) -> Any:
    module, _, attribute = entry.partition(":")
    return getattr(importlib.import_module(module), attribute)


def built_ins() -> list[Candidate]:
    found = []
    for file in built_in_files("plugin.json"):
        manifest = parse_json(file.read_bytes(), Manifest, str(file))
        manifest = structs.replace(manifest, version=__version__, permissions=(EVERYTHING,))
        found.append(Candidate(manifest, file.parent))
    return sorted(found, key=lambda candidate: bool(candidate.manifest.slow_imports))


def entry_points() -> list[Candidate]:
    """Plugins that pip has installed beside the hub. They are as trusted as it is."""
    files = (file for path in sys.path for file in Path(path).glob("*-info/entry_points.txt"))
    if not any(f"[{ENTRY_POINTS}]".encode() in file.read_bytes() for file in files):
        return []  # without the cost of importlib.metadata
    from importlib import metadata

    found = []
    for point in metadata.entry_points(group=ENTRY_POINTS):
        manifest, folder, factory = Manifest(point.name, "", requires=("agent", "home")), None, None
        if point.dist:
            module = Path(str(point.dist.locate_file(point.module.replace(".", "/"))))
            beside = module if module.is_dir() else module.parent
            manifest = structs.replace(manifest, version=point.dist.version)
            if (file := beside / "plugin.json").exists():
                try:
                    manifest, folder = parse_json(file.read_bytes(), Manifest, str(file)), beside
                except InvalidError as error:
                    factory = partial(_fail, error)
        given = {"name": point.name, "entry": f"{point.module}:{point.attr}", "critical": False}
        manifest = structs.replace(manifest, permissions=(EVERYTHING,), **given)
        found.append(Candidate(manifest, folder, factory))
    return found


def _fail(error: Exception) -> "Plugin":
    raise error


def in_build_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Providers before those that require them, and otherwise as given.

    Plugins in a cycle come last, where they find that what they need is not running.
    """
    waiting, ordered = list(candidates), []
    while waiting:
        ready = next((c for c in waiting if not _waits_for(c, waiting)), waiting[0])
        waiting.remove(ready)
        ordered.append(ready)
    return ordered


def _waits_for(candidate: Candidate, others: Sequence[Candidate]) -> bool:
    needs = set(candidate.manifest.requires)
    return any(needs.intersection(other.manifest.provides) for other in others)

"""Which built-in a piece of code belongs to."""

import json

from . import ROOT


def owner_of(module: str) -> str:
    """The name in the nearest `plugin.json` above it, or else `core`."""
    for folder in ROOT.joinpath(*module.split(".")).parents:
        if folder.is_relative_to(ROOT) and (file := folder / "plugin.json").exists():
            return str(json.loads(file.read_text())["name"])
    return "core"

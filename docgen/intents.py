"""The built-ins' intents. An example is a quoted comment on the intent's line, or its `sample`."""

import re
from collections.abc import Iterator
from pathlib import Path

from homeagent_edge.app import Hub
from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.language.pipeline import OWN_SKILLS
from homeagent_edge.language.registry import skill_in

from . import ROOT
from .markdown import table
from .owners import owner_of


def _rows(module: str, file: Path) -> Iterator[tuple[str, str, str]]:
    comments = dict(re.findall(r'^\[intents\.(\w+)\] +# "(.+)"$', file.read_text(), re.MULTILINE))
    for name, intent in skill_in(module).grammar.intents.items():
        example = comments.get(name, intent.sample)
        yield f"`{name}`", intent.stakes, f'"{example}"' if example and "{" not in example else ""


def blocks(hub: Hub) -> Iterator[str]:
    modules = [*(it.name for it in hub.kernel.services.get(AGENT).skills()), *OWN_SKILLS]
    for module in sorted(modules, key=lambda module: (owner_of(module), module)):
        folder = Path(*module.split(".")[:-1])
        within = f": {folder.name}" if folder.name != owner_of(module) else ""
        yield f"## {owner_of(module)}{within}"
        yield f"From `{folder}/sentences/en.toml`."
        rows = _rows(module, ROOT / folder / "sentences/en.toml")
        yield table(("Intent", "Stakes", "Example"), rows)

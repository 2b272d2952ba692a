"""The model files that built-ins need, and where they are kept.

A built-in declares its sets in a `weights.json` beside its `plugin.json`: a list of `ModelFiles`.
"""

import functools
import os
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from .built_ins import built_in_files
from .errors import NotFoundError
from .parsing import parse_json

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)


class RemoteFile(Struct, frozen=True):
    path: str
    """Within the repository. It is saved under the last part alone."""
    sha256: str = ""
    size: int = 0
    or_else: tuple[str, ...] = ()
    """Where else a repository that the user chose may keep it."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class ModelFiles(Struct, frozen=True):
    name: str
    description: str
    repo: str
    revision: str
    files: tuple[RemoteFile, ...]
    default: bool = True
    """Fetched by a plain `homeagent models pull`."""
    convert: str = ""
    """`module:function`, run in a child with the paths `source` and `folder`. Only what it writes
    to `folder` is kept."""
    layout: int = 0
    """Raised when `convert` changes what it writes, so that an older folder is not taken for it."""
    any_repo: bool = False
    """A name such as `owner/model` stands for these files from that repository, unpinned."""

    def folder(self, models: Path) -> Path:
        """It appears in one step, once every file has been checked and converted."""
        layout = f".{self.layout}" if self.layout else ""
        return models / f"{self.name.replace('/', '--')}@{self.revision[:12]}{layout}"

    def ready(self, models: Path) -> bool:
        return self.folder(models).is_dir()

    def outdated(self, models: Path) -> bool:
        """An earlier release fetched it, in a layout that this one cannot use."""
        earlier = (replace(self, layout=layout) for layout in range(self.layout))
        return any(old.ready(models) for old in earlier) and not self.ready(models)


@functools.cache
def declared() -> tuple[ModelFiles, ...]:
    files = built_in_files("weights.json")
    return tuple(
        weights
        for file in files
        for weights in parse_json(file.read_bytes(), list[ModelFiles], str(file))
    )


def named(name: str) -> ModelFiles:
    for weights in declared():
        if name == weights.name or (name == weights.repo and weights.any_repo):
            return weights
    template = next((weights for weights in declared() if weights.any_repo), None)
    if template and _HUB_NAME.fullmatch(name):
        files = tuple(replace(file, sha256="", size=0) for file in template.files)
        return ModelFiles(name, name, name, "main", files, default=False)
    names = ", ".join(weights.name for weights in declared())
    raise NotFoundError(f"there is no model called {name}. Choose from {names}, or owner/name")


def models_folder(configured: str) -> Path:
    """`configured` is the value of `HOMEAGENT_MODEL_DIR`."""
    if configured:
        return Path(configured).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "homeagent/models"

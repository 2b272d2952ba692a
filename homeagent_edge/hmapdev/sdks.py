"""Versions of the Python client. A hub supplies its own, unless a bundle carries another."""

import os
import re
import shutil
import zipfile
from pathlib import Path

from packaging.version import Version

import homeagent_plugin
from homeagent_edge import __version__
from homeagent_edge.sdk import ConflictError, InvalidError, NotFoundError

CLIENT = "homeagent_plugin"


def _home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "hmapdev", "sdk")


def known() -> dict[str, Path]:
    """Oldest first, each with the client's folder."""
    found = {folder.parent.name: folder for folder in _home().glob(f"[0-9]*/{CLIENT}")}
    found[__version__] = Path(homeagent_plugin.__file__).parent
    return dict(sorted(found.items(), key=lambda item: Version(item[0])))


def current() -> str:
    chosen = _home() / "current"
    version = chosen.read_text().strip() if chosen.exists() else ""
    return version if version in known() else __version__


def use(version: str) -> None:
    if version not in known():
        raise NotFoundError(f"SDK {version} is not installed; there is {', '.join(known())}")
    _home().mkdir(parents=True, exist_ok=True)
    (_home() / "current").write_text("" if version == __version__ else version)


def install(source: Path) -> str:
    """Take the client from a checkout or a wheel of HomeAgent Edge, and return its version."""
    root = zipfile.Path(source) if zipfile.is_zipfile(source) else source
    about, client = root / "homeagent_edge" / "__init__.py", root / CLIENT
    found = about.is_file() and re.search(r'__version__ = "(\d[\w.]*)"', about.read_text())
    if not found or not (client / "__init__.py").is_file():
        raise InvalidError(f"{source} is not a checkout or a wheel of HomeAgent Edge")
    if (version := str(Version(found[1]))) in known():
        raise ConflictError(f"SDK {version} is already installed")
    draft = _home() / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    (draft / CLIENT).mkdir(parents=True)
    for file in client.iterdir():
        if file.is_file():
            (draft / CLIENT / file.name).write_bytes(file.read_bytes())
    draft.rename(_home() / version)
    return version


def carried(path: Path | None) -> dict[str, bytes]:
    """The client's files for a bundle. None where it is this toolchain's own."""
    if path is None and current() == __version__:
        return {}
    folder = path or known()[current()]
    folder = folder / CLIENT if (folder / CLIENT).is_dir() else folder
    if not (folder / "client.py").is_file():
        raise InvalidError(f"{folder} does not hold the client, {CLIENT}")
    return {f"{CLIENT}/{file.name}": file.read_bytes() for file in folder.glob("*.py")}

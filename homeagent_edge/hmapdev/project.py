"""A plugin's source folder, and its `plg.json`."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.installed import InstalledManifest
from homeagent_edge.host.packages.package import check_manifest
from homeagent_edge.sdk import InvalidError, parse_json, parse_text

FILE_NAME = "plg.json"
LOCK_NAME = "plg.lock"
TARGETS = ("linux/arm64", "linux/amd64")
OLDEST_PYTHON = 11

_ORIGINAL_ONLY = {"sdk", "go_version", "replaces", "source_dirs", "proxies", "rawfiles", "$schema"}
_LEFT_OUT = re.compile(r"\..*|__pycache__|__MACOSX|Thumbs\.db|.*(\.pyc|\.hmap|~)")
_LEFT_OUT_AT_TOP = re.compile(
    r"dist|tests?|test_.*\.py|conftest\.py|plg\.(json|lock)|plugin\.json|sdk\.lua|requirements.txt"
)
_PRIVATE_KEY = re.compile(rb"^-----BEGIN [A-Z ]*PRIVATE KEY-----\r?$", re.MULTILINE)


class Options(Struct, frozen=True):
    """The keys of `plg.json` that steer the build, and do not reach the manifest."""

    targets: str | tuple[str, ...] = TARGETS
    outdir: str = "dist"
    bundle: bool = True
    sdk_path: str = ""
    python: tuple[str, ...] = ("3.11", "3.13")
    dependencies: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    wheels: str = ""
    prebuilt: dict[str, str] = {}


@dataclass(frozen=True)
class Project:
    folder: Path
    manifest: InstalledManifest
    options: Options
    unknown_keys: list[str]

    @property
    def stem(self) -> str:
        english = re.sub(r"[^\w.-]", "_", self.manifest.name_en.lower()).lstrip(".")
        return english or self.manifest.name

    def dependencies(self) -> list[str]:
        listed = self.folder / "requirements.txt"
        if self.options.dependencies or not listed.is_file():
            return list(self.options.dependencies)
        lines = parse_text(listed.read_bytes(), str(listed)).splitlines()
        return [text for line in lines if (text := re.sub(r"(^|\s)#.*", "", line).strip())]

    def packs(self, name: str) -> bool:
        return not any(fnmatchcase(name, pattern) for pattern in self.options.exclude)

    def files(self) -> dict[str, bytes]:
        """What is packed: all but tests, hidden files, and what a build reads or writes."""
        named = (self.options.outdir, self.options.wheels, *self.options.prebuilt.values())
        skipped = {(self.folder / name).resolve() for name in named if name}

        def wanted(path: Path) -> bool:
            return not (
                _LEFT_OUT.fullmatch(path.name)
                or (path.parent == self.folder and _LEFT_OUT_AT_TOP.fullmatch(path.name))
                or path.resolve() in skipped
                or not self.packs(path.relative_to(self.folder).as_posix())
                or (path / "pyvenv.cfg").exists()
            )

        files = {}
        for parent, folders, names in os.walk(self.folder, followlinks=True):
            folders[:] = [name for name in folders if wanted(Path(parent, name))]
            for path in filter(wanted, (Path(parent, name) for name in names)):
                if not path.is_file():
                    raise InvalidError(f"{path} is not a plain file, or is a broken link")
                files[path.relative_to(self.folder).as_posix()] = content = path.read_bytes()
                if _PRIVATE_KEY.search(content):
                    raise InvalidError(f"{path} is a private key: keep it outside the project")
        return files


def read_project(folder: Path) -> Project:
    path = folder / FILE_NAME
    if not path.is_file():
        raise InvalidError(f"there is no {path}: make a project with `hmapdev init NAME`")
    given = parse_json(path.read_bytes(), dict[str, Any], str(path))
    given = {key: value for key, value in given.items() if value is not None}
    try:
        options = msgspec.convert(given, Options)
        manifest = msgspec.convert(given | {"python": None}, InstalledManifest)
        check_manifest(manifest)
    except (msgspec.ValidationError, InvalidError) as error:
        raise InvalidError(f"{path} is not as expected: {error}") from None
    for version in options.python or ("",):
        if not (found := re.fullmatch(r"3\.(\d\d)", version)) or int(found[1]) < OLDEST_PYTHON:
            raise InvalidError(f'"python" in {path} lists versions from "3.11" up, not {version!r}')
    if options.prebuilt and "targets" not in given:
        options = msgspec.structs.replace(options, targets=tuple(options.prebuilt))
    known = {*Options.__struct_fields__, *InstalledManifest.__struct_fields__, *_ORIGINAL_ONLY}
    return Project(folder.absolute(), manifest, options, sorted(given.keys() - known))


def architectures(targets: str | tuple[str, ...]) -> list[str]:
    listed = targets if isinstance(targets, str) else ",".join(targets)
    names = [name.strip() for name in listed.split(",") if name.strip()] or TARGETS
    if other := next((name for name in names if name not in TARGETS), None):
        raise InvalidError(f"{other} is not a target: hubs run on {' and '.join(TARGETS)}")
    return sorted({name.removeprefix("linux/") for name in names})

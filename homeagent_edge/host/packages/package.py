"""What a `.hmap` must hold, and which of it a given machine gets."""

import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from homeagent_edge.contracts.installed import ENTRIES, NAME, InstalledManifest, expanded
from homeagent_edge.sdk import InvalidError, parse_json, parse_value
from homeagent_edge.support.errors import PackageError
from homeagent_edge.support.zips import Zip, open_zip

MANIFEST = "plugin.json"
PROGRAM = "plugin.bin"
MAX_MANIFEST_BYTES = 256 * 1024
PYTHON_LINE = b"#!/usr/bin/env python3\n"
CONTENTS = "hmap-contents.json"
COMPILE_SECONDS = 120

_ROUTE_WORDS = {"disabled", "reload", "requests", "ui"}
_LIBRARY = re.compile(r"\.(so|dylib|dll)$", re.IGNORECASE)
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm", "armv6l": "arm"}
_ELF_MACHINES = {3: "386", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}
_OTHER_SYSTEMS = {b"MZ": "Windows", b"\xcf\xfa\xed\xfe": "macOS", b"\xca\xfe\xba\xbe": "macOS"}
_COMPILE = (
    "import compileall, resource, sys;"
    "resource.setrlimit(resource.RLIMIT_DATA, (1 << 28, 1 << 28));"
    "compileall.compile_dir(sys.argv[1], quiet=2)"
)


class Contents(Struct, frozen=True):
    """Describes a Python `plugin.bin`: a zip file of `all/`, and a folder for each Python."""

    id: str
    architecture: str
    """Empty, as `python` is, if it holds no wheels and so suits any hub."""
    python: tuple[str, ...]


def this_architecture() -> str:
    return _ARCHITECTURES.get(platform.machine(), platform.machine())


def this_python() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def check_manifest(manifest: InstalledManifest) -> None:
    for field in ("name", "version", "entry"):
        if not getattr(manifest, field).strip():
            raise PackageError(f"its manifest gives no {field}")
    if not NAME.fullmatch(manifest.name) or manifest.name in _ROUTE_WORDS:
        raise PackageError(
            f"{manifest.name[:130]!r} cannot be a plugin's name: use up to 128 letters, digits, "
            f"'_', '-' and single inner dots, and none of {', '.join(sorted(_ROUTE_WORDS))}"
        )
    if _LIBRARY.search(manifest.entry):
        raise PackageError(
            f"{manifest.entry} is a legacy shared library: rebuild the plugin as {PROGRAM}"
        )
    if manifest.entry not in ENTRIES:
        raise PackageError(f"its entry is {manifest.entry!r}, not one of {', '.join(ENTRIES)}")
    try:
        expanded(manifest.permissions or ())
    except InvalidError as error:
        raise PackageError(str(error)) from None


def architecture_of(start: bytes) -> str | None:
    """None unless these are the first bytes of a Linux executable."""
    if not start.startswith(b"\x7fELF"):
        return None
    return _ELF_MACHINES.get(int.from_bytes(start[18:20], "little"), "unknown")


def check_program(name: str, start: bytes, architecture: str) -> None:
    """Judge an executable by its first bytes, whatever it is called."""
    if start.startswith(b"#!"):
        return
    if machine := architecture_of(start):
        built_for = f"linux/{machine}"
    else:
        built_for = next((s for mark, s in _OTHER_SYSTEMS.items() if start.startswith(mark)), "")
    if not built_for:
        raise PackageError(f"{name} is not a program")
    if built_for != f"linux/{architecture}":
        raise _wrong_architecture([built_for], architecture)


def _wrong_architecture(built_for: Iterable[str], needed: str) -> PackageError:
    return PackageError(
        f"wrong architecture: it is built for {', '.join(built_for)}, not linux/{needed}. "
        f"Rebuild it with --target linux/{needed}"
    )


class Package:
    def __init__(self, archive: Zip) -> None:
        self._zip = archive
        # People zip the folder as often as its contents.
        tops = {name.partition("/")[0] for name in archive.files}
        self._root = f"{tops.pop()}/" if len(tops) == 1 and MANIFEST not in archive.files else ""
        self.files = [name.removeprefix(self._root) for name in archive.files]
        if MANIFEST not in self.files:
            raise PackageError(f"it has no {MANIFEST}")
        self.manifest = _parse(archive.read(self._root + MANIFEST, MAX_MANIFEST_BYTES + 1))
        check_manifest(self.manifest)
        prefix = f"{PROGRAM}.linux."
        self.programs = {n.removeprefix(prefix): n for n in self.files if n.startswith(prefix)}
        """A bundle's executables, by architecture."""

    def start_of(self, name: str) -> bytes:
        return self._zip.read(self._root + name, 20)

    def entry_for(self, architecture: str) -> str:
        entry = self.manifest.entry
        bundled = [name for name in self.files if name.startswith(f"{PROGRAM}.")]
        if entry == PROGRAM and architecture in self.programs:
            entry = self.programs[architecture]
        elif entry == PROGRAM and bundled and PROGRAM not in self.files:
            built_for = (name.removeprefix(f"{PROGRAM}.").replace(".", "/") for name in bundled)
            raise _wrong_architecture(built_for, architecture)
        elif entry not in self.files:
            if library := next(filter(_LIBRARY.search, self.files), None):
                raise PackageError(
                    f"{library} is a legacy shared library: rebuild the plugin as {PROGRAM}"
                )
            raise PackageError(f"it has no {entry}, which its manifest gives as the entry")
        if self.manifest.entry == PROGRAM:
            check_program(entry, self.start_of(entry), architecture)
        return entry

    def extract(self, folder: Path, architecture: str) -> None:
        entry, is_program = self.entry_for(architecture), self.manifest.entry == PROGRAM
        self._zip.copy(self._root + entry, folder / self.manifest.entry, program=is_program)
        for name in self.files:
            other_program = is_program and f"{name}.".startswith((f"{PROGRAM}.", f"{PROGRAM}/"))
            if name != entry and not other_program:
                self._zip.copy(self._root + name, folder / name)


def _parse(raw: bytes) -> InstalledManifest:
    if len(raw) > MAX_MANIFEST_BYTES:
        raise PackageError(f"its {MANIFEST} is over {MAX_MANIFEST_BYTES:,} bytes long")
    try:
        return parse_value(parse_json(raw, dict[str, Any], MANIFEST), InstalledManifest, MANIFEST)
    except InvalidError as error:
        raise PackageError(str(error)) from None


def check_python(folder: Path, architecture: str) -> str:
    """The architecture of the wheels in an extracted `plugin.bin`; blank if it has none.

    It must be `architecture`, unless that is blank.
    """
    contents = _contents(folder / PROGRAM)
    built_for = contents.architecture if contents else ""
    if built_for and architecture and built_for != architecture:
        raise _wrong_architecture([f"linux/{built_for}"], architecture)
    return built_for


def unpack_python(folder: Path, python: str) -> Path | None:
    """Unpack an extracted `plugin.bin`, if hmapdev made it, to where its launcher looks first.

    It could do so by itself, but on an SD card not in the time that it has to start.
    """
    if not (contents := _contents(folder / PROGRAM)):
        return None
    if contents.python and python not in contents.python:
        raise PackageError(
            f"its wheels are for Python {', '.join(contents.python)}, and this hub runs "
            f'{python}. Add "{python}" to "python" in plg.json, and rebuild it'
        )
    target = folder / f".python-{python}-{contents.id}"
    with open_zip(folder / PROGRAM) as archive:
        try:
            for name in archive.files:
                part, _, inner = name.partition("/")
                if inner and part in ("all", python):
                    archive.copy(name, target / inner)
        except (FileExistsError, NotADirectoryError):
            raise PackageError(f"{name!r} in its {PROGRAM} clashes with another file") from None
    return target


def _contents(program: Path) -> Contents | None:
    if not program.is_file():
        return None
    with program.open("rb") as file:
        if file.read(len(PYTHON_LINE) + 2) != PYTHON_LINE + b"PK":
            return None
    with open_zip(program) as archive:
        if CONTENTS not in archive.files:
            return None
        raw = archive.read(CONTENTS, 4096)
    try:
        contents = parse_json(raw, Contents, CONTENTS)
    except InvalidError as error:
        raise PackageError(str(error)) from None
    if not re.fullmatch("[0-9a-f]{16}", contents.id):
        raise PackageError(f"the id in {CONTENTS} is not 16 hex digits")
    return contents


def byte_compile(folder: Path) -> None:
    """A plugin cannot write to its own folder, so it would compile its modules at every start."""
    command = [sys.executable, "-I", "-S", "-c", _COMPILE, str(folder)]
    try:
        subprocess.run(command, stderr=subprocess.DEVNULL, timeout=COMPILE_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return  # what is left is compiled as it is imported

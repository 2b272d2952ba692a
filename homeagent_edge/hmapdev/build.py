"""From a project to its packages. The same sources and lock file give the same bytes."""

import ast
import hashlib
import re
import warnings
from pathlib import Path

import msgspec
from msgspec import structs

from homeagent_edge.contracts.installed import InstalledManifest
from homeagent_edge.host.packages.package import (
    CONTENTS,
    MANIFEST,
    PROGRAM,
    PYTHON_LINE,
    Contents,
    check_program,
)
from homeagent_edge.sdk import InvalidError, parse_text
from homeagent_edge.support.zips import make_zip

from . import sdks
from .project import FILE_NAME, LOCK_NAME, OLDEST_PYTHON, Project, architectures
from .wheels import Wheels

_BESIDE_THE_PROGRAM = re.compile(r"README[^/]*|LICEN[CS]E[^/]*|(rawfile|skill)/.*")


def build(project: Project) -> dict[str, bytes]:
    """Each package's file name and content."""
    manifest, files = project.manifest, project.files()
    if manifest.entry == "main.lua":
        return {f"{project.stem}_lua.hmap": _package(manifest, _lua(files))}
    if manifest.entry == "SKILL.md":
        raise InvalidError("this hub does not use skills: the entry must be a program")
    wanted = architectures(project.options.targets)
    beside = {name: data for name, data in files.items() if _BESIDE_THE_PROGRAM.fullmatch(name)}
    if project.options.prebuilt:
        programs = {architecture: _prebuilt(project, architecture) for architecture in wanted}
    else:
        code = {name: data for name, data in files.items() if name not in beside}
        programs = _python(project, code, wanted)
        manifest = structs.replace(manifest, python=project.options.python)
    manifest = structs.replace(manifest, entry=PROGRAM, platforms=None)
    if not project.options.bundle:
        return {
            f"{project.stem}_linux_{architecture}.hmap": _package(
                manifest, beside | {PROGRAM: data}
            )
            for architecture, data in programs.items()
        }
    beside |= {f"{PROGRAM}.linux.{architecture}": data for architecture, data in programs.items()}
    manifest = structs.replace(manifest, platforms=("linux",))
    return {f"{project.stem}_bundle.hmap": _package(manifest, beside)}


def _package(manifest: InstalledManifest, files: dict[str, bytes]) -> bytes:
    return make_zip(files | {MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"})


def _need(entry: str, files: dict[str, bytes]) -> None:
    if entry not in files:
        raise InvalidError(
            f"the project has no {entry}. For a compiled plugin, name each target's executable "
            f'in {FILE_NAME}, as in "prebuilt": {{"linux/arm64": "build/plugin-arm64"}}'
        )


def _lua(files: dict[str, bytes]) -> dict[str, bytes]:
    import lupa.lua51

    _need("main.lua", files)
    check = lupa.lua51.LuaRuntime(encoding=None).eval(
        b"function(...) return select(2, loadstring(...)) or false end"
    )
    packed: dict[str, bytes] = {}
    for name, content in files.items():
        if name.endswith(".lua"):
            if content[:1] in (b"\xef", b"\xfe", b"\xff"):  # Lua knows no byte order mark
                content = parse_text(content, name).encode()
            if problem := check(re.sub(rb"\A#.*", b"", content), f"@{name}".encode()):
                goto = re.search(rb"\bgoto\s+\w+", content)
                hint = " (this is Lua 5.1, which has no goto)" if goto else ""
                raise InvalidError(problem.decode(errors="replace") + hint)
        place = re.sub(r"\Athirdpart/(?=[^/]+\.lua\Z)", "", name)
        if place in packed:
            raise InvalidError(f"thirdpart/{place} and {place} would be packed under one name")
        packed[place] = content
    return packed


def _prebuilt(project: Project, architecture: str) -> bytes:
    if not (name := project.options.prebuilt.get(f"linux/{architecture}")):
        raise InvalidError(f'"prebuilt" in {FILE_NAME} names nothing for linux/{architecture}')
    content = (project.folder / name).read_bytes()
    try:
        check_program(name, content, architecture)
    except InvalidError as error:
        raise InvalidError(f"{name}: {error}") from None
    return content


def _python(project: Project, code: dict[str, bytes], wanted: list[str]) -> dict[str, bytes]:
    _need("main.py", code)
    code = {name: _checked(name, content) for name, content in code.items()}
    options = project.options
    code |= sdks.carried(project.folder / options.sdk_path if options.sdk_path else None)
    local = project.folder / options.wheels if options.wheels else None
    wheels = Wheels(project.dependencies(), project.folder / LOCK_NAME, local)

    def library(architecture: str, python: str) -> dict[str, bytes]:
        files = wheels.files(architecture, python)
        return {name: data for name, data in files.items() if project.packs(name)}

    return {
        architecture: _program(
            code, {python: library(architecture, python) for python in options.python}, architecture
        )
        for architecture in wanted
    }


def _checked(name: str, content: bytes) -> bytes:
    if not name.endswith(".py"):
        return content
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):  # as PowerShell saves it, and Python refuses
        content = parse_text(content, name).encode()
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(content, name, feature_version=(3, OLDEST_PYTHON))
    except (SyntaxError, ValueError) as error:
        raise InvalidError(f"{name} is not valid Python: {error}") from None
    return content


def _program(
    code: dict[str, bytes], libraries: dict[str, dict[str, bytes]], architecture: str
) -> bytes:
    """A file that every Python shares is packed once."""
    first, *others = libraries.values()
    shared = {
        name: data for name, data in first.items() if all(o.get(name) == data for o in others)
    }
    files = {f"all/{name}": data for name, data in (shared | code).items()}
    for python, library in libraries.items():
        if both := library.keys() & code.keys():
            raise InvalidError(f"the project and one of its dependencies both have {min(both)}")
        files |= {f"{python}/{name}": data for name, data in library.items() if name not in shared}
    digest = hashlib.sha256()
    for name, data in sorted(files.items()):
        digest.update(name.encode() + b"\0" + hashlib.sha256(data).digest())
    contents = Contents(digest.hexdigest()[:16], "", ())
    if any(libraries.values()):
        contents = Contents(contents.id, architecture, tuple(libraries))
    files[CONTENTS] = msgspec.json.encode(contents)
    files["__main__.py"] = Path(__file__).with_name("launcher.py").read_bytes()
    return make_zip(files, PYTHON_LINE)

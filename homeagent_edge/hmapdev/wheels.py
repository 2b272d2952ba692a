"""A plugin's dependencies for one architecture and one Python, whatever this machine is."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from email.parser import BytesHeaderParser
from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from homeagent_edge.sdk import InvalidError, UnavailableError, parse_json
from homeagent_edge.support.files import replace_file

from .launcher import MACHINES

PIP_SECONDS = 900
NEWEST_GLIBC = 36
"""2.36 is Debian 12's, the oldest system that a hub runs on."""


class Lock(Struct):
    dependencies: list[str]
    wheels: dict[str, dict[str, str]] = {}
    """By target and Python: each wheel's file name and SHA-256."""


class Wheels:
    """The first build chooses them, and the lock file holds later builds to the same ones."""

    def __init__(self, dependencies: list[str], lock: Path, local: Path | None) -> None:
        try:
            self._wanted = [Requirement(text) for text in dependencies]
        except InvalidRequirement as error:
            raise InvalidError(f"a dependency is not written as pip takes it: {error}") from None
        self._path, self._local = lock, local
        self._lock = Lock(dependencies)
        if dependencies and lock.exists():
            kept = parse_json(lock.read_bytes(), Lock, str(lock))
            self._lock = kept if kept.dependencies == dependencies else self._lock
        cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        self._cache = Path(cache, "hmapdev", "wheels")

    def files(self, architecture: str, python: str) -> dict[str, bytes]:
        """As they would lie in site-packages."""
        if not self._wanted:
            return {}
        key = f"linux/{architecture}/{python}"
        if key not in self._lock.wheels:
            self._lock.wheels[key] = self._choose(architecture, python)
            text = msgspec.json.format(msgspec.json.encode(self._lock, order="sorted"))
            replace_file(self._path, text + b"\n")
            self._path.chmod(0o644)
        files: dict[str, bytes] = {}
        for name, digest in sorted(self._lock.wheels[key].items()):
            files |= _installed(self._locked(name, digest, architecture, python))
        return files

    def _choose(self, architecture: str, python: str) -> dict[str, str]:
        """pip judges markers by this machine, so its choice is checked against the target's."""
        environment = _environment(architecture, python)
        asked = {_bare(r) for r in self._wanted if _applies(r, environment, [""])}
        while asked:
            with tempfile.TemporaryDirectory() as folder:
                offered = self._download(sorted(asked), Path(folder), architecture, python)
                needed, lacking = _closure(self._wanted, offered, environment)
                if not lacking:
                    return {wheel.name: self._keep(wheel) for wheel in needed}
            if lacking <= asked:
                raise UnavailableError(f"pip did not fetch {', '.join(sorted(lacking))}")
            asked |= lacking
        return {}

    def _locked(self, name: str, digest: str, architecture: str, python: str) -> Path:
        kept = self._cache / f"{digest}.whl"
        if kept.is_file() and _sha256(kept) == digest:
            return kept
        project, version, _, _ = parse_wheel_filename(name)
        with tempfile.TemporaryDirectory() as folder:
            pinned = Path(folder, "pinned.txt")
            pinned.write_text(f"{project}=={version} --hash=sha256:{digest}\n")
            arguments = ["--no-deps", "--requirement", str(pinned)]
            self._keep(self._download(arguments, Path(folder), architecture, python)[0])
        return kept

    def _keep(self, wheel: Path) -> str:
        self._cache.mkdir(parents=True, exist_ok=True)
        draft = self._cache / f"{os.getpid()}.part"
        shutil.copyfile(wheel, draft)
        draft.replace(self._cache / f"{(digest := _sha256(wheel))}.whl")
        return digest

    def _download(self, what: list[str], to: Path, architecture: str, python: str) -> list[Path]:
        machine = MACHINES[architecture]
        systems = [f"manylinux_2_{minor}" for minor in range(NEWEST_GLIBC, 4, -1)]
        systems += ["manylinux2014", "manylinux2010", "manylinux1", "linux"]
        command = [
            *(sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"),
            *("--only-binary=:all:", "--implementation=cp", f"--python-version={python}"),
            *(f"--platform={system}_{machine}" for system in systems),
            *(("--no-index", f"--find-links={self._local}") if self._local else ()),
            *(f"--dest={to}", *what),
        ]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=PIP_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"pip took more than {PIP_SECONDS} s") from None
        if done.returncode:
            raise UnavailableError(
                f"cannot get wheels for linux/{architecture} and Python {python}. pip says:\n"
                + done.stderr.strip()[-2000:]
            )
        return sorted(to.glob("*.whl"))


def _environment(architecture: str, python: str) -> dict[str, str]:
    return {
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": MACHINES[architecture],
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "python_version": python,
        **dict.fromkeys(("python_full_version", "implementation_version"), f"{python}.2"),
    }


def _applies(requirement: Requirement, environment: dict[str, str], extras: Iterable[str]) -> bool:
    marker = requirement.marker
    return not marker or any(marker.evaluate(environment | {"extra": extra}) for extra in extras)


def _bare(requirement: Requirement) -> str:
    copy = Requirement(str(requirement))
    copy.marker = None
    return str(copy)


def _closure(
    wanted: list[Requirement], offered: list[Path], environment: dict[str, str]
) -> tuple[set[Path], set[str]]:
    """The wheels that the target needs, and the requirements that none of them meets."""
    wheels = {parse_wheel_filename(wheel.name)[0]: wheel for wheel in offered}
    waiting = [r for r in wanted if _applies(r, environment, [""])]
    needed, lacking, seen = set[Path](), set[str](), set[str]()
    while waiting:
        requirement = waiting.pop()
        if (text := _bare(requirement)) in seen:
            continue
        seen.add(text)
        wheel = wheels.get(canonicalize_name(requirement.name))
        if wheel and requirement.specifier.contains(parse_wheel_filename(wheel.name)[1], True):
            needed.add(wheel)
            extras = ["", *requirement.extras]
            waiting += [r for r in _requirements(wheel) if _applies(r, environment, extras)]
        else:
            lacking.add(text)
    return needed, lacking


def _requirements(wheel: Path) -> list[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        names = (n for n in archive.namelist() if n.endswith(".dist-info/METADATA"))
        metadata = BytesHeaderParser().parsebytes(archive.read(min(names, key=len)))
    return [Requirement(str(text)) for text in metadata.get_all("Requires-Dist", [])]


def _installed(wheel: Path) -> dict[str, bytes]:
    files = {}
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            parts = name.split("/")
            if parts[0].endswith(".data"):
                parts = parts[2:] if parts[1] in ("purelib", "platlib") else []
            if parts and parts[-1]:
                files["/".join(parts)] = archive.read(name)
    return files


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

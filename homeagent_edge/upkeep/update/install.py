"""Verifies and unpacks an update beside the running version, in a child process."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename

from homeagent_edge.sdk import (
    ConflictError,
    DeniedError,
    InvalidError,
    StorageError,
    parse_json,
    parse_text,
)
from homeagent_edge.support import files
from homeagent_edge.support.errors import PackageError
from homeagent_edge.support.signatures import public_key, signature_of, signed
from homeagent_edge.support.zips import Zip, make_zip, open_zip
from homeagent_edge.upkeep import releases

from . import card
from .bundle import DESCRIPTION, FORMAT, SITE, Format, Release
from .trial import DRAFT

SPARE_BYTES = 100 * 1024 * 1024
_LIBRARY_FOLDERS = (
    "import json, sys; print(json.dumps([p for p in sys.path if p.endswith('-packages')]))"
)


def install(
    file: Path,
    key_file: Path,
    folder: Path,
    base_python: str,
    running: str,
    card_socket: str = "",
    again: bool = False,
) -> tuple[str, bool]:
    """Return the version, and whether the card has taken its part.

    Nothing in the bundle is read before its signature has been checked.
    With `again`, the running version may be put in its own place.
    """
    with files.explained("install the update"):
        try:
            _check_signature(file, key_file)
            with open_zip(file) as archive:
                release = _release_in(archive)
                # An old bundle stays validly signed, with whatever faults it had.
                older = releases.ordinal(release.version) <= releases.ordinal(running)
                if older and not (again and release.version == running):
                    raise ConflictError(
                        f"{release.version} is not newer than the running {running}"
                    )
                # Twice, since it is also compiled.
                site = (it for name, it in archive.files.items() if name.startswith(SITE))
                needed = 2 * sum(member.file_size for member in site)
                if shutil.disk_usage(folder).free < needed + SPARE_BYTES:
                    raise StorageError("there is too little space for the update. Free some")
                if whole := bool(release.card and card_socket):
                    asyncio.run(card.stage(card_socket))
                _put(archive, folder / release.version, base_python)
        except PackageError as error:
            raise InvalidError(f"the update was refused: {error}") from None
    return release.version, whole


def rehearse() -> None:
    """Raises if a library that the next update needs is missing or broken."""
    key = Ed25519PrivateKey.generate()
    with tempfile.NamedTemporaryFile() as file:
        file.write(signed(make_zip({DESCRIPTION: b'{"format": 1, "version": "1"}'}), key))
        file.flush()
        signature = signature_of(Path(file.name))
        with open_zip(Path(file.name)) as archive:
            if not (signature and signature.signer([public_key(key)]) and _release_in(archive)):
                raise InvalidError("it does not know its own signature")


def _check_signature(file: Path, key_file: Path) -> None:
    lines = map(str.strip, parse_text(key_file.read_bytes(), str(key_file)).splitlines())
    trusted = [line for line in lines if line and not line.startswith("#")]
    if not (signature := signature_of(file)):
        raise PackageError("it is not signed, or is not an update bundle")
    if not signature.signer(trusted):
        raise DeniedError(
            "the update was refused: it is signed with a key that this hub does not trust"
        )


def _release_in(archive: Zip) -> Release:
    if DESCRIPTION not in archive.files:
        raise PackageError("it is not an update bundle")
    description = archive.read(DESCRIPTION, 65536)
    if parse_json(description, Format, DESCRIPTION).format > FORMAT:
        raise PackageError("it is of a newer kind. Install an earlier update first")
    release = parse_json(description, Release, DESCRIPTION)
    usable = set(sys_tags()) if release.wheels else set()
    for wheel in release.wheels:
        if not usable & parse_wheel_filename(wheel)[3]:
            raise PackageError(f"{wheel} is for another machine or another Python")
    return release


def _put(archive: Zip, home: Path, base_python: str) -> None:
    """A folder that is named for a version is whole."""
    files.remove(draft := home.with_name(DRAFT))
    try:
        _unpack(archive, draft, base_python)
        files.remove(home)
        files.move(draft, home)
    finally:
        files.remove(draft)


def _unpack(archive: Zip, home: Path, base_python: str) -> None:
    """An environment of its own, so that the release's children import the release too."""
    _run(base_python, "-m", "venv", "--without-pip", str(home))
    site = home / f"lib/python{releases.PYTHON}/site-packages"
    for name in archive.files:
        if name.startswith(SITE):
            archive.copy(name, site / name.removeprefix(SITE))
    behind = msgspec.json.decode(_run(base_python, "-c", _LIBRARY_FOLDERS), type=list[str])
    lines = (f"import site; site.addsitedir({path!a})\n" for path in behind)
    (site / "base-install.pth").write_text("".join(lines))
    # A library may hold files that do not compile, and the trial finds those that matter.
    compiling = [sys.executable, "-I", "-m", "compileall", "-qq", str(site)]
    subprocess.run(compiling, stdin=subprocess.DEVNULL, check=False)
    files.sync_tree(home)


def _run(python: str, *arguments: str) -> bytes:
    command = [python, "-I", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise StorageError(f"cannot install the update: {said[-300:]}")
    return done.stdout

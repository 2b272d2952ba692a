"""An update bundle: a signed zip file of `release.json` and `site/`, the packages to import."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from homeagent_edge.sdk import InvalidError
from homeagent_edge.support.zips import make_zip
from homeagent_edge.upkeep.plugin_manager.sources import IN_CHECKOUT, WHEN_INSTALLED

FORMAT = 1
DESCRIPTION = "release.json"
SITE = "site/"
PACKAGES = ("homeagent_edge", "homeagent_plugin", "device_drivers")

_VERSION = r"\d{1,9}(?:\.\d{1,9}){0,3}"
_VERSION_FILE = f"{SITE}homeagent_edge/__init__.py"
_VERSION_LINE = re.compile(rb'^__version__ = "(.*)"', re.MULTILINE)


class Format(Struct, frozen=True):
    format: int


class Release(Format, frozen=True):
    version: Annotated[str, Meta(pattern=rf"\A{_VERSION}\Z")]
    wheels: tuple[str, ...] = ()
    """The names of those that were unpacked into it, which say what machine they fit."""


def make(source: Path, wheels: Sequence[Path], version: str | None) -> tuple[str, bytes]:
    """The version and the bundle, not yet signed."""
    content = dict(_own_files(source))
    if not (stated := _VERSION_LINE.search(content.get(_VERSION_FILE, b""))):
        raise InvalidError(f"{source} does not hold the source of HomeAgent Edge")
    version = version or stated[1].decode()
    if not re.fullmatch(_VERSION, version, re.ASCII):
        raise InvalidError(f"{version!r} is not a version, such as 1.2.0")
    line = f'__version__ = "{version}"'.encode()
    content[_VERSION_FILE] = _VERSION_LINE.sub(line, content[_VERSION_FILE])
    for wheel in wheels:
        content = dict(_wheel_files(wheel)) | content
    release = Release(FORMAT, version, tuple(wheel.name for wheel in wheels))
    return version, make_zip(content | {DESCRIPTION: msgspec.json.encode(release)})


def _own_files(source: Path) -> Iterator[tuple[str, bytes]]:
    places = {name: name for name in (*PACKAGES, WHEN_INSTALLED)} | {IN_CHECKOUT: WHEN_INSTALLED}
    for folder, place in places.items():
        for path in (source / folder).rglob("*"):
            name = path.relative_to(source / folder)
            if path.is_file() and not {"__pycache__", "dist"} & {*name.parts}:
                yield f"{SITE}{place}/{name.as_posix()}", path.read_bytes()


def _wheel_files(wheel: Path) -> Iterator[tuple[str, bytes]]:
    try:
        parse_wheel_filename(wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                place = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", name)
                if not name.endswith("/") and not re.match(r"[^/]+\.data/", place):
                    yield SITE + place, archive.read(name)
    except (InvalidWheelFilename, zipfile.BadZipFile):
        raise InvalidError(f"{wheel} is not a wheel") from None

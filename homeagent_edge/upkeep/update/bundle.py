"""An update bundle: a signed zip file of `release.json` and `site/`, the packages to import.

`card/` holds what only root can install, laid out as on the card.
"""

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
from homeagent_edge.upkeep.releases import VERSION

FORMAT = 1
DESCRIPTION = "release.json"
SITE = "site/"
CARD = "card/"
PACKAGES = ("homeagent_edge", "homeagent_plugin", "device_drivers")

_VERSION_FILE = f"{SITE}homeagent_edge/__init__.py"
_VERSION_LINE = re.compile(rb'^__version__ = "(.*)"', re.MULTILINE)


class Format(Struct, frozen=True):
    format: int


class Release(Format, frozen=True):
    version: Annotated[str, Meta(pattern=rf"\A{VERSION.pattern}\Z")]
    wheels: tuple[str, ...] = ()
    """The names of those that were unpacked into it, which say what machine they fit."""
    card: bool = False


def make(
    source: Path, wheels: Sequence[Path], version: str | None, programs: tuple[Path, Path] | None
) -> tuple[str, bytes]:
    """The version and the bundle, not yet signed. `programs` are Node and Zigbee2MQTT."""
    content = dict(_own_files(source))
    if not (stated := _VERSION_LINE.search(content.get(_VERSION_FILE, b""))):
        raise InvalidError(f"{source} does not hold the source of HomeAgent Edge")
    version = version or stated[1].decode()
    if not VERSION.fullmatch(version):
        raise InvalidError(f"{version!r} is not a version, such as 1.2.0")
    line = f'__version__ = "{version}"'.encode()
    content[_VERSION_FILE] = _VERSION_LINE.sub(line, content[_VERSION_FILE])
    for wheel in wheels:
        content = dict(_wheel_files(wheel)) | content
    if programs:
        content |= _card_files(source, *programs)
    release = Release(FORMAT, version, tuple(wheel.name for wheel in wheels), bool(programs))
    return version, make_zip(content | {DESCRIPTION: msgspec.json.encode(release)})


def _own_files(source: Path) -> Iterator[tuple[str, bytes]]:
    places = {name: name for name in (*PACKAGES, WHEN_INSTALLED)} | {IN_CHECKOUT: WHEN_INSTALLED}
    for folder, place in places.items():
        yield from _files(source / folder, SITE + place, "dist")


def _card_files(source: Path, node: Path, zigbee2mqtt: Path) -> Iterator[tuple[str, bytes]]:
    for folder, needed, place in (
        (node, "bin/node", "opt/node"),
        (zigbee2mqtt, "node_modules/zigbee2mqtt/index.js", "opt/zigbee2mqtt"),
        (source / "systemd/homeagent_root", "__main__.py", "usr/lib/homeagent/homeagent_root"),
        (source / "systemd/units", "homeagent.service", "usr/lib/systemd/system"),
    ):
        if not (folder / needed).is_file():
            raise InvalidError(f"an update of the whole card needs {folder / needed}")
        yield from _files(folder, CARD + place, ".bin")


def _files(folder: Path, place: str, without: str) -> Iterator[tuple[str, bytes]]:
    for path in folder.rglob("*"):
        if path.is_file() and not {"__pycache__", without} & set(path.relative_to(folder).parts):
            yield f"{place}/{path.relative_to(folder).as_posix()}", path.read_bytes()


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

"""The versions that updates have installed, and which of them runs.

    RELEASES/VERSION/      a virtual environment that stands in front of the base install
    RELEASES/state.json    the one file whose replacement switches versions

The base install reads this file for as long as a card lives: fields may be added, never changed,
and it drops those that it does not know when it starts or ends a trial.
"""

import re
import sys
from pathlib import Path

import msgspec
from msgspec import Struct

from homeagent_edge import __version__
from homeagent_edge.support import files
from homeagent_edge.support.errors import InvalidError
from homeagent_edge.support.parsing import parse_json

FOLDER_VARIABLE = "HOMEAGENT_RELEASES_DIR"
BASE_VARIABLE = "HOMEAGENT_BASE_PYTHON"
"""Set for a release by the base install that started it."""
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
BASE = f"{__version__} on Python {PYTHON}"
"""What `State.base` is when this version is the base install."""
ANY_PLUGIN = "*"
VERSION = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}")


class Trial(Struct, frozen=True):
    version: str
    data_dir: str
    failing: tuple[str, ...] = ()
    """Plugins that had failed before the update, and so do not count. Or `ANY_PLUGIN`."""
    started: bool = False
    problem: str = ""
    copies: int = 0
    """How often copying the data was begun."""
    card: bool = False
    """Whether the card's own programs are on trial with it. The root helper reads this file too."""
    zigbee: bool = False
    """Whether Zigbee2MQTT ran before, and so must run again."""


class Result(Struct, frozen=True):
    version: str
    outcome: str
    """installed, rolled_back or failed. The base install must not choke on a later word."""
    at: float
    reason: str = ""


class State(Struct, frozen=True):
    format: int = 1
    base: str = ""
    """The versions of the base install and of Python that the releases were put in front of."""
    current: str = ""
    """Blank is the base install."""
    trial: Trial | None = None
    last: Result | None = None


def read(folder: Path) -> State:
    try:
        return parse_json((folder / "state.json").read_bytes(), State, "state.json")
    except FileNotFoundError:
        return State()
    except PermissionError:
        raise
    except (OSError, InvalidError):
        # Damaged. The base install might not read the data any more, and a release will.
        names = (path.parents[1].name for path in folder.glob("[0-9]*/bin/python"))
        found = [name for name in names if name.replace(".", "").isdecimal()]
        return State(base=BASE, current=min(found, key=ordinal, default=""))


def write(folder: Path, state: State) -> None:
    with files.explained("record which version runs"):
        files.save(folder / "state.json", msgspec.json.encode(state))


def python_of(folder: Path, version: str) -> Path:
    return folder / version / "bin/python"


def snapshot_of(data: Path) -> Path:
    """Its `new` folder holds the data as it was before the trial."""
    return data / ".upkeep/before-update"


def ordinal(version: str) -> tuple[int, ...]:
    """For comparing versions, which are numbers between dots."""
    try:
        numbers = [int(part) for part in version.split(".")]
    except ValueError:
        raise InvalidError(f"{version!r} is not a version, such as 1.2.0") from None
    return (*numbers, *[0] * (4 - len(numbers)))

"""`plugins.json`: which plugins are off, and what they are configured with."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.sdk import InvalidError, parse_json, parse_text
from homeagent_edge.support.files import replace_file

FILE_NAME = "plugins.json"
KERNEL_PARTS = {"kernel", "store", "bus", "identity", "auth", "policy", "secrets", "audit"}


class ProfileEntry(Struct, frozen=True, forbid_unknown_fields=True):
    config: dict[str, Any] = {}


# A misspelt "disabled" must not leave a plugin running, so unknown keys are errors.
class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    disabled: tuple[str, ...] = ()
    entries: dict[str, ProfileEntry] = {}

    def warnings(self, known: set[str]) -> list[str]:
        return [
            f"{name} is part of the kernel, which cannot be disabled or configured here"
            if name in KERNEL_PARTS
            else f"{FILE_NAME} names {name}, but there is no such plugin"
            for name in sorted({*self.disabled, *self.entries} - known)
        ]


def read_profile(folder: Path) -> Profile:
    path = folder / FILE_NAME
    try:
        text = parse_text(path.read_bytes(), str(path))
    except FileNotFoundError:
        return Profile()
    except OSError as error:
        raise InvalidError(f"cannot read {path}: {error.strerror}") from None
    return parse_json(text, Profile, str(path))


def read_profile_for_start(folder: Path) -> tuple[Profile, str]:
    """With what is wrong with it, if anything. Then it holds as much as can be made out."""
    try:
        return read_profile(folder), ""
    except InvalidError as error:
        fault = str(error)
    try:
        given = parse_json((folder / FILE_NAME).read_bytes(), dict[str, Any])
    except (InvalidError, OSError):
        return Profile(), fault
    # Any list may be a misspelt "disabled", and what it names must not run.
    listed = (name for value in given.values() if isinstance(value, list) for name in value)
    entries = given["entries"] if isinstance(given.get("entries"), dict) else {}
    configs = {
        name: ProfileEntry(entry["config"])
        for name, entry in entries.items()
        if isinstance(entry, dict) and isinstance(entry.get("config"), dict)
    }
    return Profile(tuple(name for name in listed if isinstance(name, str)), configs), fault


def write_profile(folder: Path, profile: Profile) -> None:
    replace_file(folder / FILE_NAME, msgspec.json.format(msgspec.json.encode(profile)) + b"\n")

"""Swaps a plugin's files atomically: a power cut leaves the old version or the new.

    plugins/NAME/                 the plugin
    plugins/.records/NAME.json    where it came from
    plugins/.work/NAME/           a change under way: new/, old/, record.json
    plugins/.incoming/            packages as they arrive

A change stays undecided, and `undo` takes it back, for as long as `record.json` is in its work
folder. Moving that file to `.records` decides it.
"""

import contextlib
import logging
import os
import shutil
from pathlib import Path

import msgspec

from homeagent_edge.contracts.packages import Provenance
from homeagent_edge.sdk import InvalidError, parse_json
from homeagent_edge.support.files import move, replace_file, sync

_LOG = logging.getLogger("homeagent.packages")


class PluginFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.incoming = folder / ".incoming"
        self._records = folder / ".records"
        self._work = folder / ".work"

    def recover(self) -> list[str]:
        """Take back whatever was under way, and name the plugins whose install that ended."""
        shutil.rmtree(self.incoming, ignore_errors=True)
        return [work.name for work in sorted(self._work.glob("*")) if self.undo(work.name)]

    def record(self, name: str) -> Provenance | None:
        """None for a folder that was put there by hand."""
        path = self._records / f"{name}.json"
        try:
            return parse_json(path.read_bytes(), Provenance, str(path))
        except FileNotFoundError:
            return None
        except (OSError, InvalidError) as error:
            _LOG.warning("where %s came from is not known: %s", name, error)
            return None

    def begin(self, name: str) -> Path:
        """An empty folder for the new version."""
        self.undo(name)
        new = self._work / name / "new"
        new.mkdir(parents=True)
        self._records.mkdir(exist_ok=True)
        return new

    def prepare(self, name: str, record: Provenance) -> None:
        """Put the new version on the disk. The old one may still be running."""
        work = self._work / name
        for path in (*work.rglob("*"), self._work, self.folder, self.folder.parent):
            sync(path)
        replace_file(work / "record.json", msgspec.json.format(msgspec.json.encode(record)) + b"\n")

    def swap(self, name: str) -> None:
        work, place = self._work / name, self.folder / name
        if os.path.lexists(place):
            move(place, work / "old")
        move(work / "new", place)

    def commit(self, name: str) -> None:
        move(self._work / name / "record.json", self._records / f"{name}.json")
        shutil.rmtree(self._work / name, ignore_errors=True)

    def undo(self, name: str) -> bool:
        """Whether there was an undecided change. It may itself be cut short, and run again."""
        work, place = self._work / name, self.folder / name
        undecided = (work / "record.json").exists()
        if undecided:
            if not (work / "new").exists() and place.exists():
                move(place, work / "new")
            if os.path.lexists(work / "old"):
                move(work / "old", place)
            (work / "record.json").unlink()
            sync(work)
        shutil.rmtree(work, ignore_errors=True)
        return undecided

    def remove(self, name: str) -> None:
        work = self.begin(name).parent
        move(self.folder / name, work / "old")
        with contextlib.suppress(FileNotFoundError):
            (self._records / f"{name}.json").unlink()
        shutil.rmtree(work, ignore_errors=True)

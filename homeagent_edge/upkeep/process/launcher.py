"""Starts the release that should run, and rolls back one that failed its trial.

A new release gets one start. Unless it has recorded that it is healthy, the next start puts the
version and the data back. So going back needs nothing from the release that failed.
"""

import contextlib
import os
import shutil
import signal
import stat
import sys
import time
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from homeagent_edge.kernel.folder_lock import hold
from homeagent_edge.support import data_folder, files
from homeagent_edge.support.errors import StorageError
from homeagent_edge.upkeep import releases
from homeagent_edge.upkeep.releases import Result, State, Trial

TRIAL_SECONDS = 900
RESERVE_BYTES = 1024 * 1024
MAX_COPIES = 3


def hand_over() -> None:
    """For commands other than `run`. It returns if the base install is the one to run."""
    with contextlib.suppress(PermissionError):  # another user gets the base install
        if (folder := _folder()) and (state := releases.read(folder)).base == releases.BASE:
            _become(folder, state.current)


def launch(data: Path) -> None:
    """For `run`. It returns if the base install is the one to run."""
    if not (folder := _folder()):
        return
    release = hold(data)
    try:
        state = _advance(folder, data)
    finally:
        release()
    if state.trial and state.trial.data_dir == str(data):
        # An alarm outlives exec, and ends a release that hangs without ever judging itself.
        signal.alarm(int(os.environ.get("HOMEAGENT_UPDATE_DEADLINE", TRIAL_SECONDS)))
        _become(folder, state.trial.version)
        signal.alarm(0)
    _become(folder, state.current)


def start_again() -> NoReturn:
    signal.alarm(0)
    if python := os.environ.pop(releases.BASE_VARIABLE, ""):
        _execute([python, "-P", "-m", "homeagent_edge", *sys.argv[1:]])
    _execute([sys.executable, *sys.orig_argv[1:]])


def _folder() -> Path | None:
    named = os.environ.get(releases.FOLDER_VARIABLE)
    return Path(named) if named and releases.BASE_VARIABLE not in os.environ else None


def _become(folder: Path, version: str) -> None:
    if version and (python := releases.python_of(folder, version)).exists():
        os.environ[releases.BASE_VARIABLE] = sys.executable
        _execute([str(python), "-I", "-m", "homeagent_edge", *sys.argv[1:]])


def _execute(command: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execv(command[0], command)


def _advance(folder: Path, data: Path) -> State:
    data_folder.finish_swap(data)
    state = releases.read(folder)
    trial = state.trial
    if state.base != releases.BASE:  # installed anew, which outranks earlier updates
        state = State(base=releases.BASE)
    elif not trial or trial.data_dir != str(data):
        return state
    elif trial.started:
        state = _roll_back(folder, state, trial, data)
    else:
        return _begin(folder, state, trial, data)
    # On a full disk the hub must still start, so that its owner can free some.
    with contextlib.suppress(OSError, StorageError):
        folder.mkdir(parents=True, exist_ok=True)
        releases.write(folder, state)
    return state


def _begin(folder: Path, state: State, trial: Trial, data: Path) -> State:
    """Whatever goes wrong here, the version from before starts."""
    reason = "copying it was cut short each time"
    try:
        if trial.copies < MAX_COPIES:
            releases.write(folder, replace(state, trial=replace(trial, copies=trial.copies + 1)))
            _copy(data)
            releases.write(folder, begun := replace(state, trial=replace(trial, started=True)))
            return begun
    except Exception as error:
        reason = str(error)[:300]
    with contextlib.suppress(OSError, RecursionError):
        files.remove(releases.snapshot_of(data))
    reason = f"the data could not be copied first: {reason}"
    state = replace(state, trial=None, last=Result(trial.version, "failed", time.time(), reason))
    with contextlib.suppress(StorageError):
        releases.write(folder, state)
    return state


def _copy(data: Path) -> None:
    snapshot, staying = releases.snapshot_of(data), set(data.iterdir())
    staying -= set(data_folder.contents(data))

    def left_out(parent: str, names: list[str]) -> list[str]:
        paths = (Path(parent, name) for name in names)
        return [path.name for path in paths if path in staying or _special(path)]

    files.remove(snapshot)
    try:
        shutil.copytree(data, snapshot / "new", symlinks=True, ignore=left_out)
    except shutil.Error as errors:
        raise OSError(errors.args[0][0][2]) from None
    if (database := data / data_folder.DATABASE).is_symlink():  # the release will change it
        for suffix in ("", "-wal"):
            (copy := snapshot / "new" / (database.name + suffix)).unlink(missing_ok=True)
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(f"{database.resolve()}{suffix}", copy)
    # Going back must work on a disk that the release has filled.
    (snapshot / "reserve").write_bytes(os.urandom(RESERVE_BYTES))
    files.sync_tree(snapshot)


def _special(path: Path) -> bool:
    return stat.S_IFMT(path.lstat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


def _roll_back(folder: Path, state: State, trial: Trial, data: Path) -> State:
    if trial.version != state.current:
        with contextlib.suppress(OSError):
            files.remove(folder / trial.version)
    if (snapshot := releases.snapshot_of(data)).exists():
        with files.explained("take the update back"):
            files.remove(snapshot / "reserve")
            data_folder.decide_swap(data, snapshot, "failed-update")
        data_folder.finish_swap(data)
    reason = trial.problem or "it stopped before it had proved healthy"
    print(f"Version {trial.version} was rolled back: {reason}", file=sys.stderr)
    result = Result(trial.version, "rolled_back", time.time(), reason)
    return replace(state, trial=None, last=result)

"""What a card does for every later release. These stand-ins know it by its files alone."""

import json
import os
import subprocess
import sys

import pytest

from homeagent_edge.sdk import StorageError
from homeagent_edge.upkeep import releases
from homeagent_edge.upkeep.process import launcher
from homeagent_edge.upkeep.update import install
from tests.upkeep.publisher import Publisher
from tests.upkeep.steps import terminal
from tests.upkeep.test_power_cuts import OLD, cut_at, fill, held

LATER = """
import json, os, pathlib, sys
file = pathlib.Path(os.environ["HOMEAGENT_RELEASES_DIR"], "state.json")
state = json.loads(file.read_text()) if file.read_text().endswith("}") else {}
if trial := state.get("trial"):
    last = {"version": trial["version"], "outcome": "a later word", "at": 1, "more": 1}
    state |= {"current": trial["version"], "trial": None, "last": last, "format": 2, "more": []}
    file.write_text(json.dumps(state))
print("a later release", *sys.argv[1:2])
"""


async def test_a_release_that_breaks_after_its_trial_can_be_rescued(tmp_path):
    publisher, data = Publisher(tmp_path), fill(tmp_path / "data", OLD)

    def homeagent(command):
        arguments = [sys.executable, "-m", "homeagent_edge", command, "--data-dir", data]
        done = subprocess.run(arguments, env=os.environ | publisher.env, capture_output=True)
        return done.stdout.decode().strip()

    async def rescue(bundle):
        return await terminal(data, "rescue", "-", input=bundle, env=publisher.env)

    assert "9.0 is installed" in (await rescue(good := publisher.stub("9.0", LATER))).stdout
    assert homeagent("run") == "a later release run"
    assert homeagent("a-later-command") == "a later release a-later-command"

    next(tmp_path.glob("releases/9.0/**/__main__.py")).write_text("worn out (")
    assert homeagent("run") == ""
    assert "does not trust" in (await rescue(publisher.stub("9.1", key="other.pem"))).stderr
    assert "not newer" in (await rescue(publisher.stub("8.0", LATER))).stderr
    assert (await rescue(good)).exit_code == 0
    assert homeagent("run") == "a later release run"

    (tmp_path / "releases/state.json").write_bytes(bytes(100))
    assert homeagent("run") == "a later release run"
    assert held(data) == OLD


@pytest.fixture
def on_trial(tmp_path, monkeypatch):
    """The data, just before a trial. The release is not there, so nothing is started."""
    monkeypatch.setenv(releases.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(launcher.signal, "alarm", lambda seconds: None)
    trial = releases.Trial("9.0", str(data := fill(tmp_path / "data", OLD)))
    releases.write(tmp_path, releases.State(base=releases.BASE, trial=trial))
    return data


def outcome(data):
    state = json.loads((data.parent / "state.json").read_text())
    assert not state["trial"] and not releases.snapshot_of(data).exists()
    return state["last"]["outcome"], state["last"]["reason"]


def test_data_that_cannot_be_copied_stops_the_update_and_not_the_hub(on_trial):
    folder = on_trial / "plugins"
    for _ in range(600):
        (folder := folder / "d").mkdir()
    launcher.launch(on_trial)
    assert outcome(on_trial)[0] == "failed"


def test_a_copy_that_is_killed_each_time_is_given_up(on_trial):
    for _ in range(launcher.MAX_COPIES):
        assert cut_at(6, launcher.launch, on_trial)
    launcher.launch(on_trial)
    assert "cut short each time" in outcome(on_trial)[1]


def test_a_database_on_another_disk_goes_back_too(on_trial, tmp_path):
    elsewhere = (on_trial / "hub.db").rename(tmp_path / "elsewhere.db")
    (on_trial / "hub.db-wal").rename(tmp_path / "elsewhere.db-wal")
    (on_trial / "hub.db").symlink_to(elsewhere)
    launcher.launch(on_trial)
    elsewhere.write_text("of a newer format")
    launcher.launch(on_trial)
    assert (outcome(on_trial)[0], held(on_trial)) == ("rolled_back", OLD)


def test_an_install_that_is_cut_short_leaves_no_half_release(tmp_path, monkeypatch):
    publisher = Publisher(tmp_path)
    publisher.stub("9.0")
    (folder := tmp_path / "releases").mkdir()

    def run(python, *arguments):
        if "venv" in arguments:
            os.makedirs(f"{arguments[-1]}/bin")  # noqa: PTH103
        return b"[]"

    monkeypatch.setattr(install, "_run", run)
    monkeypatch.setattr(install.subprocess, "run", lambda *arguments, **options: None)
    step = 0
    while cut_at(step, install.install, tmp_path / "bundle", publisher.keys, folder, "", "1"):
        assert not (folder / "9.0").exists() or list(folder.glob("9.0/**/base-install.pth"))
        step += 1
    assert step > 4 and [path.name for path in folder.iterdir()] == ["9.0"]


@pytest.mark.parametrize("started", [False, True])
def test_a_full_disk_never_keeps_the_old_version_from_starting(on_trial, monkeypatch, started):
    def full(folder, state):
        raise StorageError("no space")

    if started:
        launcher.launch(on_trial)
        (on_trial / "hub.db").write_text("of a newer format")
    monkeypatch.setattr(releases, "write", full)
    for _ in range(2):
        launcher.launch(on_trial)
        assert held(on_trial) == OLD and not releases.snapshot_of(on_trial).exists()

"""What can be checked of the recipe and the units without building a card."""

import hashlib
import json
import lzma
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, program

SCRIPTS = [
    *ROOT.glob("image/**/*.sh"),
    *ROOT.glob("systemd/*.sh"),
    *ROOT.glob("tests/image/**/*.sh"),
]
UNITS = [*ROOT.glob("systemd/units/*"), *ROOT.glob("image/**/usr/lib/systemd/system/*")]


def test_the_scripts_pass_shellcheck():
    files = [*SCRIPTS, ROOT / "image/config", ROOT / "systemd/files/homeagent"]
    done = subprocess.run([program("shellcheck"), "-x", *files], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_every_step_is_executable_since_pi_gen_skips_one_that_is_not():
    steps = [script for script in SCRIPTS if script.name.endswith("run.sh")]
    assert steps
    assert [step for step in steps if not os.access(step, os.X_OK)] == []


def test_systemd_accepts_the_units(root):
    analyze = program("systemd-analyze")
    folder = root.path / "usr/lib/systemd/system"
    folder.mkdir(parents=True)
    for unit in UNITS:
        shutil.copy(unit, folder)
    for target in ("sysinit", "basic", "sockets", "shutdown", "local-fs"):
        (folder / f"{target}.target").write_text("[Unit]\n")
    for needed in (
        "opt/homeagent/venv/bin/homeagent",
        "opt/node/bin/node",
        "usr/bin/python3",
        "bin/sh",
    ):
        root.put(needed).chmod(0o755)
    names = [unit.name.replace("@", "@1") for unit in UNITS]
    done = subprocess.run([analyze, "verify", f"--root={root.path}", *names], capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")  # a misspelt key is only a warning


def test_the_imager_manifest_describes_the_image(tmp_path):
    content = b"card" * 1000
    (image := tmp_path / "card.img.xz").write_bytes(lzma.compress(content))
    command = [sys.executable, ROOT / "image/manifest.py", image, "https://example.org/v1/"]
    [system] = json.loads(subprocess.check_output(command))["os_list"]
    assert system["url"] == "https://example.org/v1/card.img.xz"
    assert system["extract_size"] == len(content)
    assert system["extract_sha256"] == hashlib.sha256(content).hexdigest()
    assert system["image_download_size"] == image.stat().st_size
    assert system["init_format"] == "cloudinit-rpi"


def test_the_workflows_pass_actionlint():
    """Debian does not package it, so CI goes without."""
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("actionlint is not installed")
    done = subprocess.run([actionlint], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout

"""Updates of Zigbee2MQTT, Node, the units and this helper. They stay or go with the hub's.

    RELEASES/a, RELEASES/b    two releases, each laid out as the root is
    RELEASES/current          a link to the one that stayed. Without it, the card is as built
    ON_TRIAL                  a link to the one on trial, which a power cut forgets
    PENDING                   its version, and the files from before it, until the verdict

A systemd generator puts the linked release's units in front of the card's own. Only the copy of
this module that the card was built with runs, so no update can break the way back.
"""

import base64
import contextlib
import json
import os
import shutil
import time
from pathlib import Path

import card_bundle
import zigbee
from system import STATE, Json, RefusedError, System

RELEASES = "opt/homeagent/card"
ON_TRIAL = "run/homeagent-card/trial"
PENDING = f"{STATE}/card-trial.json"
BUILT_WITH = "usr/lib/homeagent/version"
HUB = "var/lib/homeagent/releases"
WATCHER = "homeagent-card-trial.service"
# Longer than the hub's own deadline, which normally decides.
TRIAL_SECONDS = 20 * 60
START_SECONDS = 5 * 60

# What a release may convert to a form that the one before cannot read, and its owner.
_SAVED = {f"{zigbee.DATA}/{name}": "zigbee2mqtt" for name in zigbee.FILES} | {
    f"{STATE}/{name}.json": "root" for name in ("logins", "own-logins", "zigbee")
}


def _version(release: Path) -> str | None:
    """It is written last, so a release that has one is whole."""
    return (release / "version").read_text() if (release / "version").exists() else None


def _spare(system: System) -> Path:
    folder = system.root / RELEASES
    return folder / ("b" if (folder / "current").resolve().name == "a" else "a")


def status(system: System, _: Json) -> Json:
    built_with = (system.read(BUILT_WITH) or b"0").decode().strip()
    return {
        "version": _version(system.root / RELEASES / "current") or built_with,
        "trial": _version(system.root / ON_TRIAL),
    }


def _ordinal(version: str) -> list[int]:
    return [*map(int, version.split(".")), 0, 0, 0][:4]


def _remove(folder: Path) -> None:
    if folder.exists():
        (folder / "version").unlink(missing_ok=True)
        shutil.rmtree(folder)


def stage(system: System, _: Json) -> Json:
    """Takes the bundle that the hub has received. Nothing that runs is changed."""
    if system.read(PENDING):
        raise RefusedError("the last update is still being judged: try again in a minute", 409)
    home, scratch = _spare(system), system.root / RELEASES / "scratch"
    _remove(home)
    _remove(scratch)
    scratch.mkdir(parents=True)
    scratch.chmod(0o700)
    try:
        card_bundle.take(system, f"{HUB}/incoming", bundle := scratch / "bundle")
        version, running = card_bundle.version_of(bundle), status(system, {})["version"]
        if _ordinal(version) < _ordinal(running):  # the same again mends damaged files
            raise RefusedError(f"{version} is older than the card's {running}", 409)
        card_bundle.unpack(system, bundle, home)
        system.run("sync", "--file-system", str(home))
        system.write(f"{RELEASES}/{home.name}/version", version.encode())
    except (OSError, ValueError, RefusedError):
        _remove(home)
        raise
    finally:
        _remove(scratch)
    return {"version": version}


def begin(system: System, _: Json) -> Json:
    """Puts the staged release on trial. The hub has recorded its own, and restarts next."""
    version = _version(_spare(system))
    if not version or _hub_trial(system).get("version") != version or system.read(PENDING):
        raise RefusedError("no update is waiting for its trial", 409)
    try:
        system.run("systemctl", "stop", zigbee.UNIT)
        with system.alone("state"):
            saved = {name: base64.b64encode(system.read(name) or b"").decode() for name in _SAVED}
        pending = {"version": version, "release": _spare(system).name, "began": time.monotonic()}
        system.write(PENDING, json.dumps(pending | {"files": saved}).encode())
        (system.root / ON_TRIAL).parent.mkdir(parents=True, exist_ok=True)
        (system.root / ON_TRIAL).symlink_to(_spare(system))
        _switch(system)
        system.run("systemctl", "--no-block", "restart", WATCHER)
    except (OSError, RefusedError):
        _take_back(system)
        _switch(system)
        raise
    return {}


def _switch(system: System) -> None:
    """Starts everything but the hub anew, from whichever release is linked."""
    system.run("systemctl", "daemon-reload")
    try:
        system.run("systemctl", "restart", "homeagent-provision.service", "homeagent-root.socket")
    finally:
        system.run("systemctl", "--no-block", "try-reload-or-restart", "mosquitto.service")
        system.run("systemctl", "--no-block", "restart", zigbee.UNIT)


def _hub_record(system: System, key: str) -> Json:
    """The hub's user writes this. At worst, it keeps or drops a release that root has verified."""
    with contextlib.suppress(OSError, ValueError, RecursionError, RefusedError, AttributeError):
        if isinstance(found := json.loads(system.read(f"{HUB}/state.json") or b"").get(key), dict):
            return found
    return {}


def _hub_trial(system: System) -> Json:
    return _hub_record(system, "trial")


def _pending(system: System) -> Json:
    return system.load("card-trial")


def _keep_if_hub_did(system: System) -> bool:
    wanted = {"version": _pending(system)["version"], "outcome": "installed"}
    if _hub_trial(system) or not wanted.items() <= _hub_record(system, "last").items():
        return False
    folder = system.root / RELEASES
    (folder / "next").unlink(missing_ok=True)
    (folder / "next").symlink_to(_pending(system)["release"])
    system.rename(f"{RELEASES}/next", f"{RELEASES}/current")
    system.remove(ON_TRIAL)
    system.remove(PENDING)
    _remove(_spare(system))
    return True


def _take_back(system: System) -> None:
    """It may be cut short and done again."""
    system.remove(ON_TRIAL)
    if pending := _pending(system):
        _remove(system.root / RELEASES / pending["release"])  # first, to make room
        with system.alone("state"):
            for name, owner in _SAVED.items():
                if content := base64.b64decode(pending["files"][name]):
                    system.write(name, content, owner)
                else:
                    system.remove(name)
        system.remove(PENDING)


def settle(system: System, _: Json) -> Json:
    """After a power cut in a trial, before anything that was on trial starts."""
    if _pending(system) and not os.path.lexists(system.root / ON_TRIAL):
        if _keep_if_hub_did(system):
            system.run("systemctl", "daemon-reload")
        else:
            _take_back(system)
    return {}


def follow(system: System, _: Json) -> Json:
    """Acts on the hub's verdict, once there is one."""
    if not (pending := _pending(system)) or _keep_if_hub_did(system):
        return {"over": True}
    trial, seconds = _hub_trial(system), time.monotonic() - pending["began"]
    # A release whose unit cannot start the hub never gets as far as copying the data.
    if trial and seconds < (TRIAL_SECONDS if trial.get("copies") else START_SECONDS):
        return {"over": False}
    tried = system.run("systemctl", "cat", "homeagent.service", check=False)
    system.run("systemctl", "stop", zigbee.UNIT, check=False)
    _take_back(system)
    _switch(system)
    if trial or _settings(tried) != _settings(system.run("systemctl", "cat", "homeagent.service")):
        system.run("systemctl", "--no-block", "restart", "homeagent.service")
    return {"over": True}


def _settings(unit: str) -> list[str]:
    return [line for line in unit.splitlines() if not line.startswith("#")]

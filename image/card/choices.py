"""homeagent.txt, on the part of the card that any computer can write."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from helper import Helper, HelperError

FILE = "boot/firmware/homeagent.txt"
_CODES = "etc/homeagent/card.env"
_LINE = re.compile(r"^[ \t]*(\w+)[ \t]*=(.*)$", re.MULTILINE)
_JOIN_TRIES = 3
_UNFIT = "# The hotspot cannot open unless the setup code is 8 to 63 plain characters."


def _text(root: Path) -> str:
    """A byte that is not Unicode becomes a mark, and a line with one is then refused."""
    try:
        raw = (root / FILE).read_bytes()
    except FileNotFoundError:
        return ""
    return re.sub(r"\r\n?", "\n", raw.decode(json.detect_encoding(raw), "replace"))


def _read(root: Path) -> dict[str, str]:
    """Quotes around a value keep its outer spaces."""
    found = {key.lower(): value.strip() for key, value in _LINE.findall(_text(root))}
    return {key: re.sub(r'^"(.*)"$', r"\1", value) for key, value in found.items()}


def _write(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _wiped(text: str, keys: str) -> str:
    return re.sub(rf"(?im)^[ \t]*({keys})[ \t]*=.*$", r"#\1=", text)


def _report(root: Path, text: str, label: str, result: str) -> None:
    """Into the file, since a hub with no network or no page has no other voice."""
    kept = re.sub(rf"(?m)^# {label}: .*\n?", "", text).rstrip("\n")
    _write(root / FILE, f"{kept}\n# {label}: {result}\n")


def pass_on_codes(root: Path) -> None:
    chosen, codes = _read(root), {}
    if code := chosen.get("setup_code"):
        if not re.fullmatch(r"[ -~]{8,63}", code) and _UNFIT not in (text := _text(root)):
            _write(root / FILE, f"{text.rstrip()}\n{_UNFIT}\n")
        codes["HOMEAGENT_SETUP_CODE"] = code
    if code := chosen.get("reset_code"):
        result = "refused, since it needs 8 or more letters and digits"
        if len(re.findall(r"[A-Za-z0-9]", code)) >= 8:
            codes["HOMEAGENT_RESET_CODE"], result = code, "taken for one start of the hub"
        _report(root, _wiped(_text(root), "reset_code"), "Reset code", result)
    quoted = {name: re.sub(r'["\\$`]', r"\\\g<0>", code) for name, code in codes.items()}
    if quoted:
        _write(root / _CODES, "".join(f'{name}="{code}"\n' for name, code in quoted.items()))
    else:
        (root / _CODES).unlink(missing_ok=True)


def take_update(root: Path) -> None:
    """The way to mend a hub that no longer starts. The hub's user cannot read the file itself."""
    found = (root / FILE).parent.glob("[!.]*")  # macOS leaves a ._ file beside each
    if not (bundles := [path for path in found if path.suffix.lower() == ".haupdate"]):
        return
    if len(bundles) > 1:
        _report(root, _text(root), "Update", "leave only one .haupdate file here")
        return
    with bundles[0].open("rb") as bundle:
        command = [str(root / "usr/local/bin/homeagent"), "rescue", "-"]
        done = subprocess.run(command, stdin=bundle, capture_output=True, check=False)
    if not done.returncode:
        bundles[0].unlink()
    said = (done.stderr if done.returncode else done.stdout).decode(errors="replace")
    _report(root, _text(root), "Update", (said.strip() or "no answer").splitlines()[-1])


def join_wifi(root: Path, helper: Helper, pause: float) -> None:
    chosen = _read(root)
    if not (name := chosen.get("wifi_name")):
        return
    given = {key: chosen.get(f"wifi_{key}", "") for key in ("password", "country")}
    text = _text(root)
    if "\ufffd" in name + given["password"]:
        _report(root, text, "Wi-Fi", "type the name and password again, and save this as UTF-8")
        return
    for _ in range(_JOIN_TRIES):  # the radio may not be up yet
        time.sleep(pause)
        try:
            helper.ask("wifi.join", ssid=name, **given)
        except HelperError as error:
            result = str(error)
        else:
            text = _wiped(text, "wifi_name|wifi_password")
            result = f"joined {name}"
            break
    _report(root, text, "Wi-Fi", result)

"""Verifies an update as root, whatever the hub made of it, and unpacks its part for the card."""

import base64
import hashlib
import json
import os
import re
import shutil
import stat
import zipfile
from pathlib import Path

from system import RefusedError, System

KEYS = "etc/homeagent/update-keys"
MAX_BUNDLE_BYTES = 400 * 1024 * 1024
SPARE_BYTES = 100 * 1024 * 1024
UNITS = "usr/lib/systemd/system"
REPLACED = ("/opt/node/", "/opt/zigbee2mqtt/", "/usr/lib/homeagent/homeagent_root")
"""What a release has its own copy of. Its units are pointed at those copies."""

_PART = "card/"
_TAG = b"hmap-signature-1 "
_COMMENT = re.compile(rb"\x7a\x00" + _TAG + rb"[0-9a-f]{16} ([A-Za-z0-9+/]{86}==)")
_COMMENT_BYTES = 124  # with its length
_ED25519_DER = bytes.fromhex("302a300506032b6570032100")


def take(system: System, source: str, copy: Path) -> None:
    """The hub's user could change its own file between the check and the unpacking."""
    handle = os.open(system.root / source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    with os.fdopen(handle, "rb") as file:
        found = os.fstat(handle)
        if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_BUNDLE_BYTES:
            raise RefusedError("the update is too large, or is not a plain file")
        _need_space(copy.parent, found.st_size)
        digest, left = hashlib.sha256(), max(found.st_size - _COMMENT_BYTES, 0)
        with copy.open("xb") as target:
            while left and (chunk := file.read(min(left, 1 << 20))):
                digest.update(chunk)
                target.write(chunk)
                left -= len(chunk)
            target.write(tail := file.read(_COMMENT_BYTES))
    if left or not (comment := _COMMENT.fullmatch(tail)):
        raise RefusedError("the update is not signed")
    if not _trusted(system, copy.parent, _TAG + digest.digest(), base64.b64decode(comment[1])):
        raise RefusedError("the update is not signed with a key that this card trusts", 403)


def _trusted(system: System, scratch: Path, message: bytes, signature: bytes) -> bool:
    (scratch / "message").write_bytes(message)
    (scratch / "signature").write_bytes(signature)
    command = ["pkeyutl", "-verify", "-rawin", "-pubin", "-keyform", "DER"]
    for flag, name in (("-inkey", "key"), ("-in", "message"), ("-sigfile", "signature")):
        command += [flag, str(scratch / name)]
    listed = (system.read(KEYS) or b"").decode("utf-8-sig", "replace")
    for key in re.findall(r"(?m)^\s*ed25519:([0-9a-fA-F]{64})\s*$", listed):
        (scratch / "key").write_bytes(_ED25519_DER + bytes.fromhex(key))
        if "Verified Successfully" in system.run("openssl", *command, check=False):
            return True
    return False


def version_of(bundle: Path) -> str:
    try:
        with zipfile.ZipFile(bundle) as archive:
            return str(json.loads(archive.read("release.json"))["version"])
    except (KeyError, zipfile.BadZipFile):  # the same key may have signed a plugin
        raise RefusedError("that is not an update bundle") from None


def unpack(system: System, bundle: Path, home: Path) -> None:
    with zipfile.ZipFile(bundle) as archive:
        members = [it for it in archive.infolist() if it.filename.startswith(_PART)]
        _need_space(bundle.parent, sum(member.file_size for member in members))
        for member in members:
            member.filename = member.filename.removeprefix(_PART)
            path = Path(archive.extract(member, home))  # which keeps it inside
            path.chmod(0o755 if member.external_attr >> 16 & 0o100 else 0o644)
    for needed in (*REPLACED, f"/{UNITS}/homeagent.service"):
        if not (home / needed[1:]).exists():
            raise RefusedError(f"the update lacks {needed}")
    place = Path("/") / home.relative_to(system.root)
    for unit in list((home / UNITS).iterdir()):
        text = re.sub("|".join(REPLACED), lambda path: f"{place}{path[0]}", unit.read_text())
        unit.write_text(text)
        for target in " ".join(re.findall(r"(?m)^WantedBy=(.*)", text)).split():
            (wants := unit.with_name(f"{target}.wants")).mkdir(exist_ok=True)
            (wants / unit.name).symlink_to(f"../{unit.name}")
    # With no stick chosen, the trial would never run it.
    system.run("setpriv", "--reuid=zigbee2mqtt", str(home / "opt/node/bin/node"), "--version")


def _need_space(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size + SPARE_BYTES:
        raise RefusedError("there is too little space for the update. Free some", 507)

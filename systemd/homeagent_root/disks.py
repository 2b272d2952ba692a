"""USB sticks for backups. One is mounted only while it is used, so it may be pulled out."""

import json
import os
import pwd
import re
from pathlib import Path

from system import Json, RefusedError, System, text

FOLDER = "homeagent-backups"
# By the name that lsblk gives each: whether it has owners of its own.
_FILE_SYSTEMS = {"vfat": False, "exfat": False, "ext4": True}
_ID = re.compile(r"[0-9A-Fa-f-]{8,36}")


def _place(uuid: str) -> str:
    return f"/media/homeagent-{uuid}"


def _found(system: System) -> list[Json]:
    columns = "NAME,TRAN,MODEL,UUID,LABEL,FSTYPE,SIZE,MOUNTPOINTS"
    listing = system.run("lsblk", "--json", "--bytes", "--paths", "--output", columns) or "{}"
    found = []
    for disk in json.loads(listing).get("blockdevices", []):
        parts = disk.get("children", [disk])
        places = {place for part in parts for place in part["mountpoints"] if place}
        # A disk that the system runs from, or that its owner has mounted, is left alone.
        if disk["tran"] == "usb" and all(place.startswith(_place("")) for place in places):
            usable = (part for part in parts if _ID.fullmatch(part["uuid"] or ""))
            found += [part | {"model": disk["model"]} for part in usable if part["label"] != "EFI"]
    return found


def listed(system: System, _: Json) -> Json:
    return {
        "disks": [
            {
                "id": part["uuid"],
                "name": (part["label"] or part["model"] or "USB stick").strip(),
                "size": part["size"],
                "usable": part["fstype"] in _FILE_SYSTEMS,
            }
            for part in _found(system)
        ]
    }


def mount(system: System, request: Json) -> Json:
    """Gives the folder of backups. Only with `write` is it made."""
    uuid, write = text(request, "id"), request.get("write") is True
    if not (part := next((it for it in _found(system) if it["uuid"] == uuid), None)):
        raise RefusedError("the USB stick is not plugged in", 404)
    if part["fstype"] not in _FILE_SYSTEMS:
        raise RefusedError("the USB stick must be formatted as FAT, exFAT or ext4", 409)
    unmount(system, request)  # after a hub that stopped in mid-copy
    user = pwd.getpwnam("homeagent") if system.real else pwd.getpwuid(os.geteuid())
    has_owners, options = _FILE_SYSTEMS[part["fstype"]], "nosuid,nodev,noexec,noatime"
    if not has_owners:
        options += f",uid={user.pw_uid},gid={user.pw_gid},umask=077{'' if write else ',ro'}"
    flags = ["--collect", "--fsck=no", f"--type={part['fstype']}", f"--options={options}"]
    system.run("systemd-mount", *flags, part["name"], _place(uuid))
    folder = system.root / _place(uuid)[1:] / FOLDER
    if write:
        folder.mkdir(exist_ok=True)
    if has_owners and folder.is_dir():
        _hand_over(folder, user)
    return {"folder": str(folder)}


def _hand_over(folder: Path, user: pwd.struct_passwd) -> None:
    """On another card, the hub's user may have had another number. No link is followed."""
    for _, _, names, handle in os.fwalk(folder):
        os.fchown(handle, user.pw_uid, user.pw_gid)
        for name in names:
            os.chown(name, user.pw_uid, user.pw_gid, dir_fd=handle, follow_symlinks=False)


def unmount(system: System, request: Json) -> Json:
    if not _ID.fullmatch(uuid := text(request, "id")):
        raise RefusedError("id must be that of a USB stick")
    system.run("systemd-mount", "--umount", _place(uuid), check=False)
    return {}

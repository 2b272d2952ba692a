"""manifest.py IMAGE [FOLDER_URL]: prints what lets Raspberry Pi Imager customise it."""

import hashlib
import json
import lzma
import sys
from datetime import UTC, datetime
from pathlib import Path

MODELS = {
    "Raspberry Pi 5": "pi5-64bit",
    "Raspberry Pi 4": "pi4-64bit",
    "Raspberry Pi 3": "pi3-64bit",
    "Raspberry Pi Zero 2 W": "pi3-64bit",
}

image = Path(sys.argv[1]).resolve()
folder = "".join(sys.argv[2:]).rstrip("/")
with (
    lzma.open(image) if image.suffix == ".xz" else image.open("rb") as unpacked,
    image.open("rb") as packed,
):
    system = {
        "name": "HomeAgent Edge",
        "description": "A home agent that works with no model and no internet",
        "icon": "",
        "url": f"{folder}/{image.name}" if folder else image.as_uri(),
        "extract_sha256": hashlib.file_digest(unpacked, "sha256").hexdigest(),
        "extract_size": unpacked.tell(),
        "image_download_sha256": hashlib.file_digest(packed, "sha256").hexdigest(),
        "image_download_size": packed.tell(),
        "release_date": datetime.now(UTC).date().isoformat(),
        "init_format": "cloudinit-rpi",
        "devices": sorted(set(MODELS.values())),
    }
devices = [
    {"name": name, "description": name, "tags": [tag], "matching_type": "exclusive"}
    for name, tag in MODELS.items()
]
print(json.dumps({"imager": {"devices": devices}, "os_list": [system]}, indent=2))

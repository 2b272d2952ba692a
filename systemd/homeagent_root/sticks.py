"""What a Zigbee stick needs, by its USB name.

zigbee-herdsman knows most of this, but not for a port under /dev/serial/by-id, the only name that
lasts. A test compares the two.
"""

import re
from typing import NamedTuple

from system import Json, System


class Serial(NamedTuple):
    adapter: str
    baudrate: int = 115200
    rtscts: bool = False


ADAPTERS = ["deconz", "ember", "zboss", "zigate", "zstack"]
_DECONZ = Serial("deconz", 38400)
# The first that fits. A bare serial chip may be anything, so it is not here.
_KNOWN = {
    r"ConBee_III": Serial("deconz"),
    r"ConBee": _DECONZ,
    r"ZBT-2": Serial("ember", 460800, rtscts=True),
    r"SkyConnect|ZBT-1|SLZB-07(Mg24)?_": Serial("ember", rtscts=True),
    r"Dongle_Plus_V2|Dongle_(Plus|Lite|Max)_MG2|SLZB-06M": Serial("ember"),
    r"Zigbee_3\.0_USB_Dongle_Plus|CC2674P10|CC253[18]|cc2652rb|SLZB-0(6(p7|p10)?|7p7)_"
    r"|Electrolama|TubesZB|ZigStar|Texas_Instruments_XDS110.*-if00": Serial("zstack"),
    r"ZEPHYR_Zigbee": Serial("zboss"),
    r"ZiGate": Serial("zigate"),
}


def _known(name: str) -> Serial | None:
    return next((it for pattern, it in _KNOWN.items() if re.search(pattern, name, re.I)), None)


def plugged_in(system: System) -> list[Json]:
    found = []
    for link in sorted((system.root / "dev/serial/by-id").glob("*")):
        name = re.sub(r"^usb-|-if\d+(-port\d+)?$", "", link.name).replace("_", " ")
        known = _known(link.name)
        settings = known._asdict() if known else dict.fromkeys(Serial._fields)
        found.append({"port": f"/dev/serial/by-id/{link.name}", "name": name, **settings})
    return found


def completed(system: System, choice: Json) -> Json:
    """With the stick's own baud rate and flow control, where the owner gave none."""
    if not choice.get("port"):
        return choice
    terminal = (system.root / choice["port"].lstrip("/")).resolve()
    links = (system.root / "dev/serial/by-id").glob("*")
    known = _known(next((it.name for it in links if it.resolve() == terminal), choice["port"]))
    if not known or known.adapter != choice["adapter"]:  # it has other firmware
        known = _DECONZ if choice["adapter"] == "deconz" else Serial(choice["adapter"])
    return {"port": choice["port"]} | known._asdict() | choice

"""The few things that the hub needs root for. Reads one line of JSON, and answers with one.

It uses the standard library alone, and runs nothing that the hub's user can write.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import broker
import card
import disks
import wifi
import zigbee
from system import MAX_BYTES, Json, RefusedError, System, text

FORMAT = 1
WATCH_SECONDS = 2
_UNITS = {"hub": "homeagent.service", "broker": "mosquitto.service", "zigbee": zigbee.UNIT}


def _provision(system: System, _: Json) -> Json:
    if broker.ours(system):
        broker.provision(system)
    zigbee.provision(system)
    return {}


def _export(system: System, _: Json) -> Json:
    saved = {"logins": system.load("logins"), "zigbee": system.load("zigbee")}
    return {"state": {"format": FORMAT, **saved, "zigbee_files": zigbee.files(system)}}


def _import(system: System, request: Json) -> Json:
    state = request.get("state")
    if not isinstance(state, dict) or state.get("format") != FORMAT:
        raise RefusedError("the backup's broker and Zigbee part is damaged, or from a newer card")
    logins = broker.checked(state.get("logins"))
    choice = zigbee.checked_choice(state.get("zigbee"))
    files = zigbee.checked_files(state.get("zigbee_files"))
    if broker.ours(system):
        broker.replace(system, logins)
    zigbee.restore(system, choice, files)
    return {}


def _restart(system: System, request: Json) -> Json:
    what = text(request, "what")
    if what != "system" and what not in _UNITS:
        raise RefusedError(f"what must be one of {', '.join(_UNITS)}, system")
    action = ["reboot"] if what == "system" else ["restart", _UNITS[what]]
    system.run("systemctl", "--no-block", *action)
    return {}


Operations = dict[str, Callable[[System, Json], Json]]
_CARD: Operations = {
    "card.status": card.status,
    "card.stage": card.stage,
    "card.begin": card.begin,
    "card.settle": card.settle,
    "card.follow": card.follow,
}
_OPERATIONS: Operations = {
    "provision": _provision,
    "logins.list": broker.listed,
    "logins.add": broker.add,
    "logins.remove": broker.remove,
    "zigbee.status": zigbee.status,
    "zigbee.choose": zigbee.choose,
    "zigbee.plugged": zigbee.plugged,
    "wifi.status": wifi.status,
    "wifi.on": wifi.switch_on,
    "wifi.join": wifi.join,
    "wifi.hotspot.start": wifi.start_hotspot,
    "wifi.hotspot.stop": wifi.stop_hotspot,
    "disks.list": disks.listed,
    "disks.mount": disks.mount,
    "disks.unmount": disks.unmount,
    "export": _export,
    "import": _import,
    "restart": _restart,
}


def _read() -> Json:
    line = sys.stdin.buffer.readline(MAX_BYTES + 1)
    if len(line) > MAX_BYTES:
        raise RefusedError("the request is over 32 MiB")
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise RefusedError("the request must be a JSON object on one line")
    return request


def _answer(system: System, operations: Operations, operation: str | None) -> Json:
    try:
        request = {"op": operation} if operation else _read()
        if (name := text(request, "op")) not in operations:
            raise RefusedError(f"op must be one of {', '.join(operations)}")
        area = name.partition(".")[0]  # the slow ones hold up nothing else
        with system.alone(area if area in ("wifi", "disks", "card") else "state"):
            return operations[name](system, request)
    except RefusedError as error:
        return {"error": str(error), "status": error.status}
    except (OSError, ValueError) as error:
        return {"error": f"the system could not do that: {error}", "status": 500}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("op", nargs="?", help="an operation with no input, in place of a request")
    parser.add_argument("--root", type=Path, default=Path("/"), help="a folder to act on instead")
    parser.add_argument("--card", action="store_true", help="serve updates of the card instead")
    given = parser.parse_args()
    system, operations = System(given.root.resolve()), _CARD if given.card else _OPERATIONS
    # With the lock free in between, `card.follow` is asked until the hub has decided.
    while (answer := _answer(system, operations, given.op)).get("over") is False and given.op:
        time.sleep(WATCH_SECONDS)
    print(json.dumps(answer))
    sys.exit(bool(given.op and "error" in answer))


main()

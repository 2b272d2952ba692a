"""Which stick Zigbee2MQTT uses, and its data."""

import base64
import re
import time
from collections.abc import Mapping

import sticks
from sticks import ADAPTERS
from system import Json, RefusedError, System, text

UNIT = "zigbee2mqtt.service"
DATA = "var/lib/zigbee2mqtt"
CHOICE = "etc/homeagent/zigbee.env"
# No external converters or extensions: a backup must not bring code.
FILES = ("configuration.yaml", "coordinator_backup.json", "database.db", "state.json")
_PORT = re.compile(
    r"/dev/tty[A-Za-z]+[0-9]+|/dev/serial/by-(id|path)/\w[\w.:+#=@,-]{0,200}"
    r"|tcp://[A-Za-z0-9.-]{1,253}:[0-9]{1,5}",
    re.ASCII,
)
_READS = 50
_STATES = {"active": "running", "activating": "starting"}


def checked_choice(choice: object) -> Json:
    """Empty if nobody has chosen yet, and with a null port if Zigbee was switched off."""
    if not isinstance(choice, dict):
        raise RefusedError("the backup's Zigbee stick is damaged")
    if choice.get("port") is None:
        return {"port": None} if "port" in choice else {}
    if not _PORT.fullmatch(text(choice, "port")):
        raise RefusedError("port must be a serial port under /dev, or tcp://HOST:PORT")
    if choice.get("adapter") not in ADAPTERS:
        raise RefusedError(f"adapter must be one of {', '.join(ADAPTERS)}")
    given = {key: choice[key] for key in ("baudrate", "rtscts") if choice.get(key) is not None}
    if type(rate := given.get("baudrate", 1200)) is not int or not 1200 <= rate <= 4_000_000:
        raise RefusedError("baudrate must be a whole number from 1200 to 4000000, such as 115200")
    if not isinstance(given.get("rtscts", False), bool):
        raise RefusedError("rtscts must be true or false")
    return {"port": choice["port"], "adapter": choice["adapter"], **given}


def _chosen(system: System) -> Json:
    return sticks.completed(system, system.load("zigbee"))


def provision(system: System) -> None:
    """The service starts only while this file exists."""
    if not (choice := _chosen(system)).get("port"):
        system.remove(CHOICE)
        return
    # All of them each time: Zigbee2MQTT saves them, so the last stick's would otherwise stay.
    values = choice | {"rtscts": str(choice["rtscts"]).lower()}
    lines = (f"ZIGBEE2MQTT_CONFIG_SERIAL_{key.upper()}={value}\n" for key, value in values.items())
    system.write(CHOICE, "".join(lines).encode())


def _installed(system: System) -> bool:
    return not system.real or (system.root / "opt/zigbee2mqtt").exists()


def use(system: System, choice: Json) -> None:
    system.save("zigbee", choice)
    provision(system)
    system.run("systemctl", "--no-block", "restart" if choice.get("port") else "stop", UNIT)


def _problem(system: System) -> str:
    log = system.run("journalctl", "-u", UNIT, "-n", "60", "-o", "cat", check=False)
    errors = re.findall(r"Error: (?:Error: )*(.+)", log)
    return errors[-1][:300] if errors else "Zigbee2MQTT has stopped"


def status(system: System, _: Json) -> Json:
    choice = _chosen(system)
    chosen = choice if choice.get("port") else None
    state, problem = "off", None
    if chosen:
        shown = system.run("systemctl", "show", "-p", "ActiveState,SubState", UNIT)
        unit = dict(line.split("=", 1) for line in shown.splitlines())
        state = _STATES.get(unit.get("ActiveState", "activating"), "failed")
        if state == "failed" or unit.get("SubState", "").startswith("auto-restart"):
            state, problem = "failed", _problem(system)
    found = {"sticks": sticks.plugged_in(system), "adapters": ADAPTERS}
    return found | {"chosen": chosen, "state": state, "problem": problem}


def choose(system: System, request: Json) -> Json:
    if "port" not in request:
        raise RefusedError("give a port, or null to switch Zigbee off")
    if not _installed(system):
        raise RefusedError("Zigbee2MQTT is not installed in /opt/zigbee2mqtt", 409)
    use(system, sticks.completed(system, checked_choice(request)))
    return status(system, request)


def plugged(system: System, _: Json) -> Json:
    """A serial port has appeared. No stick is taken unasked, since that erases its network."""
    choice = system.load("zigbee")
    if choice.get("port") and status(system, {})["state"] == "failed":
        use(system, choice)
    return {}


def files(system: System) -> Json:
    """Zigbee2MQTT rewrites some of them in place, so they are read until two reads agree."""
    found = None
    for _ in range(_READS):
        before, found = found, {name: system.read(f"{DATA}/{name}") for name in FILES}
        if found == before or all(data is None for data in found.values()):
            return {name: base64.b64encode(data).decode() for name, data in found.items() if data}
        time.sleep(0.1)
    raise RefusedError("Zigbee2MQTT's files keep changing: try again", 409)


def checked_files(saved: object) -> dict[str, bytes]:
    if isinstance(saved, dict) and set(saved) <= set(FILES):
        try:
            return {name: base64.b64decode(data, validate=True) for name, data in saved.items()}
        except (TypeError, ValueError):
            pass
    raise RefusedError("the backup's Zigbee data is damaged")


def restore(system: System, choice: Json, saved: Mapping[str, bytes]) -> None:
    """A backup from before there was a Zigbee network leaves today's network as it is."""
    if "configuration.yaml" not in saved or not _installed(system):
        return
    system.run("systemctl", "stop", UNIT)
    try:
        # All that takes room comes first, so a full card never leaves a mix of two networks.
        for name in FILES:
            # Losing a network's key means pairing every device again, so the old files are kept.
            if (old := system.read(f"{DATA}/{name}")) and old != saved.get(name):
                system.write(f"{DATA}/{name}.before-restore", old, "zigbee2mqtt")
            if name in saved:
                system.write(f"{DATA}/{name}.restoring", saved[name], "zigbee2mqtt")
    except (OSError, RefusedError):
        system.run("systemctl", "--no-block", "start", UNIT)
        raise
    for name in FILES:
        if name in saved:
            system.rename(f"{DATA}/{name}.restoring", f"{DATA}/{name}")
        else:
            system.remove(f"{DATA}/{name}")
    use(system, choice)

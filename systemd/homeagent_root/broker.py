"""Mosquitto's logins, and the topics that each may use."""

import base64
import hashlib
import re
import secrets

from system import Json, RefusedError, System, text

FOLDER = "etc/mosquitto/homeagent"
MAX_LOGINS = 500
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_MAC = re.compile(r"[0-9A-F]{12}")
_HASH = re.compile(r"\$7\$[0-9]{1,4}\$[A-Za-z0-9+/]{16}\$[A-Za-z0-9+/]{86}==")
# A device's topics start with its name, so it must not be named for anyone else's.
_RESERVED = {"homeagent", "zigbee2mqtt", "hermes", "homeassistant", "cmnd", "stat", "tele"}
# Shared levels of other products' topics. A login that had such a name before keeps it.
_SHARED = {"tasmota", "tasmotas", "shellies", "command", "announce", "home"}
_ANNOUNCING = ["readwrite homeassistant/+/{name}/#", "read homeassistant/status"]
_TASMOTA = [f"readwrite {prefix}/{{name}}/#" for prefix in ("cmnd", "stat", "tele")]
_GATEWAYS = ("zwave", "openmqttgateway")
_OWN = {"homeagent": ["readwrite #"], "zigbee2mqtt": ["readwrite zigbee2mqtt/#"]}
_KINDS = {
    "satellite": [
        "readwrite hermes/audioServer/{name}/#",
        "write homeagent/voice/{name}/listen",
        "write homeagent/input/{name}",
        "read homeagent/reply/{name}",
        "read homeagent/status",
        # Hermes has one topic for all sites for these. They say when to listen, and hold no words.
        "read hermes/hotword/toggleOn",
        "read hermes/hotword/toggleOff",
        "read hermes/asr/startListening",
        "read hermes/asr/stopListening",
    ],
    "device": ["readwrite {name}/#", *_ANNOUNCING, *_TASMOTA],
    # By its MAC address, so that it cannot replace another's announcement.
    "tasmota": [*_TASMOTA, "read cmnd/tasmotas/#", "write tasmota/discovery/{mac}/+"],
    "shelly": [
        "readwrite {name}/#",
        "readwrite shellies/{name}/#",  # the first generation
        "read shellies/command",
        "write shellies/announce",
        *_ANNOUNCING,
    ],
    "zwave": [
        "readwrite {name}/#",
        "write homeassistant/+/+/+/config",
        "read homeassistant/status",
    ],
    "openmqttgateway": [
        "readwrite home/{name}/#",
        "write homeassistant/+/+/config",
        *(f"deny homeassistant/{it}/#" for it in ("device", "lock", "alarm_control_panel")),
    ],
    "full": ["readwrite #"],
}


def _password() -> str:
    """With nothing that a URL must escape, or that is easily misread."""
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(24))


def _hashed(password: str) -> str:
    """As mosquitto_passwd does it."""
    salt = secrets.token_bytes(12)
    key = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, 101)
    return f"$7$101${base64.b64encode(salt).decode()}${base64.b64encode(key).decode()}"


def _described(name: str, login: Json) -> Json:
    """Its kind and, for Tasmota, its MAC address."""
    kind = text(login, "kind")
    if not _NAME.fullmatch(name):
        raise RefusedError("a login's name is up to 64 letters, digits, - and _")
    if name in _RESERVED:
        raise RefusedError(f"the name {name} is kept for the hub", 409)
    if kind not in _KINDS:
        raise RefusedError(f"kind must be one of {', '.join(_KINDS)}")
    if kind != "tasmota":
        return {"kind": kind}
    if not _MAC.fullmatch(mac := re.sub(r"[\s:.-]", "", text(login, "mac", "")).upper()):
        raise RefusedError("a Tasmota login needs the device's MAC address, as A4:CF:12:A1:B2:C3")
    return {"kind": kind, "mac": mac}


def _rules(name: str, logins: Json) -> list[str]:
    rules = [rule.format(name=name, **logins[name]) for rule in _KINDS[logins[name]["kind"]]]
    if logins[name]["kind"] in _GATEWAYS:  # they announce under names that nobody can foresee
        others = (other for other, login in logins.items() if login["kind"] in ("device", "shelly"))
        rules += [f"deny homeassistant/+/{other}/#" for other in others]
    return rules


def ours(system: System) -> bool:
    return not system.real or (system.root / "etc/mosquitto/conf.d/homeagent.conf").exists()


def provision(system: System) -> None:
    """Makes this machine's own passwords once, and the files that follow from what is saved."""
    if not (own := system.load("own-logins")):
        passwords = {name: _password() for name in _OWN}
        own = {name: {"password": p, "hash": _hashed(p)} for name, p in passwords.items()}
        system.save("own-logins", own)
    logins = system.load("logins")
    topics = _OWN | {name: _rules(name, logins) for name in logins}
    hashes = "".join(f"{name}:{login['hash']}\n" for name, login in (own | logins).items())
    access = "".join(
        f"user {name}\n" + "".join(f"topic {rule}\n" for rule in rules)
        for name, rules in topics.items()
    )
    system.write(f"{FOLDER}/passwords", hashes.encode(), "mosquitto")
    system.write(f"{FOLDER}/access", access.encode(), "mosquitto")
    url = f"mqtt://homeagent:{own['homeagent']['password']}@127.0.0.1:1883"
    system.write("etc/homeagent/broker.env", f"HOMEAGENT_MQTT_URL={url}\n".encode(), "homeagent")
    zigbee = f"ZIGBEE2MQTT_CONFIG_MQTT_PASSWORD={own['zigbee2mqtt']['password']}\n"
    system.write("etc/homeagent/zigbee-login.env", zigbee.encode())


def replace(system: System, logins: Json) -> None:
    if not ours(system):
        raise RefusedError("this machine's broker was set up by hand: manage its logins there", 409)
    system.save("logins", logins)
    provision(system)
    # On a reload, Mosquitto drops every client whose login no longer holds.
    system.run("systemctl", "try-reload-or-restart", "mosquitto.service")


def checked(logins: object) -> Json:
    if not isinstance(logins, dict) or len(logins) > MAX_LOGINS:
        raise RefusedError("the backup's broker logins are damaged")
    for login in logins.values():
        if not isinstance(login, dict) or not _HASH.fullmatch(text(login, "hash")):
            raise RefusedError("the backup's broker logins are damaged")
    return {name: _described(name, it) | {"hash": it["hash"]} for name, it in logins.items()}


def listed(system: System, _: Json) -> Json:
    logins = sorted(system.load("logins").items())
    return {"logins": [{"name": name, **_described(name, login)} for name, login in logins]}


def add(system: System, request: Json) -> Json:
    name, logins = text(request, "name"), system.load("logins")
    login = _described(name, request)
    if name in _SHARED and login["kind"] not in ("satellite", "full"):
        raise RefusedError(f"the topic {name} is shared: give the device one of its own", 409)
    for other, its in logins.items():
        if "mac" in login and its.get("mac") == login["mac"]:
            raise RefusedError(f"the login {other} already has that MAC address", 409)
    if name in logins:
        raise RefusedError(f"there is already a login called {name}", 409)
    if len(logins) >= MAX_LOGINS:
        raise RefusedError(f"there are already {MAX_LOGINS} logins: remove one first", 409)
    password = _password()
    try:
        replace(system, logins | {name: login | {"hash": _hashed(password)}})
    except RefusedError:
        replace(system, logins)  # or the name would be taken, with a password that nobody has seen
        raise
    return {"name": name, **login, "password": password}


def remove(system: System, request: Json) -> Json:
    logins = system.load("logins")
    if logins.pop(text(request, "name"), None) is None:
        raise RefusedError("there is no such login", 404)
    replace(system, logins)
    return {}

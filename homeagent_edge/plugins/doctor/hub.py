"""Checks of the hub's own parts. None needs it to run, and none changes its data."""

import contextlib
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import apsw
import msgspec
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from homeagent_edge.sdk import ConflictError, InvalidError, parse_json, parse_text
from homeagent_edge.sdk._hub import data_folder, files
from homeagent_edge.sdk._hub.life import unfinished_runs
from homeagent_edge.sdk._hub.weights import declared
from homeagent_edge.sdk._hub.words import listed

from .case import Case, Finding

BROKER_SECONDS = 5
STALE_DAYS = 3


def _holds_folder(case: Case) -> bool:
    try:
        if (lock := case.data / "hub.lock").exists():
            with files.locked(lock, "a hub is running"):
                pass
    except ConflictError:
        return True
    return False


def hub(case: Case) -> Iterator[Finding]:
    if case.hub:
        yield Finding("hub", "ok", "The hub is running.")
        for notice in case.hub.notices:
            yield Finding(notice.plugin, "warning", notice.text, weight=40)
    elif _holds_folder(case):
        advice = "It may be starting, or its cli plugin is off. If this lasts, restart it."
        yield Finding("hub", "problem", "The hub runs, but does not answer.", advice, 50)
    else:
        advice = "Start it with `homeagent run`, or `systemctl start homeagent`."
        yield Finding("hub", "problem", "The hub is not running.", advice, 50)
        with contextlib.suppress(FileNotFoundError):
            if crashes := len(unfinished_runs(case.data).read_bytes().split()):
                detail = f"Starts in a row that ended in a crash or a power cut: {crashes}."
                yield Finding("hub", "warning", detail, weight=48)


def profile(case: Case) -> Iterator[Finding]:
    """The parser's own words might quote a secret."""
    if (path := case.data / "plugins.json").exists():
        try:
            parse_json(parse_text(path.read_bytes(), path.name), dict[str, object], path.name)
        except InvalidError:
            detail = "plugins.json is not valid, so the hub starts in safe mode."
            advice = "Mend it, or restore a backup. Starting the hub names the fault."
            yield Finding("profile", "problem", detail, advice, 82)


def _open(case: Case) -> contextlib.closing[apsw.Connection]:
    path = (case.data / case.database).resolve()
    # With no hub and no log, even a reader would leave files beside it.
    at_rest = not case.hub and not path.with_name(f"{path.name}-wal").exists()
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return contextlib.closing(apsw.Connection(f"{path.as_uri()}?immutable={at_rest:d}", flags))


def database(case: Case) -> Iterator[Finding]:
    restore = "Restore a backup, under System, Backups, or with `homeagent restore`."
    if not (case.data / case.database).exists():
        advice = "If the hub has run before, name its folder with --data-dir."
        yield Finding("database", "warning", "This folder holds no database.", advice, 55)
        return
    try:
        with _open(case) as db:
            db.set_busy_timeout(5000)
            sound = db.pragma("quick_check", 1) == "ok"
    except (apsw.CorruptError, apsw.NotADBError):
        sound = False
    if sound:
        yield Finding("database", "ok", "The database passes its check.")
    else:
        yield Finding("database", "problem", "The database is damaged.", restore, 85)
    told = case.hub and any(notice.key in ("damaged", "offer") for notice in case.hub.notices)
    if not told and (earlier := data_folder.damaged_databases(case.data)):
        detail = f"A damaged database was set aside as {earlier[-1]}."
        yield Finding("database", "warning", detail, restore, 42)


def backups(case: Case) -> Iterator[Finding]:
    if case.database != data_folder.DATABASE:
        yield Finding("backups", "unknown", "A simulated home is not backed up.")
        return
    made = [
        backup for backup in data_folder.backups(case.data / "backups") if backup.path.is_file()
    ]
    advice = "Make one under System, Backups, or with `homeagent backup`."
    if not made:
        yield Finding("backups", "warning", "There is no backup yet.", advice, 10)
    elif (days := (case.now - made[0].created) / 86400) > STALE_DAYS:
        yield Finding("backups", "warning", f"The last backup is {days:.0f} days old.", advice, 15)
    elif not _has_copy_elsewhere(case, made[0]):
        detail = f"The last backup is {made[0].name}, but it is only on the hub's own card."
        advice = "Under System, Backups, choose a folder for copies on a USB stick or another disk."
        yield Finding("backups", "warning", detail, advice, 10)
    else:
        yield Finding("backups", "ok", f"The last backup is {made[0].name}.")


def _has_copy_elsewhere(case: Case, latest: data_folder.Backup) -> bool:
    copies = [latest]
    if folder := _stored(case, "plugin.backup.copy_to"):
        copies += data_folder.backups(Path(folder), f"{data_folder.SUFFIX}.age")
    recent = (copy for copy in copies if case.now - copy.created <= STALE_DAYS * 86400)
    return any(copy.path.stat().st_dev != case.data.stat().st_dev for copy in recent)


def _stored(case: Case, key: str) -> str:
    with contextlib.suppress(apsw.Error, msgspec.DecodeError), _open(case) as db:
        for (value,) in db.execute("SELECT value FROM settings WHERE key = ?", (key,)):
            return msgspec.json.decode(value, type=str)
    return ""


def broker(case: Case) -> Iterator[Finding]:
    url = case.broker_url or _stored(case, "plugin.mqtt.url")
    if case.hub and case.hub.mqtt.connected:
        yield Finding("broker", "ok", "The hub is connected to its broker.")
    elif not url and not (case.hub and case.hub.mqtt.configured):
        yield Finding("broker", "unknown", "No broker is set.")
    elif trouble := (url and _try_broker(url, _stored(case, "plugin.mqtt.ca_file"))) or (
        case.hub and "The hub is not connected to its broker."
    ):
        advice = "Check that it runs (`systemctl status mosquitto`), and its address and login."
        yield Finding("broker", "problem", trouble, advice, 60)
    else:
        yield Finding("broker", "ok", "The broker takes the hub's login.")


def _try_broker(url: str, ca_file: str) -> str | None:
    """No answer quotes the URL: in a malformed one, any part may be the password."""
    client, answers = Client(CallbackAPIVersion.VERSION2), []
    client.on_connect = lambda client, data, flags, reason, more: answers.append(reason)
    try:
        parts = urlsplit(url.strip())
        if parts.username:
            client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if secure := parts.scheme == "mqtts":
            client.tls_set(ca_file or None)
        client.connect(parts.hostname or "", parts.port or (8883 if secure else 1883))
        deadline = time.monotonic() + BROKER_SECONDS
        while not answers and time.monotonic() < deadline and not client.loop(0.2):
            pass
        client.disconnect()
    except ValueError:
        return "The broker's address or certificate is not usable."
    except OSError as error:
        return f"The broker cannot be reached ({error.strerror or 'timed out'})."
    if not answers:
        return "What listens at the broker's address does not answer as a broker."
    return f"The broker refuses the hub ({answers[0]})." if answers[0].is_failure else None


def ports(case: Case) -> Iterator[Finding]:
    if case.hub or _holds_folder(case):
        yield Finding("ports", "ok", "The hub has its port.")
        return
    for port in case.ports:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            advice = "Stop the program that has it, or start the hub with another port."
            detail = f"Port {port} cannot be opened ({str(error.strerror).partition(' (')[0]})."
            yield Finding("ports", "problem", detail, advice, 80)
        else:
            yield Finding("ports", "ok", f"Port {port} is free.")


def models(case: Case) -> Iterator[Finding]:
    present = [weights for weights in declared() if weights.ready(case.models)]
    for weights in present:
        folder = weights.folder(case.models)
        sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
        expected = [] if weights.convert else [file for file in weights.files if file.size]
        if not sizes or any(sizes.get(file.name) != file.size for file in expected):
            advice = f"Delete its folder, {folder.name}, and run `homeagent models pull`."
            yield Finding(
                "models", "problem", f"The model {weights.name} is not whole.", advice, 58
            )
    if absent := [w.name for w in declared() if w.default and w not in present]:
        advice = "Speech and search by meaning need them: run `homeagent models pull`."
        yield Finding("models", "warning", f"Not fetched: {listed(absent)}.", advice, 12)
    else:
        yield Finding("models", "ok", f"{len(present)} models have been fetched.")

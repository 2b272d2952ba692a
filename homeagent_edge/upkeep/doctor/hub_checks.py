"""Checks of the hub's own parts. None needs it to run, and none changes its data."""

import contextlib
import socket
from collections.abc import Iterator

import apsw

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding
from homeagent_edge.sdk import ConflictError, InvalidError, parse_json, parse_text
from homeagent_edge.support import data_folder, files
from homeagent_edge.support.data_folder import unfinished_runs


def _holds_folder(context: DoctorContext) -> bool:
    try:
        if (lock := context.data / "hub.lock").exists():
            with files.locked(lock, "a hub is running"):
                pass
    except ConflictError:
        return True
    return False


def hub(context: DoctorContext) -> Iterator[Finding]:
    if context.hub:
        yield Finding("hub", "ok", "The hub is running.")
        for notice in context.hub.notices:
            yield Finding(notice.plugin, "warning", notice.text, weight=40)
    elif _holds_folder(context):
        advice = "It may be starting, or its cli plugin is off. If this lasts, restart it."
        yield Finding("hub", "problem", "The hub runs, but does not answer.", advice, 50)
    else:
        advice = "Start it with `homeagent run`, or `systemctl start homeagent`."
        yield Finding("hub", "problem", "The hub is not running.", advice, 50)
        with contextlib.suppress(FileNotFoundError):
            if crashes := len(unfinished_runs(context.data).read_bytes().split()):
                detail = f"Starts in a row that ended in a crash or a power cut: {crashes}."
                yield Finding("hub", "warning", detail, weight=48)


def profile(context: DoctorContext) -> Iterator[Finding]:
    """The parser's own words might quote a secret."""
    if (path := context.data / "plugins.json").exists():
        try:
            parse_json(parse_text(path.read_bytes(), path.name), dict[str, object], path.name)
        except InvalidError:
            detail = "plugins.json is not valid, so the hub starts in safe mode."
            advice = "Mend it, or restore a backup. Starting the hub names the fault."
            yield Finding("profile", "problem", detail, advice, 82)


def open_database(context: DoctorContext) -> contextlib.closing[apsw.Connection]:
    path = (context.data / context.database).resolve()
    # With no hub and no log, even a reader would leave files beside it.
    at_rest = not context.hub and not path.with_name(f"{path.name}-wal").exists()
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return contextlib.closing(apsw.Connection(f"{path.as_uri()}?immutable={at_rest:d}", flags))


def database(context: DoctorContext) -> Iterator[Finding]:
    restore = "Restore a backup, under System, Backups, or with `homeagent restore`."
    if not (context.data / context.database).exists():
        advice = "If the hub has run before, name its folder with --data-dir."
        yield Finding("database", "warning", "This folder holds no database.", advice, 55)
        return
    try:
        with open_database(context) as db:
            db.set_busy_timeout(5000)
            sound = db.pragma("integrity_check", 1) == "ok"
    except (apsw.CorruptError, apsw.NotADBError):
        sound = False
    if sound:
        yield Finding("database", "ok", "The database passes its check.")
    else:
        yield Finding("database", "problem", "The database is damaged.", restore, 85)
    told = context.hub and any(notice.key in ("damaged", "offer") for notice in context.hub.notices)
    if not told and (earlier := data_folder.damaged_databases(context.data)):
        detail = f"A damaged database was set aside as {earlier[-1]}."
        yield Finding("database", "warning", detail, restore, 42)


def ports(context: DoctorContext) -> Iterator[Finding]:
    if context.hub or _holds_folder(context):
        yield Finding("ports", "ok", "The hub has its port.")
        return
    for port in context.ports:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            advice = "Stop the program that has it, or start the hub with another port."
            detail = f"Port {port} cannot be opened ({str(error.strerror).partition(' (')[0]})."
            yield Finding("ports", "problem", detail, advice, 80)
        else:
            yield Finding("ports", "ok", f"Port {port} is free.")

"""`homeagent backup` and `homeagent restore`. They work whether or not the hub runs."""

import contextlib
import os
import time
from pathlib import Path

import click

from homeagent_edge.channels.cli.client import Client, RefusedError
from homeagent_edge.channels.cli.options import data_dir_option
from homeagent_edge.channels.cli.wire import COMMIT
from homeagent_edge.sdk import ConflictError, DeniedError, NotFoundError
from homeagent_edge.support import data_folder, files
from homeagent_edge.upkeep import root_helper

from .retention import MANUAL, SEALED_SUFFIX, BackupStore, check_passphrase, size_of

PASSPHRASE_VARIABLE = "HOMEAGENT_BACKUP_PASSPHRASE"
COMMIT_SECONDS = 10


def _store(data_dir: Path) -> BackupStore:
    """Files that another user made here would be closed to the hub."""
    if data_dir.exists() and data_dir.stat().st_uid != os.geteuid() == 0:
        raise DeniedError(f"run this as the user who owns {data_dir}")
    return BackupStore(data_dir.expanduser().absolute())


def _passphrase(*, new: bool) -> str:
    given = os.environ.get(PASSPHRASE_VARIABLE)
    return given or str(
        click.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True)
    )


def _local(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def _is_sealed(path: Path) -> bool:
    from .age import MAGIC

    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _check_target(store: BackupStore, given: str) -> None:
    with files.explained("save the backup"):
        store.check_copy(path := Path(given))
        if path.is_dir():
            return
        if given.endswith("/"):
            raise NotFoundError(f"there is no folder {given}")
        if path.exists() and path.stat().st_size and not _is_sealed(path):
            raise ConflictError(f"{path} exists, and is not a backup: choose another name")


def _replaced_by_restore(data: Path) -> list[Path]:
    """A mistaken --data-dir must not sweep away someone's own files."""
    found = data_folder.contents(data)
    if found and not any((data / name).exists() for name in (data_folder.DATABASE, "hub.lock")):
        raise ConflictError(
            f"{data} holds other files, such as {found[0].name}, and no hub's data: name the hub's"
            " folder, or an empty one, with --data-dir"
        )
    return found


@click.command(short_help="Back everything up, or list the backups.")
@click.argument("file", required=False, type=click.Path())
@click.option("--list", "listing", is_flag=True, help="Only show the backups that the hub keeps.")
@data_dir_option
def backup(file: str | None, listing: bool, data_dir: Path) -> None:
    """Back everything up, and with FILE (or a folder) save an encrypted copy there.

    The passphrase is asked for, unless HOMEAGENT_BACKUP_PASSPHRASE gives it.
    """
    from . import jobs

    store = _store(data_dir)
    if listing:
        for kept in store.all():
            click.echo(f"{kept.name:<38} {_local(kept.created)} {size_of(kept) / 1e6:>8.1f} MB")
        return
    if not (store.data / data_folder.DATABASE).exists():
        holds = "no hub's data"
        if (store.data / data_folder.DEMO_DATABASE).exists():
            holds = "only a simulated home, which is not backed up"
        raise NotFoundError(f"{store.data} holds {holds}: name the folder with --data-dir")
    if file:
        _check_target(store, file)
        check_passphrase(passphrase := _passphrase(new=True))
    with contextlib.suppress(RefusedError):  # no hub is running, or its disk has failed
        Client(store.data, COMMIT_SECONDS).call("POST", COMMIT, object)
    with store.bench() as bench:
        now, socket = time.time(), os.environ.get(root_helper.SOCKET_VARIABLE, "")
        for missing in jobs.make(store.data, bench, now, socket):
            click.echo(f"Warning: the backup lacks {missing}", err=True)
        made = store.keep(bench, MANUAL, now)
        click.echo(f"Made {made.path}")
        if file:
            if (target := Path(file)).is_dir():
                target /= made.name + SEALED_SUFFIX
            jobs.seal(made.path, bench, target, passphrase)
            click.echo(f"Saved an encrypted copy as {target}")


@click.command(short_help="Put a backup in place of the hub's data.")
@click.argument("source")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before replacing a hub's data.")
@data_dir_option
def restore(source: str, yes: bool, data_dir: Path) -> None:
    """Put a backup in place of the hub's data, which is set aside and kept.

    SOURCE is a file, or a name from `homeagent backup --list`. A running hub restarts.
    """
    from . import jobs

    store = _store(data_dir)
    with files.explained("read the backup"):
        path = Path(source) if Path(source).exists() else store.find(source).path
        store.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        replaced, sealed = _replaced_by_restore(store.data), _is_sealed(path)
    passphrase = _passphrase(new=False) if sealed else ""
    with store.bench() as bench:
        socket = os.environ.get(root_helper.SOCKET_VARIABLE, "")
        label = jobs.stage(store.data, path, bench, passphrase, socket)
        if replaced and not yes:
            question = f"Replace this hub's data with the backup of {_local(label.created)}?"
            click.confirm(question, abort=True, err=True)
        store.decide_restore(bench)
    click.echo(_finish(store.data))


def _finish(data: Path) -> str:
    try:
        with files.locked(data / "hub.lock", "a hub is running"):
            kept = data_folder.finish_swap(data)
    except ConflictError:
        try:
            Client(data).call("POST", "/api/v1/restart", object)
        except RefusedError:
            return "The backup is ready. Restart the hub to put it in place."
        return "The hub is restarting with the backup. Its data is kept among the backups."
    return f"Restored. The data that it replaced is in {kept}" if kept else "Restored."

"""`homeagent bundle` and `homeagent rescue`."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path
from typing import IO
from urllib.parse import quote

import click

import homeagent_edge
from homeagent_edge.channels.cli.options import data_dir_option
from homeagent_edge.sdk import ConflictError, DeniedError, UnavailableError
from homeagent_edge.support import files
from homeagent_edge.upkeep import releases, root_helper

ANNOUNCEMENT = "homeagent-update.json"
_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--key", type=_FILE, required=True, help="An Ed25519 key, made if there is none.")
@click.option("--version", help="By default, that of the source.")
@click.option("--source", type=_FOLDER, help="A checkout. By default, this program's own code.")
@click.option("--wheels", type=_FOLDER, help="Libraries that are newer than those on the card.")
@click.option(
    "--card",
    "programs",
    type=(_FOLDER, _FOLDER),
    metavar="NODE ZIGBEE2MQTT",
    help="Bring these two programs, and the source's units and root helper.",
)
@click.option("--output", "-o", type=_FILE, help="By default, homeagent-VERSION.haupdate.")
def bundle(
    key: Path,
    version: str | None,
    source: Path | None,
    wheels: Path | None,
    programs: tuple[Path, Path] | None,
    output: Path | None,
) -> None:
    """Make and sign an update for hubs that trust the key."""
    from homeagent_edge.support import signatures, signing_keys

    from .bundle import make

    with files.explained("make the bundle"):
        libraries = sorted(wheels.glob("*.whl")) if wheels else []
        version, content = make(
            source or Path(homeagent_edge.__file__).parents[1], libraries, version, programs
        )
        if not key.exists():
            signing_keys.create(key)
            click.echo(f"Made the key {key}. Keep it secret, and keep a copy.", err=True)
        private = signing_keys.load(key)
        output = output or Path(f"homeagent-{version}.haupdate")
        files.save(output, signatures.signed(content, private))
        announcement = {"version": version, "url": quote(output.name)}
        files.save(output.with_name(ANNOUNCEMENT), json.dumps(announcement).encode())
    click.echo(f"Made {output} for hubs that trust {signatures.public_key(private)}")


@click.command(short_help="Update an appliance whose hub no longer starts.")
@click.argument("file", type=click.File("rb"))
@data_dir_option
def rescue(file: IO[bytes], data_dir: Path) -> None:
    """Install a signed update on an appliance whose hub is not running, or no longer starts.

    It goes on trial at the next start. FILE may be - for standard input.
    """
    from . import card
    from .install import install
    from .plugin import KEY_VARIABLE
    from .trial import INCOMING

    named, keys = os.environ.get(releases.FOLDER_VARIABLE), os.environ.get(KEY_VARIABLE)
    if not named or not keys:
        raise UnavailableError("this hub was not installed as an appliance with an update key")
    folder, data = Path(named), data_dir.expanduser().absolute()
    if folder.exists() and folder.stat().st_uid != os.geteuid() == 0:
        raise DeniedError(f"run this as the user who owns {folder}")
    with files.explained("install the update"):
        for needed in (folder, data):
            needed.mkdir(mode=0o700, parents=True, exist_ok=True)
        with files.locked(data / "hub.lock", "the hub is running: stop it, or use its page"):
            if (state := releases.read(folder)).base != releases.BASE:
                state = releases.State(base=releases.BASE)
            if state.trial and state.trial.started:
                raise ConflictError("an update is on trial: let the hub start, then try again")
            running, copy = state.current or homeagent_edge.__version__, folder / INCOMING
            socket = os.environ.get(root_helper.CARD_VARIABLE, "")
            try:
                with copy.open("wb") as target:
                    shutil.copyfileobj(file, target)
                version, whole = install(
                    copy, Path(keys), folder, sys.executable, running, socket, again=True
                )
            finally:
                copy.unlink(missing_ok=True)
            # Nobody can say which plugins worked before.
            trial = releases.Trial(version, str(data), (releases.ANY_PLUGIN,), card=whole)
            asyncio.run(card.begin(socket, folder, state, trial))
    click.echo(f"Version {version} is installed, and goes on trial when the hub starts.")

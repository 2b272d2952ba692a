"""`homeagent models`."""

import asyncio
import os
import sys
from pathlib import Path

import click

from homeagent_edge.channels.cli.options import data_dir_option
from homeagent_edge.sdk import HubError
from homeagent_edge.support.model_files import ModelFiles, declared, models_folder, named


def _folder() -> Path:
    return models_folder(os.environ.get("HOMEAGENT_MODEL_DIR", ""))


@click.group()
def models() -> None:
    """Fetch the models for memory and speech. All data folders share them."""


@models.command("list")
@data_dir_option
def list_models(data_dir: Path) -> None:
    """Show which models there are, and which have been fetched."""
    for weights in declared():
        state = "ready" if weights.ready(_folder()) else "not fetched"
        size = sum(file.size for file in weights.files) / 1e6
        click.echo(f"{weights.name:<16} {state:<12} {size:>4.0f} MB  {weights.description}")


@models.command()
@click.argument("names", nargs=-1)
@data_dir_option
def pull(names: tuple[str, ...], data_dir: Path) -> None:
    """Fetch the default models, or those named. An embedding model may be named as owner/name.

    They go to HOMEAGENT_MODEL_DIR, by default ~/.cache/homeagent/models. HF_ENDPOINT names a
    mirror. A broken pull goes on where it stopped, and a running hub needs no restart.
    """
    failed = False
    for weights in [named(name) for name in names] or [w for w in declared() if w.default]:
        try:
            if not weights.ready(_folder()):
                _pull_with_bar(weights)
            click.echo(f"{weights.name} is ready in {weights.folder(_folder())}")
        except HubError as error:
            click.echo(f"Error: {error}", err=True)
            failed = True
    sys.exit(failed)


def _pull_with_bar(weights: ModelFiles) -> None:
    from . import fetch

    total = sum(file.size for file in weights.files)
    endless = None if total else iter(int, 1)
    with click.progressbar(endless, total or None, weights.name, file=sys.stderr) as bar:
        endpoint = os.environ.get("HF_ENDPOINT", "")
        asyncio.run(fetch.pull(weights, _folder(), endpoint, lambda n: bar.update(n - bar.pos)))

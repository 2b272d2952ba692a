"""The command-line options that every `homeagent` subcommand shares."""

import os
from pathlib import Path

import click


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "homeagent"


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, readable=False, path_type=Path),
    default=_default_data_dir,
    envvar="HOMEAGENT_DATA_DIR",
    show_default="~/.local/share/homeagent",
    help="The folder that holds the hub's data.",
)

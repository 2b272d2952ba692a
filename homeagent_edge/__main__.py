"""The `homeagent` command. Plugins add subcommands through their manifests."""

import sys

try:
    import gc
    import os
    from pathlib import Path
    from typing import Any

    import click

    from . import __version__
    from .channels.cli.options import data_dir_option
    from .contracts.manifest import Launch
    from .host.discovery import built_ins, entry_points, load
    from .support.errors import HubError
    from .upkeep.process import launcher
except KeyboardInterrupt:  # these take seconds on a Pi, and click is not yet there to catch it
    sys.exit("\nAborted!")


def _plugin_commands() -> dict[str, str]:
    plugins = [*entry_points(), *built_ins()]
    return {name: entry for c in plugins for name, entry in c.manifest.commands.items()}


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] not in (["run"], ["rescue"]):  # a rescue must not need the release to work
            launcher.hand_over()
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*super().list_commands(ctx), *_plugin_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := super().get_command(ctx, cmd_name):
            return command
        entry = _plugin_commands().get(cmd_name)
        return load(entry) if entry else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HubError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="HomeAgent Edge")
def main() -> None:
    """A home agent that works with no model and no internet."""


_PORT = click.IntRange(0, 65535)


@main.command(context_settings={"show_default": True})
@data_dir_option
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets phones on your network in.")
@click.option("--port", type=_PORT, default=8080, help="For the page and the API.")
@click.option("--plugin-port", type=_PORT, default=9876, help="Installs plugins; loopback only.")
@click.option("--demo", is_flag=True, help="Run a simulated home, apart from your own data.")
def run(data_dir: Path, host: str, port: int, plugin_port: int, demo: bool) -> None:
    """Run the hub until it is stopped."""
    launch = Launch(data_dir.expanduser().absolute(), host, port, plugin_port, demo)
    launcher.launch(launch.data_dir)
    gc.disable()  # until the hub has started: an import leaves next to no garbage
    # aiohttp's lists of callbacks gain nothing from C++, whose runtime takes 1 MiB.
    os.environ.setdefault("FROZENLIST_NO_EXTENSIONS", "1")
    import asyncio  # the other commands need none of these

    from .app import serve
    from .upkeep.process import certificates
    from .upkeep.process.systemd import RESTART_STATUS, Systemd

    certificates.look_up_by_hash()
    if asyncio.run(serve(launch, systemd := Systemd())):
        if systemd.present:
            sys.exit(RESTART_STATUS)
        launcher.start_again()


if __name__ == "__main__":
    main(prog_name="homeagent")

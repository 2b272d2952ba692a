"""The `hmapdev` command."""

import dataclasses
import hashlib
import shlex
import tempfile
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from homeagent_edge import __version__
from homeagent_edge.sdk import HubError, InvalidError
from homeagent_edge.support import signatures
from homeagent_edge.support.errors import PackageError

from . import sdks
from .build import build as build_project
from .project import FILE_NAME, Project, read_project
from .scaffold import scaffold
from .validate import validate as validate_package


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PackageError as error:
            raise click.ClickException(f"a hub would refuse the package: {error}") from None
        except HubError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if not error.filename:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None


_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_EITHER = click.Path(exists=True, path_type=Path)


@click.group(cls=_Commands)
@click.version_option(__version__, prog_name="hmapdev")
def main() -> None:
    """Write, try and pack plugins for HomeAgent Edge."""


@main.command()
@click.argument("name", type=click.Path(path_type=Path))
@click.option("--lua", is_flag=True, help="In Lua, not Python.")
def init(name: Path, lua: bool) -> None:
    """Make the folder NAME, holding a plugin with one tool."""
    scaffold(name, lua=lua)
    click.echo(f"Made {name}, with the tool {name.name}_hello.")
    click.echo(f"Next: hmapdev build {shlex.quote(str(name))}")


@main.command()
@click.argument("folder", type=_FOLDER, default=".")
@click.option(
    "--bundle/--no-bundle", default=None, help="One package for all targets, or one each."
)
@click.option("--target", multiple=True, help="linux/arm64 or linux/amd64. By default, both.")
@click.option(
    "--outdir", type=click.Path(file_okay=False, path_type=Path), help="By default, dist."
)
@click.option("--sdk-path", type=_FOLDER, help="Carry this copy of the Python client.")
@click.option("--wheels", type=_FOLDER, help="Take dependencies from this folder alone.")
def build(folder: Path, bundle: bool | None, target: tuple[str, ...], **paths: Path | None) -> None:
    """Pack the project in FOLDER, and print each package's SHA-256 and path."""
    project = _project(folder)
    changes: dict[str, Any] = {key: str(path.absolute()) for key, path in paths.items() if path}
    changes |= {"targets": target} if target else {}
    changes |= {} if bundle is None else {"bundle": bundle}
    project = dataclasses.replace(project, options=structs.replace(project.options, **changes))
    outdir = folder / project.options.outdir
    for name, content in build_project(project).items():
        _validate_bytes(content)
        outdir.mkdir(parents=True, exist_ok=True)
        _save(outdir / name, content)


@main.command()
@click.argument("what", type=_EITHER, default=".")
@click.option("--key", help="The public key that must have signed it.")
def validate(what: Path, key: str | None) -> None:
    """Check a project's folder or a .hmap as a hub would, without running it."""
    if what.is_file():
        lines = validate_package(what, key)
    elif key:
        raise InvalidError("--key checks a .hmap file, not a folder")
    else:
        packages = build_project(_project(what)).values()
        lines = [line for content in packages for line in _validate_bytes(content)]
    click.echo("\n".join([*lines, "It is valid."]))


@main.command()
@click.argument("what", type=_EITHER, default=".")
@click.option("--call", multiple=True, metavar="'TOOL [JSON]'", help="Call a tool.")
@click.option("--say", multiple=True, metavar="TEXT", help="Say a sentence.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Give it a setting.")
@click.option("--grant", multiple=True, help="In place of the permissions that it declares.")
def debug(
    what: Path,
    call: tuple[str, ...],
    say: tuple[str, ...],
    settings: tuple[str, ...],
    grant: tuple[str, ...],
) -> None:
    """Run a project or a .hmap with no hub, and print each call to and from it."""
    from .debug import debug as run  # the other commands need no kernel
    from .testing import Bench

    if any("=" not in pair for pair in settings):
        raise InvalidError("--set takes KEY=VALUE")
    values = dict(pair.split("=", 1) for pair in settings)
    run(Bench(what, grant=grant or None, settings=values), call, say)


@main.command()
@click.argument("packages", type=_FILE, nargs=-1)
@click.option("--key", type=_FILE, help="An Ed25519 key. By default your own, made on first use.")
def sign(packages: tuple[Path, ...], key: Path | None) -> None:
    """Sign PACKAGES in place (by default, this project's), and print the public key."""
    from homeagent_edge.support import signing_keys as keys

    if not packages:
        outdir = Path(_project(Path()).options.outdir)
        if not (packages := tuple(sorted(outdir.glob("*.hmap")))):
            raise InvalidError(f"there is no package in {outdir}: run `hmapdev build` first")
    for package in packages:
        validate_package(package)
    if not (key := key or keys.default_path()).exists():
        keys.create(key)
        click.echo(f"Made the key {key}. Keep it secret, and keep a copy.", err=True)
    private = keys.load(key)
    for package in packages:
        _save(package, signatures.signed(package.read_bytes(), private))
    click.echo(f"Owners trust it with: homeagent plugin trust {signatures.public_key(private)}")


@main.group()
def sdk() -> None:
    """Choose the version of the client that projects are made and built with."""


@sdk.command("list")
def list_sdks() -> None:
    """Show those on this machine; * marks the one in use."""
    for version, folder in sdks.known().items():
        click.echo(f"{'*' if version == sdks.current() else ' '} {version}  {folder}")


@sdk.command()
def current() -> None:
    """Print the version in use."""
    click.echo(sdks.current())


@sdk.command()
def latest() -> None:
    """Print the newest version on this machine."""
    click.echo(list(sdks.known())[-1])


@sdk.command()
def path() -> None:
    """Print the folder of the one in use."""
    click.echo(sdks.known()[sdks.current()])


@sdk.command()
@click.argument("source", type=_EITHER)
def install(source: Path) -> None:
    """Add the client from SOURCE: a checkout or a wheel of HomeAgent Edge."""
    version = sdks.install(source)
    click.echo(f"Installed SDK {version}. To build with it: hmapdev sdk use {version}")


@sdk.command()
@click.argument("version")
def use(version: str) -> None:
    """Use VERSION, or `latest`, from now on."""
    sdks.use(list(sdks.known())[-1] if version == "latest" else version)
    click.echo(f"Using SDK {sdks.current()}.")


def _project(folder: Path) -> Project:
    project = read_project(folder)
    for key in project.unknown_keys:
        click.echo(f"Warning: {key!r} in {FILE_NAME} is not known, so it is ignored.", err=True)
    return project


def _validate_bytes(content: bytes) -> list[str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return validate_package(Path(file.name))


def _save(file: Path, content: bytes) -> None:
    draft = file.with_name(f".{file.name}.new")
    draft.write_bytes(content)
    draft.replace(file)
    click.echo(f"{hashlib.sha256(content).hexdigest()}  {file}")


if __name__ == "__main__":
    main(prog_name="hmapdev")

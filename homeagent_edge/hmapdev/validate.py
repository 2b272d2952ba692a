"""The checks that a hub makes of a package, for every architecture that it covers."""

import tempfile
from pathlib import Path

from homeagent_edge.contracts.installed import GRANTABLE
from homeagent_edge.contracts.packages import MAX_PACKAGE_BYTES
from homeagent_edge.host.packages.package import PROGRAM, Package, architecture_of, check_python
from homeagent_edge.support.errors import PackageError
from homeagent_edge.support.signatures import signature_of
from homeagent_edge.support.zips import open_zip

from .scaffold import check_free


def validate(file: Path, key: str | None = None) -> list[str]:
    """Raises for what a hub would refuse. Returns what the package is, a line at a time."""
    if file.stat().st_size > MAX_PACKAGE_BYTES:
        raise PackageError(f"it is over {MAX_PACKAGE_BYTES:,} bytes, which is the limit")
    with open_zip(file) as archive:
        package = Package(archive)
        covered = sorted(package.programs)
        if package.manifest.entry == PROGRAM and PROGRAM in package.files and not covered:
            covered = [*filter(None, [architecture_of(package.start_of(PROGRAM))])]
        for architecture in covered or [""]:
            with tempfile.TemporaryDirectory() as folder:
                package.extract(Path(folder), architecture or "arm64")
                if built_for := check_python(Path(folder), architecture):
                    covered = covered or [built_for]
    manifest = package.manifest
    check_free(manifest.name)
    lines = [f"{manifest.name} {manifest.version}, for {' and '.join(covered) or 'any hub'}"]
    if covered and "arm64" not in covered:
        lines.append("It will not install on a Raspberry Pi, which needs linux/arm64.")
    if asks := [name for name in manifest.permissions or () if name in GRANTABLE]:
        lines.append(f"It asks an owner for: {', '.join(asks)}.")
    signature = signature_of(file)
    if key and not (signature and signature.signer([key])):
        raise PackageError("it is not signed by that key")
    if signature:
        checked = "that key" if key else f"the key {signature.fingerprint}; --key checks that"
        lines.append(f"It is signed by {checked}.")
    return lines

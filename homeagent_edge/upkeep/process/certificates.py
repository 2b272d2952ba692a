"""Keeps the system's CA certificates out of memory until a connection needs one."""

import os
import ssl
from pathlib import Path


def import_aiohttp() -> None:
    """aiohttp reads the whole CA bundle as it is imported, which takes 1.6 MiB and 50 ms.

    Debian keeps the same certificates beside the bundle by their hashes, where OpenSSL looks up
    only the one that it needs. Any other bundle is read as usual. Call it before threads start.
    """
    paths = ssl.get_default_verify_paths()
    if not (paths.cafile and paths.capath):
        return
    bundle, folder = Path(paths.cafile).resolve(), Path(paths.capath).resolve()
    if bundle != folder / "ca-certificates.crt" or not any(folder.glob("*.0")):
        return
    variable = paths.openssl_cafile_env
    before = os.environ.get(variable)
    os.environ[variable] = os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        if before is None:
            del os.environ[variable]
        else:
            os.environ[variable] = before

"""Keeps the system's CA certificates out of memory until a connection needs one."""

import ssl
from pathlib import Path


def look_up_by_hash() -> None:
    """aiohttp reads the whole CA bundle as it is imported, which takes 1.6 MiB and 50 ms.

    Debian keeps the same certificates beside the bundle by their hashes, where OpenSSL looks up
    only the one that it needs. Any other bundle is read as usual.
    """
    paths = ssl.get_default_verify_paths()
    if not (paths.cafile and paths.capath):
        return
    bundle, folder = Path(paths.cafile).resolve(), Path(paths.capath).resolve()
    if bundle != folder / "ca-certificates.crt" or not any(folder.glob("*.0")):
        return

    def trust_folder(self: ssl.SSLContext) -> None:
        self.load_verify_locations(capath=folder)

    # Not by emptying SSL_CERT_FILE: other libraries read that as trusting nothing.
    ssl.SSLContext.set_default_verify_paths = trust_folder  # type: ignore[method-assign]

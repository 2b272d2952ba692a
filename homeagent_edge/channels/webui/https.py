"""HTTPS on a port of its own, with the hub's certificate or the owner's. Plain HTTP stays."""

import asyncio
import contextlib
import hashlib
import ipaddress
import os
import socket
import ssl
import tempfile
from pathlib import Path

from msgspec import Struct

from homeagent_edge.sdk import (
    HubError,
    InvalidError,
    NotFoundError,
    Request,
    Response,
    Role,
    Sdk,
    Setting,
    StorageError,
    UnavailableError,
)

from .allowed_hosts import own_name
from .listener import PortListener

AUTHORITY, SERVER, UPLOADED = "authority.crt", "server.pem", "uploaded.pem"
VALID_DAYS = 365
RENEW_DAYS = 300
CHECK_SECONDS = 600
PRIVATE_NETWORKS = [
    ipaddress.ip_network(network)
    for network in ("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
]

ENABLED = Setting("https", False, "Serve HTTPS", description="Phones need it for the microphone.")
PORT = Setting("https_port", 8443, "HTTPS port", minimum=1, maximum=65535)
CERTIFICATE = Setting(
    "certificate_file",
    "",
    "Your own certificate",
    description="The path of a PEM file with the full chain. Blank uses one made by the hub.",
)
KEY = Setting(
    "key_file",
    "",
    "Its key",
    description="The path of the certificate's private key. Blank if it is in the same file.",
)


class _Issued(Struct, frozen=True):
    time: float
    names: list[str]


class _Upload(Struct, forbid_unknown_fields=True):
    certificate: str
    key: str = ""


class Https:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._problem = ""
        self._changed = asyncio.Event()
        self._context: ssl.SSLContext | None = None
        self._loaded: object = None

    def start(self, listener: PortListener) -> None:
        self._listener = listener
        self._sdk.settings.define(ENABLED, PORT, CERTIFICATE, KEY)
        self._sdk.settings.watch(self._changed.set)
        self._sdk.routes.add("GET", "/api/v1/https", self._describe, role=Role.GUEST)
        self._sdk.routes.add("PUT", "/api/v1/https/certificate", self._take_upload)
        self._sdk.routes.add("DELETE", "/api/v1/https/certificate", self._drop_upload)
        self._sdk.spawn(self._keep())

    async def authority(self) -> Response:
        """It is public: phones fetch it outside the page, without its cookie."""
        if not (data := await asyncio.to_thread(self._authority)):
            raise NotFoundError("the hub has made no certificate yet: switch HTTPS on first")
        return Response(data, content_type="application/x-x509-ca-cert")

    def _authority(self) -> bytes:
        try:
            return (self._sdk.data_dir / AUTHORITY).read_bytes()
        except OSError:
            return b""

    async def _describe(self, request: Request) -> object:
        """The state of HTTPS."""
        own = bool(self._sdk.settings.get(CERTIFICATE))
        authority = b"" if own else await asyncio.to_thread(self._authority)
        return {
            "enabled": self._sdk.settings.get(ENABLED),
            "port": self._listener.port,
            "own_certificate": own,
            "name": own_name(),
            "fingerprint": hashlib.sha256(authority).digest().hex(":") if authority else None,
            "problem": self._problem or None,
        }

    async def _take_upload(self, request: Request) -> object:
        """Upload a certificate and its key."""
        upload, file = request.json(_Upload), self._sdk.data_dir.absolute() / UPLOADED
        parts = (part.lstrip("\ufeff") for part in (upload.certificate, upload.key))
        await asyncio.to_thread(_save_if_usable, file, "\n".join(parts))
        await self._use(str(file), request, "uploaded a certificate for HTTPS")
        return {"status": "saved"}

    async def _drop_upload(self, request: Request) -> object:
        """Go back to the hub's own certificate."""
        await self._use(None, request, "went back to the hub's own certificate")
        await asyncio.to_thread((self._sdk.data_dir / UPLOADED).unlink, missing_ok=True)
        return {"status": "removed"}

    async def _use(self, certificate: str | None, request: Request, summary: str) -> None:
        await self._sdk.settings.set(KEY, None)
        await self._sdk.settings.set(CERTIFICATE, certificate)
        await self._sdk.audit(request.origin(), summary)

    async def _keep(self) -> None:
        """Addresses change, clocks are set and certificates are renewed while the hub runs."""
        while True:
            self._changed.clear()
            try:
                await self._apply()
            except HubError as error:
                self._problem = str(error)
                self._sdk.status.warn("https", f"HTTPS is not as it should be: {error}")
            else:
                self._problem = ""
                self._sdk.status.clear("https")
            with contextlib.suppress(TimeoutError):
                async with self._sdk.clock.timeout(CHECK_SECONDS):
                    await self._changed.wait()

    async def _apply(self) -> None:
        settings = self._sdk.settings
        if not settings.get(ENABLED):
            self._listener.close()
            return
        certificate = settings.get(CERTIFICATE)
        key = certificate and settings.get(KEY)
        certificate = certificate or str(await self._own_certificate())
        try:
            await asyncio.to_thread(self._load, certificate, key or certificate)
        except OSError as error:
            unread = "it is no PEM certificate with its key, or is not saved as UTF-8"
            why = unread if isinstance(error, ssl.SSLError) else ""
            raise UnavailableError(
                f"{error.filename or certificate} cannot be used: {why or error.strerror}"
            ) from None
        if self._listener.port != settings.get(PORT):
            front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            # Each connection takes the latest certificate, so a renewal needs no new socket.
            front.sni_callback = lambda connection, *_: setattr(
                connection, "context", self._context
            )
            await self._listener.open(settings.get(PORT), front, f"plugin.webui.{PORT.key}")

    def _load(self, certificate: str, key: str) -> None:
        files = [(name, Path(name).stat().st_mtime_ns) for name in (certificate, key)]
        if files != self._loaded:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key, password=b"")  # or it asks on the terminal
            self._context, self._loaded = context, files

    async def _own_certificate(self) -> Path:
        file, now = self._sdk.data_dir / SERVER, self._sdk.clock.time()
        wanted = _Issued(now, ["localhost", own_name(), *_addresses(self._sdk.launch.host)])
        last = await self._sdk.storage.get("certificate", _Issued)
        fresh = last and -86400 < now - last.time < RENEW_DAYS * 86400
        if not (last and fresh and set(wanted.names) <= set(last.names) and file.exists()):
            await self._issue(file.parent, wanted)
            await self._sdk.storage.set("certificate", wanted)
        return file

    async def _issue(self, folder: Path, wanted: _Issued) -> None:
        from homeagent_edge.support.child_job import run_job

        entry, given = (
            f"{__package__}.certificates:issue",
            {"folder": folder, "names": wanted.names},
        )
        try:
            await run_job("it", entry, object, self._sdk.clock, time=wanted.time, **given)
        except HubError as error:
            raise UnavailableError(f"no certificate could be made: {error}") from None


def _save_if_usable(file: Path, pem: str) -> None:
    try:
        handle, name = tempfile.mkstemp(".partial", dir=file.parent)  # for the hub's user alone
        try:
            with os.fdopen(handle, "wb") as stream:
                stream.write(pem.encode(errors="replace"))
                stream.flush()
                os.fsync(handle)
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(name, password=b"")
            Path(name).replace(file)
        finally:
            Path(name).unlink(missing_ok=True)
    except ssl.SSLError:
        raise InvalidError(
            "that is not a certificate with its own key: both must be PEM, with no passphrase,"
            " saved as UTF-8"
        ) from None
    except OSError as error:
        raise StorageError(f"the certificate cannot be saved: {error.strerror}") from None


def _addresses(host: str) -> list[str]:
    """This machine's IPv4 addresses that the hub's authority may vouch for."""
    found = {"127.0.0.1", host}
    if host in ("", "0.0.0.0", "::"):
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect(("192.0.2.1", 9))  # sends nothing: it only asks which route would be used
            found.add(probe.getsockname()[0])
    vouched = []
    for name in sorted(found):
        with contextlib.suppress(ValueError):
            if any(ipaddress.ip_address(name) in network for network in PRIVATE_NETWORKS):
                vouched.append(name)
    return vouched

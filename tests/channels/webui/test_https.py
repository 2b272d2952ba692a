"""HTTPS with the hub's certificate or the owner's, and a second plain port."""

import asyncio
import contextlib
import hashlib
import ssl
import subprocess
import time

import aiohttp
import pytest

from homeagent_edge.channels.webui import certificates
from homeagent_edge.support.child_job import run_job
from tests.support import eventually, free_port, program
from tests.support.certificates import self_signed


async def configure(hub, **settings):
    for key, value in settings.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.webui.{key}", "value": value})


async def reported(hub, field):
    async def value():
        return (await hub.api("GET", "/https"))[field]

    return await eventually(value)


async def served(port, name, **trust):
    """The certificate that a strict client accepts for this name."""
    context = ssl.create_default_context(**trust)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    _, writer = await asyncio.open_connection("127.0.0.1", port, ssl=context, server_hostname=name)
    try:
        return writer.get_extra_info("peercert")
    finally:
        writer.transport.abort()


@pytest.fixture
async def secure(start_hub):
    hub = await start_hub()
    hub.clock.advance(time.time() - hub.clock.time())
    await configure(hub, https_port=free_port(), https=True)
    port = await reported(hub, "port")
    async with aiohttp.request("GET", f"{hub.url}/authority.crt") as response:
        return hub, port, await response.read()


async def test_a_phone_that_trusts_the_hubs_authority_gets_in(secure):
    hub, port, authority = secure
    about = await hub.api("GET", "/https")
    assert about["fingerprint"] == hashlib.sha256(authority).digest().hex(":")
    for name in ("127.0.0.1", "localhost", about["name"]):
        assert await served(port, name, cadata=authority)
    assert (hub.data_dir / "plugin_data/webui/authority.pem").stat().st_mode & 0o077 == 0

    await hub.api("PATCH", "/me", {"password": "a long password"})
    login = {"username": "owner", "password": "a long password"}
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cadata=authority))
    async with aiohttp.ClientSession(f"https://localhost:{port}", connector=connector) as phone:
        cookies = (await phone.post("/api/v1/login", json=login)).cookies
        assert cookies["__Host-homeagent_session"]["secure"]
        assert (await phone.get("/api/v1/me")).status == 200

    await configure(hub, https=False)

    async def closed():
        return (await hub.api("GET", "/https"))["port"] is None

    await eventually(closed)


async def test_the_authority_cannot_vouch_for_a_public_name(secure):
    hub, port, authority = secure
    folder = hub.data_dir / "plugin_data/webui"
    entry, asked = f"{certificates.__name__}:issue", {"folder": folder, "names": ["bank.example"]}
    await run_job("it", entry, object, hub.clock, time=time.time(), **asked)
    await configure(hub, https_port=(port := free_port()))

    async def moved():
        return await reported(hub, "port") == port

    await eventually(moved)
    with pytest.raises(ssl.SSLCertVerificationError, match="permitted subtree"):
        await served(port, "bank.example", cadata=authority)


async def test_the_certificate_is_renewed_under_the_same_authority(secure):
    hub, _, authority = secure
    file = hub.data_dir / "plugin_data/webui/server.pem"
    before = file.read_bytes()
    await hub.restart()
    await reported(hub, "port")
    assert file.read_bytes() == before
    hub.clock.advance(301 * 86400)
    await eventually(lambda: file.read_bytes() != before)
    assert (file.parent / "authority.crt").read_bytes() == authority


async def test_an_owners_certificate_is_used_and_a_bad_one_leaves_the_last(secure, tmp_path):
    hub, port, authority = secure
    certificate, key = tmp_path / "own.crt", tmp_path / "own.key"
    await configure(hub, key_file=str(key), certificate_file=str(certificate))
    assert "own.crt cannot be used: No such file" in await reported(hub, "problem")
    assert await served(port, "localhost", cadata=authority)

    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own"
    names = ["-addext", "subjectAltName=DNS:home.example.org"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *names, *files], check=True)
    hub.clock.advance(601)

    async def mended():
        return not (await hub.api("GET", "/https"))["problem"]

    await eventually(mended)
    subject = (await served(port, "home.example.org", cafile=certificate))["subject"]
    assert subject == ((("commonName", "own"),),)


async def test_a_second_plain_port(start_hub):
    port = free_port()
    await start_hub(env={"HOMEAGENT_EXTRA_PORT": str(port)})
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}/healthz") as response:
        assert response.status == 200


async def test_an_uploaded_certificate_is_checked_first_and_can_be_taken_back(secure, tmp_path):
    hub, port, authority = secure
    certificate, key = self_signed(tmp_path / "own")
    _, other_key = self_signed(tmp_path / "other")
    good = {"certificate": "\ufeff" + certificate.read_text().strip(), "key": key.read_text()}
    member = await hub.add_user("Sam", "member")
    assert (await hub.request("PUT", "/https/certificate", good, key=member))[0] == 403
    await hub.api("PUT", "/https/certificate", good)
    for bad in ({"key": other_key.read_text()}, {"key": ""}, {"certificate": "héllo"}):
        status, reply = await hub.request("PUT", "/https/certificate", good | bad)
        assert (status, "with its own key" in reply["error"]) == (400, True)

    async def accepted(**trust):
        with contextlib.suppress(ssl.SSLError):
            return await served(port, "localhost", **trust)

    await hub.restart()
    await reported(hub, "port")
    await eventually(lambda: accepted(cafile=certificate))
    folder = hub.data_dir / "plugin_data/webui"
    assert (folder / "uploaded.pem").stat().st_mode & 0o077 == 0
    await hub.api("DELETE", "/https/certificate")
    await eventually(lambda: accepted(cadata=authority))
    assert not [*folder.glob("uploaded*"), *folder.glob("*.partial")]

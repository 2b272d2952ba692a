"""The hub's HTTPS client trusts just what the system does, though it reads the bundle lazily."""

import asyncio
import os
import ssl
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

CLIENT = """
import asyncio, sys
from homeagent_edge.upkeep.process import certificates
certificates.look_up_by_hash()
import aiohttp

async def main():
    async with aiohttp.ClientSession() as session:
        try:
            print((await session.get(sys.argv[1])).status)
        except aiohttp.ClientConnectorCertificateError:
            print("refused")
asyncio.run(main())
"""


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key),
        ],
        check=True,
        capture_output=True,
    )
    return certificate, key


@pytest.mark.parametrize(
    ("hashed", "bundled", "bundle", "wanted"),
    [
        ("server", "server", "certs/ca-certificates.crt", "200"),
        ("other", "server", "own.pem", "200"),
        ("other", "other", "certs/ca-certificates.crt", "refused"),
    ],
)
async def test_a_server_is_verified(tmp_path, hashed, bundled, bundle, wanted):
    made = {name: make_certificate(tmp_path, name) for name in ("server", "other")}
    (folder := tmp_path / "certs").mkdir()
    (folder / "one.pem").write_bytes(made[hashed][0].read_bytes())
    subprocess.run(["openssl", "rehash", folder], check=True)
    (tmp_path / bundle).write_bytes(made[bundled][0].read_bytes())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*made["server"])

    async def answer(request):
        return web.Response()

    (app := web.Application()).router.add_get("/", answer)
    await (server := TestServer(app)).start_server(ssl=context)
    trust = {"SSL_CERT_FILE": str(tmp_path / bundle), "SSL_CERT_DIR": str(folder)}
    command = sys.executable, "-c", CLIENT, str(server.make_url("/"))
    child = await asyncio.create_subprocess_exec(
        *command, env=os.environ | trust, stdout=subprocess.PIPE
    )
    said, _ = await child.communicate()
    await server.close()
    assert said.decode().strip() == wanted

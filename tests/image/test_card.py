"""homeagent.txt and the setup hotspot, on the real root helper and a stand-in NetworkManager."""

import asyncio
import sys

import aiohttp
import pytest

from tests.image.standin import NMCLI
from tests.support import ROOT, eventually, free_port

FILE = "boot/firmware/homeagent.txt"
SHIPPED = (ROOT / "image/stage-homeagent/02-card/files" / FILE).read_text()
MARKER = "var/lib/homeagent-hotspot/was-online"
HOTSPOT = "run/NetworkManager/system-connections/homeagent-hotspot.nmconnection"


@pytest.fixture
async def card(root):
    root.program("nmcli", NMCLI)
    for folder in ("etc/homeagent", "var/lib/homeagent-hotspot"):
        (root.path / folder).mkdir(parents=True)
    helper, started = asyncio.create_task(root.serve()), []

    async def start(job, **env):
        command = [sys.executable, "-I", "-S", ROOT / "image/card", job, "--root", root.path]
        command += ["--host", "127.0.0.1", "--port", str(start.port), "--step", "0.05"]
        started.append(await asyncio.create_subprocess_exec(*command, env=env))
        return started[-1]

    start.port = free_port()
    yield start
    for process in started:
        if process.returncode is None:
            process.kill()
        await process.wait()
    helper.cancel()


async def run(card, job):
    assert await (await card(job)).wait() == 0


async def page(card, form=None, **headers):
    url, method = f"http://127.0.0.1:{card.port}/", "POST" if form else "GET"
    try:
        asked = aiohttp.request(method, url, data=form, headers=headers, allow_redirects=False)
        async with asked as reply:
            return f"{reply.status} {reply.headers.get('Location')} {await reply.text()}"
    except aiohttp.ClientError:
        return ""


async def test_the_shipped_file_sets_nothing(card, root):
    root.put(FILE, SHIPPED)
    root.put("etc/homeagent/card.env", "HOMEAGENT_SETUP_CODE=from before")
    await run(card, "code")
    await run(card, "wifi")
    assert (root.read("etc/homeagent/card.env"), root.read("calls")) == (None, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_the_file_is_read_however_it_was_saved(card, root, encoding):
    root.put(FILE, 'Setup_Code = café "$5"\r\n'.encode(encoding))
    await run(card, "code")
    assert root.read("etc/homeagent/card.env") == 'HOMEAGENT_SETUP_CODE="café \\"\\$5\\""\n'
    assert root.read(FILE).startswith('Setup_Code = café "$5"\n# The hotspot cannot open')


async def test_wifi_from_the_file_is_wiped_only_once_it_has_worked(card, root):
    root.put(FILE, SHIPPED + "wifi_name=Home: upstairs\nwifi_password=wrong horse")
    await run(card, "wifi")
    assert root.read(FILE).endswith("Home: upstairs: the password is wrong\n")
    root.put(FILE, root.read(FILE).replace("wrong horse", "right horse"))
    await run(card, "wifi")
    assert root.read(FILE).endswith("#wifi_password=\n# Wi-Fi: joined Home: upstairs\n")
    assert "horse" not in root.read(FILE)


async def test_a_reset_code_lasts_for_one_start(card, root):
    root.put(FILE, SHIPPED + "setup_code=first code\nreset_code=let me in 42")
    await run(card, "code")
    setup = 'HOMEAGENT_SETUP_CODE="first code"\n'
    assert root.read("etc/homeagent/card.env") == f'{setup}HOMEAGENT_RESET_CODE="let me in 42"\n'
    assert "let me in" not in root.read(FILE)
    root.put(FILE, root.read(FILE) + "reset_code=a-b-c-d-e")
    await run(card, "code")
    assert root.read("etc/homeagent/card.env") == setup
    assert "8 or more" in root.read(FILE).splitlines()[-1]


async def test_an_update_beside_the_file_is_removed_only_once_it_is_taken(card, root):
    hub = '#!/bin/sh\nread it; [ "$* $it" = "rescue - good" ] && echo taken && exit\n'
    root.put("usr/local/bin/homeagent", hub + "echo not signed >&2; exit 1").chmod(0o755)
    root.put("boot/firmware/._new.haupdate")
    for content, result, left in (("bad", "not signed", "bad"), ("good", "taken", None)):
        root.put("boot/firmware/new.haupdate", content)
        await run(card, "update")
        assert root.read(FILE).strip() == f"# Update: {result}"
        assert root.read("boot/firmware/new.haupdate") == left


async def test_a_phone_chooses_wifi_on_the_hotspot(card, root):
    process = await card("hotspot")
    shown = await eventually(lambda: page(card), 60)
    assert "Home: upstairs" in shown
    assert "&lt;b&gt;Cafe&quot;" in shown
    assert "<b>Cafe" not in shown
    calls = root.read("calls")
    assert calls.index('iifname "wlan0" drop') < calls.index("up homeagent-hotspot")
    assert (await page(card, Host="phone.test")).startswith("302 http://127.0.0.1/")
    assert "at least 8" in await page(card, {"name": "Home: upstairs", "password": "short"})

    assert "is joining" in await page(card, {"name": "Home: upstairs", "password": "wrong horse"})

    async def told():
        return "the password is wrong" in await page(card)

    await eventually(told, 60)
    await page(card, {"name": "Home: upstairs", "password": "right horse"})
    assert await process.wait() == 0
    assert root.ask("wifi.status")["connected"] == "Home: upstairs"
    assert (root.read(HOTSPOT), root.read(MARKER)) == (None, "")


async def test_a_hub_in_use_opens_a_hotspot_only_under_its_setup_code(card, root):
    root.put(MARKER)
    await run(card, "hotspot")
    assert "homeagent-hotspot" not in root.read("calls")

    process = await card("hotspot", HOMEAGENT_SETUP_CODE="our-own-code")
    await eventually(lambda: page(card), 60)
    assert "psk=our-own-code" in root.read(HOTSPOT)
    root.put("cable", "connected")
    assert await process.wait() == 0
    assert root.read(HOTSPOT) is None

"""The Debian card with 512 MB, from its first start on."""

import array
import asyncio
import contextlib
import itertools
import os
import re
import subprocess
from pathlib import Path

import aiohttp

from tests.image.machine import CARD_BYTES, until
from tests.image.standin import accepts
from tests.support import ROOT
from tests.support.bridge import LIGHT, Bridge
from tests.support.broker import Peer
from tests.support.packages import FileServer, package

CODE = 'a "$etup" code'
OWNER = {"name": "Owner", "password": "a long enough password"}
PASSPHRASE = "a passphrase"
ZIGBEE_SETTINGS = "/var/lib/zigbee2mqtt/configuration.yaml"
MAX_USED_MIB = 191
FACT = "The spare key is under the blue flowerpot"


async def the_card_holds_no_key_password_or_identity(card):
    assert card.on_card("cat /etc/hostname") == "homeagent\n"
    assert "Size: 0\n" in card.on_card("stat /etc/machine-id")
    assert "sshd_config" in (ssh := card.on_card("ls -p /etc/ssh"))
    assert "ssh_host" not in ssh
    assert ".env" not in card.on_card("ls -p /etc/homeagent")
    assert "homeagent-root" not in card.on_card("ls -p /var/lib")
    hashes = {line.split(":")[1] for line in card.on_card("cat /etc/shadow").splitlines()}
    assert hashes and hashes <= {"*", "!", "!*"}
    trusted = ",".join(card.on_card("cat /etc/homeagent/update-keys").split())
    assert trusted == os.environ.get("UPDATE_KEY", trusted)
    return f"it takes updates from {trusted or 'nobody'}"


async def it_boots_with_512_MB_and_serves_ports_80_and_8080(card):  # noqa: N802
    card.put_on_boot_partition("homeagent.txt", f"\ufeffsetup_code={CODE}\r\n")
    await card.start()
    assert await card.healthy(8080)


async def _claim(card, code=""):
    async with aiohttp.ClientSession(card.url(), cookie_jar=aiohttp.CookieJar(unsafe=True)) as web:
        assert "<html" in await (await web.get("/")).text()
        state = (await (await web.get("/api/v1/setup")).json())["state"]
        assert state == ("needs_code" if code else "open")
        claimed = await web.post("/api/v1/setup", json=OWNER | {"code": code})
        assert claimed.ok, await claimed.text()
        card.key = (await (await web.post("/api/v1/keys", json={})).json())["key"]
    assert (await card.api("GET", "/me"))["name"] == OWNER["name"]


async def first_run_with_the_setup_code(card):
    await _claim(card, CODE)


async def no_ssh_and_no_anonymous_broker(card):
    reader, writer = await asyncio.open_connection("127.0.0.1", card.ports[22])
    with contextlib.closing(writer), contextlib.suppress(ConnectionResetError):
        assert await asyncio.wait_for(reader.read(4), 60) == b""
    assert not await asyncio.to_thread(accepts, card.ports[1883])


async def a_simulated_zigbee_light_switches_through_the_cards_broker(card):
    made = await card.api("POST", "/appliance/logins", {"name": "bridge", "kind": "full"})
    card.login = "bridge", made["password"]
    with contextlib.closing(Peer(card.ports[1883], ["zigbee2mqtt/#"], card.login)) as peer:
        await peer.ready()
        bridge = Bridge(peer, "zigbee2mqtt", 2, "json")
        bridge.add("Kitchen Light", LIGHT, state="OFF")
        await bridge.start()

        async def listed():
            return [d for d in (await card.api("GET", "/devices"))["devices"] if d["state"]]

        await until(listed, 120, "the light")
        reply = await card.api("POST", "/chat", {"message": "turn on the kitchen light"})
        assert bridge.commands == [("Kitchen Light", {"state": "ON"})], reply
        assert [action["status"] for action in reply["actions"]] == ["confirmed"], reply
    return reply["response"]


async def _found_by_meaning(card):
    """The question shares no word with the fact."""
    results = (await card.api("GET", "/memory/search?q=plant+container"))["results"]
    return "flowerpot" in str(results)


async def a_memory_is_stored_and_found_by_meaning(card):
    await card.api("POST", "/memory/facts", {"text": FACT})
    await until(lambda: _found_by_meaning(card), 400, "a match by meaning")
    assert (await card.api("GET", "/status"))["memory"]["vectors"]


async def preinstalled_python_and_lua_bundles_run_sandboxed(card):
    installed = {path.parent.name for path in ROOT.glob("image/plugins/*/plg.json")}

    async def all_there():
        return {plugin["name"] for plugin in await card.api("GET", "/plugins")} == installed

    await until(all_there, 300, "the bundles, which are installed after the page is up")
    assert "files_write" not in str(await card.api("GET", "/tools"))
    for name in ("files", "memos"):
        await card.api("POST", f"/plugins/{name}/enable")
    await card.tool("files_write", path="note.txt", text="written on arm64")
    assert "written on arm64" in await card.tool("files_read", path="note.txt")
    await card.tool("memos_add", text="buy milk")
    assert "buy milk" in await card.tool("memos_list")
    notices = (await card.api("GET", "/status"))["notices"]
    for name in ("files", "memos"):
        await card.api("POST", f"/plugins/{name}/disable")
    assert "bubblewrap" not in str(notices), notices
    return f"{len(installed)} installed, all off at first"


async def the_data_is_whole_after_a_kill_in_mid_write(card):
    acknowledged, numbers = [], itertools.count()

    async def write():
        with contextlib.suppress(aiohttp.ClientError):
            for number in numbers:
                await card.api("PUT", f"/areas/Room {number}", {})
                acknowledged.append(f"Room {number}")

    writers = asyncio.gather(*(write() for _ in range(4)))
    while len(acknowledged) < 30 and not writers.done():
        await asyncio.sleep(0.01)
    await card.kill()
    await writers
    card.allow_ssh()
    await card.start()
    areas = {area["name"] for area in (await card.api("GET", "/areas"))["areas"]}
    assert len(acknowledged) >= 30 and areas >= set(acknowledged)
    assert "flowerpot" in str(await card.api("GET", "/memory/search?q=spare+key"))
    assert await asyncio.to_thread(accepts, card.ports[1883], *card.login)
    return f"{len(acknowledged)} acknowledged writes"


async def ssh_when_asked_a_grown_card_and_no_failed_unit(card):
    await until(lambda: card.shell("echo in"), 200, "SSH")
    state = await card.shell("systemctl is-system-running --wait || systemctl --failed")
    assert state == "running", state
    assert int(await card.shell("df -B1 --output=size / | tail -1")) > 0.9 * CARD_BYTES
    assert (
        await card.shell("findmnt -no FSTYPE /tmp; find /var/log -size +0 -name '*.journal'")
        == "tmpfs"
    )
    assert "10.0.2.15" in await card.shell("getent -s mdns4_minimal ahostsv4 homeagent.local")
    assert "HomeAgent Edge" in await card.shell("homeagent --version")
    check = "runuser -u homeagent -- python3 -m sqlite3 /var/lib/homeagent/data/hub.db"
    assert await card.shell(f"{check} 'pragma integrity_check'") == "('ok',)"


async def _memory(card):
    sizes = dict(re.findall(r"(\w+): +(\d+)", await card.shell("cat /proc/meminfo")))
    total, available, swap, free = (
        int(sizes[name]) // 1024 for name in ("MemTotal", "MemAvailable", "SwapTotal", "SwapFree")
    )
    used = total - available
    return used + swap - free, f"{used} of {total} MiB in use, {swap - free} swapped"


async def the_whole_systems_memory(card):
    await until(lambda: _found_by_meaning(card), 400, "a match by meaning")
    await card.shell("sleep 15")  # by the card's clock, it has been up for only seconds
    used, said = await _memory(card)
    assert (await card.api("GET", "/status"))["memory"]["worker"]
    assert used <= MAX_USED_MIB, said
    return f"{said}, with the embedding model loaded"


async def local_speech_is_off_in_so_little_memory(card):
    engine = (await card.api("GET", "/voice"))["engines"]["stt"]
    assert not engine["ready"] and "1 GB" in engine["problem"], engine


def _loud(wav):
    return wav[:4] == b"RIFF" and max(array.array("h", wav[100 : len(wav) // 2 * 2])) > 3000


async def the_hub_speaks(card):
    assert (await card.api("GET", "/voice"))["engines"]["tts"]["engine"] == "espeak-ng"
    assert _loud(await card.api("POST", "/voice/speak", {"text": "The light is on."}))


async def security_updates_are_set_up_and_a_new_kernel_would_start_alike(card):
    """With no network, there is nothing to install."""
    await card.shell(
        "systemctl is-active apt-daily.timer && systemctl is-active apt-daily-upgrade.timer"
    )
    assert await card.shell("apt-config shell ON APT::Periodic::Unattended-Upgrade") == "ON='1'"
    said = await card.shell("unattended-upgrade --dry-run --verbose")
    assert "codename=trixie-security,label=Debian-Security" in said, said
    await card.shell("systemctl restart unattended-upgrades")  # as at a shutdown
    assert await card.shell("! journalctl -u unattended-upgrades | grep -i failed") == ""
    hook = "DEB_MAINT_PARAMS=configure /etc/kernel/postinst.d/z50-raspi-firmware"
    await card.shell(f"rm /boot/firmware/cmdline.txt; {hook}")
    line = await card.shell("cat /boot/firmware/cmdline.txt")
    assert line.split() == (card.folder / "cmdline.txt").read_text().split()
    assert "cma=" not in line


async def a_bundle_installs_by_url(card):
    async with FileServer() as server, card.reaching(int(server.url.rpartition(":")[2])):
        url = server.add("/sample.hmap", package(version="4.2"))
        assert (await card.api("POST", "/plugins", {"url": url}))["running"]
    assert "4.2" in await card.tool("sample_version")


async def the_gpio_back_end_opens_a_chip(card):
    """QEMU's chip is not a Pi's, so the hub reads its label through gpiod, and leaves it alone."""
    problem = (await card.api("GET", "/drivers/gpio/header"))["problem"]
    assert re.search(r"gpiod: .*gpiochip0: \w+\.pl061", problem), problem


async def _zigbee_problem(card, wanted):
    stick = {"port": "/dev/ttyUSB0", "adapter": "zstack", "baudrate": 460800, "rtscts": True}
    await card.api("PUT", "/appliance/zigbee", stick | {"erase": True})

    async def problem():
        await asyncio.sleep(10)
        said = (await card.api("GET", "/appliance/zigbee"))["problem"]
        assert wanted in str(said), said
        return said

    try:
        return await until(problem, 500, "its error")
    finally:
        await card.api("PUT", "/appliance/zigbee", {"port": None})


async def zigbee2mqtt_runs_as_far_as_its_missing_adapter(card):
    said = await _zigbee_problem(card, "cannot open /dev/ttyUSB0")
    settings = await card.shell(f"cat {ZIGBEE_SETTINGS}")
    assert "baudrate: 460800" in settings and "rtscts: true" in settings
    return said


async def node_is_a_version_that_zigbee2mqtt_supports(card):
    version = await card.shell("/opt/node/bin/node --version")
    assert int(version[1:].partition(".")[0]) >= 22, version
    return version


async def _restarted(card, since):
    return await card.healthy() and await _started(card) != since


async def _started(card):
    return await card.shell("systemctl show -P InvocationID homeagent")


async def a_backup_brings_back_logins_and_the_zigbee_key(card):
    read_key = f"grep -A 16 network_key {ZIGBEE_SETTINGS}"
    key, since = await card.shell(read_key), await _started(card)
    name = (await card.api("POST", "/backups"))["name"]
    await card.api("DELETE", "/appliance/logins/bridge")
    await card.shell(f"rm {ZIGBEE_SETTINGS}")
    assert not await asyncio.to_thread(accepts, card.ports[1883], *card.login)
    await card.api("POST", f"/backups/restore?name={name}")
    await until(lambda: _restarted(card, since), 600, "the hub to restart")
    await until(lambda: asyncio.to_thread(accepts, card.ports[1883], *card.login), 90, "the login")
    assert await until(lambda: card.shell(read_key), 90, "the key") == key


async def a_usb_stick_is_offered_and_gets_a_copy(card):
    """The next card is restored from it."""
    stick = card.folder.with_name("stick.img")
    subprocess.run(["mkfs.vfat", "-C", "-n", "KEYRING", stick, "262144"], capture_output=True)
    stick.with_suffix(".key").write_text(card.key)
    await card.plug_in(stick)

    async def notices():
        return str((await card.api("GET", "/status"))["notices"])

    async def offered():
        return "The USB stick KEYRING" in await notices()

    await until(offered, 300, "the offer")
    [found] = (await card.api("GET", "/backups/sticks"))["sticks"]
    for key, value in {"passphrase": PASSPHRASE, "stick": found["id"]}.items():
        await card.api("PUT", "/settings", {"key": f"plugin.backup.{key}", "value": value})
    name = (await card.api("POST", "/backups"))["name"]
    assert "not copied" not in await notices(), await notices()
    assert "/media" not in await card.shell("findmnt")
    assert name in subprocess.check_output(
        ["mdir", "-b", "-i", stick, "::homeagent-backups"], text=True
    )


async def a_phone_chooses_wifi_on_the_hotspot_with_simulated_radios(card):
    await card.shell("rm -f /etc/homeagent/card.env")  # with no setup code, the hotspot is open
    script = Path(__file__).with_name("radios.sh").read_text()
    await card.shell(f"cat >/run/radios.sh <<'END'\n{script}END\nbash /run/radios.sh </dev/null")
    assert (await card.api("GET", "/appliance/wifi"))["connected"] == "Home Net"


NEEDED = {
    it_boots_with_512_MB_and_serves_ports_80_and_8080,
    first_run_with_the_setup_code,
    a_simulated_zigbee_light_switches_through_the_cards_broker,
    a_memory_is_stored_and_found_by_meaning,
    the_data_is_whole_after_a_kill_in_mid_write,
}

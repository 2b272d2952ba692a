"""What `make image-test` checks, in order. A step may return a note for the report."""

import array
import asyncio
import base64
import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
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


async def first_run_with_the_setup_code(card):
    async with aiohttp.ClientSession(card.url(), cookie_jar=aiohttp.CookieJar(unsafe=True)) as web:
        assert "<html" in await (await web.get("/")).text()
        assert (await (await web.get("/api/v1/setup")).json())["state"] == "needs_code"
        claimed = await web.post("/api/v1/setup", json=OWNER | {"code": CODE})
        assert claimed.ok, await claimed.text()
        card.key = (await (await web.post("/api/v1/keys", json={})).json())["key"]
    assert (await card.api("GET", "/me"))["name"] == OWNER["name"]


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
    return f"{total - available} of {total} MiB in use, {swap - free} swapped"


async def the_whole_systems_memory(card):
    await until(lambda: _found_by_meaning(card), 400, "a match by meaning")
    worker = (await card.api("GET", "/status"))["memory"]["worker"]
    assert worker
    return f"{await _memory(card)}, with the embedding model loaded"


async def local_speech_is_off_in_so_little_memory(card):
    engine = (await card.api("GET", "/voice"))["engines"]["stt"]
    assert not engine["ready"] and "2 GB" in engine["problem"], engine


def _loud(wav):
    return wav[:4] == b"RIFF" and max(array.array("h", wav[100 : len(wav) // 2 * 2])) > 3000


async def the_hub_speaks_and_piper_runs_for_larger_boards(card):
    assert (await card.api("GET", "/voice"))["engines"]["tts"]["engine"] == "espeak-ng"
    assert _loud(await card.api("POST", "/voice/speak", {"text": "The light is on."}))
    voice = "/var/lib/homeagent/models/piper-ljspeech*/*.onnx"
    piper = f"runuser -u homeagent -- /opt/homeagent/venv/bin/piper --model {voice}"
    await card.shell(f"echo Hello. | {piper} --output_file /tmp/said.wav")
    assert _loud(base64.b64decode(await card.shell("base64 /tmp/said.wav")))


async def security_updates_are_set_up_and_a_new_kernel_would_start_alike(card):
    """With no network, there is nothing to install."""
    await card.shell(
        "systemctl is-active apt-daily.timer && systemctl is-active apt-daily-upgrade.timer"
    )
    assert await card.shell("apt-config shell ON APT::Periodic::Unattended-Upgrade") == "ON='1'"
    said = await card.shell("unattended-upgrade --dry-run --verbose")
    assert "codename=trixie-security,label=Debian-Security" in said, said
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


async def zigbee2mqtt_runs_as_far_as_its_missing_adapter(card):
    await card.api("PUT", "/appliance/zigbee", {"port": "/dev/ttyUSB0", "adapter": "zstack"})

    async def problem():
        await asyncio.sleep(10)
        return (await card.api("GET", "/appliance/zigbee"))["problem"]

    try:
        said = await until(problem, 500, "its error")
    finally:
        await card.api("PUT", "/appliance/zigbee", {"port": None})
    assert "cannot open /dev/ttyUSB0" in said, said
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
    read_key = "grep -A 16 network_key /var/lib/zigbee2mqtt/configuration.yaml"
    key, since = await card.shell(read_key), await _started(card)
    name = (await card.api("POST", "/backups"))["name"]
    await card.api("DELETE", "/appliance/logins/bridge")
    await card.shell("rm /var/lib/zigbee2mqtt/configuration.yaml")
    assert not await asyncio.to_thread(accepts, card.ports[1883], *card.login)
    await card.api("POST", f"/backups/restore?name={name}")
    await until(lambda: _restarted(card, since), 600, "the hub to restart")
    await until(lambda: asyncio.to_thread(accepts, card.ports[1883], *card.login), 90, "the login")
    assert await until(lambda: card.shell(read_key), 90, "the key") == key


async def _bundle(card, source, version):
    """The test's own key is added to the card's, since it has not the builder's private one."""
    bundle = card.folder / f"{version}.haupdate"
    command = [sys.executable, "-m", "homeagent_edge", "bundle", "--key", card.folder / "key.pem"]
    command += ["--version", version, "--source", source, "-o", bundle]
    public = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).split()[-1]
    await card.shell(f"echo {public} >>/etc/homeagent/update-keys")
    return bundle


async def _update(card, source, version):
    bundle = await _bundle(card, source, version)
    before, areas = await card.api("GET", "/update"), await card.api("GET", "/areas")
    await card.api("POST", "/update", bundle.read_bytes())

    async def judged():
        return (update := await card.api("GET", "/update"))["last"] != before["last"] and update

    after = await until(judged, 900, "the update to be judged")
    assert await card.api("GET", "/areas") == areas
    return before, after


async def a_broken_update_is_rolled_back(card):
    source = card.folder / "broken/homeagent_edge"
    source.mkdir(parents=True)
    (source / "__init__.py").write_text('__version__ = "0"\n')
    (source / "__main__.py").write_text("raise SystemExit(1)\n")
    before, after = await _update(card, source.parent, "998.0")
    assert (after["version"], after["last"]["outcome"]) == (before["version"], "rolled_back")
    return json.dumps(after["last"]["reason"])


async def a_good_update_stays(card):
    _, after = await _update(card, ROOT, "999.0")
    assert (after["version"], after["last"]["outcome"]) == ("999.0", "installed"), after
    assert "999.0" in await card.shell("homeagent --version")


async def an_update_and_a_reset_code_are_taken_from_the_boot_partition(card):
    bundle = await _bundle(card, ROOT, "999.1")
    await card.shell("sync")
    await card.kill()
    card.put_on_boot_partition(bundle.name, bundle.read_bytes())
    card.put_on_boot_partition("homeagent.txt", "reset_code=let me in 42")
    await card.start()
    reset = {"code": "let me in 42", "password": "another long password"}

    async def installed():
        last = (await card.api("GET", "/update"))["last"]
        return (last["version"], last["outcome"]) == ("999.1", "installed")

    await until(installed, 600, "the update to be judged")
    await until(lambda: card.shell("! ls /boot/firmware/*.haupdate"), 200, "the file to go")
    async with aiohttp.request("POST", f"{card.url()}/api/v1/setup/reset", json=reset) as reply:
        assert reply.ok, await reply.text()


async def a_phone_chooses_wifi_on_the_hotspot_with_simulated_radios(card):
    await card.shell("rm -f /etc/homeagent/card.env")  # with no setup code, the hotspot is open
    script = Path(__file__).with_name("radios.sh").read_text()
    await card.shell(f"cat >/run/radios.sh <<'END'\n{script}END\nbash /run/radios.sh </dev/null")
    assert (await card.api("GET", "/appliance/wifi"))["connected"] == "Home Net"


STEPS = [
    step
    for name, step in list(globals().items())
    if asyncio.iscoroutinefunction(step) and step.__module__ == __name__ and name[0] != "_"
]
NEEDED = {
    it_boots_with_512_MB_and_serves_ports_80_and_8080,
    first_run_with_the_setup_code,
    the_data_is_whole_after_a_kill_in_mid_write,
}

"""Signed updates of the whole Debian card, with 512 MB."""

import json
import re
import shutil
import subprocess
import sys

import aiohttp

from homeagent_edge.upkeep.update.bundle import PACKAGES
from tests.image import steps
from tests.image.machine import until
from tests.support import ROOT

PENDING = "/var/lib/homeagent-root/card-trial.json"


async def it_boots_and_is_claimed(card):
    card.allow_ssh()
    card.on_card(f"rdump /opt/node /opt/zigbee2mqtt {card.folder}")  # while the machine is off
    card.put_on_root("/etc/homeagent/hub.env", "HOMEAGENT_UPDATE_PROBATION=10\n")
    await card.start()
    await steps._claim(card)
    await card.api("PUT", "/areas/Kitchen", {})
    await until(lambda: card.shell("echo in"), 200, "SSH")


def _source(card, version, broken, programs):
    """A checkout whose Zigbee2MQTT, units and root helper show which version they are."""
    source = card.folder / version
    for name in ("systemd", *([] if broken else PACKAGES)):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    if broken:
        (source / "homeagent_edge").mkdir()
        (source / "homeagent_edge/__init__.py").write_text('__version__ = "0"\n')
        (source / "homeagent_edge/__main__.py").write_text(broken)
        (source / "systemd/homeagent_root/wifi.py").write_text("raise SystemExit(0)")
    with (source / "systemd/units/homeagent.service").open("a") as unit:
        unit.write(f"[Service]\nEnvironment=FROM_UPDATE={version}\n")
    sticks = source / "systemd/homeagent_root/sticks.py"
    sticks.write_text(sticks.read_text().replace("ADAPTERS = [", f'ADAPTERS = ["{version}", '))
    if programs:
        for name in ("node", "zigbee2mqtt"):
            (card.folder / name).rename(source / name)
    else:  # unpacking the real ones takes minutes here, so only one update brings them
        (source / "zigbee2mqtt/node_modules/zigbee2mqtt").mkdir(parents=True)
        (node := source / "node/bin/node").parent.mkdir(parents=True)
        node.write_text("#!/bin/sh\n")
        node.chmod(0o755)
    script = (
        f"console.log('Error: Zigbee2MQTT of {version}, on', process.execPath); process.exit(1)"
    )
    (source / "zigbee2mqtt/node_modules/zigbee2mqtt/index.js").write_text(script)
    return source


async def _card_runs(card):
    """The versions of the hub's unit and of the root helper. None is the card's own."""
    unit = await card.shell("cat /proc/$(systemctl show -P MainPID homeagent)/environ")
    helper = (await card.api("GET", "/appliance/zigbee"))["adapters"][0]
    found = re.search(r"FROM_UPDATE=([\d.]+)", unit)
    return found and found[1], None if helper == "deconz" else helper


async def _bundle(card, version, broken="", programs=False):
    """The test's own key is added to the card's, since it has not the builder's private one."""
    source = _source(card, version, broken, programs)
    bundle = card.folder / f"{version}.haupdate"
    command = [sys.executable, "-m", "homeagent_edge", "bundle", "--key", card.folder / "key.pem"]
    command += ["--version", version, "--source", source, "-o", bundle]
    command += ["--card", source / "node", source / "zigbee2mqtt"]
    public = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).split()[-1]
    await card.shell(f"echo {public} >>/etc/homeagent/update-keys")
    return bundle


async def _settled(card):
    """The card follows the hub's verdict, and may restart the hub once more."""
    state = "systemctl show -P ActiveState homeagent-card-trial; systemctl list-jobs -q"

    async def idle():
        return await card.shell(f"test ! -e {PENDING}; {state}") == "inactive"

    await until(idle, 600, "the card to follow")
    await until(card.healthy, 600, "the hub")


async def _update(card, version, broken="", meanwhile=None):
    bundle = await _bundle(card, version, broken, programs=not broken)
    before, areas = await card.api("GET", "/update"), await card.api("GET", "/areas")
    await card.api("POST", "/update", bundle.read_bytes())
    if meanwhile:
        await meanwhile()

    async def judged():
        return (update := await card.api("GET", "/update"))["last"] != before["last"] and update

    after = await until(judged, 900, "the update to be judged")
    await _settled(card)
    assert await card.api("GET", "/areas") == areas
    return before, after


async def a_broken_update_of_the_whole_card_is_rolled_back(card):
    before, after = await _update(card, "998.0", broken="raise SystemExit(1)")
    assert (after["version"], after["last"]["outcome"]) == (before["version"], "rolled_back")
    assert await _card_runs(card) == (None, None)
    return json.dumps(after["last"]["reason"])


async def a_good_update_of_the_whole_card_stays(card):
    _, after = await _update(card, "999.0")
    assert (after["version"], after["last"]["outcome"]) == ("999.0", "installed"), after
    assert "999.0" in await card.shell("homeagent --version")
    assert await _card_runs(card) == ("999.0", "999.0")
    said = await steps._zigbee_problem(card, "999.0")
    assert "/opt/homeagent/card/" in said
    return f"{(card.folder / '999.0.haupdate').stat().st_size / 1e6:.0f} MB; {said}"


async def a_power_cut_in_a_trial_brings_back_the_card_from_before(card):
    await card.shell(f"echo '# a network' >{steps.ZIGBEE_SETTINGS}")
    before = await _card_runs(card)

    async def cut():
        await until(lambda: card.shell("ls /var/lib/homeagent/data/tried"), 600, "the trial")
        await card.shell(f"echo converted >{steps.ZIGBEE_SETTINGS}; sync")
        await card.kill()
        await card.start()

    hang = "import time; open('/var/lib/homeagent/data/tried', 'w'); time.sleep(900)"
    _, after = await _update(card, "999.0.1", broken=hang, meanwhile=cut)
    assert after["last"]["outcome"] == "rolled_back"
    assert await _card_runs(card) == before
    assert await card.shell(f"cat {steps.ZIGBEE_SETTINGS}") == "# a network"


async def an_update_and_a_reset_code_are_taken_from_the_boot_partition(card):
    bundle = await _bundle(card, "999.1")
    await card.shell("sync")
    await card.kill()
    card.put_on_boot_partition(bundle.name, bundle.read_bytes())
    card.put_on_boot_partition("homeagent.txt", "reset_code=let me in 42")
    await card.power_on()
    await until(card.healthy, 1500, "the hub to start")
    reset = {"code": "let me in 42", "password": "another long password"}

    async def installed():
        last = (await card.api("GET", "/update"))["last"]
        return (last["version"], last["outcome"]) == ("999.1", "installed")

    await until(installed, 600, "the update to be judged")
    await until(lambda: card.shell("! ls /boot/firmware/*.haupdate"), 200, "the file to go")
    await _settled(card)
    assert await _card_runs(card) == ("999.1", "999.1")
    async with aiohttp.request("POST", f"{card.url()}/api/v1/setup/reset", json=reset) as reply:
        assert reply.ok, await reply.text()


NEEDED = {it_boots_and_is_claimed}

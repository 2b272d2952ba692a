"""Run in a network namespace of its own: a hub, and beyond a cable a router and a phone."""

import asyncio
import subprocess
import sys
from pathlib import Path

from homeagent_edge.skills.people import network, trackers
from tests.skills.household import Household
from tests.skills.people.conftest import follow, light_follows, switched, where
from tests.support import eventually, program

PHONE = "02:00:00:00:77:23"
GRACE = 15 * 60


def ip(words, within=None):
    enter = ["nsenter", "--net", "--target", str(within.pid)] if within else []
    subprocess.run([*enter, program("ip"), *words.split()], check=True)


def wire(far):
    ip("link set lo up")
    ip(f"link add lan type veth peer name far netns {far.pid}")
    ip("addr add 192.168.77.2/27 dev lan")
    ip("link set lan up")
    ip("addr add 192.168.77.1/27 dev far", far)
    ip("link set far up", far)
    ip("route add default via 192.168.77.1")
    # The kernel's own waits, shortened: it then gives up on a silent address within 0.2 s.
    waits = {"base_reachable_time_ms": 100, "delay_first_probe_time": 0, "retrans_time_ms": 30}
    for name, value in waits.items():
        Path("/proc/sys/net/ipv4/neigh/lan", name).write_text(str(value))
    network.ANSWER_SECONDS, trackers.PAUSE_SECONDS, trackers.ROUNDS_PER_SEARCH = 0.25, 0.02, 2


async def story(hub, far):
    def join(address):
        ip(f"addr add {address}/27 dev far", far)

    def leave(address):
        ip(f"addr del {address}/27 dev far", far)

    async def after(seconds):
        await asyncio.sleep(1.5)
        hub.clock.advance(seconds)
        await asyncio.sleep(0.6)
        return await where(hub)

    async def is_home():
        return (await where(hub))["Lodger"]

    await follow(hub, "Lodger", phones=["192.168.77.23"])
    await follow(hub, "Elsewhere", phones=["10.1.2.3"])
    await light_follows(hub, "Lodger")
    assert await after(GRACE) == {"Lodger": False, "Elsewhere": None, "any": None}
    join("192.168.77.23")
    await eventually(is_home)
    leave("192.168.77.23")
    assert (await after(GRACE - 60))["Lodger"] is True, "a sleeping phone is still at home"
    assert (await after(60))["Lodger"] is False
    assert switched(hub) == [True, False]

    ip(f"link add phone link far address {PHONE} type macvlan mode bridge", far)
    ip("addr add 192.168.77.24/27 dev phone", far)
    subprocess.run(["nsenter", "--net", "--target", str(far.pid), "sh", "-c", OWN_ONLY], check=True)
    ip("link set phone up", far)
    path = (await hub.path("Lodger")).replace("devices", "people")
    await hub.api("PATCH", path, {"phones": [PHONE.replace(":", "-").upper()]})
    await eventually(is_home)
    ip("link set far down", far)
    assert (await after(GRACE))["Lodger"] is None, "it is the hub that has lost the network"
    assert switched(hub) == [True, False, True]


OWN_ONLY = "cd /proc/sys/net/ipv4/conf/all; echo 1 > arp_ignore; echo 0 > rp_filter"


async def main():
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "this is no new namespace"
    command = ["unshare", "--net", "sh", "-c", "echo; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as far:
        far.stdout.readline()
        wire(far)
        await (hub := Household(Path(sys.argv[1], "data"))).start()
        try:
            await story(hub, far)
        finally:
            await hub.stop()
    print("done")


if __name__ == "__main__":
    asyncio.run(main())

"""OwnTracks, announced trackers, and phones on the home network."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.device_drivers.mqtt_discovery.conftest import subscribed
from tests.skills.people.conftest import follow, light_follows, switched, where
from tests.support import ROOT, eventually, program

TOPIC = "owntracks/lodger/phone"


def message(hub, kind, age=0, **fields):
    place = {"lat": 48.87069, "lon": 2.34916, "acc": 20, "tid": "lp"}
    return {"_type": kind, "tst": int(hub.clock.time() - age)} | place | fields


async def heard(hub, peer, topic, payload, **options):
    peer.publish(topic, payload if isinstance(payload, str) else json.dumps(payload), **options)
    await peer.flush()
    await subscribed(hub)
    return (await where(hub))["Lodger"]


async def test_owntracks_over_mqtt(household, broker, peer):
    hub = await household(env=broker.env)
    await peer.hub_online()
    await follow(hub, "Lodger", owntracks=f" {TOPIC}/")
    await light_follows(hub)
    await subscribed(hub)
    for ending, payload, expected in (
        ("", message(hub, "location"), None),  # it may have no such region
        ("", message(hub, "location", inregions=["Street", "Home"]), True),
        ("", message(hub, "lwt"), True),
        ("", message(hub, "location", acc=3000), True),
        ("/event", message(hub, "transition", event="leave", desc="Street"), True),
        ("/event", message(hub, "transition", event="leave", desc="home"), False),
        ("", message(hub, "location", age=60, inregions=["Home"]), False),
        ("/event", message(hub, "transition", event="enter", desc="Home"), True),
        ("", {"_type": "encrypted", "data": "AAAA"}, True),
    ):
        assert await heard(hub, peer, TOPIC + ending, payload) is expected, payload
    assert "encrypted" in await hub.notices()
    assert switched(hub) == [True, False, True]
    await hub.stop()
    peer.publish(TOPIC, json.dumps(message(hub, "location")), retain=True)
    await peer.flush()
    await hub.start()
    await eventually(lambda: _is_away(hub))
    assert switched(hub) == [True, False, True]
    assert "48.87" not in str(await hub.sdk.database.query("SELECT value FROM plugin_values"))


async def _is_away(hub):
    return (await where(hub))["any"] is False


async def test_owntracks_over_http_with_a_queue_of_old_messages(hub):
    person = await follow(hub, "Lodger")
    path = (await hub.api("POST", f"/people/{person['id']}/address"))["owntracks"]
    await hub.api("PUT", "/pin", {"pin": "4829"})
    await light_follows(hub)
    events = [(7200 - n, "enter" if n % 2 else "leave") for n in range(40)] + [(5, "leave")]
    for age, event in events:
        body = message(hub, "transition", age, event=event, desc="Home", alt=age)
        assert await hub.request("POST", path, body, key=None) == (200, [])
        await hub.settle()
    assert switched(hub) == [False]
    assert await hub.request("POST", path, b"", key=None) == (200, [])
    assert (await hub.request("POST", path, b"{", key=None))[0] == 400
    assert (await hub.request("POST", path, b" " * 70_000, key=None))[0] == 413


async def test_an_announced_device_tracker(household, broker, peer):
    config = {"name": "Phone", "stat_t": "phone/state", "json_attr_t": "phone/more"}
    peer.publish("homeassistant/device_tracker/phone/config", json.dumps(config), retain=True)
    peer.publish("phone/state", "home", retain=True)
    hub = await household(env=broker.env)
    await hub.path("Phone")
    await follow(hub, "Lodger", trackers=["Phone"])
    await light_follows(hub)
    for topic, payload, expected in (
        *(("state", "{}", True), ("state", "not_home", False), ("state", "home\n", True)),
        *(("state", "None", None), ("state", "work", False), ("more", {"battery": 4}, False)),
        ("more", {"in_zones": ["zone.home"]}, True),
    ):
        assert await heard(hub, peer, f"phone/{topic}", payload) is expected, payload
    assert switched(hub) == [False, True, False, True]


def test_a_phone_on_the_home_network(tmp_path):
    program("ip")
    isolated = ["unshare", "--net", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this system offers no network namespaces")
    script = [sys.executable, "-m", "tests.skills.people.home_network", tmp_path]
    outcome = subprocess.run([*isolated, *script], cwd=ROOT, capture_output=True, text=True)
    assert outcome.stdout.split()[-1:] == ["done"], outcome.stderr

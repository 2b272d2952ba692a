"""Reaching the broker, losing it, and what may not happen in between."""

import asyncio
import shutil
import socket
import subprocess
import sys
import threading

import pytest

from homeagent_edge.channels.mqtt import channel, connection
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import UnavailableError
from tests.support import ROOT, eventually, free_port, program
from tests.support.broker import Broker
from tests.support.hub import plugin

PASSWORD = "p@ss/w:rd%é"
ENCODED = "p%40ss%2Fw%3Ard%25%C3%A9"


def service(hub):
    return hub.sdk.services.get(MQTT)


async def configure(hub, **setting):
    ((key, value),) = setting.items()
    return await hub.request("PUT", "/settings", {"key": f"plugin.mqtt.{key}", "value": value})


async def notice(hub, containing=""):
    async def look():
        notices = (await hub.api("GET", "/status"))["notices"]
        return [n["text"] for n in notices if n["plugin"] == "mqtt" and containing in n["text"]]

    return (await eventually(look))[0]


async def trial(hub, url, **more):
    return await hub.request("POST", "/mqtt/test", {"url": url, **more})


async def all_that_arrives(hub, peer):
    """Every command that reaches the peer, up to a marker sent once the hub is back."""
    await peer.ready()
    await eventually(lambda: service(hub).connected)
    service(hub).publish("marker", b"")
    await peer.take("marker")
    return peer.on("lamp/set")


@pytest.fixture
async def tls_broker(tmp_path):
    """Its certificate is for 127.0.0.1, and is its own authority."""
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run([program("openssl"), *request.split(), *more], check=True, capture_output=True)
    async with Broker(tmp_path / "tls", config=[f"certfile {cert}", f"keyfile {key}"]) as broker:
        broker.url, broker.ca_file = broker.url.replace("mqtt", "mqtts"), str(cert)
        yield broker


async def test_with_no_url_it_runs_unconnected_with_no_thread(start_hub):
    hub = await start_hub()
    status = await hub.api("GET", "/status")
    assert status["mqtt"] == {"configured": False, "connected": False}
    assert not [n for n in status["notices"] if n["plugin"] in ("mqtt", "zigbee2mqtt")]
    assert not [thread for thread in threading.enumerate() if "mqtt" in thread.name]
    with pytest.raises(UnavailableError, match="no MQTT broker is set"):
        service(hub).publish("lamp/set", b"ON")


async def test_the_url_changes_while_the_hub_runs(start_hub, broker, peer, tmp_path):
    hub = await start_hub()
    await configure(hub, url=broker.url)
    await peer.hub_online()
    async with Broker(tmp_path / "other") as other:
        there = await other.peer("#")
        await configure(hub, url=other.url)
        await there.hub_online()
        assert (await peer.take("homeagent/status")).payload == b"offline"
        await configure(hub, url="")
        assert (await there.take("homeagent/status")).payload == b"offline"
    assert not service(hub).configured


async def test_it_is_online_and_takes_sentences_only_once_every_plugin_has_started(
    start_hub, broker, peer
):
    heard, early = [], []

    async def slow(sdk):
        await peer.take("homeagent/seniority")  # it is connected
        sdk.own(sdk.mqtt.subscribe("homeagent/input/#", heard.append))
        peer.publish("homeagent/status", "offline")  # the late will of its last session
        for count in (1, 2):
            peer.publish("homeagent/input/hall", "what time is it")
            await eventually(lambda count=count: len(heard) == count)
            if count == 1:
                await asyncio.sleep(0)  # for the sentence's task to begin its wait
                sdk.clock.advance(channel.MAX_START_SECONDS)
                early.append((await peer.take("homeagent/reply/hall")).json)
        early.extend(one.payload for one in peer.on("homeagent/status"))
        sdk.own(sdk.mqtt.subscribe("late", heard.append))

    await start_hub(env=broker.env, plugins=[plugin("slow", slow, requires=("mqtt",))])
    assert early == [{"error": "the hub is still starting, so nothing was done"}, b"offline"]
    assert (await peer.take("homeagent/reply/hall")).json["response"].startswith("It is")
    await peer.hub_online()
    peer.publish("late")
    await eventually(lambda: heard[-1].topic == "late")


async def test_bad_urls_and_ca_files_are_refused_unrepeated(start_hub, tmp_path):
    hub = await start_hub()
    for url in (
        "hub:1883",
        "http://hub",
        "mqtt://",
        "mqtt://a:se/cret@hub",
        "mqtt://a:cret@h:99999",
    ):
        status, reply = await configure(hub, url=url)
        assert (status, "must look like" in reply["error"]) == (400, True)
        assert "cret" not in reply["error"]
    (tmp_path / "junk.pem").write_text("junk")
    for name, cause in (("junk.pem", "no PEM certificate"), ("none.pem", "No such file")):
        assert cause in (await configure(hub, ca_file=str(tmp_path / name)))[1]["error"]


async def test_a_bad_url_in_the_environment_is_named(start_hub):
    hub = await start_hub(env={"HOMEAGENT_MQTT_URL": "127.0.0.1:1883"})
    assert "must look like" in str((await hub.api("GET", "/status"))["notices"])


async def test_refused_credentials_are_named_once(start_hub, tmp_path, caplog):
    async with Broker(tmp_path / "locked", users={"hub": PASSWORD}) as broker:
        hub = await start_hub()
        await configure(hub, url=broker.url.replace("//", "//hub:mistaken@"))
        assert "refused the user name or password" in await notice(hub)
        log = broker.folder / "mosquitto.log"
        await eventually(lambda: log.read_text().count("not authori") >= 3)
        assert caplog.text.count("refused the user name") == 1
        assert "wants a user name" in (await trial(hub, broker.url))[1]["error"]

        await configure(hub, url=broker.url.replace("//", f"//hub:{ENCODED}@"))
        await eventually(lambda: service(hub).connected)
        shown = str([await hub.api("GET", path) for path in ("/status", "/settings")])
        assert "refused" not in shown
        assert not any(secret in shown + caplog.text for secret in (PASSWORD, ENCODED, "mistaken"))


async def test_tls_is_verified(start_hub, tls_broker):
    hub = await start_hub(env={"HOMEAGENT_MQTT_URL": tls_broker.url})
    assert "is not trusted" in await notice(hub)
    await configure(hub, ca_file=tls_broker.ca_file)
    await eventually(lambda: service(hub).connected)
    by_other_name = await trial(hub, tls_broker.url.replace("127.0.0.1", "localhost"))
    assert "mismatch" in by_other_name[1]["error"]

    heard = []
    service(hub).subscribe("echo", lambda message: heard.append(message.payload))
    sent = [*(b"%d" % number for number in range(200)), bytes(8_000_000), b"last"]
    for payload in sent:
        service(hub).publish("echo", payload)
    await eventually(lambda: len(heard) == len(sent))
    assert heard == sent


async def test_an_owner_tests_a_url_without_saving_it(start_hub, broker, peer, tls_broker):
    hub = await start_hub()
    assert await trial(hub, broker.url) == (200, {"ok": True})
    assert await trial(hub, tls_broker.url, ca_file=tls_broker.ca_file) == (200, {"ok": True})
    causes = {
        f"mqtt://127.0.0.1:{free_port()}": "connection refused",
        broker.url.replace("mqtt", "mqtts"): "TLS handshake",
        tls_broker.url.replace("mqtts", "mqtt"): "mqtt:// or mqtts://",
    }
    for url, cause in causes.items():
        status, reply = await trial(hub, url)
        assert (status, cause in reply["error"]) == (503, True), reply
    assert (service(hub).configured, peer.messages) == (False, [])
    key = await hub.add_user("member", "member")
    assert (await hub.request("POST", "/mqtt/test", {"url": broker.url}, key=key))[0] == 403


async def test_it_hears_again_after_the_broker_restarts(hub, broker, peer, caplog):
    changes = []
    service(hub).watch(changes.append)
    await broker.stop()
    assert "connection refused" in await notice(hub, "cannot reach")
    await broker.start()
    await eventually(lambda: changes == [False, True])
    newcomer = await broker.peer("#")
    await newcomer.hub_online()
    newcomer.publish("homeagent/input/hall", "turn on the hall light")
    assert (await newcomer.take("homeagent/reply/hall")).json["actions"]
    lines = [record.message for record in caplog.records if record.name == "homeagent.mqtt"]
    assert [line.split()[0] for line in lines] == ["lost", "connected"]


async def test_a_command_refused_while_the_broker_is_down_never_arrives(hub, broker, peer):
    await broker.stop()
    await eventually(lambda: not service(hub).connected)
    with pytest.raises(UnavailableError, match="not connected"):
        service(hub).publish("lamp/set", b"ON")
    await broker.start()
    assert await all_that_arrives(hub, await broker.peer("#")) == []


async def test_a_frozen_broker_is_not_given_a_command_to_wake_up_to(hub, broker, peer, monkeypatch):
    monkeypatch.setattr(connection, "AWAKE_SECONDS", 0)  # as after any pause
    broker.freeze()
    service(hub).publish("lamp/set", b"ON")
    await notice(hub, "answer")
    broker.thaw()
    assert await all_that_arrives(hub, peer) == []


async def test_a_silent_link_is_noticed_while_idle(start_hub, broker, peer, monkeypatch):
    monkeypatch.setattr(connection, "PROBE_SECONDS", 0.3)
    hub = await start_hub(env=broker.env)
    await peer.hub_online()
    broker.freeze()
    await notice(hub, "answer")
    broker.thaw()
    await peer.hub_online()


def test_a_command_stuck_in_a_broken_link_is_not_resent_when_it_mends(tmp_path):
    program("mosquitto")
    isolated = ["unshare", "--net", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this system offers no network namespaces")
    script = [sys.executable, "-m", "tests.channels.mqtt.broken_link", tmp_path]
    outcome = subprocess.run([*isolated, *script], cwd=ROOT, capture_output=True, text=True)
    assert outcome.stdout.split() == ["before", "lost", "after"], outcome.stderr


async def test_small_messages_are_not_held_back(hub):
    assert service(hub)._link._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


async def test_a_topic_that_is_not_utf8_is_dropped(start_hub):
    """Mosquitto refuses to carry one, so this broker is a script."""
    greetings, heard = [], []

    async def serve(reader, writer):
        greetings.append(await reader.read(1000))
        writer.write(b"\x20\x02\x00\x00" + b"\x30\x06\x00\x03a/\x921" + b"\x30\x06\x00\x03a/b2")
        await reader.read()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        hub = await start_hub()
        service(hub).subscribe("a/+", heard.append)
        await configure(hub, url=url)
        assert [message.payload for message in await eventually(lambda: heard)] == [b"2"]
        clean_session = greetings[0][greetings[0].index(b"MQTT") + 5] & 0b10
        assert (len(greetings), bool(clean_session)) == (1, True)
        await hub.stop()

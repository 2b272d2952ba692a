"""The root helper's logins, on a real Mosquitto with the card's own configuration."""

import getpass
from urllib.parse import urlsplit

import pytest

from tests.image.standin import Root, accepts
from tests.support import ROOT, eventually
from tests.support.broker import Broker, Peer


class CardBroker(Broker):
    def __init__(self, root):
        super().__init__(root.path / "broker")
        root.ask("provision")
        shipped = (ROOT / "systemd/files/mosquitto.conf").read_text()
        here = shipped.replace("/etc/", f"{root.path}/etc/")
        here = here.replace("listener 1883", f"listener {self.port} 127.0.0.1")
        self.config.write_text(f"user {getpass.getuser()}\n{here}")
        self.root = root
        url = urlsplit(root.read("etc/homeagent/broker.env").strip().partition("=")[2])
        self.hub_login = url.username, url.password

    async def start(self):
        await super().start()
        self.root.program(
            "systemctl", f'case "$*" in *mosquitto*) kill -HUP {self.process.pid};; esac'
        )

    def accepts(self, *login):
        return accepts(self.port, *login)

    async def join(self, login):
        self.peers.append(peer := Peer(self.port, ["#"], login))
        await peer.ready()
        return peer

    def add(self, name, kind, **more):
        return name, self.root.ask("logins.add", name=name, kind=kind, **more)["password"]


@pytest.fixture
async def broker(root):
    async with CardBroker(root) as running:
        yield running


async def test_only_this_cards_own_password_gets_in(broker, root, tmp_path):
    other = CardBroker(Root(tmp_path))
    root.ask("provision")  # as at the next start
    assert broker.accepts(*CardBroker(root).hub_login)
    assert not broker.accepts()
    assert not broker.accepts(*other.hub_login)
    secrets = [*root.path.glob("etc/**/*.env"), *root.path.glob("etc/mosquitto/homeagent/*")]
    assert [file.stat().st_mode & 0o777 for file in secrets] == [0o600] * 4


TOPICS = [
    "hermes/audioServer/hall/audioFrame",
    "hermes/audioServer/bedroom/audioFrame",
    "hermes/asr/textCaptured",
    "hermes/hotword/toggleOff",
    "homeagent/input/hall",
    "homeagent/input/bedroom",
    "homeagent/reply/hall",
    "homeagent/reply/bedroom",
    "zigbee2mqtt/Front Door/set",
    "homeassistant/switch/hall/relay/config",
    "homeassistant/switch/pond/relay/config",
    "hall/relay",
]
AUDIO, _, _, TOGGLE, INPUT, _, REPLY, _, LOCK, ANNOUNCEMENT, _, RELAY = TOPICS


@pytest.mark.parametrize(
    ("kind", "writes", "reads"),
    [
        ("satellite", [AUDIO, INPUT], [AUDIO, TOGGLE, REPLY]),
        ("device", [ANNOUNCEMENT, RELAY], [ANNOUNCEMENT, RELAY]),
        ("full", TOPICS, TOPICS),
        ("zigbee2mqtt", [LOCK], [LOCK]),
    ],
)
async def test_a_login_reaches_only_its_own_topics(broker, root, kind, writes, reads):
    own = kind, root.read("etc/homeagent/zigbee-login.env").strip().partition("=")[2]
    client = await broker.join(own if kind == "zigbee2mqtt" else broker.add("hall", kind))
    await check_reach(broker, client, TOPICS, writes, reads)


async def check_reach(broker, client, topics, writes, reads):
    hub = await broker.join(broker.hub_login)
    for sender, receiver, expected in ((client, hub, writes), (hub, client, reads)):
        mark = str(id(sender)).encode()
        for topic in topics:
            sender.publish(topic, mark)
        sender.publish(expected[0], b"last" + mark)
        await eventually(
            lambda r=receiver, m=mark: any(x.payload == b"last" + m for x in r.messages)
        )
        assert [m.topic for m in receiver.messages if m.payload == mark] == expected


# For each product, a login, and what it publishes and listens to with its factory settings.
PRODUCTS = {
    "tasmota": (
        "tasmota_A1B2C3",
        [
            "tele/tasmota_A1B2C3/LWT",
            "stat/tasmota_A1B2C3/RESULT",
            "tasmota/discovery/A4CF12A1B2C3/config",
            "tasmota/discovery/A4CF12A1B2C3/sensors",
        ],
        ["cmnd/tasmota_A1B2C3/POWER", "cmnd/tasmotas/STATE"],
    ),
    "shelly": (
        "shellyplug-s-7AE344",
        [
            "shellies/shellyplug-s-7AE344/relay/0",
            "shellies/announce",
            "shellyplug-s-7AE344/online",
            "shellyplug-s-7AE344/status/switch:0",
            "shellyplug-s-7AE344/events/rpc",
        ],
        [
            "shellies/shellyplug-s-7AE344/relay/0/command",
            "shellies/command",
            "shellyplug-s-7AE344/command/switch:0",
            "shellyplug-s-7AE344/rpc",
        ],
    ),
    "zwave": (
        "zwave",
        [
            "zwave/_CLIENTS/ZWAVE_GATEWAY-zwave-js-ui/status",
            "zwave/nodeID_5/98/0/currentMode",
            "homeassistant/lock/nodeID_5/lock/config",
            "homeassistant/switch/Hall-Lamp/switch/config",
        ],
        ["zwave/nodeID_5/98/0/targetMode/set", "homeassistant/status"],
    ),
    "openmqttgateway": (
        "OpenMQTTGateway_ESP32_BLE",
        [
            "home/OpenMQTTGateway_ESP32_BLE/LWT",
            "home/OpenMQTTGateway_ESP32_BLE/BTtoMQTT/A4C138E1B2C3",
            "homeassistant/sensor/A4C138E1B2C3-tempc/config",
        ],
        ["home/OpenMQTTGateway_ESP32_BLE/commands/MQTTtoBT/config"],
    ),
}
NOT_THEIRS = [
    LOCK,
    INPUT,
    ANNOUNCEMENT,
    "homeassistant/switch/hall/config",
    "homeassistant/device/homeagent_lamp/config",
    "cmnd/tasmota_D4E5F6/POWER",
    "tasmota/discovery/A4CF12D4E5F6/config",
    "shellies/shelly1-B0B0B0/relay/0/command",
    "shellyplus1-b0b0b0/rpc",
    "home/OtherGateway/commands/MQTTto433",
]


@pytest.mark.parametrize("kind", PRODUCTS)
async def test_a_product_reaches_its_real_topics_and_nobody_elses(broker, kind):
    name, says, hears = PRODUCTS[kind]
    client = await broker.join(broker.add(name, kind, mac="a4:cf:12:a1:b2:c3"))
    broker.add("hall", "device")
    others = [t for other, (_, *its) in PRODUCTS.items() if other != kind for t in its[0] + its[1]]
    others = [topic for topic in others if topic != "homeassistant/status"]
    topics = [*says, *hears, *NOT_THEIRS, *others]
    own = [topic for topic in says + hears if name in topic.split("/")]
    writes, reads = ([t for t in topics if t in own + wanted] for wanted in (says, hears))
    await check_reach(broker, client, topics, writes, reads)


def test_a_tasmota_login_needs_a_mac_address_of_its_own(root):
    for mac in ("", "+", "A1B2C3", "A4CF12A1B2C3/#"):
        assert "MAC" in root.try_to("logins.add", name="plug", kind="tasmota", mac=mac)["error"]
    root.ask("logins.add", name="plug", kind="tasmota", mac="A4-CF-12-A1-B2-C3")
    assert root.try_to("logins.add", name="b", kind="tasmota", mac="a4cf12a1b2c3")["status"] == 409
    root.ask("import", state=root.ask("export")["state"])
    assert "tasmota/discovery/A4CF12A1B2C3/+" in root.read("etc/mosquitto/homeagent/access")


def test_a_login_whose_name_is_now_a_shared_topic_still_restores(root):
    root.ask("logins.add", name="hall", kind="device")
    state = root.ask("export")["state"]
    root.ask("import", state=state | {"logins": {"home": state["logins"]["hall"]}})
    assert root.ask("logins.list") == {"logins": [{"name": "home", "kind": "device"}]}


async def test_a_removed_login_is_thrown_out_and_the_others_stay(broker, root):
    hall, pond = broker.add("hall", "satellite"), broker.add("pond", "device")
    leaving, staying = await broker.join(hall), await broker.join(pond)
    connection = staying.client.socket()
    root.ask("logins.remove", name="hall")
    await eventually(lambda: not leaving.client.is_connected())
    assert not broker.accepts(*hall)
    assert staying.client.socket() is connection
    assert root.ask("logins.list") == {"logins": [{"name": "pond", "kind": "device"}]}
    assert root.try_to("logins.remove", name="hall")["status"] == 404


async def test_a_login_works_again_on_a_new_card(broker, root, tmp_path):
    old = Root(tmp_path)
    password = old.ask("logins.add", name="hall", kind="satellite")["password"]
    state = old.ask("export")["state"]
    assert password not in str(state)
    root.ask("import", state=state)
    await eventually(lambda: broker.accepts("hall", password))
    assert broker.accepts(*broker.hub_login)


def test_a_bad_login_is_refused(root):
    root.ask("logins.add", name="hall", kind="device")
    before = root.read("etc/mosquitto/homeagent/access")
    tried = {"#": 400, "a\ntopic #": 400, "pond\n": 400, "": 400, 7: 400}
    tried |= {"hall": 409, "zigbee2mqtt": 409, "hermes": 409, "tasmota": 409, "shellies": 409}
    assert {n: root.try_to("logins.add", name=n, kind="device")["status"] for n in tried} == tried
    assert "kind must be" in root.try_to("logins.add", name="pond", kind="root")["error"]
    assert root.read("etc/mosquitto/homeagent/access") == before

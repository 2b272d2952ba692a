"""The root helper's Zigbee stick, backup, Wi-Fi and restart."""

import pytest

from tests.image.standin import NMCLI, Root

SONOFF = "usb-ITead_Sonoff_Zigbee_3.0_USB_Dongle_Plus_5e1f-if00-port0"
CHOICE = "etc/homeagent/zigbee.env"
CONFIGURATION = "var/lib/zigbee2mqtt/configuration.yaml"


@pytest.mark.parametrize(
    ("stick", "adapter"),
    [
        (SONOFF, "zstack"),
        ("usb-Itead_Sonoff_Zigbee_3.0_USB_Dongle_Plus_V2_9a-if00-port0", "ember"),
        ("usb-dresden_elektronik_ingenieurtechnik_GmbH_ConBee_II_DE22-if00", "deconz"),
        ("usb-1a86_USB_Serial-if00-port0", None),
    ],
)
def test_a_stick_that_is_plugged_in_is_recognised_but_never_taken(root, stick, adapter):
    root.put(f"dev/serial/by-id/{stick}")
    root.ask("zigbee.plugged")
    status = root.ask("zigbee.status")
    assert [found["adapter"] for found in status["sticks"]] == [adapter]
    assert status["chosen"] is None
    assert "restart zigbee2mqtt" not in (root.read("calls") or "")


def test_plugging_in_does_not_overrule_an_owner(root):
    root.put(f"dev/serial/by-id/{SONOFF}")
    root.ask("zigbee.choose", port="tcp://coordinator.lan:6638", adapter="ember")
    root.ask("zigbee.plugged")
    assert root.read(CHOICE).splitlines() == [
        "ZIGBEE2MQTT_CONFIG_SERIAL_PORT=tcp://coordinator.lan:6638",
        "ZIGBEE2MQTT_CONFIG_SERIAL_ADAPTER=ember",
        "ZIGBEE2MQTT_CONFIG_SERIAL_BAUDRATE=115200",
        "ZIGBEE2MQTT_CONFIG_SERIAL_RTSCTS=false",
    ]
    assert root.ask("zigbee.choose", port=None)["state"] == "off"
    root.ask("zigbee.plugged")
    assert root.read(CHOICE) is None


def test_a_bridge_that_stopped_says_why(root):
    root.program("systemctl", "echo ActiveState=activating; echo SubState=auto-restart")
    root.program("journalctl", "echo '[x] error: z2m: Error: Error: cannot open /dev/ttyUSB0'")
    status = root.ask("zigbee.choose", port="/dev/ttyUSB0", adapter="zstack")
    assert (status["state"], status["problem"]) == ("failed", "cannot open /dev/ttyUSB0")


def test_bad_requests_are_refused_and_run_nothing(root):
    ports = ["/dev/sda1", "/dev/serial/by-id/../../sda", "/dev/ttyUSB0\nNODE_OPTIONS=x", 5]
    answers = [root.try_to("zigbee.choose", port=port, adapter="ember") for port in ports]
    answers += [
        root.try_to("zigbee.choose", port="/dev/ttyUSB0", adapter=["ember"]),
        root.try_to("zigbee.choose"),
        root.try_to("restart", what="ssh"),
        root.try_to("wifi.join", ssid="x" * 33),
        root.try_to("wifi.join", ssid="Home", password="long enough\n[ipv4]"),
        root.try_to("wifi.join", ssid="Home", country="G B"),
        root.try_to("shell"),
        *map(root.send, (b"", b"[]\n", b"\xff{\n", b"[" * 100_000)),
    ]
    assert [answer["status"] for answer in answers] == [400] * len(answers)
    assert root.read("calls") is None


def test_a_login_that_the_broker_did_not_take_is_not_kept(root):
    root.program("systemctl", "exit 1")
    assert root.try_to("logins.add", name="hall", kind="device")["status"] == 500
    assert root.ask("logins.list") == {"logins": []}


def test_restart(root):
    root.ask("restart", what="hub")
    root.ask("restart", what="system")
    assert root.read("calls").splitlines() == [
        "systemctl --no-block restart homeagent.service",
        "systemctl --no-block reboot",
    ]


@pytest.fixture
def state(tmp_path):
    old = Root(tmp_path)
    old.put(CONFIGURATION, "network_key: [1, 2]")
    old.ask("zigbee.choose", port="/dev/ttyUSB0", adapter="ember")
    old.ask("logins.add", name="hall", kind="satellite")
    return old.ask("export")["state"]


def test_a_restore_brings_back_the_zigbee_network_and_keeps_the_one_it_replaces(root, state):
    root.put(CONFIGURATION, "network_key: [9]")
    root.put("var/lib/zigbee2mqtt/database.db", "of another network")
    root.ask("import", state=state)
    assert root.ask("export")["state"] == state
    assert root.read(CONFIGURATION) == "network_key: [1, 2]"
    assert root.read(f"{CONFIGURATION}.before-restore") == "network_key: [9]"
    assert "ttyUSB0" in root.read(CHOICE)


def test_a_damaged_backup_changes_nothing(root, state):
    damage = [
        {"format": 2},
        {"zigbee_files": {"../../../etc/passwd": ""}},
        {"zigbee_files": {"database.db": "?"}},
        {"zigbee": {"port": "/etc/shadow", "adapter": "ember"}},
        {"logins": {"hall": {"kind": "full", "hash": "x\nadmin:y"}}},
        {"logins": {"homeagent": state["logins"]["hall"]}},
    ]
    before = root.ask("export")
    for change in damage:
        assert "error" in root.try_to("import", state=state | change)
    assert root.ask("export") == before


def test_a_restore_that_cannot_finish_leaves_todays_network_running(root, state):
    root.put(CONFIGURATION, "network_key: [9]")
    root.put("var/lib/zigbee2mqtt/state.json.restoring/in the way")
    state["zigbee_files"]["state.json"] = "e30="
    assert root.try_to("import", state=state)["status"] == 500
    assert root.read(CONFIGURATION) == "network_key: [9]"
    assert root.read("calls").endswith("start zigbee2mqtt.service\n")


def test_a_backup_without_a_network_key_leaves_todays(root, state):
    root.put(CONFIGURATION, "network_key: [9]")
    root.ask("import", state=state | {"zigbee_files": {"state.json": "e30="}})
    assert root.read(CONFIGURATION) == "network_key: [9]"


def test_damaged_state_is_set_aside_and_blocks_nothing(root):
    for name in ("logins", "zigbee", "own-logins"):
        root.put(f"var/lib/homeagent-root/{name}.json", b"\xff{")
    root.ask("provision")
    assert root.ask("export")["state"]["logins"] == {}
    assert (root.path / "var/lib/homeagent-root/logins.json.damaged").read_bytes() == b"\xff{"


def test_a_link_among_zigbees_files_is_not_followed(root, state):
    private = root.put("private", "root's own")
    (root.path / CONFIGURATION).parent.mkdir(parents=True)
    (root.path / CONFIGURATION).symlink_to(private)
    assert root.try_to("export")["status"] == 500
    root.try_to("import", state=state)
    assert private.read_text() == "root's own"


def test_a_failed_join_keeps_the_network_that_worked(root):
    assert root.ask("wifi.status")["available"] is False
    root.program("nmcli", NMCLI)
    root.ask("wifi.join", ssid="Home: upstairs", password="right horse", country="gb")
    saved = list(root.path.glob("etc/NetworkManager/system-connections/*"))
    refused = root.try_to("wifi.join", ssid="Home: upstairs", password="wrong horse")
    assert refused["error"] == "could not join Home: upstairs: the password is wrong"
    assert list(root.path.glob("etc/NetworkManager/system-connections/*")) == saved != []
    assert "horse" not in root.read("calls")
    assert "iw reg set GB" in root.read("calls")
    status = root.ask("wifi.status")
    assert status["connected"] == "Home: upstairs"
    assert status["networks"] == [
        {"ssid": "Home: upstairs", "signal": 80, "secured": True},
        {"ssid": '<b>Cafe"', "signal": 55, "secured": False},
    ]

"""The settings that each Zigbee stick gets, against the zigbee-herdsman that the card runs."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, missing, program

ZIGBEE2MQTT = ROOT / ".venv/zigbee2mqtt"
DRESDEN = "dresden elektronik ingenieurtechnik GmbH"
# USB ids, maker, and the name under /dev/serial/by-id.
STICKS = [
    ("1cf1:0030", DRESDEN, "dresden_elektronik_ingenieurtechnik_GmbH_ConBee_II_DE21-if00"),
    ("0403:6015", DRESDEN, "dresden_elektronik_ConBee_III_DE03-if00-port0"),
    ("10c4:ea60", "Nabu Casa", "Nabu_Casa_SkyConnect_v1.0_3a-if00-port0"),
    ("10c4:ea60", "Nabu Casa", "Nabu_Casa_Home_Assistant_Connect_ZBT-1_3a-if00-port0"),
    ("303a:831a", "Nabu Casa", "Nabu_Casa_ZBT-2_10B4-if00"),
    *(
        ("10c4:ea60", "SMLIGHT", f"SMLIGHT_SMLIGHT_SLZB-{model}_be9f-if00-port0")
        for model in ("06M", "06Mg24", "07", "07Mg24", "07p7", "06p7", "06p10")
    ),
    ("1a86:55d4", "ITEAD", "ITEAD_SONOFF_Zigbee_3.0_USB_Dongle_Plus_V2_2024-if00"),
    ("10c4:ea60", "ITEAD", "Itead_Sonoff_Zigbee_3.0_USB_Dongle_Plus_V2_a6-if00-port0"),
    ("10c4:ea60", "ITEAD", "ITead_Sonoff_Zigbee_3.0_USB_Dongle_Plus_b8-if00-port0"),
    *(
        ("10c4:ea60", "SONOFF", f"SONOFF_SONOFF_Dongle_{model}_0896-if00-port0")
        for model in ("Max_MG24", "Plus_MG24", "Lite_MG21", "Plus_CC2674P10")
    ),
    ("0403:6015", "Electrolama", "Electrolama_zzh_01-if00-port0"),
    ("10c4:ea60", "Silicon Labs", "Silicon_Labs_slae.sh_cc2652rb_stick_00-if00-port0"),
    ("0451:16c8", "Texas Instruments", "Texas_Instruments_CC2538_USB_CDC-if00"),
    ("0451:16a8", "Texas Instruments", "Texas_Instruments_TI_CC2531_USB_CDC___0X00-if00"),
    ("0451:bef3", "Texas Instruments", "Texas_Instruments_XDS110_L110-if00"),
    ("1a86:7523", "", "TubesZB_01-if00-port0"),
    ("1a86:7523", "", "ZigStar_01-if00-port0"),
    ("2fe3:0100", "ZEPHYR", "ZEPHYR_Zigbee_NCP_54AC-if00"),
    ("0403:6015", "FTDI", "FTDI_ZiGate_ZIGATE+-if00-port0"),
]
ZBT_2 = "/dev/serial/by-id/usb-Nabu_Casa_ZBT-2_10B4-if00"


def passed_on(root):
    lines = root.read("etc/homeagent/zigbee.env").splitlines()
    return dict(line.removeprefix("ZIGBEE2MQTT_CONFIG_SERIAL_").split("=") for line in lines)


def test_every_stick_that_herdsman_knows_gets_its_settings(root):
    if not ZIGBEE2MQTT.exists():
        missing("Zigbee2MQTT (make .venv/.zigbee2mqtt)")
    ports = [
        {"vendorId": ids[:4], "productId": ids[5:], "manufacturer": maker}
        | {"path": "/dev/ttyUSB0", "pnpId": f"usb-{name}"}
        for ids, maker, name in STICKS
    ]
    command = [program("node"), Path(__file__).with_name("herdsman.cjs"), ZIGBEE2MQTT]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(ports).encode()))
    assert len(theirs["patterns"]) > 20
    for pattern in theirs["patterns"]:
        assert any(re.match(pattern, port["pnpId"], re.I) for port in ports), pattern

    wanted = {}
    for port, match in zip(ports, theirs["matches"], strict=True):
        root.put(f"dev/serial/by-id/{port['pnpId']}")
        # Its deconz driver takes 38400, which is too slow for a ConBee III.
        usual = 38400 if "ConBee_II_" in port["pnpId"] else 115200
        wanted[port["pnpId"]] = {"baudrate": usual, "rtscts": False} | match
    ours = {
        Path(stick["port"]).name: {key: stick[key] for key in ("adapter", "baudrate", "rtscts")}
        for stick in root.ask("zigbee.status")["sticks"]
    }
    assert ours == wanted


@pytest.mark.parametrize(
    ("choice", "baudrate", "rtscts"),
    [
        ({"port": ZBT_2, "adapter": "ember"}, "460800", "true"),
        ({"port": "/dev/ttyACM0", "adapter": "ember"}, "460800", "true"),
        ({"port": ZBT_2, "adapter": "ember", "baudrate": 115200}, "115200", "true"),
        ({"port": ZBT_2, "adapter": "ember", "rtscts": False}, "460800", "false"),
        ({"port": ZBT_2, "adapter": "zboss"}, "115200", "false"),
        ({"port": "/dev/ttyAMA0", "adapter": "deconz"}, "38400", "false"),
    ],
)
def test_zigbee2mqtt_is_given_the_sticks_settings_or_the_owners(root, choice, baudrate, rtscts):
    (root.path / "dev/serial/by-id").mkdir(parents=True)
    (root.path / ZBT_2[1:]).symlink_to(root.put("dev/ttyACM0"))
    root.ask("zigbee.choose", **choice)
    (root.path / ZBT_2[1:]).unlink()  # at the next start, USB may not be up yet
    root.ask("provision")
    assert (passed_on(root)["BAUDRATE"], passed_on(root)["RTSCTS"]) == (baudrate, rtscts)


def test_a_choice_that_was_saved_with_no_baud_rate_gets_one(root):
    root.put("var/lib/homeagent-root/zigbee.json", json.dumps({"port": ZBT_2, "adapter": "ember"}))
    root.ask("provision")
    assert passed_on(root)["BAUDRATE"] == "460800"


def test_bad_settings_are_refused(root):
    for bad in ({"baudrate": "9600\nA=b"}, {"baudrate": 0}, {"baudrate": True}, {"rtscts": "no"}):
        answer = root.try_to("zigbee.choose", port=ZBT_2, adapter="ember", **bad)
        assert answer["error"].startswith(*bad)
    assert root.read("etc/homeagent/zigbee.env") is None

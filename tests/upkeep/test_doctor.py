import os
import socket
import time

import pytest

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.host.discovery import built_ins
from homeagent_edge.support.data_folder import unfinished_runs
from homeagent_edge.support.model_files import declared
from homeagent_edge.upkeep.doctor.report import examine
from homeagent_edge.upkeep.process.crashes import SAFE_AFTER_CRASHES
from tests.support import eventually, free_port, notices, program
from tests.support.broker import Broker
from tests.support.installed import CONSOLE, install, write_plugin
from tests.upkeep.helper import Card
from tests.upkeep.service import answered
from tests.upkeep.steps import terminal

SECRET = "sesame-opens-1234"

PLUGINS = [plugin.manifest for plugin in built_ins()]


@pytest.fixture(autouse=True)
def journal(tmp_path, monkeypatch):
    """What `journalctl` prints."""
    (script := tmp_path / "bin/journalctl").parent.mkdir()
    script.write_text(f'#!/bin/sh\n[ "$6" = --dmesg ] || cat "{tmp_path}/journal"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOMEAGENT_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.delenv("HOMEAGENT_MQTT_URL", raising=False)
    return tmp_path / "journal"


def test_causes_come_before_what_follows_from_them(tmp_path, journal):
    model = next(weights for weights in declared() if not weights.convert)
    for name, text in {
        "sys/class/hwmon/hwmon1/name": "rpi_volt\n",
        "sys/class/hwmon/hwmon1/in0_lcrit_alarm": "1\n",
        "sys/class/thermal/thermal_zone0/temp": "84200\n",
        "run/systemd/timesync/other": "",
        "proc/meminfo": "MemAvailable:  400000 kB",
        "data/hub.db": "ruined" * 1000,
        model.folder(tmp_path / "models") / model.files[0].name: "cut short",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    journal.write_text(f"Watchdog timeout (limit 1min)!\n/login?code={SECRET} Watchdog timeout\n")

    def report(now):
        port = taken.getsockname()[1]
        data, models = tmp_path / "data", tmp_path / "models"
        return examine(DoctorContext(data, models, now, ports=(port,), system=tmp_path), PLUGINS)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        found = report(0)
        assert "no time server" in report(time.time()).text
    problems = [finding.check for finding in found.findings if finding.verdict == "problem"]
    assert problems == "power database ports temperature clock logs models hub".split()
    assert "hung and was restarted (2 times)" in found.text and SECRET not in found.text
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["hub.db"]


@pytest.mark.parametrize(("free", "flags", "words"), [(0, 0, "is full"), (10**6, 1, "read-only")])
def test_a_disk_in_trouble_comes_first(tmp_path, monkeypatch, free, flags, words):
    disk = os.statvfs_result((4096, 4096, 10**6, free, free, 100, 50, 50, flags, 255))
    monkeypatch.setattr(os, "statvfs", lambda path: disk)
    assert (
        words
        in examine(DoctorContext(tmp_path, tmp_path, time.time(), system=tmp_path), PLUGINS)
        .findings[0]
        .detail
    )


async def test_with_the_hub_up_and_down_and_no_secrets(start_hub, tmp_path):
    async def doctor():
        result = await terminal(hub.data_dir, "doctor", "--port", free_port())
        saved = (hub.data_dir / "doctor.txt").read_text()
        assert saved in result.stdout and SECRET not in result.output
        return result

    async with Broker(tmp_path / "broker", users={"hub": "another"}) as broker:
        hub = await start_hub()
        assert "The hub is running" in (await doctor()).stdout
        url = f"mqtt://hub:{SECRET}@127.0.0.1:{broker.port}"
        await hub.api("PUT", "/settings", {"key": "plugin.mqtt.url", "value": url})
        await eventually(lambda: notices(hub))
        report = await hub.api("POST", "/doctor")
        assert "refused the user name" in report["text"] and SECRET not in str(report)

        await hub.stop()
        result = await doctor()
        assert result.exit_code == 1
        assert result.stdout.index("refused the user name") < result.stdout.index("is not running")
    assert "Cannot reach the MQTT broker" in (await doctor()).stdout


async def test_it_works_with_no_data_folder(tmp_path):
    result = await terminal(tmp_path / "none", "doctor", "--port", free_port())
    assert "holds no database" in result.stdout and "could not be saved" in result.stderr


async def test_a_simulated_home_needs_no_backup(start_hub):
    hub = await start_hub(demo=True)
    said = (await terminal(hub.data_dir, "doctor", "--port", free_port())).stdout
    assert "The database passes its check" in said and "is not backed up" in said


async def test_safe_mode_after_repeated_crashes_until_a_restart(hub_process):
    hub = hub_process()
    write_plugin(hub.data_dir, "console", {"main.lua": CONSOLE["main.lua"]})
    runs = unfinished_runs(hub.data_dir)
    runs.parent.mkdir()
    runs.write_text("an-earlier-boot\n" * 10)  # power cuts are no crashes
    await hub.start()
    assert await hub.tool("console_run", code="return 1") == {"result": 1}
    await hub.stop(kill=True)
    runs.write_text(runs.read_text() * SAFE_AFTER_CRASHES)  # as if that had happened each time

    await hub.start()
    assert "safe mode" in await notices(hub)
    assert "error" in await hub.tool("console_run", code="return 1")
    assert (await hub.request("POST", "/plugins/console/enable"))[0] == 409
    await hub.api("POST", "/restart")
    await answered(hub, "/status", lambda status: not status["doctor"]["safe_mode"])
    assert await hub.tool("console_run", code="return 1") == {"result": 1}
    await hub.stop()
    assert not runs.exists()


async def test_it_names_a_plugins_json_that_keeps_the_hub_from_starting(tmp_path):
    (tmp_path / "plugins.json").write_text(f'{{"entries": {{"x": {SECRET}}}}}')
    said = (await terminal(tmp_path, "doctor", "--port", free_port())).stdout
    assert said.index("plugins.json is not valid") < said.index("is not running")
    assert SECRET not in said


async def test_installed_plugins_add_checks_of_their_own(start_hub):
    hub = await start_hub()
    for name, answer in [("pump", '"It is dry."'), ("fan", "nil"), ("bad", 'error("no")')]:
        plugin = await install(hub, name, "main.lua")
        await plugin.run(f"sdk.add_check(function() return {answer} end)")
    report = (await hub.api("POST", "/doctor"))["text"]
    for line in ("warning, pump: It is dry.", "fan: It finds nothing wrong.", "bad: Not checked"):
        assert line in report
    assert "pump: It is dry." in (await terminal(hub.data_dir, "doctor")).stdout


async def test_the_hardware_report(start_hub, tmp_path, monkeypatch):
    program("espeak-ng")
    for name, text in {
        "sys/firmware/devicetree/base/model": "Raspberry Pi 4 Model B Rev 1.5\0",
        "proc/cmdline": "console=ttyS0,115200 console=tty1",
        "proc/asound/pcm": "00-00: Headphones : Headphones : playback 8\n"
        "02-00: USB Audio : USB Audio : playback 1 : capture 1\n",
        "dev/snd/pcmC2D0c": "",
        "dev/snd/pcmC2D0p": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr("homeagent_edge.upkeep.doctor.hardware.SYSTEM", tmp_path)
    for driver in ("gpio.backends", "serial.ports"):
        monkeypatch.setattr(f"device_drivers.{driver}.DEV", tmp_path / "dev")
    async with Card(tmp_path / "card") as card:
        hub = await start_hub(env=card.env)
        result = await terminal(hub.data_dir, "doctor", "--hardware")
        await hub.stop()
    assert result.exit_code == 1
    for wanted in (
        "board: Raspberry Pi 4 Model B Rev 1.5, with",
        "problem, pins: The pins do not work: this machine has no GPIO pins",
        "warning, serial: The system's console is on ttyS0",
        "SkyConnect_v1.0_1234-if00-port0 (ember, 115200 baud, with flow control)",
        "may use the microphone USB Audio (plughw:2,0)",
        "may not use the speaker Headphones (plughw:0,0)",
        "speech: espeak-ng made 1.",
        "speech: Hearing is off",
    ):
        assert wanted in (hub.data_dir / "doctor.txt").read_text()
    assert "needs the hub to run" in (await terminal(hub.data_dir, "doctor", "--hardware")).output

"""The gpiod and lgpio pin factories, on a simulated kernel."""

import sys
import threading
import types
from pathlib import Path

import pytest

from device_drivers.gpio import backends
from tests.device_drivers.gpio.chips import FakeLgpio, Kernel, fake_gpiod
from tests.device_drivers.gpio.wiring import DEVICES, add, refusal, state
from tests.support import eventually, in_time, missing

try:
    import gpiod
except ImportError:
    gpiod = None

EARLY_PI_5 = {0: "gpio-brcmstb@107d508500", 4: "pinctrl-rp1"}
LATER_PI_5 = {0: "gpio-brcmstb@107d508500", 4: "gpio-brcmstb@107d517c00", 15: "pinctrl-rp1"}
both = pytest.mark.parametrize("library", ["gpiod", "lgpio"], indirect=True)


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    (tmp_path / "dev").mkdir()
    monkeypatch.setattr(backends, "DEV", tmp_path / "dev")
    for name in ("gpiod", "lgpio"):
        monkeypatch.setitem(sys.modules, name, None)
    kernel = Kernel(tmp_path / "dev")
    kernel.boot(EARLY_PI_5)
    return kernel


@pytest.fixture
def library(request, kernel):
    name = getattr(request, "param", "gpiod")
    if name == "lgpio":
        sys.modules[name] = FakeLgpio(kernel)
    else:
        sys.modules[name] = fake_gpiod(kernel, gpiod or missing("gpiod"))
    return name


@pytest.fixture
async def hub(kernel, start_hub):
    return await start_hub()


@both
async def test_an_active_low_relay_never_clicks_though_the_chip_moves(kernel, library, hub):
    """Case 10, relays on at boot, and case 8, moving gpiochip."""
    await add(hub, "Boiler", "relay", 17, active_low=True)
    assert kernel.used_chips == {4}
    await hub.stop()
    assert kernel.holders == {}
    kernel.boot(LATER_PI_5)
    await hub.start()
    assert (set(kernel.driven[17]), kernel.used_chips) == ({1}, {15})
    assert (await hub.set("Boiler", on=True))["status"] == "confirmed"
    assert (await hub.api("GET", "/drivers/gpio/header"))["backend"] == library
    await hub.stop()
    assert kernel.driven[17][-2:] == [0, 1]


@both
async def test_edges_arrive_and_no_thread_is_left(kernel, library, hub):
    path = await add(hub, "Shed", "contact", 24)
    await add(hub, "Yard", "motion", 25)
    assert (kernel.pulls[24], kernel.pulls[25], state(hub, "Shed")["open"]) == ("up", "down", True)
    for level in (0, 1):
        kernel.edge(24, level)
        await eventually(lambda level=level: state(hub, "Shed")["open"] == level)
    await hub.api("DELETE", path)
    assert 24 not in kernel.holders
    assert "GPIO24" not in [thread.name for thread in threading.enumerate()]


@both
async def test_a_pin_held_outside_the_hub_is_refused_by_name(kernel, library, hub):
    kernel.holders[4] = "onewire@4"
    status, error = await refusal(hub, type="relay", pin=4)
    assert (status, "held by onewire@4" in error) == (409, True)
    assert (await hub.api("GET", "/drivers/gpio/header"))["pins"][6]["used_by"] == "onewire@4"


async def test_gpiod_pwm_stops_at_the_off_level(kernel, library, hub):
    path = await add(hub, "Strip", "pwm", 18, active_low=True)
    assert kernel.driven[18] == [1]
    assert (await hub.set("Strip", brightness=30))["status"] == "confirmed"
    await eventually(lambda: kernel.driven[18].count(0) > 3)
    await hub.set("Strip", on=False)
    assert kernel.levels[18] == 1
    assert "GPIO18" not in [thread.name for thread in threading.enumerate()]
    too_fast = {"type": "pwm", "name": "Strip", "pin": 19, "frequency": 1000}
    assert "takes lgpio" in (await hub.request("PUT", path, too_fast))[1]["error"]
    assert (await hub.set("Strip", on=True))["status"] == "confirmed"
    await hub.restart()
    assert ((await hub.api("GET", path))["config"]["pin"], list(kernel.holders)) == (18, [18])


@pytest.mark.parametrize("library", ["lgpio"], indirect=True)
async def test_lgpio_pwm_stops_at_the_off_level(kernel, library, hub):
    await add(hub, "Strip", "pwm", 18, active_low=True, frequency=1000)
    await hub.set("Strip", brightness=25)
    assert sys.modules["lgpio"].pwm == {18: (1000, 75)}
    await hub.stop()
    assert (sys.modules["lgpio"].pwm, kernel.driven[18]) == ({}, [1, 1])


async def test_with_no_back_end_it_says_so(kernel, hub, monkeypatch):
    """Case 9: a visible error, and no fallback, whatever gpiozero is told."""
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    sys.modules["lgpio"] = sys.modules["gpiod"] = types.ModuleType("empty")
    status, error = await refusal(hub, type="relay", pin=17)
    assert (status, "placeholder" in error, "older than 2" in error) == (503, True, True)
    sys.modules["lgpio"] = FakeLgpio(kernel)
    kernel.boot({0: "INT34C5:00"})
    assert "gpiochip0: INT34C5:00" in (await refusal(hub, type="relay", pin=17))[1]
    kernel.boot({})
    assert "no GPIO pins" in (await hub.api("GET", "/drivers/gpio/header"))["problem"]
    assert await hub.devices() == []


async def test_lgpio_makes_its_pipe_outside_the_working_directory(
    kernel, library, hub, tmp_path, monkeypatch
):
    """Case 9, read-only working directory."""
    (tmp_path / "lgpio.py").write_text(
        "import os\nos.mkfifo('.lgd-nfy0')\nMADE_IN = os.getcwd(), os.environ['LG_WD']\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    del sys.modules["lgpio"]
    before = str(Path.cwd())
    await add(hub, "Pump", "relay", 17)
    assert all(Path(one).is_relative_to(hub.data_dir) for one in sys.modules["lgpio"].MADE_IN)
    assert (str(Path.cwd()), list(tmp_path.rglob(".lgd*"))) == (before, [])


@both
async def test_a_chip_that_is_late_at_boot_is_tried_again(kernel, library, hub, caplog):
    """Case 3, late command: one refused meanwhile is not carried out afterwards."""
    await add(hub, "Pump", "relay", 17)
    kernel.allowed = False
    await hub.restart()
    availability = hub.record("device_available")
    assert "Permission denied" in (await hub.api("GET", DEVICES))["devices"][0]["problem"]
    for _ in range(3):
        hub.clock.advance(20)
        assert (await hub.set("Pump", on=True))["status"] == "failed"
    kernel.allowed = True
    await in_time(hub, lambda: availability, 20)
    assert [event.payload["available"] for event in availability] == [True]
    assert 1 not in kernel.driven[17]
    assert (caplog.text.count("Pump is unavailable"), caplog.text.count("works again")) == (1, 1)


async def test_an_idle_hub_loads_no_hardware_library(hub_process):
    hub = hub_process(env={"PYTHONPROFILEIMPORTTIME": "1"})
    await hub.start()
    assert await hub.api("GET", DEVICES) == await hub.api("GET", "/drivers/serial/devices")
    imported = {line.rpartition("|")[2].strip() for line in hub.log.read_text().splitlines()}
    assert "device_drivers.gpio.driver" in imported
    assert not imported & {"gpiozero", "serial", "gpiod", "lgpio"}

"""What the Home Assistant and ESPHome drivers cost: `make bench ARGS=home_assistant`."""

import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks._process import cpu_seconds, memory
from tests.device_drivers.home_assistant.steps import connected
from tests.support.esphome import KEY, ROUTE, StandIn
from tests.support.home_assistant import HomeAssistant
from tests.support.hub import HubProcess

ENTITIES, REPORTS, IDLE_STARTS, BOARDS = 2000, 10_000, 3, 50
LIMIT_MIB, IDLE_SLACK_MIB = 80, 0.5
DRIVERS = ("home_assistant", "esphome")


def furnish(ha, per_device):
    """Every entity is one that the hub takes in: a lamp, or a reading of that lamp's."""
    lamp = {"supported_color_modes": ["color_temp", "xy"], "supported_features": 44}
    lamp |= {"effect_list": [f"effect {n}" for n in range(20)], "hs_color": [30, 40]}
    for room in range(40):
        ha.area(f"Room {room}", f"Floor {room % 3}")
    for n in range(ENTITIES // per_device):
        mac = [["mac", f"a4:cf:12:00:{n // 256:02x}:{n % 256:02x}"]]
        ha.device(name := f"Lamp {n}", f"Room {n % 40}", connections=mac, manufacturer="Maker")
        ha.add(f"light.lamp_{n}", "on", name, brightness=128, **lamp)
        for measure, unit in [("power", "W"), ("energy", "kWh"), ("voltage", "V")][
            : per_device - 1
        ]:
            ha.add(
                f"sensor.{measure}_{n}", "1", name, device_class=measure, unit_of_measurement=unit
            )


async def idle(folder, off):
    sizes = []
    for start in range(IDLE_STARTS):
        (data := folder / f"idle-{bool(off)}-{start}").mkdir()
        (data / "plugins.json").write_text(json.dumps({"disabled": off}))
        await (hub := HubProcess(data)).start()
        await asyncio.sleep(2)
        sizes.append(memory(hub.process.pid)["rss_mib"])
        await hub.stop()
    return statistics.median(sizes)


async def full(folder, per_device):
    async with HomeAssistant() as ha:
        furnish(ha, per_device)
        hub, began = HubProcess(folder / f"full-{per_device}", env=ha.env), time.monotonic()
        try:
            await hub.start()
            await connected(hub)
            pid = hub.process.pid
            found = {"listed_s": round(time.monotonic() - began, 1), "listed": memory(pid)}
            found["devices"] = len(await hub.devices())
            cpu, lamps = cpu_seconds(pid), ENTITIES // per_device
            for n in range(REPORTS):
                ha.set(f"light.lamp_{n % lamps}", brightness=10 + 5 * (n // lamps))
                await asyncio.sleep(0.001)
            assert (await hub.chat("turn off lamp 7"))["actions"][0]["status"] == "confirmed"
            found["cpu_ms_per_change"] = round((cpu_seconds(pid) - cpu) / REPORTS * 1000, 2)
            for _ in range(3):
                await ha.stop()
                await connected(hub, False)
                await ha.start()
                await connected(hub)
            return found | {"after_changes_and_reconnects": memory(pid)}
        finally:
            await hub.stop()


async def boards(folder):
    """The first board loads the client library. Each has a relay and nine readings."""
    await (hub := HubProcess(folder / "boards")).start()
    added, found = [], {}
    try:
        for count in (0, 1, BOARDS):
            for n in range(len(added), count):
                board = StandIn(f"Board {n}", f"06:35:69:AB:F6:{n:02X}", KEY)
                added.append(await board.add("Switch", f"Relay {n}", {"state": False}).start())
                for reading in range(9):
                    board.add("Sensor", f"Reading {reading}", {"state": reading})
                await hub.api("POST", ROUTE, board.config)
            await asyncio.sleep(2)
            found[count] = memory(hub.process.pid)
        assert (await hub.set("Relay 7", on=True))["status"] == "confirmed"
        return found
    finally:
        await hub.stop()
        for board in added:
            board.stop()


async def measure(folder):
    without, unused = await idle(folder, DRIVERS), await idle(folder, ())
    print(f"idle RSS: {without} MiB with the drivers off, {unused} MiB with them not set up")
    missed = unused - without > IDLE_SLACK_MIB
    print(f"by the number of ESPHome boards: {(by_count := await boards(folder))}")
    missed |= by_count[BOARDS]["pss_mib"] >= LIMIT_MIB
    for per_device in (4, 1):
        found = await full(folder, per_device)
        print(f"{ENTITIES} entities, {per_device} to a device: {found}")
        missed |= found["after_changes_and_reconnects"]["pss_mib"] >= LIMIT_MIB
    return missed


def main():
    with tempfile.TemporaryDirectory() as folder:
        if asyncio.run(measure(Path(folder))):
            raise SystemExit("a limit on memory was missed")

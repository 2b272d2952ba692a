"""Every public thermostat, from a sentence to the wire. The judges read the raw `exposes`."""

import asyncio

from msgspec.structs import replace

from tests.device_drivers.zigbee2mqtt.test_definitions import is_valid, leaves, load

# From the converters' source: on these, `heat` opens the valve whatever the target is.
FULLY_OPEN = {"TS0601_thermostat", "VNTH-T2_v1", "SPZB0001", "COZB0001", "CoZB_dha"}
HEATING = ("occupied_heating_setpoint", "current_heating_setpoint", "target_temperature")


class Thermostat:
    """One entry, alone in the hub, with a wire that repeats what it is told."""

    def __init__(self, hub, definition, entry):
        self.hub, self.definition, self.entry = hub, definition, entry
        own = [e for e in leaves(definition) if e.get("endpoint") == entry.function.endpoint]
        by_name = {e["name"]: e for e in own if e["access"] & 2}
        self.low = next(by_name[name] for name in HEATING if name in by_name)
        self.high, self.mode = by_name.get("occupied_cooling_setpoint"), by_name.get("system_mode")
        self.modes = self.mode.get("values", []) if self.mode else []
        self.wire, self.sent = {}, {}

    async def send(self, key, changes):
        self.sent = self.entry.encode(changes)
        assert is_valid(self.definition, self.sent)
        self.wire |= self.sent
        asyncio.get_running_loop().call_soon(self.report)

    def report(self):
        self.hub.driver.link.report(self.entry.key, self.entry.decode(self.wire))

    def reset(self, mode):
        start = min(max(20, self.low["value_min"] + 2), self.low["value_max"] - 2)
        self.wire = {self.low["property"]: start}
        if self.high:
            self.wire[self.high["property"]] = 25
        if self.modes:
            self.wire[self.mode["property"]] = mode
        if power := self.entry.function.fields.get("on"):
            self.wire |= power.write(mode != "off")
        self.report()

    async def hears(self, sentence):
        self.sent = {}
        reply = await self.hub.chat(sentence)
        assert "failed" not in [action["status"] for action in reply["actions"]], reply
        low, high = self.targets()
        assert low <= high

    def targets(self):
        return self.wire[self.low["property"]], self.wire[(self.high or self.low)["property"]]

    def started(self):
        return self.sent.get(self.mode["property"]) if self.modes else None


async def check(it):
    ignoring = {"heat"} if it.definition["model"] in FULLY_OPEN else set()
    running = [m for m in ("heat", "cool", "auto") if m in it.modes and m not in ignoring]
    for mode in [*(running or [None]), *{"off"} & {*it.modes}]:
        for sentence, way, opposite in (("warmer", 1, "cool"), ("cooler", -1, "heat")):
            it.reset(mode)
            before = it.targets()
            await it.hears(f"make the thermostat {sentence}")
            moves = [(new - old) * way for old, new in zip(before, it.targets(), strict=True)]
            assert min(moves) >= 0, (mode, sentence)
            can_step = it.low["access"] & 1 and it.started() != "cool"
            assert max(moves) > 0 or not can_step, (mode, sentence)
            assert it.started() not in {opposite, *ignoring}, (mode, sentence)
        it.reset(mode)
        aim = min(26, it.low["value_max"])
        await it.hears(f"set the thermostat to {aim}")
        assert aim in it.targets()
        if mode in ("heat", "cool"):
            assert it.targets()[mode == "cool"] == aim
    if "off" in it.modes:
        it.reset(running[0])
        await it.hears("turn off the thermostat")
        assert it.started() == "off"
        await it.hears("turn on the thermostat")
        assert it.started() == running[0]
    if ignoring:
        it.reset("heat")
        await it.hears("turn the thermostat down")
        assert it.started() == "auto"


async def test_no_thermostat_goes_the_wrong_way_or_ignores_its_target(start_hub):
    hub = await start_hub(devices=[])
    wrong, swept = [], 0
    for definition, node in load():
        for entry, info in zip(node.entries, node.describe(), strict=True):
            if info.kind == "climate":
                it = Thermostat(hub, definition, entry)
                hub.driver.send = it.send
                hub.driver.link.sync([replace(info, name="Thermostat")])
                swept += 1
                try:
                    await check(it)
                except AssertionError as error:
                    wrong.append((definition["model"], str(error)[:150]))
    assert wrong == []
    assert swept == 288

"""What Home Assistant and an ESPHome board say of their devices, which are then commanded."""

import contextlib
import itertools
from urllib.parse import quote

from aioesphomeapi import api_pb2 as pb

from device_drivers.home_assistant.domains import DOMAINS
from tests.fuzz.dice import encoded, names
from tests.fuzz.rig import Target
from tests.support import eventually
from tests.support.esphome import ROUTE, StandIn
from tests.support.home_assistant import HomeAssistant


class _Bridge(Target):
    async def until(self, check):
        await self.hurried(eventually(check))

    async def use_devices(self):
        """Whatever is listed can be shown and told something. Gives whether anything is."""
        devices = [one for one in await self.hub.devices() if "Marker" not in one["name"]]
        for device in devices[:3]:
            properties = self.hub.sdk.devices.get(device["id"]).properties.values()
            if settable := [one for one in properties if one.settable]:
                one = self.dice.choice(settable)
                fitting = {"boolean": (True, False), "number": (one.minimum, one.maximum, 1, 21)}
                value = self.dice.choice(fitting.get(one.type) or one.choices or ("#ff0000",))
                path = f"/devices/{quote(device['id'], safe='')}/set"
                status, reply = await self.hurried(
                    self.hub.request("POST", path, {one.name: value})
                )
                assert status != 500, reply
        return bool(devices)


ATTRIBUTES = {
    "device_class": "temperature",
    "unit_of_measurement": "°F",
    "supported_features": 2**22 - 1,
    "supported_color_modes": ["hs", "color_temp"],
    "hs_color": [30, 50],
    "entity_id": ["light.fuzzed"],
    **dict.fromkeys(
        "options hvac_modes preset_modes event_types source_list".split(), ("heat", "off")
    ),
    **dict.fromkeys("min min_temp min_color_temp_kelvin minimum min_humidity".split(), 5),
    **dict.fromkeys("max max_temp max_color_temp_kelvin maximum max_humidity".split(), 6500),
    **dict.fromkeys("step target_temp_step percentage_step volume_level".split(), 0.5),
    **dict.fromkeys(
        "brightness color_temp_kelvin percentage current_position humidity".split(), 50
    ),
    **dict.fromkeys("temperature current_temperature target_temp_low battery_level".split(), 20),
    **dict.fromkeys("event_type media_title preset_mode hvac_action source".split(), "heat"),
}
STATES = ["on", "off", "21.5", "unknown", "unavailable", "open", "heat", "locked", "playing"]
ROW = {"aliases": ["a"], "labels": ["b"], "area_id": "Hall", "name": "A", "unique_id": "1"}
DEVICE = {"connections": [["mac", "aa:bb:cc:dd:ee:ff"]], "model": "m", "name_by_user": "B"}
DEVICE |= {"identifiers": [["mqtt", "zigbee2mqtt_1_2"]], "parent_device_id": "Box"}


class Assistant(_Bridge):
    quick, round = 25, 400

    async def start(self):
        self.dice.words = names("device_drivers/home_assistant/*.py")
        self.peer = peer = await self.stack.enter_async_context(HomeAssistant())
        self._marks = itertools.count()
        peer.area("Hall", "Ground")
        peer.add("switch.marker", "off")
        await self.start_hub(env=peer.env)
        await self._caught_up()

    def _attributes(self):
        dice = self.dice
        return {
            name: dice.vary(list(value) if isinstance(value, tuple) else value)
            if dice.chance(0.12)
            else value
            for name, value in ATTRIBUTES.items()
            if dice.chance(0.8)
        }

    def make(self):
        dice = self.dice
        entity = f"{dice.choice([*DOMAINS, 'sensor', 'binary_sensor'])}.fuzzed"
        changes = [
            {"+": {"s": dice.choice((*STATES, dice.text())), "a": self._attributes()}}
            | {"-": {"a": dice.sample(list(ATTRIBUTES), 2)}}
            for _ in range(3)
        ]
        events = [{"c": {entity: change}} for change in changes]
        events[-1] = dice.vary(events[-1]) if dice.chance(0.2) else events[-1]
        rows = [dice.vary(row) if dice.chance(0.3) else row for row in (ROW, DEVICE)]
        rows = [row if isinstance(row, dict) else {} for row in rows]
        return entity, dice.choice(STATES), self._attributes(), *rows, events

    async def _caught_up(self, *, or_refused=False):
        """The hub has read all that was said, and the registries after that."""

        async def check():
            if (
                or_refused
                and not (await self.hub.api("GET", "/drivers/home_assistant"))["connected"]
            ):
                return True
            return any(name in device.aliases for device in self.hub.sdk.devices.all())

        self.peer.edit("switch.marker", aliases=[name := f"Mark {next(self._marks)}"])
        await self.until(check)

    async def feed(self, given):
        peer, (entity, state, attributes, row, device, events) = self.peer, given
        try:
            peer.device("Box")
            peer.devices["Box"] |= device
            peer.add(entity, state, "Box", row=row, **attributes)
            await self._caught_up(or_refused=True)
            for event in events:
                peer.tell("states", event)
            await self._caught_up(or_refused=True)
            return await self.use_devices()
        finally:
            peer.devices.clear()
            peer.remove(entity)
            await self._caught_up()

    async def check(self):
        await self.hub.restart()
        await self._caught_up()
        assert (await self.hub.set("Marker", on=True))["status"] == "confirmed"


PLATFORMS = """AlarmControlPanel BinarySensor Button Climate Cover Event Fan Light Lock MediaPlayer
    Number Select Sensor Siren Switch Text TextSensor Valve WaterHeater""".split()
FLOATS = [0, 0.5, 1, 1, 21, 100, 370, -1, 1e-40, 3e38, -3e38, *map(float, ("nan", "inf", "-inf"))]
WHOLES = [0, 1, 1, 2, 3, 4, 7, 35, 63, 255, 2**31 - 1, 2**32 - 1, -1, -(2**31)]


class Board(_Bridge):
    """Messages that are well formed, as the library sees to, with any values in their fields."""

    quick, round = 20, 400

    async def start(self):
        self.dice.words = names("device_drivers/esphome/*.py", "homeagent_edge/sdk/entities.py")
        self.peer = await StandIn().add("Sensor", "Marker", {"state": 0}).start()
        self.stack.callback(self.peer.stop)
        self._marks = itertools.count(1)
        await (await self.start_hub()).api("POST", ROUTE, self.peer.config)

    def _filled(self, shape):
        dice, message = self.dice, shape()
        for field in shape.DESCRIPTOR.fields:
            values = {
                field.CPPTYPE_STRING: lambda: encoded(dice.text()).decode()[:300],
                field.CPPTYPE_BOOL: lambda: dice.chance(0.6),
                field.CPPTYPE_FLOAT: lambda: dice.choice(FLOATS),
            }
            make = values.get(field.cpp_type, lambda: dice.choice(WHOLES))
            rare = field.name in ("device_id", "disabled_by_default", "entity_category")
            with contextlib.suppress(ValueError, TypeError):  # out of its type's range
                if dice.chance(0.05 if rare else 0.8):
                    repeated = hasattr(getattr(message, field.name), "extend")
                    message.MergeFrom(
                        shape(**{field.name: dice.some(make) if repeated else make()})
                    )
        return message

    def make(self):
        entities = []
        for key, platform in enumerate(self.dice.sample(PLATFORMS, 3), 2):
            shape = getattr(pb, f"{platform}StateResponse", pb.EventResponse)
            listed = self._filled(getattr(pb, f"ListEntities{platform}Response"))
            states = [self._filled(shape) for _ in range(3)]
            for message in (listed, *states):
                message.key = key if self.dice.chance(0.95) else 2
            entities.append((platform, listed, states))
        return entities

    async def _caught_up(self):
        def check():
            return any(mark in device.state.values() for device in self.hub.sdk.devices.all())

        self.peer.set("Marker", state=(mark := next(self._marks)))
        await self.until(check)

    async def feed(self, given):
        peer = self.peer
        peer.stop()
        peer.entities = {"Marker": peer.entities["Marker"]}
        peer.states = {"Marker": peer.states["Marker"]}
        for number, (platform, listed, states) in enumerate(given):
            peer.entities[number], peer.states[number] = (platform, listed), states[0]
        await peer.start()
        await self._caught_up()
        peer.send(*(state for *_, states in given for state in states[1:]))
        await self._caught_up()
        peer.frozen = True  # it could not obey
        try:
            return await self.use_devices()
        finally:
            peer.frozen = False

    async def check(self):
        await self.hub.restart()
        assert not await self.feed([])

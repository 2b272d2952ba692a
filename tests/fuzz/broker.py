"""What arrives over MQTT: Zigbee2MQTT, announcements and their templates, and typed input."""

import asyncio
import contextlib
import re
import warnings

import msgspec

from device_drivers.mqtt_discovery import template_sandbox
from device_drivers.mqtt_discovery.payload import Payload
from device_drivers.mqtt_discovery.platforms import PLATFORMS
from device_drivers.mqtt_discovery.templates import template
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import HOUSEHOLD, HubError, MqttMessage, Origin
from tests.device_drivers.mqtt_discovery.test_tasmota import CONFIG
from tests.fuzz.dice import NUMBERS, NUMERALS, constants, encoded, names
from tests.fuzz.rig import Target
from tests.support import bridge, eventually


class OnBroker(Target):
    """The demo's hub has a broker within, and is given messages as that would give them."""

    async def start(self):
        (self.folder / "data").mkdir()
        (self.folder / "data/plugins.json").write_text('{"disabled": ["demo"]}')
        await self.start_hub(demo=True)

    async def hear(self, topic, payload, retained=False):
        self.hub.sdk.services.get(MQTT).deliver(MqttMessage(topic, encoded(payload), retained))
        for _ in range(3):
            await asyncio.sleep(0)

    async def feed(self, given):
        for message in given:
            await self.hear(*message)
        devices = self.hub.sdk.devices.all()
        for device in devices:
            json = msgspec.json.encode(dict(device.state))
            assert msgspec.json.decode(json) == device.state  # NaN would come back as null
        if devices := [device for device in devices if device.properties]:
            await self._command(self.dice.choice(devices))

    async def _command(self, device):
        item = self.dice.choice(list(device.properties.values()))
        values = {"boolean": (True, False), "color": ("#ff8000",), "choice": item.choices}
        values["number"] = (item.minimum or 0, item.maximum or 0, 50)
        changes = {item.name: self.dice.choice(values.get(item.type) or ("text",))}
        home, origin = self.hub.sdk.services.get(HOME), Origin(HOUSEHOLD, "test")
        command = asyncio.ensure_future(home.set(device.id, changes, origin))
        while not command.done():
            await asyncio.sleep(0)
            self.hub.clock.advance(0.2)
        with contextlib.suppress(HubError):
            await command

    async def read_everything(self):
        for device in await self.hub.devices():
            await self.hub.request("POST", "/chat", {"message": f"how is {device['name']}"[:200]})
        for path in ("/status", "/zigbee", "/drivers/mqtt_discovery", "/history/export.csv"):
            await self.hub.request("GET", path)
        await self.hub.restart()

    def state(self, name):
        return next((one.state for one in self.hub.sdk.devices.all() if one.name == name), {})


DEFINITIONS = [
    getattr(bridge, name)
    for name in "LIGHT PLUG TWO_GANG LOCK COVER GARAGE THERMOSTAT FAN CLIMATE BUTTON".split()
]
FROM_BRIDGE = [
    ("state", {"state": "online"}),
    ("state", "online"),
    ("info", {"version": "2.0.0", "permit_join": True, "permit_join_end": 1.8e12}),
    ("info", {"version": "1.0.0", "permit_join": True, "permit_join_timeout": 60}),
    ("event", {"type": "device_joined", "data": {"friendly_name": "d1", "ieee_address": "0x1"}}),
    ("event", {"type": "device_interview", "data": {"ieee_address": "0x1", "status": "failed"}}),
    ("response/permit_join", {"status": "error", "error": "no", "transaction": "1"}),
    ("logging", {"level": "error", "message": "Publish 'set' 'state' to 'd1' failed: 'timeout'"}),
]


def listed(number, exposes):
    return {
        "ieee_address": f"0x{number:016x}",
        "friendly_name": f"d{number}",
        "type": "Router",
        "endpoints": {"1": {"name": "left"}},
        "definition": {"vendor": "V", "model": "M", "description": "Garage", "exposes": exposes},
    }


class Zigbee(OnBroker):
    quick, round = 100, 1000

    async def start(self):
        await super().start()
        self.dice.words = names("device_drivers/zigbee2mqtt/*.py")
        self.devices = []

    def make(self):
        dice, roll = self.dice, self.dice.random()
        if roll < 0.25 or not self.devices:
            self.devices = [self._varied(dice.choice(DEFINITIONS)) for _ in range(3)]
            devices = [listed(*one) for one in enumerate(self.devices)]
            members = [{"ieee_address": one["ieee_address"], "endpoint": 1} for one in devices]
            lists = {
                "devices": devices,
                "groups": [{"id": 1, "friendly_name": "g", "members": members}],
            }
            return [
                (f"zigbee2mqtt/bridge/{name}", dice.payload(rows) if dice.chance(0.3) else rows)
                for name, rows in lists.items()
            ]
        if roll < 0.35:
            topic, body = dice.choice(FROM_BRIDGE)
            return [(f"zigbee2mqtt/bridge/{topic}", dice.payload(body), dice.chance(0.2))]
        number = dice.randrange(3)
        topic, report = f"zigbee2mqtt/d{number}", self._report(self.devices[number])
        if roll < 0.4:
            return [(f"{topic}/availability", dice.payload({"state": "online"}))]
        if roll < 0.5:
            return [
                (f"{topic}/{key}", dice.choice((one, dice.text()))) for key, one in report.items()
            ]
        return [(topic, dice.payload(report), dice.chance(0.1))]

    def _varied(self, exposes):
        """Each part a little, so that most of a definition stays readable."""
        varied = []
        for one in exposes:
            if "features" in one:
                one = one | {"features": self._varied(one["features"])}
            if one["type"] == "numeric" and self.dice.chance(0.3):
                limit = self.dice.choice(("value_min", "value_max", "value_step"))
                one = one | {limit: self.dice.choice(NUMBERS)}
            if self.dice.chance(0.1):
                one = one | dict.fromkeys(("name", "property"), self.dice.choice(self.dice.words))
            varied.append(self.dice.vary(one) if self.dice.chance(0.15) else one)
        return varied

    def _report(self, exposes):
        dice, report = self.dice, {}
        for one in exposes if isinstance(exposes, list) else ():
            if isinstance(one, dict):
                usual = one.get("values") or [one.get("value_on", 1), one.get("value_off", 50)]
                usual = usual if isinstance(usual, list) and dice.chance(0.6) else NUMBERS
                inner = self._report(one.get("features"))
                key = str(one.get("property", ""))
                report |= {key: inner or dice.choice(usual)} if key else inner
        if "color" in report and dice.chance(0.4):
            report["color"] = {key: dice.choice(NUMBERS) for key in ("hue", "saturation")}
            report["color_mode"] = dice.choice(("hs", "xy", "color_temp"))
        return report

    async def check(self):
        await self.read_everything()
        await self.hear("zigbee2mqtt/bridge/devices", [listed(9, bridge.CLIMATE)])
        await self.hear("zigbee2mqtt/d9", {"temperature": 21.5})
        await eventually(lambda: self.state("d9").get("temperature") == 21.5)


REPORTS = ["ON", "OFF", "open", "LOCKED", "online", "heat", "21.5", "255,128,0", "120,50", "a"]
REPORTS += [
    {"state": "ON", "brightness": 128, "color_temp": 300, "color_mode": "color_temp", "a": 1},
    {"state": "ON", "color": {"r": 1, "g": 2, "b": 3, "x": 0.3, "y": 0.3, "h": 9, "s": 50}},
    {"event_type": "a", "position": 40},
]
TASMOTA = {"POWER": "ON", "POWER1": "ON", "Dimmer": 10, "CT": 250, "HSBColor": "0,100,10"}
TASMOTA |= {"Shutter1": {"Position": 5, "Direction": 0}, "ENERGY": {"Total": 1.5, "Power": [0, 1]}}
RELAYS = [{}, {"rl": [2], "lt_st": 5, "so": {"4": 1}}, {"rl": [3, 3, 1, 1], "sho": [1]}]
RELAYS += [{"if": 1, "swc": [1, 5, 13], "swn": ["Lid"], "btn": [1], "so": {"73": 1}}]
CHOICES = ["a", "b", "off", "heat", "rgb", "xy", "hs", "color_temp", "brightness"]


class Discovery(OnBroker):
    quick, round = 100, 1000

    async def start(self):
        await super().start()
        self.dice.words = names("device_drivers/mqtt_discovery/*.py")
        self.templates = templates()

    def make(self):
        dice = self.dice
        if dice.chance(0.15):
            return [
                ("tasmota/discovery/A/config", dice.payload(CONFIG | dice.choice(RELAYS))),
                ("tasmota/discovery/A/sensors", dice.payload({"sn": TASMOTA})),
                ("tele/kettle/LWT", "Online"),
                *((t, dice.payload(TASMOTA)) for t in ("tele/kettle/SENSOR", "stat/kettle/RESULT")),
            ]
        platform = dice.choice([*PLATFORMS, "light", "light", "light", "cover", "climate"])
        options = self._options(platform)
        device = {"ids": [f"d{dice.randrange(2)}"], "name": "Box", "cns": [["mac", "a"]], "sa": "A"}
        body = options | {"dev": device}
        if dice.chance(0.15):
            platform, body = "device", {"dev": device, "cmps": {"a": options | {"p": platform}}}
        announcement = dice.payload(body) if dice.chance(0.4) else body
        topics = sorted({value for key, value in options.items() if key.endswith("topic")})
        return [
            (f"homeassistant/{platform}/one/config", announcement),
            *(
                (topic, dice.payload(dice.choice((*REPORTS, dice.choice(NUMERALS)))))
                for topic in topics
            ),
        ]

    def _options(self, platform):
        """Named by the platform's own source, so that a new option is tried with no change here."""
        dice = self.dice
        words = names(PLATFORMS[platform].__module__.replace(".", "/") + ".py")
        keys = [key for key in words if dice.chance(0.7 if key.endswith("topic") else 0.15)]
        for stem in dice.sample(("brightness", "color_temp", "rgb", "hs", "xy", "mode"), 3):
            keys += [f"{stem}_state_topic", f"{stem}_command_topic"]
        options = {
            "name": platform,
            "schema": dice.choice(("basic", "json", "default", "template")),
        }
        for stem in dice.sample(("temperature", "temperature_low", "target_humidity", "power"), 2):
            keys += [f"{stem}_state_topic", f"{stem}_command_topic"]
        keys += ["state_state_topic", "state_volume_topic", "command_volume_topic"]
        for key in ("state_topic", "command_topic", "topic", *keys):
            if key.endswith("topic"):
                options[key] = f"box/{key}"
            elif key.endswith("template"):
                options[key] = dice.choice(self.templates if dice.chance(0.3) else ["{{ value }}"])
            elif key.endswith(("modes", "options", "types", "list")):
                options[key] = dice.sample(CHOICES, 3)
            elif key != "schema":
                options[key] = dice.choice((*NUMBERS, True, True, "ON", "°F"))
        return options

    async def check(self):
        await self.read_everything()
        config = {"name": "Mark", "stat_t": "mark", "dev_cla": "temperature"}
        await self.hear("homeassistant/sensor/mark/config", config)
        await eventually(lambda: self.hub.device("Mark"))
        await self.hear("mark", "21.5")
        assert self.state("Mark") == {"temperature": 21.5}


def templates():
    texts = constants("tests/device_drivers/mqtt_discovery/test_*.py")
    return [text for text in texts if re.search(r"\{\{.*\}\}|\{%.*%\}", text)]


class Templates(Target):
    """Grown from a grammar, with every name that the sandbox knows."""

    quick, round = 200, 5000
    ATOMS = (
        "value",
        "value_json",
        "value_json.a",
        "x",
        "loop",
        "ns",
        "ns.a",
        "'%s'",
        "'{}'",
        "none",
    )
    FORMS = (
        "@ | $", "@ | $", "@ | $(@)", "@ | $(@, @)", "@.$(@)", "@.$()", "$(@)", "@.$", "@[@]",
        "@[@:@:@]", "(@ + @)", "(@ * @)", "(@ ** @)", "(@ % @)", "(@ // @)", "(@ ~ @)", "(@ in @)",
        "-@", "[@, @]", "{@: @}", "(@ if @ else @)", "(@ is $)", "(@ < @)", "$(*@, **@)",
    )  # fmt: skip
    STATEMENTS = (
        "{{ @ }}", "{{ @ }}", "{{ @ }}", "{% set x = @ %}&", "{% if @ %}&{% endif %}",
        "{% for x in @ %}&&{% endfor %}", "{% set ns = namespace(a=@) %}&", "{% set ns.a = @ %}&",
    )  # fmt: skip

    async def start(self):
        texts = constants("device_drivers/mqtt_discovery/template_sandbox.py")
        words = {word for text in texts for word in text.split() if word.isidentifier()}
        self.stack.enter_context(warnings.catch_warnings(action="ignore", category=SyntaxWarning))
        self.dice.words = sorted(words)
        self.known = sorted({*template_sandbox._FILTERS, *template_sandbox._GLOBALS})
        self.methods = sorted({*template_sandbox._METHODS, "format", "join", "replace"})
        self.samples = templates()

    def _grown(self, form, depth):
        dice = self.dice

        def fill(found):
            if found[0] == "&":
                return self._grown(dice.choice(self.STATEMENTS), depth - 1) if depth > 0 else "a"
            if found[0] == ".$":
                return "." + dice.choice(self.methods)
            if found[0] == "$":
                return dice.choice(self.known)
            if depth > 0 and dice.chance(0.5):
                return self._grown(dice.choice(self.FORMS), depth - 1)
            return dice.choice((*self.ATOMS, str(dice.choice(NUMBERS)), ascii(dice.text()[:99])))

        return re.sub(r"[@&]|\.?\$", fill, form)

    def make(self):
        dice = self.dice
        source = self._grown("&", 4) if dice.chance(0.8) else dice.edit(dice.choice(self.samples))
        values = (dice.text(), "a b," * 16000, encoded({"a": dice.value()}).decode())
        return source, dice.choice(values)

    async def feed(self, given):
        text = template(given[0])(Payload(given[1]), {})
        assert len(text.encode()) <= 4 * max(70_000, len(given[1]))

    async def check(self):
        assert template("{{ value_json.a | float * 2 }}")(Payload('{"a": 2}'), {}) == "4.0"
